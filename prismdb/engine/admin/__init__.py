"""Work on a whole file or scope: backup, export, restore, reindex, verify and statistics."""
