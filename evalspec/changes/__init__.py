"""What changed in meaning, between two specs or two runs."""
