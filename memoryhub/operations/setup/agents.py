"""The agents on this machine, and what setting up or undoing would do to each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from memoryhub.errors import Refusal
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import Host
from memoryhub.hosts.setup import wiring
from memoryhub.hosts.setup.connection import Connection
from memoryhub.hosts.setup.wiring import Change
from memoryhub.phrases import phrase


@dataclass
class Agent:
    host: Host
    changes: list[Change] = field(default_factory=list)
    remark: str = ""  # why it needs nothing
    problem: str = ""

    @property
    def is_due(self) -> bool:
        return not (self.remark or self.problem)

    def __str__(self) -> str:
        state = self.problem or self.remark or self.host.home
        return phrase("%(host)s: %(cause)s", host=self.host.title, cause=state)


def to_connect(connection: Connection, *, take_over: bool) -> Iterator[Agent]:
    for host in HOSTS.values():
        saved = Connection.load(host.folder)
        if saved and not take_over and not saved.is_to_this_folder:
            yield _elsewhere(host, saved)
        elif host.home.is_dir():
            agent = _planned(host, lambda each: wiring.plan_connect(each, connection))
            yield agent if agent.changes or agent.problem else Agent(host, remark=phrase("already connected"))


def to_disconnect() -> Iterator[Agent]:
    for host in HOSTS.values():
        saved = Connection.load(host.folder)
        if saved and saved.token_file and not saved.is_to_this_folder:
            yield _elsewhere(host, saved)
        elif (agent := _planned(host, wiring.plan_disconnect)).changes or saved:
            yield agent


def _planned(host: Host, plan: Callable[[Host], list[Change]]) -> Agent:
    try:
        return Agent(host, plan(host))
    except Refusal as refusal:
        return Agent(host, problem=str(refusal))


def _elsewhere(host: Host, saved: Connection) -> Agent:
    return Agent(host, remark=phrase("stays connected to another server, %(url)s", url=saved.url))
