"""The page that shows where a pack's quotes came from, and why they were chosen."""
