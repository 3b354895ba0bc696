"""How two statements compare. It goes by their words, and where those leave doubt they are unrelated."""

import re
from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import product

from memoryhub.text.analysis import is_character, terms
from memoryhub.text.claims import Claim, claims_in, tokens_in, words_in
from memoryhub.text.synonyms import NEAR_SYNONYMS, RIVALS

_LEAST_TERMS = 6  # a text with fewer is inside too many others
_MOST_CLAIMS = 40  # that are tried against each other
_SHARED_FOR_A_SPARE_WORD = 4
_WORDS_AROUND_A_NAME = 3  # in a longer rule, the one word of a ban is likely there by chance
_NARROWER_BAN = 0.6  # the share of a ban's words that an "always" must have to go against it
_NUMBER = re.compile(r"v?-?\d|[<>≤≥]")
# What tokens lose, and a rule can turn on: === or ==, -d or -D, ^1.2 or ~1.2, $5 or €5, ./a or ../a.
_SIGN = re.compile(r"[=!]==?|(?<![\w-])-[A-Za-z](?![\w-])|(?<=`)[\^~*&|?]{1,2}(?=`)|[\^~$€£¥](?=\d)|\.\.?(?=/)")
_VAGUE_VERBS = {"add", "put", "includ", "write", "make", "follow", "添加", "加", "写", "做"}
_NARROWING = {"and", "or", "only", "if", "unless", "except", "some", "in", "on", "for", "from", "when", "除", "在"}


class Relation(StrEnum):
    SAME = "same"
    OPPOSITE = "opposite"
    CHANGED = "changed"  # the same subject with another value
    UNRELATED = "unrelated"  # both can hold, and neither stands in for the other

    @property
    def conflicts(self) -> bool:
        return self in (Relation.OPPOSITE, Relation.CHANGED)


@dataclass(frozen=True)
class _Statement:
    claims: tuple[Claim, ...]
    tokens: list[str]
    words: frozenset[str]  # with those of its reasons
    wanted: frozenset[str]
    refused: frozenset[str]
    reach: frozenset[str]  # a related statement has one of these
    signs: list[str]
    later: frozenset[str]  # the second step of 先…再…


def compare(first: str, second: str) -> Relation:
    """The same in either order. Each text is read once, so one can be compared with hundreds."""
    a, b = _read(first), _read(second)
    has_other_signs = any(map(str.__ne__, a.signs, b.signs))
    if a.tokens == b.tokens and (a.tokens or first == second):
        if has_other_signs:
            return Relation.UNRELATED if a.refused and not a.wanted else Relation.CHANGED  # two bans can both hold
        return Relation.SAME
    if a.reach.isdisjoint(b.words):
        return Relation.UNRELATED
    if _swaps(a.tokens, b.tokens):
        return Relation.OPPOSITE if a.wanted != b.wanted else Relation.CHANGED
    if _same(a, b) and not has_other_signs:
        return Relation.CHANGED if a.later and b.later and a.later.isdisjoint(b.later) else Relation.SAME
    pairs = list(product(_not_in(a, b), _not_in(b, a)))
    if any(_forbids(x, y) or _forbids(y, x) for x, y in pairs):
        return Relation.OPPOSITE
    return Relation.CHANGED if any(_changes(x, y) for x, y in pairs) else Relation.UNRELATED


def same(first: str, second: str) -> bool:
    return compare(first, second) is Relation.SAME


def covers(known: str, new: str) -> bool:
    """Whether `new` makes the same claims in the same order and adds no reason, so that nothing is lost without it."""
    a, b = _read(known), _read(new)
    if not b.words:
        return a.tokens == b.tokens and known.split() == new.split()
    return b.words <= a.words and not _not_in(a, b) and not _not_in(b, a) and same(known, new)


