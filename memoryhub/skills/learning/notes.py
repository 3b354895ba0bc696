"""Rules from another program's memory files."""

from collections.abc import Sequence

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.notes import Note
from memoryhub.skills.lessons import items
from memoryhub.skills.lessons.filing import filing
from memoryhub.skills.lessons.tellings import Finding
from memoryhub.skills.schema import DistillSettings
from memoryhub.workspaces.models import Workspace


def propose_notes(caller: Caller, workspace: Workspace, notes: Sequence[Note]) -> int:
    rules = [note for note in notes if note.kind == "rule"]
    if not (rules and store.load(DistillSettings, workspace).enabled):
        return 0
    with filing(workspace, made_by="import") as filer:
        before = len(filer.lessons)
        for note in rules:
            text = items.normal(redactor_for(workspace)(note.text))
            # One that was retired since must not come back with each import.
            if not any(lesson.proposed == text for lesson in filer.lessons):
                filer.add(Finding(text, held=True))  # an agent wrote it, and nothing shows that a person said it
        return len(filer.lessons) - before
