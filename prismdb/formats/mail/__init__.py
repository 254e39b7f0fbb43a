"""Mail: single messages and mailboxes, as threads."""
