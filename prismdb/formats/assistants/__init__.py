"""Assistants' data exports."""
