"""Starting the server at login."""
