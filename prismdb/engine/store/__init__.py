"""Keeping the scopes in memory in step with the file."""
