"""The provider protocol `agent`: calls wait as tasks until one of the user's own agents answers them."""

from pathlib import Path

SKILL_NAME = "learn-from-my-sessions"
SKILL_FILE = Path(__file__).with_name("SKILL.md")
