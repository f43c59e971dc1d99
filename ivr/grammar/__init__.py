"""What may be said or keyed, and what it means."""
