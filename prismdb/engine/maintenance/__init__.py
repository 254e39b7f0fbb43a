"""The work that follows a commit: deriving, embedding and saving indexes."""
