"""Every app's `Moving`, and the clashes among rows that no plugin owns."""

import functools
from typing import Any

from memoryhub.config.models import Overrides
from memoryhub.discovery import app_modules
from memoryhub.journal.models import Cursor, Ledger, Session, Tombstone
from memoryhub.workspaces.declarations import Clash, Moving
from memoryhub.workspaces.models import Checkout, Location, Membership


@functools.cache
def by_package() -> dict[str, Moving]:
    return {package: module.moving for package, module in app_modules("moving").items()}


def clashes() -> list[Clash]:
    return [*_OURS, *(clash for moving in by_package().values() for clash in moving.clashes)]


def joined_settings(kept: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Lists are joined, since one may name what must be redacted."""
    lists = (key for key in kept if isinstance(kept[key], list) and isinstance(other.get(key), list))
    return other | kept | {key: kept[key] + [each for each in other[key] if each not in kept[key]] for key in lists}


def _join_settings(kept: Overrides, other: Overrides) -> None:
    kept.values = joined_settings(kept.values, other.values)


def _higher_role(kept: Membership, other: Membership) -> None:
    kept.role = max(kept.role, other.role)


def _either_local(kept: Checkout, other: Checkout) -> None:
    kept.is_local, kept.entered_at = kept.is_local or other.is_local, max(kept.entered_at, other.entered_at)


def _span_both(kept: Session, other: Session) -> None:
    kept.started_at, kept.active_at = min(kept.started_at, other.started_at), max(kept.active_at, other.active_at)
    kept.next_seq = max(kept.next_seq, other.next_seq)


_OURS = (
    Clash(Location),
    Clash(Checkout, _either_local),
    Clash(Membership, _higher_role),
    Clash(Overrides, _join_settings),
    Clash(Tombstone),
    # journals.py has made these agree.
    Clash(Session, _span_both),
    Clash(Ledger),
    Clash(Cursor),
)
