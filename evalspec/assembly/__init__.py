"""Writes a study's numbers down as a scorecard."""
