"""From answers that were not understood, through labels, to a changed grammar."""
