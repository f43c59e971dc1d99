"""The call log, in SQLite."""
