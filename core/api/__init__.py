"""The Python interface: arrays and data frames in, results that print out."""
