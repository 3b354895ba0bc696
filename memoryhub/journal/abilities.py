"""What the agent behind a session can do. Plugins ask this, and name no host."""

from enum import Enum, auto


class Ability(Enum):
    REPLACES_STEPS = auto()  # it can put a record in the place of old steps
    READS_SHARED_SKILLS = auto()  # it finds skills in .agents/skills


_declared: dict[str, frozenset[Ability]] = {}


def declare(host: str, abilities: frozenset[Ability]) -> None:
    _declared[host] = abilities


def can(host: str, ability: Ability) -> bool:
    """A program of the user's own has the whole API, so it is credited with every ability."""
    return host not in _declared or ability in _declared[host]


def hosts_without(ability: Ability) -> list[str]:
    return [host for host in _declared if not can(host, ability)]
