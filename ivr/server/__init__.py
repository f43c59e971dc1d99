"""Wires a running system."""
