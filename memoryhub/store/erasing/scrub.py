"""Taking a text out of prose, names, tags, JSON and front matter. Pure."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import yaml

from memoryhub.text.redaction import DEFAULT_MASK
from memoryhub.text.spellings import lowered

_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_NAME_CHARS = 60
# Someone may have typed a few lines above a block that plainly is front matter.
_FRONT_MATTER = re.compile(
    r"(\s*---+[ \t]*\n|(?:(?!---).*\n){1,10}---[ \t]*\n(?=(?i:id|title): ))((?:.*\n)*?)(---+[ \t]*$)", re.MULTILINE
)


@dataclass
class Scrub:
    """Masks what is being forgotten. The default changes nothing."""

    filter: Callable[[str], str] = str
    mask: str = DEFAULT_MASK
    text: str = field(default="", repr=False)  # what is forgotten, if that is one text
    taken: set[str] = field(default_factory=set, repr=False)  # names that are in use, in lower case
    renamed: dict[str, str] = field(default_factory=dict, repr=False)

    def __call__(self, text: str) -> str:
        return self.filter(text)

    def finds(self, value: Any) -> bool:
        return in_json(value, self) != value

    def may_be_in(self, text: str) -> bool:
        """Also if its words stand apart, as tags do."""
        lower = lowered(text)
        return bool(self.text and all(word in lower for word in _words(self.text))) or self.finds(text)

    def name(self, name: str) -> str:
        """A free kebab-case name in place of one that holds it, and the same one every time."""
        if name not in self.renamed and self.finds(name):
            stem = "-".join(re.findall("[a-z0-9]+", self(name).lower()))[:_NAME_CHARS].rstrip("-") or "forgotten"
            numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            self.renamed[name] = next(each for each in numbered if each not in self.taken)
            self.taken.add(self.renamed[name])
        return self.renamed.get(name, name)

    def tags(self, tags: Sequence[str], tagged: str) -> list[str]:
        """Without those that hold it, and without its pieces if the `tagged` text held it or they add up to it."""
        words, before, after = _words(self.text), lowered(tagged), lowered(self(tagged))
        pieces = [tag for tag in tags if set() < _words(tag) <= words]
        gone = pieces if before != after or _words(" ".join(pieces)) == words else []
        gone += [tag for tag in tags if self.finds(tag) or (lowered(tag) in before and lowered(tag) not in after)]
        return [tag for tag in tags if tag not in gone]


Format = Callable[[str, Scrub], str]  # takes it out of a text in some format, and leaves the format whole


def plain(text: str, scrub: Scrub) -> str:
    return scrub(text)


def ours(text: str, scrub: Scrub) -> str:
    return text


def as_name(name: str, scrub: Scrub) -> str:
    return scrub.name(name)


def around(own: re.Pattern[str], text: str, scrub: Scrub) -> str:
    """Passes over our own words in a text: whatever the one group of `own` matches."""
    return "".join(piece if number % 2 else scrub(piece) for number, piece in enumerate(own.split(text)))


def in_json(value: Any, scrub: Scrub, erase: Format = plain, keys: Sequence[str] = ()) -> Any:
    """Every string of a JSON value, or those under the path `keys`. Lists are passed through on the way."""
    if isinstance(value, dict) and value.keys() == {"template", "values"}:  # a frozen phrase: the template is ours
        keys = ["values"]
    if isinstance(value, dict):
        return value | {key: in_json(value[key], scrub, erase, keys[1:]) for key in keys[:1] or value if key in value}
    if isinstance(value, list):
        return [in_json(item, scrub, erase, keys) for item in value]
    return erase(value, scrub) if isinstance(value, str) else value


def in_markdown(text: str, scrub: Scrub, keys: Mapping[str, Format], body: Format = plain) -> str:
    """Front matter stays valid YAML, and keeps its comments and layout. `keys` are ours, with their values' formats."""
    if not (match := _FRONT_MATTER.match(text)):
        return body(text, scrub)
    try:
        block = _in_yaml(match[2], scrub, keys)
    except yaml.YAMLError:
        block = scrub(match[2])
    return scrub(match[1]) + block + match[3] + body(text[match.end() :], scrub)


def _in_yaml(block: str, scrub: Scrub, keys: Mapping[str, Format]) -> str:
    pieces, done, is_key = [], 0, False
    erase: Format = plain
    for token in yaml.scan(block, Loader=yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken):
            known = token.value.lower()
            value = token.value if is_key and known in keys else (plain if is_key else erase)(token.value, scrub)
            erase = keys.get(known, plain) if is_key else erase
            start, end = token.start_mark.index, token.end_mark.index
            written = block[start:end]
            if value != token.value:
                written = json.dumps(value, ensure_ascii=False) + written[len(written.rstrip()) :]
            pieces += [scrub(block[done:start]), written]
            done = end
        is_key = isinstance(token, yaml.KeyToken)
    return "".join(pieces) + scrub(block[done:])


def _words(text: str) -> set[str]:
    return set(_WORD.findall(lowered(text)))
