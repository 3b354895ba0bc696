"""Our row in cordis.patch.yml. The text is edited in place, so comments and `!!js` values stay as they are."""

import json
from pathlib import Path

import yaml
from django.utils.translation import gettext_noop
from yaml import MappingNode, Node, SequenceNode

from memoryhub.hosts.dsh.reader import DshReader
from memoryhub.hosts.record import Host, SettingsFile
from memoryhub.phrases import phrase

PLUGIN = Path(__file__).with_name("memoryhub.mjs")


class PatchFile(SettingsFile):
    blank = "[]"

    def __init__(self, path: Path, folder: Path) -> None:
        super().__init__(path)
        row = {"id": "memoryhub", "name": f"./{folder.name}/{PLUGIN.name}", "config": {"folder": str(folder)}}
        self.folder, self.entry = str(folder), json.dumps({"insert": [row]}, ensure_ascii=False)

    def has_ours(self, text: str) -> bool:
        return _find(_parse(text)) is not None

    def with_ours(self, text: str) -> str:
        if found := _find(_parse(text)):
            if getattr(_value(_value(found[2], "config"), "folder"), "value", None) == self.folder:
                return text
            text = self.without_ours(text)
        root = _parse(text)
        if root is None:
            edited = _with_line(text, None, f"- {self.entry}")
        elif root.flow_style and root.value:
            at = root.value[-1].end_mark.index
            edited = f"{text[:at]}, {self.entry}{text[at:]}"
        elif root.flow_style:
            edited = _with_line(text[: root.start_mark.index] + text[root.end_mark.index :], None, f"- {self.entry}")
        else:
            edited = _with_line(text, root.end_mark.index, f"{' ' * root.start_mark.column}- {self.entry}")
        if not self.has_ours(edited):
            raise ValueError(phrase("it is not a YAML list"))
        return edited

    def without_ours(self, text: str) -> str:
        root = _parse(text)
        if root and (found := _find(root)):
            entry, rows, row = found
            text = _cut(text, root, entry) if len(rows.value) == 1 else _cut(text, rows, row)
        # dsh does not start on a file that holds no list.
        return text if _parse(text) else _with_line(text, None, self.blank)


def _parse(text: str) -> SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).replace('in "<unicode string>",', "").split())) from None
    if root is None or root.value == "":
        return None
    if not isinstance(root, SequenceNode):
        raise ValueError(phrase("it is not a YAML list"))
    return root


def _value(mapping: Node | None, key: str) -> Node | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _find(root: SequenceNode | None) -> tuple[Node, SequenceNode, Node] | None:
    """The entry that inserts our row, its list of rows, and the row."""
    for entry in root.value if root else []:
        if isinstance(rows := _value(entry, "insert"), SequenceNode):
            for row in rows.value:
                if getattr(_value(row, "id"), "value", None) == "memoryhub":
                    return entry, rows, row
    return None


def _with_line(text: str, at: int | None, line: str) -> str:
    before, after = text[:at], "" if at is None else text[at:]
    if before and not before.endswith("\n"):
        before += "\n"
    return f"{before}{line}\n{after}"


def _cut(text: str, items: SequenceNode, item: Node) -> str:
    start, place = item.start_mark.index, items.value.index(item)
    if not items.flow_style:
        line_end = text.find("\n", _end(item) - 1) + 1 or len(text)
        return text[: text.rfind("\n", 0, text.rindex("-", 0, start)) + 1] + text[line_end:]
    if place:
        return text[: _end(items.value[place - 1])] + text[_end(item) :]
    return text[:start] + text[items.value[1].start_mark.index if items.value[1:] else items.end_mark.index - 1 :]


def _end(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    if isinstance(node, MappingNode) and not node.flow_style:
        return _end(node.value[-1][1])
    if isinstance(node, SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    return node.end_mark.index


HOST = Host(
    name="dsh",
    title="dsh",
    home_variable="DSH_HOME",
    default_home=".dsh",
    history=lambda host: host.home / "sessions",
    reader=DshReader,
    settings_files=lambda host: [PatchFile(host.home / "cordis.patch.yml", host.folder)],
    own_files={path.name: path for path in sorted(PLUGIN.parent.glob("*.mjs"))},
    replaces_steps=True,
    next_step=gettext_noop("Restart dsh."),
)
