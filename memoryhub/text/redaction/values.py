"""Reading the value that follows a name, and telling a literal from a placeholder or code."""

import re
from typing import NamedTuple

from .spans import Span

WIDE = "\u2018-\u201f\u2026\u3000-\u9fff\uff00-\uffef"

_QUOTES = [
    r'"""\s*+((?:[^"]|"(?!"")){1,4096}?)\s{0,20}"""',
    r"'''\s*+((?:[^']|'(?!'')){1,4096}?)\s{0,20}'''",
    r'"((?:[^"\\\n]++|\\.)*+)"',
    r"'((?:[^'\\\n]++|\\.|''(?=\w))*+)'",
    r'\\+"([^"\n]*?)\\{1,15}"',
    r"\\'([^'\n]*?)\\'",
    r"`([^`\n]*+)`",
    r"&quot;([^&\n]*+)&quot;",
    r"[“‘「『【]([^“”‘’「」『』【】\n]*+)[”’」』】]",
    r"\*\*([^*\s]++)\*\*",
]
_QUOTED = re.compile(rf"(?:[bruNLf@$]|br|rb)?(?:{'|'.join(_QUOTES)})")
_BARE = re.compile(
    rf"""(?:
        [^\s"'`<>\\;&,|\x1b{WIDE}]++
      | \\(?![nr"'\\\s]|\Z)
      | (?<=[^\s=:(\[{{,])["'>](?=\w)
      | <(?=\w)(?!br\b)
      | [;&,|](?![\s;&|"'\\]|\Z|[A-Za-z_][\w.-]{{0,40}}+(?:\ \w{{1,20}}){{0,2}}=|amp;|quot;)
    )++""",
    re.VERBOSE,
)
_QUOTED_CHARS = 16384
_JUDGED_CHARS = 200
_LAST_ARGUMENT = re.compile(r"[A-Za-z_][\w.]*+(?=\)[.\[):]|;//)")
_OPENER = {")": "(", "]": "[", "}": "{"}

_PLACEHOLDER = re.compile(
    r"""(?ix)
      \$\{.* | \$\(.* | \$env:\w+ | (?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*\d?(?:(?:\.|->)\w+)*|\$[A-Z][A-Za-z]+)
    | \$\d\d?
    | %\w+% | %\(\w+\)s | %[sdvq] | [\#%]?\{\{.* | \#?\{[\w.\[\]'"()!: ]*\}? | <[^<>]*>? | \[[a-z _-]*\]?
    | &lt;.*
    | @\w+@ | __\w+__ | !(?:vault|secret|ref|sub|env)
    | (?:\w{1,8}[-_]){0,3}(?:[*•●.…_\#?-]+|x{3,}(?:[-_]x+)*) | \w{0,8}[-_]?\w{0,4}(?:\*{3,}|\.{3}|…)\w{0,4}
    | (?:[a-z]{2,4}[-_]){0,2}(?:your|insert|enter|replace|put|paste)(?:[-_ ](?:[a-z]+\d?|\d+(?=[-_ ][a-z])))+
    | your[a-z]+ | [a-z_-]+[-_]here | (?-i:CHANGE_?ME|(?:[A-Z]+_)+(?:PASSWORD|PASS|SECRET|TOKEN|KEY))
    | null|none|nil|undefined|true|false|yes|no|on|off|n/a|todo|tbd|redacted|masked|hidden|placeholder|empty|~
    | (?:env|vault|file|secretsmanager|ssm|ref\+\w+):[\w/.:\#-]+ | op://.* | arn:aws:.* | os\.environ/\w+ | ENC[\[(].*
    | projects/[\w-]+/secrets/.* | [\w./-]+:latest | [\^~]\d+(?:\.[\dx]+){1,2}(?:-[\w.]+)?
    | /.*[\\^$\[(].*/[gimsuy]* | /[\\^(\[].*
    | \W*(?:\{[\w.\[\]:-]*\}\W*)+ | \[[a-z]+\]+
    | (?:你的|您的|请|請|填写|填寫).*
    """
)
_PATH = re.compile(r"(?:~|\.{1,2})?/(?:[a-z_.][\w.-]{0,30}|Users)(?:/[\w .@-]{0,40})*|[A-Za-z]:[\\/].*|\w+://[^@]*")
_FILE = re.compile(r"[\w./\\~-]+\.(?:pem|key|json|txt|ya?ml|env|p12|pfx|jks|crt|py|js|ts|md|toml|conf|gpg|html)")
_SEGMENT = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_WORDS_ONLY = re.compile(r"[A-Za-z_][A-Za-z_ .'-]*")
_GENERATED = re.compile(r"[\w+/=.~:!@#$%^&*-]+", re.ASCII)
# What a note about passwords or tokens names after such a label: an algorithm, a standard or a lifetime.
_TECHNICAL = re.compile(
    r"argon2(?:id|i|d)|(?:(?:hmac|pbkdf2)[-_])?(?:sha|aes|rsa)-?\d{1,4}(?:-[a-z]{3})?|oauth[\d.]+a?"
    r"|\d{1,4}-?(?:seconds|minutes|hours|days)",
    re.IGNORECASE,
)
# What examples and test fixtures use, and files and variables are named after.
_STOCK = re.compile(r"(?i)(?:[-_]?(?:test|mock|fake|my|new|old|api|pass(?:word)?|secret|token|key|user))+[-_]?\d?")
_NAME = r"[A-Za-z_$@][\w$]*+"
_CALL = re.compile(rf"[&*!(]*+{_NAME}(?:(?:\??\.|::|->){_NAME})*+(?:!?\(|\[|<[A-Z]|\{{)")
_MEMBER = re.compile(rf"[&*!]{{0,2}}{_NAME}(?:(?:[?!]?\.|::|->){_NAME})++[!?]?")
_CLOSED_CALL = re.compile(r"[^(\[{<]*+(?:.*[(\[{)\]}>,!?]|[(\[{<][A-Za-z_.(\[]*+|.*[)\]]\.\w+|.*[\"'=].*)")


