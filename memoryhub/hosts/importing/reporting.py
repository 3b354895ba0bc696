"""An import's summary in sentences."""

from collections.abc import Iterator

from memoryhub.hosts.importing.running import Summary
from memoryhub.phrases import phrase

NOTES_SHOWN = 10


def lines(summary: Summary, *, dry_run: bool = False) -> Iterator[str]:
    """All but its failures, which go to another stream."""
    counts = {"sessions": summary.sessions, "turns": summary.turns}
    if dry_run:
        yield phrase("Would import: sessions %(sessions)s, turns %(turns)s.", **counts)
    else:
        yield phrase("Imported: sessions %(sessions)s, turns %(turns)s.", **counts)
    if summary.proposals and dry_run:
        yield phrase("Notes that would be proposed, unless known: %(count)s.", count=summary.proposals)
    elif summary.proposals:
        yield phrase("Notes that now wait in the inbox: %(count)s.", count=summary.proposals)
    if summary.workspaces:
        yield phrase("Workspaces: %(names)s", names=", ".join(sorted(summary.workspaces)))
    if summary.known:
        yield phrase("Sessions and memory files with nothing new: %(known)s.", known=summary.known)
    for path, note in list(summary.notes.items())[:NOTES_SHOWN]:
        yield f"{path}: {note}"
    if len(summary.notes) > NOTES_SHOWN:
        yield phrase("…and %(count)s more such files.", count=len(summary.notes) - NOTES_SHOWN)
    if summary.sessions and not dry_run:
        yield phrase("The server learns from them in the background, now or when it next starts.")


def estimate(model_calls: int) -> str:
    return phrase("Model calls that this would cause: %(model_calls)s (an estimate).", model_calls=model_calls)
