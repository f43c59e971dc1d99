"""Tests dialogs, and measures grammars, on an administrator's own cases."""
