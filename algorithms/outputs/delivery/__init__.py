"""Every output reaches its place through here: whole, and with the run's other outputs, or not at all."""
