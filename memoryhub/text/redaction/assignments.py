"""Values given to a secret's name: in .env, JSON, YAML, TOML, XML, connection strings, flags and code."""

import re
from typing import NamedTuple

from . import prose
from .english import is_ordinary, reads_as_sentence
from .names import Claim, claim_of
from .spans import Rule, Span
from .values import Value, is_expression, is_location, is_placeholder, is_wordy, looks_generated, read_value

_NAME_CHARS, _COMMAND_CHARS = 50, 1000
_DIRECTIVES = ("requirepass", "masterauth", "bindpw", "rootpw")  # in files that part name and value by a space
_NAME_START = re.compile(r"[\w.-]{0,60}+", re.ASCII)  # matched on reversed text
_CLOSE = r"""(?:\\*+["']\]?|&quot;|\*\*|`|\})?"""
_TYPE = r"(?:\??:\ ?&?(?:'static\ )?[A-Za-z][\w.\[\]<>|?\ ]{0,30}?|\ string|\[\d*\])"
_LINK = re.compile(
    rf"""
      (?P<pair>{_CLOSE}(?:\s{{0,40}},?\s{{0,40}}|</\w+>\s{{0,40}}|\ \w{{1,20}}="\w{{1,20}}">\s{{0,40}})
        (?:\\*+["']?(?i:(?:parameter)?value)\\*+["']?\ ?[:=]\ ?|<(?:value|string)>))
    | (?P<assign>(?:{_TYPE}(?=\ =\ ))?{_CLOSE}[ \t]{{0,40}}
        (?::=|\?=|=>|=(?![=~])|:-(?=\S)|:(?![:=/])(?:\*\*(?=\ ))?|：)[ \t]{{0,40}})
    | (?P<default>"\ \{{[^{{}}]{{0,200}}?\bdefault\ {{1,20}}=\ (?="))
    | (?P<compare>{_CLOSE}\ ?[!=]==?\ ?(?=["']))
    | (?P<element>"?(?:\ [\w:]{{1,20}}="[^"<>]{{0,60}}"){{0,3}}>\s{{0,40}}(?:<!\[CDATA\[)?)
    | (?P<argument>\\*+["'],\s{{0,40}}(?=\\*["'])|\((?=\\*["']))
    | (?P<cell>{_CLOSE}\ {{1,40}}\|\ {{1,40}})
    | (?P<space>[ \t]{{1,20}}(?:\\\r?\n[ \t]{{0,40}})?)
    """,
    re.VERBOSE,
)
_ELEMENT_TEXT = re.compile(r"([^<\n]{1,4096}?)(?:\]\]>)?\s{0,40}</")
_BLOCK = re.compile(r"[|>][+-]?[ \t]*+\r?\n([ \t]{1,80}+)(\S.*+(?:\n\1.*+)*+)")
_LIST = re.compile(r"""\[\s{0,40}(?=["'])|\r?\n[ \t]{0,40}-\ |\(?\r?\n[ \t]{1,40}(?=["'])""")
_FALLBACK = re.compile(
    r"""[\w.]{1,60}(?:\(["']\w{1,60}["']\))?\ (?:\|\||\?\?|or)\ (?=["'])"""
    r"""|!!str\ |\$\{\w{1,60}:-?|\\\r?\n[ \t]{0,40}"""
    r"""|(?:\w{0,12}Secret\w{0,6}|String::from|new\ String|\[\]byte|Buffer\.from|Some)\((?=["'])"""
)
_LINE_END = re.compile(r"""[ \t]*+(?:\r?\n|\Z|\ \#|\\[nr]|["`])""")
_PHRASE = re.compile(r"[A-Za-z0-9]{2,20}(?: [a-z0-9]{2,20}){2,23}(?=[ \t]*(?:\r?\n|\Z))")
_LINE_START = re.compile(r"""(?:\A|[\n"`→]|\\n)[ \t]*+(?:\d++[\t:]\ *+)?(?:[-+*\#>]\ *+)?(?:export\ |set\ |ENV\ )?\Z""")
_SETTER = re.compile(
    r"(?i)(?:\b(?:setx?|setenv|env|arg|define|mysqladmin\ .*|set\ -\w{1,3}"
    r"|login\ \S+|(?:config|configure|secrets?)\ set(?:\ \S+)?)\ +|:_|Set-Item\ Env:)\Z"
)
_ARGUMENT_OF = re.compile(
    r"""(?i)(?:define|put|set\w{0,24}|add\w{0,12}|getenv|environ\.get|env|config|header|fill|append)\(\s*\\*["']\#?\Z"""
)
_SETS_A_VALUE = re.compile(r"(?i)(?:.*\.)?(?:set_?\w+|with_?\w+|password|api_?key|\w*credential)")
_TYPE_OR_KEYWORD = re.compile(
    r"(?i)&?str|string|text|bytes|int|integer|number|bool|boolean|any|object|unknown|never|optional|required|varchar|char"
    r"|await|new|not|lambda|function|async|self|this|value|val|input|data|result|arg|args|include|omit|inherit|write|read"
    r"|bearer|basic|same-origin|\w*(?:str|field|types?)|\w+(?:Private|Public)Key|[ui]\d\d?|(?:u?int|float)\d\d"
)
_SECRET_WORD = re.compile(r"(?i)pass|pwd|pw\b|secret|token|key|cred|hash|auth|密[码碼钥鑰]|口令|令牌")
_VARIABLE = re.compile(r"[&*:@]?[A-Za-z_]+\d?[?!]?|[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+")
_ENV_NAME = re.compile(r"[A-Z]+\d?(?:_[A-Z]+\d?)+|[Xx]-[A-Za-z-]+")
_VERSION = re.compile(r"\d{1,3}\.\d{1,3}\.\d{1,3}")
_TEST = re.compile("Test[A-Z_]|test_")
_ARCHITECTURE = re.compile(r"amd64|arm64|armhf|i386|ppc64el|s390x|riscv64|x86_64|noarch|all|any")
# Commands whose --secret, or whose list of secrets, names one that a store holds.
_NAMES_SECRETS = re.compile(r"(?:gcloud|firebase|docker|podman|kubectl|buildctl)\b(?:[^\n;|&]|(?<=\\)\n)*\Z")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")


