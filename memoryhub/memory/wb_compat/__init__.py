"""wb-memory's own HTTP routes, under /api/wb-memory/, over the same functions as the pages."""
