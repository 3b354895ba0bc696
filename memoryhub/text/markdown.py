"""Markdown as structure: rendering it safely, and keeping users' text from changing it."""

import html
import re

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

from memoryhub import limits
from memoryhub.text import blocks

# Images are off because loading one would tell its host what is being read.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_LINK_GROWTH = 12  # a character of an address can take this many once it is escaped
_STRUCTURE = re.compile(r" {0,3}(#{1,2}(\s|$)|<!--|(=+|-+)\s*$)")
_NESTING = re.compile(r"(?<![^\r\n])[-*+>\d.) \t]*")
_MARKUP = re.compile(
    r"(?:`[^`\n─━═]{0,30}+[─━═]{8,}+`|[─━═]{8,}+) ?"  # a drawn line, with its label
    r"|(?P<code>`[^`\n]+`)|!?\[(?P<label>[^\][]{1,200})\]\([^()\s]{0,500}\)|\*\*(?![/*.\s])(?P<bold>.{1,300}?)\*\*"
    r"|(?<![\w*])\*(?P<italic>\w[^*\n]{0,200})(?<=\S)\*(?![\w*])|^(?:\\?#+ |> ?|\\(?=[-=<]))++"
    r"|[\U0001f300-\U0001faff]\ufe0f? ?",
    re.MULTILINE,
)
_LAYOUT = re.compile(r"^[ \t]*+(?:(?:```|~~~).*|[-=*_|: \\]++$|[-*+] |\|)|\|[ \t]*+$|`", re.MULTILINE)


def without_markup(text: str) -> str:
    """Without emphasis, links' addresses, the marks of headings and quotations, and pictographs. Code stays code."""
    return _MARKUP.sub(lambda match: match[match.lastgroup] if match.lastgroup else "", text)


def plain(text: str) -> str:
    """Its words on one line, with no Markdown left."""
    return " ".join(_LAYOUT.sub("", without_markup(text)).split())


def render(text: str) -> str:
    """HTML that is safe to put in a page, whatever `text` holds. One that would swell out of all measure stays text."""
    if len(text) <= limits.RENDERED_CHARS and max(_table_cells(text), _quoted_lines(text)) <= len(text):
        tokens = _PARSER.parse(text)
        if _link_chars(tokens) <= _LINK_GROWTH * len(text):
            page = _PARSER.renderer.render(tokens, _PARSER.options, {})
            return nh3.clean(page, url_schemes={"http", "https", "mailto"}, link_rel="noopener noreferrer")
    return f"<pre>{html.escape(text)}</pre>"


def _table_cells(text: str) -> int:
    """At most. A short row is filled up to its table's width."""
    cells = width = 0
    for line in re.split(r"[\r\n]", text.replace("\r\n", "\n")):
        if not line.strip(" \t"):
            width = 0
        elif not line.strip(" \t>|:-"):
            width = max(width, line.count("|"))
        cells += width
    return cells


def _quoted_lines(text: str) -> int:
    """At most. Each level of a quotation goes through all the lines that may continue it."""
    depth = max(each.count(">") for each in _NESTING.findall(text))
    return depth * (text.count("\n") + text.count("\r"))


def _link_chars(tokens: list[Token]) -> int:
    """A link's definition is written out for each use of it."""
    return sum(len(str(value)) for token in tokens for child in token.children or () for value in child.attrs.values())


def as_body(text: str) -> str:
    """`text` made fit to stand under a heading: it starts no H1, H2 or comment, and leaves no fence open."""
    lines = re.split(r"\r\n|\r|\n", text.strip())
    for first, last in list(blocks.fences(lines)):
        if last == len(lines) and (fence := blocks.FENCE.match(lines[first])):
            lines.append(" " * fence.start("run") + fence["run"])
    for index, line in blocks.lines_outside_fences(lines):
        if _STRUCTURE.match(line):
            lines[index] = "\\" + line.lstrip(" ")
    return "\n".join(lines)
