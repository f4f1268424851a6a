"""Every parameter that tools share, declared once, so that one idea has one name and one help text."""
