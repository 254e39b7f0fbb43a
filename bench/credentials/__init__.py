"""How many made-up credentials are caught, what else is, and how fast."""
