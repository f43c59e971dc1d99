"""The commands. Each module has a `run`, and is imported only when its command is given."""
