"""Multiscale GWR: one bandwidth per term, by backfitting."""
