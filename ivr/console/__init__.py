"""The administrator's web pages: see where callers struggle, and fix it."""
