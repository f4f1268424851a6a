"""Choosing bandwidths and the time scale."""
