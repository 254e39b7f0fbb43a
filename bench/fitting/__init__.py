"""Fitting the ranker that `recall` uses."""
