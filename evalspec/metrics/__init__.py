"""The catalogue of metrics. Each is row terms in SQL, and a formula over their sums."""
