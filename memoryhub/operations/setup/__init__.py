"""`memoryhub setup`: from a fresh install to agents that remember."""
