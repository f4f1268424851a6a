"""Parameters, and layers and rasters turned into arrays."""
