"""What can be said of a spec without scoring it."""
