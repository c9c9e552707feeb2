"""Score forecasts against what their errors cost."""
