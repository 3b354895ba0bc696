"""Skills on their way out: as copies, for `memoryhub pull`, and as a zip."""

import base64
import tempfile
import zipfile
from collections.abc import Sequence
from typing import IO, Any

from memoryhub.errors import Refusal
from memoryhub.files.conflicts import require_merged
from memoryhub.phrases import message_of
from memoryhub.skills.library.shelves import FILE_NAME, Scope, Skill
from memoryhub.skills.library.supporting import SupportingFile, all_files_of
from memoryhub.store import copies


def obstacle(skill: Skill) -> str:
    """Why it must not be copied as it is now, if anything. Its copies stay as they were."""
    try:
        for file in all_files_of(skill):
            if file.name.lower().endswith(".md"):
                require_merged(file.path, file.read().decode(errors="replace"))
    except Refusal as refusal:
        return skill.error or message_of(refusal)
    return skill.error


def as_original(skill: Skill) -> copies.Original:
    others = all_files_of(skill)
    files = {file.name: file.read() for file in others} | {FILE_NAME: skill.file.data}
    executable = {file.name for file in others if file.executable}
    return copies.Original(copies.source_of(skill.shelf.folder), files, executable)


def _files(skill: Skill) -> tuple[list[SupportingFile], str]:
    """All of them, or none and the reason: one skill must not stop a list of many."""
    try:
        return all_files_of(skill), ""
    except Refusal as refusal:
        return [], message_of(refusal)


def described(skill: Skill) -> dict[str, Any]:
    files, trouble = _files(skill)
    return {
        "name": skill.name,
        "workspace": skill.shelf.workspace.slug,
        "scope": skill.shelf.scope.value,
        "source": copies.source_of(skill.shelf.folder),
        "description": skill.document.description,
        "content": skill.file.text,
        "revision": skill.file.revision,
        "owned": skill.owned,
        "error": skill.error or trouble or None,
        "files": [
            {"path": file.name, "base64": base64.b64encode(file.read()).decode(), "executable": file.executable}
            for file in files
        ],
    }


def as_zip(skills: Sequence[Skill], *, portable: bool) -> IO[bytes]:
    """A folder per skill, under one per shelf if there are several. `portable` overrules the setting."""
    several = len({skill.shelf.key for skill in skills}) > 1
    output = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for skill in (skill for skill in skills if skill.file.exists):
            folder = f"{_shelf_folder(skill)}/{skill.entry}" if several else skill.entry
            convert = skill.owned and (portable or skill.shelf.settings.portable)
            bundle.writestr(f"{folder}/{FILE_NAME}", skill.document.text(portable=True) if convert else skill.file.data)
            files, trouble = _files(skill)
            for file in files:
                bundle.write(file.path, f"{folder}/{file.name}")
            if trouble:
                bundle.writestr(f"{folder}/FILES-LEFT-OUT.txt", f"{trouble}\n")
    output.seek(0)
    return output


def _shelf_folder(skill: Skill) -> str:
    slug, scope = skill.shelf.workspace.slug, skill.shelf.scope
    return slug if scope == Scope.PROJECT else f"{slug}.{scope.value}"
