"""Files, objects, databases and frames, opened as tables."""
