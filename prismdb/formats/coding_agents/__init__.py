"""Coding agents' session logs."""
