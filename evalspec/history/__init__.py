"""A spec's stored runs, side by side."""
