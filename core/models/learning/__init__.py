"""Geographically weighted machine learning. Only this package needs scikit-learn."""
