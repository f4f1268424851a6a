"""A fit with its tests and diagnostics, as fields, sentences and a table: the same for a tool and for Python."""
