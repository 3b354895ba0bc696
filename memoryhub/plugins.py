"""What a plugin declares in its `plugin.py`. The layers above loop over these and know no plugin by name."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel

from memoryhub.accounts.callers import Caller
from memoryhub.config.schema import Settings
from memoryhub.discovery import app_modules
from memoryhub.journal.models import Session, Turn
from memoryhub.notes import Note
from memoryhub.offers import ContextRequest, Contribution, Withdrawn
from memoryhub.store.erasing.folders import Folder
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows
from memoryhub.workspaces.models import Workspace

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Contributor = Callable[[ContextRequest], Contribution]


@dataclass(frozen=True)
class ToolCall:
    caller: Caller
    workspace: Workspace
    session: str  # the host's id; may be empty
    args: Any  # an instance of the tool's `arguments`, not yet redacted


@dataclass(frozen=True)
class Tool:
    """The one definition that the API, dsh and MCP all serve."""

    name: str
    description: str  # for the model, so not translated
    arguments: type[BaseModel]
    run: Callable[[ToolCall], dict[str, Any]]  # "text", and any structured fields; raises a Refusal
    enabled: Callable[[Workspace | None], bool]
    writes: bool = False  # then it needs the reviewer role


@dataclass(frozen=True)
class Review:
    """How a plugin's proposals take effect. Each gets a review.Proposal.

    `apply` and `undo` run under the proposal's lock, raise Conflict if the file changed meanwhile, and may change
    `proposal.data`, which is then saved. After a crash `apply` may find its own work done, and must accept that.
    """

    apply: Callable[[Any, User | None], None]
    undo: Callable[[Any, User], None]
    edited: Callable[[Any], None] | None = None  # `content` was edited: check it, and refresh `name` and `warnings`
    details: Callable[[HttpRequest, Any], str] | None = None  # HTML for the inbox, such as evidence
    inbox: Callable[[HttpRequest], HttpResponse] | None = None  # the inbox, if its changes are reviewed one by one
    returned: Callable[[Caller, Iterable[Workspace]], int] | None = None  # how many are back there after approval


@dataclass(frozen=True)
class Item:
    """A line in the site-wide search or the overview."""

    title: str
    url: str
    workspace: Workspace
    text: str = ""
    time: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Recurring(Item):
    """An error that came back. `time` is when it last did, and `text` what fixed it, if that is known."""

    times: int  # the turns in which it has happened
    lesson: str  # a rule made of it, or the start of one
    is_plain: bool  # whether that will do as it stands


@dataclass(frozen=True)
class Recurrences:
    errors: Sequence[Recurring]  # the few that have come back most
    count: int  # of all that have
    handed: int  # fixes, in the period asked about


@dataclass(frozen=True)
class Lead:
    """What the overview opens with."""

    chart: str  # HTML: the inside of a card
    cards: str  # HTML
    figures: Sequence[tuple[str, int]]  # each a label, and a count for the period asked about
    found: Sequence[tuple[str, int]]  # likewise, of the whole history: shown until an agent has asked for context


@dataclass(frozen=True)
class Finding:
    """One line of `memoryhub doctor`."""

    ok: bool
    text: str
    fix: str = ""


@dataclass(frozen=True)
class Plugin:
    title: "StrOrPromise"
    summary: "StrOrPromise"  # a sentence at the top of its panel
    settings: type[Settings]

    # Work. Turns come in finishing order with `session` loaded, again if late events change them or a call fails.
    after_turns: Callable[[Workspace, Sequence[Turn]], None] | None = None  # quick: enqueue what needs a model
    estimate_calls: Callable[[Workspace, Sequence[Turn]], int] | None = None  # that these new turns would cause
    # From an import: propose those that are its kind, and say how many were new.
    propose_notes: Callable[[Caller, Workspace, Sequence[Note]], int] | None = None
    started: Callable[[], None] | None = None  # when a server or worker starts; quick
    check: Callable[[], list[Finding]] | None = None

    # What it keeps, for backup and forgetting. `folders` gets workspaces, and whether the site's own are wanted too.
    folders: Callable[[Sequence[Workspace], bool], Iterable[Folder]] = lambda workspaces, site_wide: ()
    rows: Sequence[Rows] = ()
    # What those cannot say. Both run before the journal changes, in a preview too, and may run twice.
    forget: Callable[[Forgetting], None] | None = None  # before its folders and rows
    forgotten: Callable[[Forgetting], None] | None = None  # after them

    # For agents.
    context: Sequence[Contributor] = ()
    context_limit: Callable[[Workspace], int] | None = None  # characters for all plugins' context together
    withdrawn: Callable[[Workspace], Iterable[Withdrawn]] = lambda workspace: ()
    explain: Callable[[HttpRequest, Any], str] | None = None  # HTML for a Receipt, in place of the list of its passages
    tools: Sequence[Tool] = ()

    # For people. The page named "index" in the package's urls.py gets a place in the navigation, under `title`.
    review: Review | None = None
    search: Callable[[Caller, Sequence[Workspace], str], list[Item]] | None = None  # the best few
    learned: Callable[[Sequence[Workspace], datetime], tuple[int, list[Item]]] | None = None  # count, newest few
    recurring: Callable[[Sequence[Workspace], datetime], Recurrences] | None = None
    # It gets all plugins' recurring errors, to offer them as lessons.
    lead: Callable[[HttpRequest, Sequence[Workspace], datetime, Sequence[Recurring]], Lead] | None = None
    session_panel: Callable[[HttpRequest, Session], str] | None = None  # HTML: one card beside the timeline
    turn_notes: Callable[[HttpRequest, Session, Sequence[Turn]], dict[int, str]] | None = None  # HTML by turn number
    panel_extra: Callable[[HttpRequest, Workspace | None], str] | None = None  # HTML under the settings form
    would_break: Callable[[Caller, Workspace | None, Any], list[str]] | None = None  # given unsaved settings

    @property
    def name(self) -> str:
        return self.settings.name


@functools.cache
def by_package() -> dict[str, Plugin]:
    return {package: module.plugin for package, module in app_modules("plugin").items()}


def installed() -> list[Plugin]:
    return list(by_package().values())


def named(name: str) -> Plugin:
    return next(plugin for plugin in installed() if plugin.name == name)
