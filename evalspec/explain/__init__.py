"""Shows, on the user's own actuals, that each metric asks for a different forecast."""
