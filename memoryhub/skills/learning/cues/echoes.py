"""A rule is often said again as a plain request, or as a clause of one. No cue marks it, but its words do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memoryhub.skills.learning.cues.finder import clauses_of, meant_sentences, ruling_clause
from memoryhub.text.likeness import compare, denies, values_in, words_of

_LEAST_WORDS = 3
_SHARED = 0.75  # of the longer one's words; the shorter one has no others


@dataclass(frozen=True)
class Echo:
    rule: str
    sentence: str


class Echoes:
    def __init__(self, rules: Iterable[str]) -> None:
        self._by_word: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.listen_for(rules)

    def listen_for(self, rules: Iterable[str]) -> None:
        for rule in rules:
            for heart in dict.fromkeys([rule, ruling_clause(rule)]):
                for word in words_of(heart):
                    self._by_word[word].append((rule, heart))

    def within(self, message: str) -> list[Echo]:
        found: dict[str, Echo] = {}
        for sentence in meant_sentences(message) if self._by_word else ():
            for part in dict.fromkeys([sentence, *clauses_of(sentence)]):
                near = {pair for word in words_of(part) for pair in self._by_word.get(word, ())}
                for rule, heart in sorted(near):
                    if _repeats(part, heart) and not compare(sentence, rule).conflicts:
                        found.setdefault(rule, Echo(rule, sentence))
        return list(found.values())


def _repeats(part: str, heart: str) -> bool:
    shorter, longer = sorted(map(words_of, (part, heart)), key=len)
    return (
        shorter <= longer
        and len(shorter) >= max(_LEAST_WORDS, _SHARED * len(longer))
        and denies(part) == denies(heart)
        and values_in(part) == values_in(heart)
    )
