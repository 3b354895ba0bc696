"""Facts for a user's profile that no model is there to merge. Each waits in the inbox for that user."""

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.errors import Conflict, Forbidden
from memoryhub.memory.folder import PROFILE, held, profile_key, profile_path, with_line
from memoryhub.memory.models import Trace
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.review.models import Action, Proposal, State
from memoryhub.store import writes
from memoryhub.store.models import Cause
from memoryhub.workspaces.models import Workspace


def propose(workspace: Workspace, user: User, line: str, session: str) -> State:
    """The state of its proposal, which may be an earlier one. It shows the new line alone: a profile is private."""
    with held(profile_path(user)) as file:
        if line in file.text.split("\n"):
            return State.APPROVED
        theirs = Proposal.objects.filter(plugin=MemorySettings.name, data__profile=user.pk, content=line)
        proposal = theirs.exclude(state=State.APPROVED).first() or Proposal.objects.create(
            workspace=workspace,
            plugin=MemorySettings.name,
            action=Action.UPDATE,
            name=PROFILE,
            summary=line.removeprefix("- "),
            content=line,
            target=f"{PROFILE} ({user.username})",
            data={"profile": user.pk, "sessions": [session] if session else []},
        )
    return State(proposal.state)


def waiting(user: User) -> list[str]:
    pending = Proposal.objects.filter(plugin=MemorySettings.name, data__profile=user.pk, state=State.PENDING)
    return list(pending.order_by("pk").values_list("content", flat=True))


def apply(proposal: Proposal, user: User | None) -> None:
    path, text = profile_path(_owner(proposal, user)), proposal.content.strip()
    about = {"workspace": proposal.workspace, "kind": Trace.Kind.CANDIDATE, "day": timezone.localdate()}
    traces = [
        Trace(session=session, text=line, **about)
        for session in proposal.data["sessions"] or [""]
        for line in filter(None, text.split("\n"))
    ]
    with held(path) as file:
        if f"\n{text}\n" not in f"\n{file.text}\n":
            new = with_line(file.text, text)
            writes.write(profile_key(path), file, new, Cause.APPROVED, traces, user=user, proposal=proposal.pk)


def undo(proposal: Proposal, user: User) -> None:
    with held(profile_path(_owner(proposal, user))) as file:
        before, found, after = f"\n{file.text}\n".rpartition(f"\n{proposal.content.strip()}\n")
        if not found:
            raise Conflict(phrase("Your profile has changed since. Edit it on its own page."))
        rest = f"{before}\n{after}"[1:-1]
        writes.write(profile_key(file.path), file, rest, Cause.UNDONE, user=user, proposal=proposal.pk)


def _owner(proposal: Proposal, user: User | None) -> User:
    if user is None or user.pk != proposal.data["profile"]:
        raise Forbidden(phrase("Only the user whose profile this is can change it."))
    return user
