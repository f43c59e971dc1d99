"""Prompt audio."""
