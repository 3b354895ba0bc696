"""Importing into the database of this machine. The API's import routes end here too."""

from dataclasses import dataclass, field

from memoryhub import plugins
from memoryhub.accounts.callers import Caller
from memoryhub.config.redaction import redactor_for
from memoryhub.hosts.formats import READERS
from memoryhub.hosts.importing.destination import Destination, Stored, Taken
from memoryhub.ingest import intake
from memoryhub.journal import appending
from memoryhub.journal.events import Conversation, Kind
from memoryhub.journal.models import Session
from memoryhub.llm.models import Provider
from memoryhub.notes import Note
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Role, Workspace


@dataclass
class Journal(Destination):
    caller: Caller
    _workspaces: dict[tuple[str, ...], Workspace] = field(default_factory=dict)

    def has_provider(self) -> bool:
        return Provider.objects.exists()

    def look_up(self, session: Conversation) -> Stored:
        found = Session.objects.filter(workspace=self._foreseen(session).pk, key=session.id, whole_turns=False).first()
        if not found:
            return Stored()
        is_renumbered = session.host in READERS and READERS[session.host].is_renumbered
        starts = found.events.filter(kind=Kind.TURN_START).values_list("turn", "seq") if is_renumbered else ()
        is_declined = intake.declined(self.caller).filter(session=found).exists()
        return Stored(found.import_digest, is_declined, {turn or 0: seq for turn, seq in starts}, found.next_seq)

    def prepare(self, session: Conversation) -> Conversation:
        return appending.redacted(session, redactor_for(self._foreseen(session)))

    def store(self, piece: Conversation, *, dry_run: bool, may_spend: bool) -> Taken:
        if dry_run:
            return _taken(intake.dry_run(self.caller, [piece], are_redacted=True))
        result = intake.ingest(self.caller, [piece], may_spend=may_spend, are_redacted=True)
        if may_spend and self.has_provider():
            result.model_calls = intake.estimate_calls(result.finished)
        return _taken(result)

    def propose(self, place: Conversation, notes: list[Note], *, dry_run: bool) -> Taken:
        if dry_run:
            return Taken(accepted=len(notes))
        workspace = resolve.enter(
            self.caller, place.cwd, Role.REVIEWER, git_root=place.git_root, git_remote=place.git_remote
        )
        takers = [plugin.propose_notes for plugin in plugins.installed() if plugin.propose_notes]
        return Taken([workspace.name], sum(take(self.caller, workspace, notes) for take in takers))

    def consent(self, *, dry_run: bool) -> Taken:
        return _taken(intake.consent(self.caller, dry_run=dry_run))

    def _foreseen(self, session: Conversation) -> Workspace:
        """Most sessions share a few folders. One that has no workspace yet is asked about again."""
        place = cwd, root, remote, commit = session.cwd, session.git_root, session.git_remote, session.git_commit
        if place not in self._workspaces or not self._workspaces[place].pk:
            self._workspaces[place] = resolve.foresee(
                self.caller, cwd, git_root=root, git_remote=remote, git_commit=commit
            )
        return self._workspaces[place]


def _taken(result: intake.Intake) -> Taken:
    names = [workspace.name for workspace in result.workspaces]
    return Taken(names, result.accepted, result.turns, result.model_calls, bool(result.forgotten), result.last_turn)
