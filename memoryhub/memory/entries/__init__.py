"""Changes to entries, pins and whole files."""
