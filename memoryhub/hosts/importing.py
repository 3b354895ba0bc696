"""Importing log files into the journal, one session at a time, so that memory use follows the largest file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from memoryhub.accounts.callers import Caller
from memoryhub.errors import Refusal
from memoryhub.hosts import logs
from memoryhub.hosts.client import checkout
from memoryhub.hosts.formats import READERS
from memoryhub.ingest import intake
from memoryhub.journal.events import Conversation, Kind
from memoryhub.journal.models import Session
from memoryhub.phrases import message_of, phrase
from memoryhub.text.cleaning import storable
from memoryhub.workspaces import resolve

EVENTS_PER_TRANSACTION = 5000  # a running server gets its turn at the database in between


@dataclass
class Summary:
    sessions: int = 0  # that had something new
    turns: int = 0
    known: int = 0  # sessions that were all there already
    model_calls: int = 0
    workspaces: set[str] = field(default_factory=set)
    notes: dict[Path, str] = field(default_factory=dict)
    failures: dict[Path, str] = field(default_factory=dict)


def import_logs(caller: Caller, files: Iterable[Path], *, dry_run: bool = False, may_spend: bool = False) -> Summary:
    """A file that cannot be imported is named in the summary, and the rest go on."""
    summary = Summary()
    for file in files:
        try:
            conversation = _read(caller, file, summary)
            if dry_run:
                _count(summary, file, [intake.dry_run(caller, [conversation])])
            else:
                parts = _parts(conversation)
                _count(summary, file, [intake.ingest(caller, [part], may_spend=may_spend) for part in parts])
        except logs.NotALog as reason:
            summary.notes[file] = message_of(reason)
        except Refusal as refusal:
            summary.failures[file] = message_of(refusal)
    return summary


def _read(caller: Caller, file: Path, summary: Summary) -> Conversation:
    log = logs.read_log(file)
    if log.skipped_lines:
        summary.notes[file] = phrase(
            "Lines left out: %(count)s. The first: %(cause)s", count=len(log.skipped_lines), cause=log.skipped_lines[0]
        )
    conversation = log.conversation
    conversation.cwd = storable(conversation.cwd)
    place = checkout.describe(conversation.cwd)  # as the hooks do, so that both reach the same workspace
    conversation.git_root = place.get("git_root", "")
    conversation.git_remote = place.get("git_remote") or conversation.git_remote
    if READERS[conversation.host].is_renumbered:
        _drop_renumbered_turns(caller, conversation)
    return conversation


def _drop_renumbered_turns(caller: Caller, new: Conversation) -> None:
    """Of a log whose events have new numbers, the journal keeps its own turns and takes the later ones."""
    workspace = resolve.find(caller, new.cwd, git_root=new.git_root, git_remote=new.git_remote)
    if not (session := Session.objects.filter(workspace=workspace, key=storable(new.id), whole_turns=False).first()):
        return
    stored = dict(session.events.filter(kind=Kind.TURN_START).values_list("turn", "seq"))
    starts = {event.turn: event.seq for event in new.events if event.kind is Kind.TURN_START}
    if all(stored.get(turn, seq) == seq for turn, seq in starts.items()):
        return
    first = min((seq for turn, seq in starts.items() if turn not in stored), default=None)
    later = [event for event in new.events if first is not None and event.seq >= first and event.turn not in stored]
    shift = max(0, session.next_seq - (first or 0))
    new.events = [replace(event, seq=event.seq + shift) for event in later]


def _parts(whole: Conversation) -> list[Conversation]:
    """Cut only where a turn ends, so that no turn is counted twice."""
    parts = [replace(whole, events=[])]
    for event in whole.events:
        if event.kind is Kind.TURN_START and len(parts[-1].events) >= EVENTS_PER_TRANSACTION:
            parts.append(replace(whole, events=[]))
        parts[-1].events.append(event)
    return parts


def _count(summary: Summary, file: Path, results: list[intake.Intake]) -> None:
    if any(result.forgotten for result in results):
        summary.notes[file] = phrase("This session was forgotten, so it stays out.")
    elif any(result.accepted for result in results):
        summary.sessions += 1
        summary.turns += sum(result.turns for result in results)
        summary.model_calls += sum(result.model_calls for result in results)
        summary.workspaces.add(results[0].workspaces[0].name)
    else:
        summary.known += 1
