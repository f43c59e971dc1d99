"""A self-hosted telephone voice-response system."""
