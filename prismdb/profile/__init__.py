"""What a person has said of who they are, and of how they want to be answered."""
