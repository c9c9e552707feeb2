"""From sums to values, intervals and skill, for all groups at once."""
