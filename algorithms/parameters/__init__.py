"""The tools' parameters."""
