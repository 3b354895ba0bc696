"""How the bodies of two skills compare."""

from collections import defaultdict

from memoryhub.skills.statements import statements
from memoryhub.text.caching import cached_by_size
from memoryhub.text.likeness import compare, content_terms, denies, same, values_in, words_of
from memoryhub.text.sentences import split_sentences

NEAR_COPY = 0.6  # Dice's coefficient of two bodies' terms
_COMPARED_RULES = 50


def missing_from(body: str, wanted: str) -> list[str]:
    """The rules of the body `wanted` that `body` does not state."""
    present = statements(body)
    exact = set(present)
    candidates = [rule for rule in statements(wanted) if rule not in exact]
    if not candidates:
        return []
    holders: dict[str, list[str]] = defaultdict(list)
    for piece in {piece for rule in present for piece in (rule, *split_sentences(rule))}:
        for word in words_of(piece):
            holders[word].append(piece)

    def is_stated(sentence: str) -> bool:
        needed = words_of(sentence)
        # A piece may lack a tenth of the words, so it must hold one of these.
        rarest = sorted(needed, key=lambda word: len(holders[word]))[: len(needed) // 10 + 1]
        return not needed or any(_states(piece, sentence) for word in rarest for piece in holders[word])

    return [rule for rule in candidates if not all(map(is_stated, split_sentences(rule)))]


@cached_by_size(4_000_000)
def topic_terms(body: str) -> frozenset[str]:
    return content_terms("\n".join(statements(body)))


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


def _states(text: str, sentence: str) -> bool:
    """Unlike the same rule, the text may say more."""
    needed = words_of(sentence)
    holds = len(needed & words_of(text)) >= 0.9 * len(needed) and values_in(sentence) <= values_in(text)
    if not holds or compare(text, sentence).conflicts:
        return False
    return denies(text) == denies(sentence) or same(text, sentence)
