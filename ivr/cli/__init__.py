"""The commands. Each module has `add_arguments` and `run`, and is imported only when named."""
