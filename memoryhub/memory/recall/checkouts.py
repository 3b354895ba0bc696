"""What the memory files of the caller's own checkout add to the workspace's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memoryhub.files.paths import inside, markdown_in
from memoryhub.memory.folder import MEMORY, PINNED, PLACE
from memoryhub.memory.formats import cold, entries, joining
from memoryhub.memory.formats.entries import Entry
from memoryhub.memory.models import Trace
from memoryhub.store import versions
from memoryhub.store.models import Key
from memoryhub.workspaces.models import Workspace

_VERSIONS_READ = 50


def others(workspace: Workspace) -> list[Path]:
    return [top for top in workspace.here if top != workspace.root]


def path_in(checkout: Path, name: str) -> Path:
    folder = inside(checkout, *PLACE)
    found = (path.name for path in sorted(folder.glob("*.[mM][dD]")) if path.name.lower() == name.lower())
    return markdown_in(checkout, folder, next(found, name))


def with_pins(workspace: Workspace, shared: str, own: str) -> str:
    """Less those that the workspace has dropped since they were committed."""
    if joining.notes(shared, own) == shared:
        return shared
    written = Trace.objects.filter(workspace=workspace, kind=Trace.Kind.PIN).values_list("text", flat=True)
    return joining.notes(shared, own, unless="\n".join([*_past(workspace, PINNED), *written])).lstrip("\n")


def added_entries(workspace: Workspace, own: str, shared: str, archived: str) -> Iterator[Entry]:
    """A checkout has the file as it was committed, so what the workspace has since changed or removed stays out."""
    if not (found := joining.beyond(own, shared, *(record.source for record in cold.parse(archived)))):
        return
    earlier = {entry.text for text in _past(workspace, MEMORY) for entry in entries.parse(text).entries}
    written = Trace.objects.filter(workspace=workspace, kind=Trace.Kind.ENTRY)
    earlier.update(f"{title}\n{text.strip()}" for title, text in written.values_list("title", "text"))
    for entry in (entry for entry in found if entry.text not in earlier):
        yield replace(entry, key=entries.fingerprint(entry.text)[:16])  # its id may be in the workspace's file too


def _past(workspace: Workspace, name: str) -> list[str]:
    kept = versions.of(Key(workspace, "/".join((*PLACE, name))))
    return list(kept.values_list("text", flat=True)[:_VERSIONS_READ])
