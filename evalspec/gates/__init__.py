"""Tests a run against its gates. A gate never passes because its number is missing."""
