"""Timings beside the peers. Run them with ./dev bench."""
