"""Finding skills on a caller's behalf."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memoryhub import limits
from memoryhub.accounts.callers import Caller
from memoryhub.errors import NotFound
from memoryhub.phrases import phrase
from memoryhub.search.small import rank
from memoryhub.skills.library.health import is_unused
from memoryhub.skills.library.shelves import REPEAT_MARK, Scope, Shelf, Skill, gather, shelf_of, shelves_of
from memoryhub.skills.library.usage import Use, uses_of
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace


@dataclass(frozen=True)
class Filters:
    q: str = ""
    owner: str = ""  # distilled or hand-written
    state: str = ""  # archived; active if blank
    use: str = ""  # loaded, never or stale


def browse(caller: Caller, workspaces: Iterable[Workspace], filters: Filters) -> tuple[dict[Skill, Use], list[str]]:
    """The matching skills in order, each with its use, and why any folder could not be read."""
    workspaces = list(workspaces)
    skills, problems = gather(workspaces, with_user=caller.is_site_admin, archived=filters.state == "archived")
    if filters.owner in ("distilled", "hand-written"):
        skills = [skill for skill in skills if skill.owned == (filters.owner == "distilled")]
    uses = uses_of(matching(skills, filters.q) if filters.q.strip() else skills, access.visible(caller))
    return {skill: use for skill, use in uses.items() if _is_used_so(skill, use, filters.use)}, problems


def matching(skills: Sequence[Skill], query: str) -> list[Skill]:
    """Best first, then those whose name merely contains the query, for one who is still typing."""
    texts = [f"{skill.name} {skill.document.description}\n" * 3 + skill.document.body for skill in skills]
    ranked = [skills[hit.index] for hit in rank(query[: limits.QUERY_CHARS], texts)]
    return list(dict.fromkeys([*ranked, *(skill for skill in skills if query.strip().lower() in skill.name.lower())]))


def locate(
    caller: Caller, slug: str, place: str, entry: str, role: Role = Role.VIEWER, *, follow: bool = False
) -> Skill:
    """The skill that a Skill.url names, if the caller has `role` over it.

    With `follow`, also one that has been archived or brought back since the link was made.
    """
    workspace = access.by_slug(caller, slug, role)
    for active in shelves_of(workspace, shelf_of(workspace).settings, with_user=caller.is_site_admin):
        shelf = {active.scope.value: active, f"{active.scope.value}-archive": active.other_side}.get(place)
        if shelf and (skill := shelf.find(entry) or (_moved(shelf, entry) if follow else None)):
            if shelf.scope == Scope.USER and role > Role.VIEWER:
                access.require_site_admin(caller)
            return skill
    raise NotFound(phrase("There is no such skill. It may have been archived, renamed or removed."))


def may_change(caller: Caller, skill: Skill) -> bool:
    if skill.shelf.scope == Scope.USER:
        return caller.is_site_admin
    return access.allows(caller, skill.shelf.workspace, Role.REVIEWER)


def _moved(shelf: Shelf, entry: str) -> Skill | None:
    """Of archived namesakes, the last."""
    name = entry.partition(REPEAT_MARK)[0].lower()
    namesakes = [skill for skill in shelf.other_side.skills() if skill.name.lower() == name]
    return max(namesakes, key=lambda skill: (len(skill.entry), skill.entry), default=None)


def _is_used_so(skill: Skill, use: Use, wanted: str) -> bool:
    if wanted == "stale":
        return is_unused(skill, use)
    return bool(use.count) == (wanted == "loaded") if wanted in ("loaded", "never") else True
