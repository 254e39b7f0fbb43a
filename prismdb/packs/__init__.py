"""Packs of quotes: what they hold, how they fit a budget, and how they read."""
