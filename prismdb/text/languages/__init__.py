"""What is understood of questions in languages other than English: their dates, and whether they have a subject."""
