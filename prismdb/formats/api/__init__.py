"""Messages in the shapes of models' APIs."""
