"""Families: the link, variance and deviance of each model type."""
