"""Names and paths that stay where they belong, on any system."""

import re
from pathlib import Path

from django.conf import settings

from memoryhub.errors import Forbidden
from memoryhub.phrases import phrase

_NOT_PORTABLE = re.compile(r"[^\w.-]+")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)", re.IGNORECASE)


def owner_token_file() -> Path:
    return Path(settings.DATA_DIR, "token")


def inside(root: Path, *parts: str | Path) -> Path:
    """`root/parts` with links followed; refused if that is not within `root`."""
    path = root.joinpath(*parts)
    resolved = _resolved(path)
    if not resolved.is_relative_to(root.resolve()):
        raise Forbidden(phrase("%(path)s leads outside %(root)s, so it is left alone.", path=path, root=root))
    return resolved


def markdown_in(repository: Path, folder: Path, *parts: str | Path) -> Path:
    """`folder/parts`, which may be a link to Markdown elsewhere in the repository. It is returned unresolved.

    Links come with any clone, so one that leads to another kind of file, such as .env, or into .git is refused.
    """
    path = folder.joinpath(*parts)
    target, root = _resolved(path), repository.resolve()
    is_named_within = path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts
    is_markdown = target.is_relative_to(root) and target.suffix.lower() in (".md", ".markdown")
    if not (is_named_within and is_markdown) or ".git" in map(str.lower, target.relative_to(root).parts):
        inside(folder, path)
    return path


def _resolved(path: Path) -> Path:
    try:
        return path.resolve()
    except RuntimeError:
        raise Forbidden(phrase("%(path)s is a link that leads back to itself.", path=path)) from None


def safe_name(text: str, max_bytes: int = 80) -> str:
    """One path segment made from any text, valid on Windows too. Empty if nothing usable is left."""
    name = _NOT_PORTABLE.sub("-", text[: max_bytes * 4]).strip("-.")
    name = name.encode()[:max_bytes].decode(errors="ignore").rstrip("-.")
    return f"_{name}" if is_device_name(name) else name


def is_device_name(name: str) -> bool:
    return bool(_WINDOWS_DEVICE.match(name))
