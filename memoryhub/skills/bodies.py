"""How the bodies of two skills compare, and how they are joined."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache

from memoryhub.skills.statements import statements
from memoryhub.text.analysis import fold, is_character, terms
from memoryhub.text.sentences import split_sentences

NEAR_COPY = 0.6  # Dice's coefficient of two bodies' terms
_COMPARED_RULES = 50
_JOINING = {"and", "or", "except", "unless", "和", "或", "及", "除"}
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")
_NEGATION = re.compile(
    r"\b(?:never|don['’]t|do not|must not|mustn['’]t|no|avoid|stop)\b|不要|不许|不准|不能|不得|禁止|严禁|别"
)
_FILLER = re.compile(
    r"\b(?:from now on|going forward|in (?:the )?future|in this (?:repo|project|team|codebase)|(?:our|team) rule|"
    r"remember(?: that| to)?|as i said|again|always|please|we|you|must|should|here|the|an?)\b"
    r"|以后|今后|往后|记住|一律|统一|必须|我们|咱们|团队|这个项目|[都请要的了]"
)


def same_rule(first: str, second: str) -> bool:
    """Equal but for filler and a word or two. A swapped word, number, negation or added case makes another rule."""
    if not could_state(words_of(second), first):
        return False
    a, b = _gist(first), _gist(second)
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    changes = [(tag, a[i:j] + b[k:m]) for tag, i, j, k, m in matcher.get_opcodes() if tag != "equal"]
    decisive = any(tag == "replace" or _alters(changed) for tag, changed in changes)
    return not decisive and matcher.ratio() >= 0.85


def could_state(words: frozenset[str], rule: str) -> bool:
    """A quick test that any text with the same rule in it passes."""
    needed = words_of(rule)
    return not needed or 2 * len(needed & words) > len(needed)


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    return frozenset(_gist(text))


def missing_from(body: str, wanted: str) -> list[str]:
    """The rules of the body `wanted` that `body` does not state."""
    present = statements(body)
    exact = set(present)
    candidates = [rule for rule in statements(wanted) if rule not in exact]
    if not candidates:
        return []
    holders: dict[str, list[set[str]]] = defaultdict(list)
    for words in (_keywords(piece) for rule in present for piece in {rule, *split_sentences(rule)}):
        for word in words:
            holders[word].append(words)

    def is_stated(sentence: str) -> bool:
        needed = _keywords(sentence)
        decisive = set(filter(_is_decisive, needed))
        # A piece may lack a tenth of the words, so it must hold one of these.
        rarest = sorted(needed, key=lambda word: len(holders[word]))[: len(needed) // 10 + 1]
        pieces = (words for word in rarest for words in holders[word])
        return not needed or any(decisive <= words and len(needed & words) >= 0.9 * len(needed) for words in pieces)

    return [rule for rule in candidates if not all(map(is_stated, split_sentences(rule)))]


def with_rules(body: str, rules: list[str]) -> str:
    """`body` with more list items at its end."""
    if not rules:
        return body
    body = body.rstrip()
    gap = "\n" if body.rpartition("\n")[2].startswith("- ") else "\n\n"
    return body + gap + "".join(f"- {rule}\n" for rule in rules)


def combined(older: str, newer: str) -> str:
    """One body that states the rules of both."""
    return newer if missing_from(older, newer) and not missing_from(newer, older) else extended(older, newer)


def extended(older: str, newer: str) -> str:
    """`older` as it is, since someone may have laid it out by hand, and then the rules that only `newer` states."""
    added = missing_from(older, newer)
    return with_rules(older, [rule if f"{rule}\n```" not in newer else f"`{rule}`" for rule in added])


def content_terms(text: str) -> set[str]:
    """Lone Chinese characters are left out: any two texts share many."""
    return {term for term in terms(text) if not is_character(term)}


@lru_cache(maxsize=256)
def topic_terms(body: str) -> frozenset[str]:
    return frozenset(content_terms("\n".join(statements(body))))


def is_near_copy(first: str, second: str, threshold: float = NEAR_COPY) -> bool:
    """Whether two bodies share most of their wording, or the first is little more than a part of the second."""
    a, b = topic_terms(first), topic_terms(second)
    overlap = _dice(a, b)
    if overlap >= threshold or (len(a) >= 8 and len(a & b) >= 0.85 * len(a)):
        return True
    return overlap >= threshold / 2 and _restates(first, second, threshold)


def _restates(first: str, second: str, threshold: float) -> bool:
    """Rule by rule and, in Chinese, character by character: a paraphrase keeps characters but few pairs of them."""
    rules, others = (list(map(words_of, statements(body)[:_COMPARED_RULES])) for body in (first, second))
    restated = [rule for rule in rules if any(_dice(rule, other) >= threshold for other in others)]
    return len(restated) >= max(2, threshold * len(rules))


def _dice(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / max(len(a) + len(b), 1)


def _keywords(text: str) -> set[str]:
    gist = _gist(text)
    return set(terms(" ".join(gist))) | set(filter(_is_decisive, gist))


@lru_cache(maxsize=4096)
def _gist(text: str) -> tuple[str, ...]:
    words = _WORD.findall(_FILLER.sub(" ", _NEGATION.sub(" not ", fold(text))))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


def _alters(inserted: tuple[str, ...]) -> bool:
    return any(map(_is_decisive, inserted)) or (len(inserted) > 1 and not _JOINING.isdisjoint(inserted))


def _is_decisive(word: str) -> bool:
    return word in ("not", "不", "only", "只") or word.isdigit()