def has_more_than(old: str, new: str) -> bool:
    """Whether `old` has an order, or bans one thing among others, on which `new` has nothing to say."""
    reach = _read(new).reach
    for place, claim in enumerate(_read(old).claims):
        is_order = not place or claim.denied or claim.tokens[0] == "and" or {"ALWAYS", "USE"} & set(claim.tokens)
        if not is_order or claim.tokens[0] in ("so", "it", "it's"):  # a reason, most likely
            continue
        parts = " ".join(claim.tokens).split(" or ") if claim.denied else [" ".join(claim.tokens)]
        if any((words := words_in(part.split())) and reach.isdisjoint(words) for part in parts):
            return True
    return False


def denies(text: str) -> bool:
    statement = _read(text)
    return bool(statement.refused) or "NOT" in statement.tokens


def words_of(text: str) -> frozenset[str]:
    return _read(text).words


def values_in(text: str) -> frozenset[str]:
    """Its numbers, signs, and choices such as npm."""
    return frozenset(filter(_kind, words_of(text)))


def content_terms(text: str) -> frozenset[str]:
    """Lone Chinese characters are left out: any two texts share many."""
    return frozenset(term for term in terms(text) if not is_character(term))


_remembered_terms = lru_cache(maxsize=8192)(content_terms)


def overlap(first: str, second: str) -> float:
    """For texts of any length: the share of the shorter one's terms that the other has too."""
    a, b = _remembered_terms(first), _remembered_terms(second)
    return len(a & b) / max(min(len(a), len(b)), _LEAST_TERMS)


@lru_cache(maxsize=8192)
def _read(text: str) -> _Statement:
    claims, tokens = tuple(claims_in(text)), tokens_in(text)
    wanted, refused = (frozenset(w for c in claims if c.denied is side for w in c.words) for side in (False, True))
    words = frozenset(words_in(tokens))
    near = (NEAR_SYNONYMS.get(word, frozenset()) | (RIVALS[word].all if word in RIVALS else set()) for word in words)
    later = frozenset(words_in(tokens[tokens.index("再") :]) if "先" in tokens and "再" in tokens else ())
    signs = sorted(_SIGN.findall(text), key=lambda sign: sign if sign[0] == "-" else "")  # flags go in any order
    return _Statement(claims, tokens, words, wanted, refused, words.union(*near), signs, later)


def _missing(words: Set[str], among: Set[str]) -> set[str]:
    spare = among - words
    return {word for word in words - among if spare.isdisjoint(NEAR_SYNONYMS.get(word, ()))}


def _implied(words: Set[str]) -> set[str]:
    """What goes without saying, as "install packages" does beside "pnpm"."""
    return {term for word in words if word in RIVALS for term in RIVALS[word].purpose}


def _not_in(a: _Statement, b: _Statement) -> list[Claim]:
    said = {(claim.denied, claim.words) for claim in b.claims}
    return [claim for claim in a.claims[:_MOST_CLAIMS] if (claim.denied, claim.words) not in said]