class Value(NamedTuple):
    text: str  # at most its first _JUDGED_CHARS characters
    start: int
    end: int
    quoted: bool

    def span(self, source: str) -> Span:
        """All of it. Reading to the end of a long value is left until it is known to be secret."""
        if not self.quoted and len(self.text) == _JUDGED_CHARS and (rest := _BARE.match(source, self.start)):
            return self.start, rest.end()
        return self.start, self.end


def read_value(text: str, position: int) -> Value | None:
    if quoted := _QUOTED.match(text, position, position + _QUOTED_CHARS):
        start, end = quoted.span(quoted.lastindex or 0)
        # In `"password=" + value + "…"` the quote closes a string.
        if start == end or text[start] in " ,;" or (text[start] in ")]}+." and text[end - 1] in " ([{+.,"):
            return None
        return Value(text[start : min(end, start + _JUDGED_CHARS)], start, end, quoted=True)
    if text.startswith(('"', "'"), position) and text[position + 1 : position + 2].isalnum():
        position += 1
    bare = _BARE.match(text, position, position + _JUDGED_CHARS)
    if not bare:
        return None
    value = bare[0] if len(bare[0]) == _JUDGED_CHARS else _without_punctuation(bare[0])
    return Value(value, position, position + len(value), quoted=False) if value else None


def is_placeholder(value: str) -> bool:
    return _PLACEHOLDER.fullmatch(value) is not None


def is_location(value: str) -> bool:
    """A path or a URL: where a secret is kept, not the secret."""
    return bool(_PATH.fullmatch(value) or _FILE.fullmatch(value)) and not _has_random_part(value, 20)


def is_wordy(value: str) -> bool:
    """Made of words, like `hashedPassword` or `on the wiki`, unlike `hunter2` or `qZxKvTpw`."""
    return _WORDS_ONLY.fullmatch(value) is not None and not _has_random_part(value, 8)


def is_distinctive(value: str) -> bool:
    """Unlikely to turn up by chance as a word, a number or a name in code."""
    return not (is_wordy(value) or value.isdigit() or re.fullmatch(r"[a-z_]+\d?|\w+=\w+|[\w.]+\(\)", value))


def is_unmistakable(value: str) -> bool:
    """So unlike a word or a name that it is the secret wherever it stands, in any letter case."""
    if not 8 <= len(value) <= _JUDGED_CHARS or not re.fullmatch(r"[!-~]+", value) or _STOCK.fullmatch(value):
        return False
    if _TECHNICAL.fullmatch(value):
        return False
    if value.isalpha():  # SunnyMeadowFalcon, unlike postgres
        return _has_random_part(value, 8) or bool(re.fullmatch(r"(?:[A-Z][a-z]+){3,}", value))
    return bool(re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^&*+]", value)) and not is_expression(value)


def is_expression(value: str) -> bool:
    if call := _CALL.match(value):
        return _CLOSED_CALL.fullmatch(value) is not None and not _has_random_part(call[0], 8)
    if _MEMBER.fullmatch(value):
        return not _has_random_part(value, 10) and not value[-2:].isdigit()
    return value[0] in "([{" and (len(value) < 8 or value[-1] in ")]}(" or is_wordy(value[1:]))


def looks_generated(value: str, length: int = 16) -> bool:
    return len(value) >= length and bool(_GENERATED.fullmatch(value)) and _has_random_part(value, min(length, 12))


def _has_random_part(value: str, length: int) -> bool:
    """Whether some stretch changes between cases and digits more often than words do."""
    for part in re.findall(rf"[A-Za-z0-9+]{{{length},}}", value):
        if re.search("[a-z\\d]Key|Token|Secret", part):  # Ed25519PrivateKey
            continue
        segments = _SEGMENT.findall(part)
        if len(segments) >= 4 and len(part) / len(segments) < 3.2:
            return True
        if len(part) >= 24 and (len(segments) == 1 or sum(map(str.isdigit, part)) >= 5):
            return True
        if len(part) >= 12 and sum(map(str.isdigit, part)) >= 5 and len(segments) >= 2:
            return True
    return False


def _without_punctuation(value: str) -> str:
    if argument := _LAST_ARGUMENT.match(value):
        return argument[0]
    while value:
        last = value[-1]
        if last not in ".:" and not (last in _OPENER and value.count(last) > value.count(_OPENER[last])):
            break
        value = value[:-1]
    return value
