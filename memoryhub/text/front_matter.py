"""The YAML block at the top of a Markdown file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import indent
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from memoryhub.errors import Invalid, Refusal
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line, storable

MAX_BLOCK_CHARS = 64_000
MAX_DEPTH = 32
_OPENING = re.compile(r"---+[ \t]*\n")
_PARTS = re.compile(r"(\s*---+[ \t]*\n)(.*?)(^---+[ \t]*$\n*)(.*)", re.DOTALL | re.MULTILINE)


def split(text: str) -> tuple[dict[str, Any], str]:
    """The first block's keys, and the body. A text without a block has no keys; a broken block is Invalid."""
    text = text.lstrip()
    if not _OPENING.match(text):
        return {}, text
    handler = YAMLHandler()
    try:
        block, body = handler.split(text)
    except ValueError:
        raise Invalid(phrase("The front matter has no closing --- line.")) from None
    try:
        _check_size(block)
        keys = handler.load(block)
        _check_values(keys, set())
    except Refusal:
        raise
    except Exception as error:  # PyYAML lets out whatever a tag's constructor raises, such as KeyError for !!bool
        raise Invalid(
            phrase("The front matter is not valid YAML: %(cause)s", cause=one_line(str(error), 300))
        ) from None
    if not isinstance(keys, dict | None):
        raise Invalid(phrase("The front matter must be lines of key: value."))
    return keys or {}, body.lstrip("\n")


def dump(keys: dict[str, Any], body: str) -> str:
    return f"---\n{_as_yaml(keys)}\n---\n\n{body.strip()}\n"


def update(text: str, keys: dict[str, Any], body: str) -> str:
    """`text` with these keys and this body. What is equal keeps its bytes: comments, order, quotes and `1.10`."""
    (old_keys, old_body), parts = split(text), _PARTS.match(text)
    if not (old_keys and keys and parts):
        return dump(keys, body)
    opening, block, closing, _body = parts.groups()
    if keys != old_keys:
        block = _edited(block, old_keys, keys)
    if body != old_body:
        body = body.lstrip("\n").rstrip() + (old_body[len(old_body.rstrip()) :] or "\n")
    return opening + block + closing + ("\n" if body and not closing.endswith("\n") else "") + body


def _edited(block: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    edited = block
    with suppress(yaml.YAMLError, ValueError):
        root = yaml.compose(block, yaml.SafeLoader)
        assert root
        for start, end, text in sorted(_edits(block, root, old, new), reverse=True):
            edited = edited[:start] + text + edited[end:]
        if yaml.safe_load(edited) == new:
            return edited
    return _as_yaml(new) + "\n"  # aliases tie one line to another


def _edits(block: str, node: yaml.Node, old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[int, int, str]]:
    """The spans of `block` to replace, and by what, for the mapping `node` to hold `new`."""
    last = {key.value: (key, value) for key, value in node.value}  # of a repeated key, that one counts
    pairs = dict(zip(old, last.values(), strict=True))
    if getattr(node, "flow_style", False):
        kept = {name: block[key.start_mark.index : _end(block, value)] for name, (key, value) in pairs.items()}
        items = (kept[n] if n in old and old[n] == v else _as_yaml({n: v}, flow=True)[1:-1] for n, v in new.items())
        yield node.start_mark.index, node.end_mark.index, "{" + ", ".join(items) + "}"
        return
    margin = " " * node.value[0][0].start_mark.column
    for name, (key, value) in pairs.items():
        start, end = key.start_mark.index, _end(block, value)
        if name not in new:
            yield start - len(margin), block.index("\n", end) + 1, ""
        elif new[name] != old[name]:
            if all(isinstance(side, dict) and side for side in (old[name], new[name])):
                yield from _edits(block, value, old[name], new[name])
            else:
                yield start, end, indent(_as_yaml({name: new[name]}), margin).lstrip()
    if added := {name: value for name, value in new.items() if name not in old}:
        end = block.index("\n", _end(block, node))
        # A nested mapping ends where its parent may: its text starts with more spaces, so it sorts first.
        yield end + 1, end + 1, indent(_as_yaml(added), margin) + "\n"


def _end(block: str, node: yaml.Node) -> int:
    """YAML's own mark takes in the comments and blank lines that follow."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(block[: node.end_mark.index].rstrip())


def _as_yaml(keys: dict[str, Any], *, flow: bool = False) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": MAX_BLOCK_CHARS}
    return str(yaml.safe_dump(keys, default_flow_style=flow, **options)).removesuffix("\n")


def _check_values(value: Any, seen: set[int]) -> None:
    """YAML can spell what no page can show and no database store."""
    if not isinstance(value, dict | list | tuple | set):
        if storable(text := str(value)) != text:
            raise ValueError(ascii(text))
    elif id(value) not in seen:
        seen.add(id(value))
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_values(item, seen)


def _check_size(block: str) -> None:
    """Deep nesting overflows the C parser's stack, and nested aliases expand without bound."""
    if len(block) > MAX_BLOCK_CHARS:
        raise Invalid(phrase("The front matter is longer than %(limit)s characters.", limit=MAX_BLOCK_CHARS))
    if "*" not in block and sum(map(block.count, "[{-:?")) <= 8 * MAX_DEPTH:
        return
    depth = aliases = 0
    for event in yaml.parse(block, Loader=yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH or aliases > MAX_DEPTH:
            raise Invalid(phrase("The front matter has more than %(limit)s levels or aliases.", limit=MAX_DEPTH))