def _swaps(a: list[str], b: list[str]) -> bool:
    """Whether two words changed places, as in "lint before tests" and "tests before lint"."""
    places = [index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    if len(a) != len(b) or len(places) != 2:
        return False
    i, j = places
    between = a[i + 1 : j]
    return (a[i], a[j]) == (b[j], b[i]) and len(words_in([a[i], a[j]])) == 2 and between not in ([], ["and"], ["or"])


def _same(a: _Statement, b: _Statement) -> bool:
    sides = [(a.wanted, b.wanted), (a.refused, b.refused)]
    if a.wanted and b.wanted and not (a.refused and b.refused):
        # "Use this, not that" says no more than "Use this".
        bans = [claim for claim in (*a.claims, *b.claims) if claim.denied]
        if all(set(ban.words) & _implied(ban.chosen) or len(ban.words) <= 2 for ban in bans):
            sides.pop()
    kinds = [kind for kind in map(_kind, a.wanted & b.wanted) if kind]
    if len(kinds) > len(set(kinds)) and _in_order(a, b) != _in_order(b, a):  # each value may have another subject
        return False
    implied = _implied(a.words & b.words) | (_VAGUE_VERBS if len(a.words & b.words) > 1 else set())
    only_a, only_b = (
        set().union(*(_missing(x, y) for x, y in pairs)) - implied for pairs in (sides, [(y, x) for x, y in sides])
    )
    if (only_a and only_b) or bool(a.wanted) != bool(b.wanted):
        return False
    spare, longer, shorter = (only_a, a, b) if only_a else (only_b, b, a)
    narrows = any(longer.tokens.count(token) > shorter.tokens.count(token) for token in _NARROWING)
    decisive = narrows or any(map(_kind, spare)) or not spare.isdisjoint(shorter.words)
    return not spare or (not decisive and len(spare) * _SHARED_FOR_A_SPARE_WORD <= len(a.words & b.words))


def _in_order(a: _Statement, b: _Statement) -> list[str]:
    return [word for claim in a.claims for word in claim.words if word in b.words]


def _forbids(ban: Claim, rule: Claim) -> bool:
    """A ban goes against a rule that does what it names, not one that only mentions it."""
    if not ban.denied or rule.denied:
        return False
    banned, done = set(ban.words), set(rule.words)
    implied = _implied(banned & done)
    narrower, wider = _missing(banned, done) - {"or", "before", "after"}, _missing(done, banned) - {"before", "after"}
    if not (narrower - implied or wider - implied):
        return True
    if narrower - (set() if wider else implied):
        is_universal = "ALWAYS" in rule.tokens or "or" in banned
        return not wider and is_universal and len(done) >= _NARROWER_BAN * len(banned - {"or"})
    scopes = ban.scope - implied, rule.scope - implied
    if all(scopes) and _missing(*scopes) == scopes[0]:
        return False
    if len(banned) == 1 and not implied and len(wider) > _WORDS_AROUND_A_NAME:
        return False
    if not rule.chosen.isdisjoint(ban.chosen or (banned if len(banned) == 1 else ())):
        return True
    if not "".join(rule.tokens).isascii() and "".join(ban.words) in "".join(rule.words[1:]):  # its verb comes late
        return len(banned) > 1
    return ban.words[0] not in ban.chosen and not _missing({ban.words[0]}, {rule.words[0]})


def _changes(a: Claim, b: Claim) -> bool:
    """Whether exactly one value differs, and neither has a subject that the other contradicts."""
    only_a, only_b = _missing(set(a.words), set(b.words)), _missing(set(b.words), set(a.words))
    shared = len(a.words) - len(only_a)
    kinds = (set(map(_kind, only_a)) & set(map(_kind, only_b))) - {""}
    if a.denied != b.denied or (a.denied and kinds != {"number"}) or len(kinds) > 1:  # two bans can both hold
        return False
    if not kinds:
        return shared > 0 and _is_value(only_a, a) and _is_value(only_b, b)
    if kinds == {"after"}:  # "a before b" is "b after a"
        return shared > 0 and [word for word in a.words if not _kind(word)] == [w for w in b.words if not _kind(w)]
    rest_a, rest_b = ({word for word in only if _kind(word) not in kinds} for only in (only_a, only_b))
    rest = (rest_a | rest_b) - _implied(only_a | only_b)
    if rest_a and rest_b and rest:
        return False
    both_choose = kinds != {"number"} and (only_a - rest_a) & a.chosen and (only_b - rest_b) & b.chosen
    return shared >= len(rest) or bool(both_choose)


def _is_value(words: Set[str], claim: Claim) -> bool:
    """A value excludes others. "Use this in Python" leaves room for more; "Use this for sessions" does not."""
    if not words or not words <= claim.chosen:
        return False
    return "IS" in claim.tokens or "/" in min(words) or (min(words).isascii() and "in" not in claim.tokens)


def _kind(word: str) -> str:
    """Words of one kind are values of which only one can hold."""
    return "number" if _NUMBER.match(word) else min(RIVALS[word].all) if word in RIVALS else ""
