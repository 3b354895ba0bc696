"""What a merge, a relink or a delete would do, in sentences and numbers."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from django.contrib.auth.models import User
from django.utils.translation import gettext

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config.models import Overrides
from memoryhub.operations.forget import stored
from memoryhub.operations.workspaces import bringing, declared, deleting, merging
from memoryhub.phrases import phrase
from memoryhub.workspaces import access
from memoryhub.workspaces.models import Role, Workspace, hosted_root
from memoryhub.workspaces.places import Place


@dataclass
class Preview:
    notes: list[str]
    rows: dict[str, int] = field(default_factory=dict)  # that move or go, by what they are
    files: dict[str, str] = field(default_factory=dict)  # "added" or "joined", by path


def of_merge(caller: Caller, source: Workspace, target: Workspace) -> Preview:
    files, after = merging.check(caller, source, target), merging.outcome(source, target)
    notes: list[str] = [
        phrase("All of %(source)s goes into %(target)s. This cannot be undone.", source=source, target=target),
        *_whereabouts(after, source),
    ]
    for one, other in ((source, target), (target, source)):
        outsiders = User.objects.filter(memberships__workspace=one, is_superuser=False)
        if names := ", ".join(each.username for each in outsiders.exclude(memberships__workspace=other)):
            notes.append(phrase("%(names)s can then read what %(workspace)s holds.", names=names, workspace=other))
    if source.tokens.exists() or target.tokens.exists():
        notes.append(phrase("A token that is limited to either workspace then reaches the whole."))
    if not (source.recording and target.recording):
        notes.append(phrase("Recording stays paused."))
    return Preview(notes + _settings(source, target), _rows(source), files)


def of_relink(workspace: Workspace, place: Place | None) -> Preview:
    after = workspace.at(place.home if place else None)
    return Preview(_whereabouts(after, workspace), files=bringing.bring(workspace, after, dry_run=True))


def of_delete(caller: Caller, workspace: Workspace) -> Preview:
    access.require(caller, workspace, Role.ADMIN)
    files = sum(path.is_file() for path in hosted_root(workspace.slug).rglob("*"))
    notes: list[str] = [
        phrase("%(workspace)s is deleted for all its members. This cannot be undone.", workspace=workspace),
        phrase("No file in a project's folder is touched. An agent that works there starts a new workspace."),
    ]
    return Preview(notes, _rows(workspace) | ({phrase("files that memoryhub keeps"): files} if files else {}))


def _whereabouts(after: Workspace, before: Workspace) -> list[str]:
    notes: list[str] = [
        phrase("Skills and memory are then kept in %(path)s.", path=Path(after.folder))
        if after.is_linked
        else phrase("Skills and memory are then kept on the server.")
    ]
    if before.root != after.root and before.has_gone:
        notes.append(phrase("%(path)s has gone, so no file comes from there.", path=before.folder))
    elif before.root != after.root and before.is_linked:
        notes.append(phrase("The files in %(path)s are copied, and stay there too.", path=before.folder))
    return notes


def _settings(source: Workspace, target: Workspace) -> list[str]:
    ours = dict(Overrides.objects.filter(workspace=target).values_list("schema", "values"))
    taken, lost = [], []
    for schema, values in Overrides.objects.filter(workspace=source).values_list("schema", "values"):
        kept = ours.get(schema, {})
        joined = declared.joined_settings(kept, values)
        taken += [f"{schema}: {key}" for key in values if key not in kept or joined[key] != kept[key]]
        lost += [
            f"{schema}: {key}" for key, value in values.items() if joined[key] != value and not isinstance(value, list)
        ]
    notes: list[str] = [phrase("These settings come along: %(keys)s.", keys=", ".join(taken))] if taken else []
    if lost:
        notes.append(
            phrase("For these settings, the values of %(target)s hold: %(keys)s.", target=target, keys=", ".join(lost))
        )
    return notes


def _rows(workspace: Workspace) -> dict[str, int]:
    """By the names under which they are declared for forgetting."""
    every = [rows for rows in stored.ROWS if rows.session]
    every += [rows for plugin in plugins.installed() for rows in plugin.rows]
    named = {rows.model: rows for rows in reversed(every) if rows.place}
    counts: Counter[str] = Counter()
    for model, rows in named.items():
        counts[gettext(rows.place)] += model._base_manager.filter(**{rows.workspace: workspace}).count()
    counts.update(folder.place for folder, _name in deleting.shared_files(workspace))
    return dict(+counts)
