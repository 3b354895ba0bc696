"""Moving, merging and deleting workspaces, with all that every app keeps of them."""
