"""Coefficients at a given bandwidth."""
