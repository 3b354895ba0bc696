"""The documents as files, and the rows and index that follow them."""
