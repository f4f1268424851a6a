"""Which rows are near a place, and with what weight."""
