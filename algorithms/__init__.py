"""The Processing tools, one to a file.

QGIS imports these files when it starts, so each imports what needs SciPy or matplotlib only
inside `execute`.
"""
