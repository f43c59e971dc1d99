"""Hears any words at all, leaning toward those that a site's examples make likely."""
