"""Which skills are copied: to the project's other checkouts, and to .claude/skills, where alone Claude Code looks."""

import os
from contextlib import suppress
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from memoryhub.config import store
from memoryhub.errors import Conflict, Refusal
from memoryhub.files import storage
from memoryhub.files.paths import inside
from memoryhub.jobs import queue
from memoryhub.jobs.kinds import job
from memoryhub.jobs.models import Job
from memoryhub.journal.abilities import Ability, hosts_without
from memoryhub.skills.library import sharing
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Shelf, Skill, shelf_of
from memoryhub.skills.schema import DistillSettings
from memoryhub.store import copies
from memoryhub.store.claude_spelling import for_claude_code, text_for_claude_code
from memoryhub.workspaces import checkouts

CLAUDE_CODE = "claude-code"


@job("distill.mirror", _("Copy skills to where agents look"))
def mirror_workspace(job: Job) -> None:
    assert job.workspace
    for scope in Scope:
        _sync(shelf_of(job.workspace, scope))


def hosts_in_need() -> list[str]:
    return hosts_without(Ability.READS_SHARED_SKILLS)


def refresh(shelf: Shelf) -> None:
    """A copy that cannot be made must not undo the change itself, so a job takes over and shows why."""
    try:
        _sync(shelf)
    except (Refusal, OSError, ValueError):
        queue.enqueue(mirror_workspace, shelf.workspace.pk, workspace=shelf.workspace)


def copies_of(shelf: Shelf) -> list[copies.Copy]:
    """Every copy on this machine of a skill that is or was on `shelf`, whoever made it."""
    source, own = copies.source_of(shelf.folder), _own_roots(shelf)
    roots = dict.fromkeys([*own, *copies.roots_of(source)])
    found = [copy for root in roots if root != shelf.folder for copy in copies.find(root).values()]
    return [copy for copy in found if copy.source == source or copy.folder.parent in own]


def copy_of(skill: Skill) -> Path:
    return _claude_home(skill.shelf) / "skills" / skill.name / FILE_NAME


def differing_copy(skill: Skill) -> str:
    """The text that Claude Code finds under this name, if it is not the skill's."""
    with suppress(Refusal):
        for root in _own_roots(skill.shelf)[:1]:
            text = storage.read(inside(root, skill.name, FILE_NAME)).text
            return text if text not in (skill.file.text, text_for_claude_code(skill.file.text)) else ""
    return ""


def _claude_home(shelf: Shelf) -> Path:
    moved = os.environ.get("CLAUDE_CONFIG_DIR") if shelf.scope == Scope.USER else None
    return Path(moved).expanduser() if moved else shelf.home / ".claude"


def _own_roots(shelf: Shelf) -> list[Path]:
    """Where Claude Code looks for the shelf's skills, then where 0.1.0 put them."""
    if shelf.scope == Scope.USER:
        homes = (_claude_home(shelf), shelf.home / ".claude")
        return list(dict.fromkeys((home / "skills").resolve() for home in homes))
    with suppress(Refusal):  # a link that leads out of the project
        return [inside(shelf.home, ".claude", "skills")] if shelf.workspace.is_linked else []
    return []


def _sync(shelf: Shelf) -> None:
    """Copies that `pull` made in the project's own folder follow too. Other machines' hooks pull for themselves."""
    source, own, project = copies.source_of(shelf.folder), _own_roots(shelf), shelf.workspace.folder
    pulled = [root for root in copies.roots_of(source) if project and root.is_relative_to(project)]
    is_wanted = _is_wanted(shelf)
    if is_wanted and shelf.scope == Scope.PROJECT:
        inside(shelf.home, ".claude", "skills")  # says why there are no copies, if a link leads outside
    roots = {root: is_wanted and root in own[:1] for root in own + pulled} | _in_checkouts(shelf, is_wanted)
    failures = []
    for root, add in roots.items():
        try:
            if root != shelf.folder:
                _sync_root(shelf, root, add=add)
        except (Refusal, OSError) as error:  # one checkout must not hold up the others
            failures.append(error)
    if failures:
        raise failures[0]


def _in_checkouts(shelf: Shelf, for_claude: bool) -> dict[Path, bool]:
    """Where agents look in the workspace's other checkouts, and whether skills are added there."""
    if shelf.scope == Scope.USER or not shelf.workspace.is_linked:
        return {}
    places = {shelf.folder.relative_to(shelf.home): True}
    places |= {Path(".claude", "skills"): for_claude} if shelf.scope == Scope.PROJECT else {}
    roots = {}
    for checkout in checkouts.on_this_machine(shelf.workspace):
        for place, add in reversed(places.items()):  # one may be a link to the other
            with suppress(Refusal):  # a link that leads out of the checkout
                roots[inside(checkout, place)] = add
    return roots


def _sync_root(shelf: Shelf, root: Path, *, add: bool) -> None:
    source = copies.source_of(shelf.folder)
    # The home folder is the owner's, so only the site's setting empties it.
    choice = store.load(DistillSettings) if shelf.scope == Scope.USER else shelf.settings
    is_main = shelf.scope != Scope.DSH and root in _own_roots(shelf)
    if not (copies.find(root) or (add and any(skill.owned for skill in shelf.skills()))):
        return
    with storage.locked(root):
        is_claudes = is_main or root.parent.name == ".claude"
        skills = [] if is_claudes and choice.claude_skills == "never" else shelf.skills()
        copied = {name for name, copy in copies.find(root).items() if is_main or copy.source == source}
        due = [skill for skill in skills if not skill.error and (skill.name in copied or (add and skill.owned))]
        names = {skill.name for skill in skills}

        def obsolete(copy: copies.Copy) -> bool:
            """Not one that came with a clone, without its original. 0.1.0's `pull` noted no source."""
            name = copy.folder.name
            is_ours = copy.source == source if copy.source else shelf.find(name) or shelf.other_side.find(name)
            return bool(is_ours) and name not in names

        held = {skill: cause for skill in due if (cause := sharing.obstacle(skill))}
        originals = {skill.name: sharing.as_original(skill) for skill in due if skill not in held}
        if root.parent.name == ".claude" or root in _own_roots(shelf):
            originals = {name: for_claude_code(original) for name, original in originals.items()}
        copies.sync(root, originals, obsolete=obsolete)
    for cause in held.values():
        raise Conflict(cause)


def _is_wanted(shelf: Shelf) -> bool:
    workspace, choice = shelf.workspace, shelf.settings.claude_skills
    if shelf.scope == Scope.USER:
        has_a_say = shelf.settings.target_root == "user" or (workspace.created_by and workspace.created_by.is_superuser)
        if not (has_a_say and _claude_home(shelf).is_dir()):
            return False
    elif shelf.scope == Scope.DSH or not workspace.is_linked:
        return False
    return choice == "always" or (choice == "auto" and workspace.sessions.filter(host__in=hosts_in_need()).exists())