class _Site(NamedTuple):
    """Where a name stands."""

    name: str
    claim: Claim
    before: str
    link: str

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def starts_line(self) -> bool:
        return _LINE_START.search(self.before) is not None


def _after_name(text: str, start: int, end: int) -> Span | None:
    if end - start > _NAME_CHARS:
        return None
    lead = _NAME_START.match(text[max(start - 60, 0) : start][::-1])
    start -= lead.end() if lead else 0
    name = text[start:end]
    if name.startswith("-p") and is_placeholder(name[2:]):  # mysql -pYOUR_PASSWORD shop
        return None
    claim = claim_of(name)
    link = _LINK.match(text, end) if claim else None
    if claim and link:
        site = _Site(name, claim, text[max(start - 60, 0) : start], link[0])
        if (value := read_value(text, link.end())) and _is_reference(text, site, value):
            return None
        if found := _linked_value(text, site, link.lastgroup or "", link.end()):
            return found
    return prose.after_english_name(text, start, end, claim)


def _linked_value(text: str, site: _Site, kind: str, position: int) -> Span | None:
    if kind == "element" or (site.link.endswith(">") and kind == "pair"):
        content = _ELEMENT_TEXT.match(text, position)
        is_tag = kind == "pair" or site.before.endswith(("<", ":", 'name="', 'key="'))
        return content.span(1) if content and is_tag and _is_secret_literal(content[1], site) else None
    if kind == "assign":
        if site.claim is not Claim.POSSIBLE and (block := _BLOCK.match(text, position)):
            return None if block.end(2) - block.start(2) < 100 and is_placeholder(block[2].strip()) else block.span(2)
        if skipped := _FALLBACK.match(text, position):
            position = skipped.end()
        elif skipped := _LIST.match(text, position):
            is_plural = site.name.lower().endswith("passwords")
            site, position = site if is_plural else site._replace(claim=Claim.POSSIBLE), skipped.end()
    value = read_value(text, position)
    if value is None or not _link_holds(site, kind, value):
        return None
    if kind == "assign" and not value.quoted and (phrase := _passphrase(text, site, position)):
        return phrase
    if kind in ("cell", "compare") and is_wordy(value.text):
        return None
    is_secret = _is_secret_literal(value.text, site) and (value.quoted or not _is_code(text, site, kind, value))
    return value.span(text) if is_secret else None


def _link_holds(site: _Site, kind: str, value: Value) -> bool:
    """Whether this way of putting a name and a value side by side really gives the one to the other."""
    if kind == "argument" and site.link == "(":
        return _SETS_A_VALUE.fullmatch(site.name) is not None
    if kind == "argument":
        if site.is_flag:
            return not value.text.startswith("-") and "add_argument" not in site.before
        return _ARGUMENT_OF.search(site.before) is not None or looks_generated(value.text)
    if kind == "space":
        if site.is_flag:
            return not value.text.startswith("-") and (value.quoted or not is_ordinary(value.text))
        is_identifier = not site.name.isalpha() or not site.name.islower() or site.name == "password"
        if site.name.lower().endswith(_DIRECTIVES) or (is_identifier and _SETTER.search(site.before)):
            return not is_ordinary(value.text)
        return site.name == "PASSWORD" and value.quoted and not site.before.endswith("`")
    if kind == "pair":
        return re.search(r'(?i)name|key|<\Z|type="\Z', site.before[-24:]) is not None
    if kind == "cell":
        return "(" not in value.text and not value.text.isdigit()
    return True


def _is_reference(text: str, site: _Site, value: Value) -> bool:
    """A package, a test, a flag or a stored secret is being named: `libsecret-1-0:amd64`, `--secret db-password`."""
    if (site.link == ":" and _ARCHITECTURE.fullmatch(value.text)) or re.fullmatch(r"--[a-z][a-z-]*", value.text):
        return True
    if ":" in site.link and (_VERSION.fullmatch(value.text) or (site.name == "PASS" and _TEST.match(value.text))):
        return True
    if site.name == "--secret" or re.fullmatch(r"[\w/-]+:\d{1,3}", value.text):
        command = _NAMES_SECRETS.search(text, max(value.start - _COMMAND_CHARS, 0), value.start)
        return command is not None and (site.name == "--secret" or "-secrets" in command[0])
    return False


