"""Shows a scorecard to people. Nothing here computes a score."""
