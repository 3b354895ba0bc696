"""From turns and notes to documents."""