def _is_secret_literal(value: str, site: _Site) -> bool:
    if is_placeholder(value) or is_location(value):
        return False
    if site.claim is Claim.POSSIBLE:
        if site.name.lower() in ("key", "auth", "sk"):  # a hash or a UUID is a fine key for a map
            return looks_generated(value, 20) and not re.fullmatch(r"[\da-f-]{36,}|.*[/:.][^=]*", value)
        is_variable = site.name.isupper() and site.link == "=" and len(value) >= 8 and not is_wordy(value)
        return (
            is_variable or looks_generated(value, 12) or bool(re.fullmatch(r"[\da-f-]{36}|\w+:(?=.*\d)\S{6,}", value))
        )
    if _names_a_secret(value, site):
        return False
    if " " in value and (reads_as_sentence(value) or "{" in value):
        return False
    if site.claim is Claim.PASSWORD:
        return len(value) >= 3 and not (value.isalpha() and not value.isascii() and _SECRET_WORD.search(value))
    if site.name.lower() == "pass" and re.match("(?i)test", value):
        return False
    if site.name.lower().lstrip("_") in ("token", "pass") and not site.name.isupper():  # a parser's, a compiler's
        return len(value) >= 6 and value.isascii() and not (is_wordy(value) and len(value) < 12)
    return len(value) >= (6 if value.isdigit() else 4) and value.isascii()


def _names_a_secret(value: str, site: _Site) -> bool:
    """`ACCESS_TOKEN = "access_token"`, `api_key: OPENAI_API_KEY`, `"password": "string"`."""
    if _TYPE_OR_KEYWORD.fullmatch(value) or (_ENV_NAME.fullmatch(value) and _SECRET_WORD.search(value)):
        return True
    if site.name.isupper() and site.link == "=" and value.islower():
        return False
    plain = _NOT_ALPHANUMERIC.sub("", value).lower()
    return bool(_SECRET_WORD.search(plain)) and plain in _NOT_ALPHANUMERIC.sub("", site.name).lower()


def _is_code(text: str, site: _Site, kind: str, value: Value) -> bool:
    """Whether an unquoted value is an expression, a variable or the start of a sentence."""
    following = text[value.end : value.end + 1]
    is_tight = site.link == "="
    is_setting = (
        site.is_flag or kind in ("space", "pair") or (is_tight and site.name.isupper() and following not in (",", ")"))
    )
    if is_setting:
        return is_expression(value.text) and ("(" in value.text or "[" in value.text or "env" in value.text.lower())
    if is_tight and site.before.endswith((";", "; ", "?", "&")):
        return False
    if is_expression(value.text):
        return True
    if not (_VARIABLE.fullmatch(value.text) or is_wordy(value.text)) or looks_generated(value.text, 8):
        return False
    if value.text[-1].isdigit() and not _SECRET_WORD.search(value.text):
        return False  # hunter2
    if site.name.startswith(("self.", "this.")) or is_ordinary(value.text):
        return True
    if not (site.starts_line and _LINE_END.match(text, value.end)):
        return not (is_tight and site.claim is Claim.PASSWORD and _follows_settings(site, following, value))
    return not _is_setting_line(site, value.text)


def _follows_settings(site: _Site, following: str, value: Value) -> bool:
    """`host=db user=app password=swordfish`, unlike `connect(host=db, password=secret)`."""
    return bool(re.search(r"=\w[\w.-]* \Z", site.before)) and following not in (",", ")") and value.text != site.name


def _is_setting_line(site: _Site, word: str) -> bool:
    """A line of YAML, INI or properties with a word for its value, unlike `password = new_password` in code."""
    is_indented = site.before.endswith((" ", "\t"))
    if "-" in word or site.link == "=":
        return not (is_indented and site.name.islower() and "_" in word)  # the last argument of a call
    if ":" in site.link:
        if site.name.isupper():
            return True
        is_type = word[0].isupper() and _SECRET_WORD.search(word)
        return not is_type and (site.claim is Claim.PASSWORD or site.name.lower() != "token")
    return site.claim is Claim.PASSWORD and word.isalpha() and not is_indented and not _SECRET_WORD.search(word)


def _passphrase(text: str, site: _Site, position: int) -> Span | None:
    words = _PHRASE.match(text, position) if site.claim is Claim.PASSWORD else None
    if words and site.starts_line and not reads_as_sentence(words[0]):
        return words.span()
    return None


RULES = [
    Rule(
        r"(?i)(?:pass|pwd|secret|token|key|cred(?:ential|s)|salt|pepper)[\w-]*"
        r"|(?:auth|pw|psk|_pat|\bpin)\b|(?:_sk|\b(?-i:SK))\b",
        _after_name,
    )
]
