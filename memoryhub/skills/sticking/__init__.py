"""Whether lessons stick: what is still said again, what has gone stale, and the Overview that shows it."""
