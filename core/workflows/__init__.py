"""Whole jobs, shared by the tools and by Python."""
