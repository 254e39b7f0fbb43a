"""The chat messages to send in place of a history."""
