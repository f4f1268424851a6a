"""Choosing among candidate fields: which to leave out, which to make global, and which to let vary."""
