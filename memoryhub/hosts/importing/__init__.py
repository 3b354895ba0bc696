"""`memoryhub import`: finding histories, reading them, and storing them here or on a server."""
