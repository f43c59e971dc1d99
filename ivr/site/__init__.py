"""Loads and checks a site: its dialogs, grammars and prompts."""
