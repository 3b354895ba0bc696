"""The one eraser. Apps declare their `Rows` and `Folder`s, and a pure function for each format."""
