"""What the readers share: files, encodings, JSON records, the names of fields, and times."""
