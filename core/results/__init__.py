"""What a fit gives, and what can be said of it."""
