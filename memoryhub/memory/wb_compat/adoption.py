"""Taking over from wb-memory: its settings, profile and cursors. Its own files are only read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.redaction import redactor_for
from memoryhub.config.schema import values_of
from memoryhub.errors import Invalid, NotFound, Refusal
from memoryhub.files import storage
from memoryhub.memory import naming
from memoryhub.memory.folder import CANDIDATES, PLACE, PROFILE, Folder, change_file, profile_path, with_line
from memoryhub.memory.formats.entries import fingerprint
from memoryhub.memory.formats.logs import day_of
from memoryhub.memory.pipelines import asking, cursors, profile
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import message_of, phrase
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Workspace

_CONFIG, _CURSORS = "config.json", "distilled.json"
_LEAST_BUDGET = 4000
_DEFAULT_PROVIDER = "zai-coding-cn"


def adopt(caller: Caller, source: Path, root: Path | None = None) -> Iterator[str]:
    """Yields a line for each thing done or left. Running it again changes nothing."""
    if not any((source / name).is_file() for name in (_CONFIG, _CURSORS, PROFILE, CANDIDATES)):
        raise NotFound(phrase("%(path)s has no config.json, distilled.json or USER.md.", path=source))
    config, distilled = _read_json(source / _CONFIG), _read_json(source / _CURSORS)
    texts = {name: storage.read(source / name).text for name in (PROFILE, CANDIDATES)}
    projects = _projects(root or naming.projects_root(config.get("workspaceRoot")), distilled)
    # Cursors go first: once the settings name a model, a running server may start to distil.
    for project in projects:
        workspace = resolve.enter(caller, str(project))
        if (read := Folder(workspace).root).resolve() != project.joinpath(*PLACE).resolve():
            yield phrase(
                "%(project)s is part of the workspace %(name)s. Move its memory files to %(path)s.",
                project=project,
                name=workspace.slug,
                path=read,
            )
            continue
        marks = {name.lower(): marks for name, marks in distilled.items()}.get(project.name.lower())
        yield from _adopt_cursors(workspace, marks if isinstance(marks, dict) else {})
    found = {project.name.lower() for project in projects}
    for name in distilled:
        if name.lower() not in found and not name.startswith("__"):
            yield phrase("%(name)s has cursors but no memory folder in the projects folder.", name=name)
    yield from _adopt_profile(caller, texts[PROFILE], texts[CANDIDATES])
    yield from _adopt_settings(caller, config | ({"workspaceRoot": str(root.resolve())} if root else {}))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(storage.read(path).text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise Invalid(phrase("%(name)s is not valid JSON: %(cause)s.", name=path.name, cause=error)) from None
    if not isinstance(document, dict):
        raise Invalid(phrase("%(name)s must hold a JSON object.", name=path.name))
    return document


def _projects(root: Path | None, distilled: dict[str, Any]) -> list[Path]:
    if root and root.is_dir():
        return [folder for folder in naming.folders_in(root.resolve()) if folder.joinpath(*PLACE).is_dir()]
    if any(not name.startswith("__") for name in distilled):
        raise Invalid(phrase("The folder that holds the projects was not found. Give it with --root."))
    return []


def _adopt_cursors(workspace: Workspace, marks: dict[str, Any]) -> Iterator[str]:
    folder, count = Folder(workspace), 0
    for name, mark in marks.items():
        if (day := day_of(f"{name}.md")) is None:
            continue
        try:
            log = storage.read(folder.log_path(day))
        except Refusal as refusal:
            yield message_of(refusal)
            continue
        distilled = _distilled_part(log, mark)
        if distilled is None and log.exists:
            yield phrase("%(path)s has changed since it was distilled, so it will be read again.", path=log.path)
        elif distilled and len(distilled) > cursors.position(workspace, day, log.text):
            cursors.move(workspace, day, distilled)
            count += 1
    yield phrase("Workspace %(name)s: cursors adopted: %(count)s.", name=workspace.slug, count=count)


def _distilled_part(log: storage.Snapshot, mark: Any) -> str | None:
    """wb-memory counts UTF-16 units of the file as saved, BOM and line ends included. Old marks only say "done"."""
    if not isinstance(mark, dict) or "offset" not in mark:
        return log.text if mark and (not isinstance(mark, dict) or mark.get("done", True)) else None
    if not isinstance(mark["offset"], int):
        return None
    prefix = log.data.decode().encode("utf-16-le")[: mark["offset"] * 2].decode("utf-16-le", "ignore")
    if fingerprint(prefix) != mark.get("prefixHash"):
        return None
    return prefix.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _adopt_profile(caller: Caller, text: str, candidates: str) -> Iterator[str]:
    redact, own = redactor_for(None), storage.read(profile_path(caller.user))
    if text.strip() and not own.text.strip():
        profile.save(caller.user, text, own.revision)
        yield phrase("The profile is now that of %(user)s.", user=caller.user.username)
    elif text.strip() and redact(text) != own.text:
        yield phrase("%(user)s has another profile already, which was kept: %(path)s", user=caller.user, path=own.path)
    known = {*profile.candidates(caller.user), *profile.merged_candidates(caller.user)}
    if new := [line for line in profile.facts_in(redact(candidates)) if line not in known]:
        change_file(profile_path(caller.user, CANDIDATES), lambda old: with_line(old, "\n".join(new)))
        yield phrase("Profile candidates adopted: %(count)s.", count=len(new))


def _number(value: Any) -> Any:
    """JavaScript takes "3" and 3.0 for 3."""
    with suppress(ValueError):
        number = float(str(value))
        return int(number) if number.is_integer() else number
    return value


def _adopt_settings(caller: Caller, config: dict[str, Any]) -> Iterator[str]:
    """As in wb-memory, a value that is out of bounds gives way to the default."""
    numeric = {key for key, default in values_of(MemorySettings()).items() if type(default) in (int, float)}
    config = {key: _number(value) if key in numeric else value for key, value in config.items()}
    budget = config.get("injectionMaxChars")
    if isinstance(budget, int) and 0 < budget < _LEAST_BUDGET:
        config["injectionMaxChars"] = _LEAST_BUDGET
    provider = config.pop("distillProvider", None) or _DEFAULT_PROVIDER
    if config.get("distillModel"):  # a provider alone would hide the site's default route
        config["distillProvider"] = provider
    usable = {}
    for key, value in config.items():
        if value is None:
            continue
        try:
            store.preview(MemorySettings, {key: value})
        except Refusal as refusal:
            yield phrase("A setting was left out: %(cause)s", cause=refusal)
        else:
            usable[key] = value
    settings = store.update(caller, MemorySettings, usable)
    yield phrase("Settings adopted: %(count)s.", count=len(usable))
    if asking.why_skipped(settings) == "provider-not-ready":
        yield phrase(
            "Add a provider named “%(name)s” under Models to resume distillation.", name=settings.distill_provider
        )
