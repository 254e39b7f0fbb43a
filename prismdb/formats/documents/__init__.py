"""Files that are stored as one document."""
