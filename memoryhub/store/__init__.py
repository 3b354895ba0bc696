"""Every Markdown write, with its versions and sources."""
