"""Lessons: how they are filed, decided, and kept in step with the skills that hold them."""
