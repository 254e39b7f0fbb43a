"""Which quotes answer a question."""
