"""The versioned scorecard, and the store of runs."""
