"""Arrays turned into layers, styles, rasters, charts and reports."""
