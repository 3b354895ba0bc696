"""`memoryhub doctor`: each thing that stands between an agent and its memory, and how to mend it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from django.utils.translation import gettext as _

from memoryhub.errors import Refusal, Unauthorized
from memoryhub.files import kept_out, storage
from memoryhub.hosts.client import checkout, state
from memoryhub.hosts.known import HOSTS
from memoryhub.hosts.record import Host
from memoryhub.hosts.setup import wiring
from memoryhub.hosts.setup.connection import Connection
from memoryhub.phrases import phrase
from memoryhub.plugins import Finding


def findings(connection: Connection) -> Iterator[Finding]:
    yield from _server(connection)
    yield from _kept_out()
    connected = {host.name: saved for host in HOSTS.values() if (saved := Connection.load(host.folder))}
    for host in HOSTS.values():
        try:
            yield from _host(host, connected.get(host.name), connection)
        except Refusal as refusal:
            yield Finding(False, phrase("%(host)s: its settings cannot be used.", host=host.title), str(refusal))
    if not connected:
        yield Finding(True, phrase("No agent is connected on this machine."), _connect_again("|".join(HOSTS)))


def _server(connection: Connection) -> Iterator[Finding]:
    try:
        items = connection.get("doctor")["items"]
    except Unauthorized as refusal:
        yield Finding(False, phrase("Token: not usable."), str(refusal))
    except Refusal as refusal:
        yield Finding(False, phrase("Server: not reached."), str(refusal))
    else:
        yield Finding(True, phrase("Server: answers at %(url)s.", url=connection.url))
        yield Finding(True, phrase("Token: accepted."))
        yield from (Finding(item["ok"], item["text"], item["fix"]) for item in items)


def _kept_out() -> Iterator[Finding]:
    try:
        storage.read(Path(kept_out.list_path()))
    except Refusal as refusal:
        yield Finding(False, phrase("Nothing is recorded: the list of folders cannot be read."), str(refusal))
    else:
        if checkout.is_ignored(here := str(Path.cwd())):
            yield Finding(True, phrase("Nothing is recorded in %(folder)s.", folder=here))


def _host(host: Host, saved: Connection | None, checked: Connection) -> Iterator[Finding]:
    if saved is None:
        if wiring.plan_disconnect(host):
            yield Finding(
                False, phrase("%(host)s: its connection file is missing.", host=host.title), _connect_again(host.name)
            )
        elif host.home.is_dir():
            yield Finding(
                True, phrase("%(host)s: installed, not connected.", host=host.title), _connect_again(host.name)
            )
        return
    problems = list(_problems(host, saved, checked))
    yield from problems or [Finding(True, phrase("%(host)s: connected to %(url)s.", host=host.title, url=saved.url))]
    if not problems and not (host.folder / "pending").is_dir():  # the first hook or turn makes it
        yield Finding(True, phrase("%(host)s: it has not called memoryhub yet.", host=host.title), _(host.next_step))
    if trouble := state.load(str(host.folder / "trouble.json")):
        time = f"{datetime.fromtimestamp(trouble['time']):%Y-%m-%d %H:%M}"
        text = phrase(
            "%(host)s: the last hook failed at %(time)s (%(error)s).",
            host=host.title,
            time=time,
            error=trouble["error"],
        )
        if "HTTP 403" in trouble["error"]:
            yield Finding(False, text, phrase("Ask that workspace's admin for the role “Reviewer”."))
        else:
            yield Finding(True, text, phrase("The next hook that reaches the server sends what is waiting."))


def _problems(host: Host, saved: Connection, checked: Connection) -> Iterator[Finding]:
    if changes := wiring.plan_connect(host, saved):
        names = ", ".join(change.before.path.name for change in changes)
        text = phrase("%(host)s: missing or out of date: %(names)s.", host=host.title, names=names)
        yield Finding(False, text, _connect_again(host.name))
    if switch := host.hooks_switched_off(host):
        text = phrase("%(host)s: hooks are switched off.", host=host.title)
        yield Finding(False, text, phrase("Remove %(setting)s from its settings.", setting=switch))
    if saved != checked:
        try:
            saved.get("tools")
        except Refusal as refusal:
            text = phrase("%(host)s: %(cause)s", host=host.title, cause=refusal)
            yield Finding(False, text, _connect_again(f"{host.name} --url {checked.url}"))


def _connect_again(arguments: str) -> str:
    return phrase("Run `memoryhub connect %(arguments)s`.", arguments=arguments)
