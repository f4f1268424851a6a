"""What a model is given: rows, terms and settings, and their checks."""
