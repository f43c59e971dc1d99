"""Reads the files that administrators write, keeping the place of everything in them."""
