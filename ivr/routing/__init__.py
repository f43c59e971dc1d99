"""Free text to a label."""
