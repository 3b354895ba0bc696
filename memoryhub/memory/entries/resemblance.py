"""Entries that say the same as a text, or nearly, or go against it: for saving, cleanup and warnings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from memoryhub.memory.formats import passages
from memoryhub.memory.formats.entries import Entry, title_key
from memoryhub.memory.formats.passages import Passage
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import compare, content_terms, covers, denies, overlap, values_in
from memoryhub.text.sentences import split_sentences

MAX_PAIRS = 100
_SAME_SUBJECT = 0.7
_PAIRED_TERM_ENTRIES = 50  # a term that more entries have is no reason to compare them
_COMPARED_SENTENCES = 20  # of a new entry
_BREAK = re.compile(r"^ *(?:[-*+•]|\d+[.)]) +|\n\n", re.MULTILINE)


@dataclass(frozen=True)
class Likeness:
    entry: Entry
    overlap: float
    passage: Passage | None  # set where the entry holds several facts, and one of them is what resembles


@dataclass(frozen=True)
class CrossLayerWarning:
    kind: Literal["duplicate", "possible-conflict", "inactive-reference"]
    layer: str
    line: str
    title: str


def says(entry: Entry, title: str, text: str) -> bool:
    """Whether the entry has each sentence of `text` as a whole one: part of a sentence may be what the rest denies.

    The same words under a title that names another subject, such as staging for production, are another fact.
    """
    if not is_start_of(text, title) and not content_terms(title) <= content_terms(entry.text):
        return False
    if denies(entry.title) and not denies(f"{title}\n{text}") and not is_start_of(entry.body, entry.title):
        return False
    if text.split() == entry.body.split():
        return True
    known = set(_sentences(entry.body))
    for passage in passages.split(entry.body):
        said = entry.body[slice(*passage.span)]
        if any(denies(entry.body[slice(*span)]) for span in passage.context):  # as under "Never do this:"
            known -= set(_sentences(said))
        elif (label := passages.label_of(said)) and not denies(label):
            known.update(_sentences(said.partition(label)[2].lstrip("*:： ")))
    return all(new in known or any(covers(old, new) for old in known) for new in _sentences(text) or [text])


def repeated(title: str, text: str, among: Iterable[Entry]) -> Likeness | None:
    return next((Likeness(entry, 1, None) for entry in among if says(entry, title, text)), None)


def is_start_of(body: str, title: str) -> bool:
    """As it is for an entry that was given no title."""
    return one_line(body).startswith(title.removesuffix("…"))


def contradicted(body: str, among: Iterable[Entry]) -> Likeness | None:
    """The entry, or the fact within one, that `body` denies or gives another value."""
    found, sentences = [], _sentences(body)[:_COMPARED_SENTENCES]
    for entry in among:
        others = [old for old in _sentences(entry.body) if not any(covers(new, old) for new in sentences)]
        clashing = [old for old in others if any(compare(old, new).conflicts for new in sentences)]
        for old in clashing:
            start = entry.body.index(old)
            fact = None if clashing == others else Passage((start, start + len(old)), ())
            found.append(Likeness(entry, overlap(body, old), fact))
    return max(found, key=lambda likeness: likeness.overlap, default=None)


def closest(title: str, body: str, among: Iterable[Entry], threshold: float) -> Likeness | None:
    """The entry, or the fact within one, that a new entry resembles most."""
    found = [likeness for entry in among for likeness in _likenesses(title, body, entry)]
    close = (likeness for likeness in found if likeness.overlap >= threshold)
    return max(close, key=lambda likeness: (likeness.overlap, likeness.entry.is_current), default=None)


def similar_pairs(entries: Sequence[Entry], threshold: float) -> list[tuple[Entry, Entry, float]]:
    holders = defaultdict(list)
    for number, entry in enumerate(entries):
        for term in content_terms(entry.text):
            holders[term].append(number)
    pairs = []
    for number, entry in enumerate(entries):
        lists = (holders[term] for term in content_terms(entry.text) if len(holders[term]) <= _PAIRED_TERM_ENTRIES)
        for other, _ in Counter(other for held in lists for other in held if other > number).most_common(5):
            if (share := overlap(entry.text, entries[other].text)) >= threshold:
                pairs.append((entry, entries[other], share))
    return sorted(pairs, key=lambda pair: -pair[2])[:MAX_PAIRS]


def across_layers(layers: dict[str, str], entries: Sequence[Entry]) -> list[CrossLayerWarning]:
    """Lines of the other layers that repeat one of these entries, differ from it, or keep its withdrawn text alive."""
    warnings = []
    for layer, text in layers.items():
        for line in text.split("\n"):
            likeness = None if line.startswith("#") else closest("", line, entries, _SAME_SUBJECT)
            if likeness:
                warnings.append(
                    CrossLayerWarning(_kind(line, likeness), layer, one_line(line, 200), likeness.entry.title)
                )
    return warnings


def _kind(line: str, likeness: Likeness) -> Literal["duplicate", "possible-conflict", "inactive-reference"]:
    entry = likeness.entry
    if not entry.is_current:
        return "inactive-reference"
    said = entry.body[slice(*likeness.passage.span)] if likeness.passage else entry.body
    undated = re.sub(r"\[\d{4}-\d\d-\d\d]", "", line)
    agrees = (values_in(undated), denies(undated)) == (values_in(said), denies(said))
    return "duplicate" if agrees and not contradicted(undated, [entry]) else "possible-conflict"


def _likenesses(title: str, body: str, entry: Entry) -> Iterator[Likeness]:
    parts, text = passages.split(entry.body), f"{title}\n{body}"
    same_title = title_key(title) == title_key(entry.title)
    if len(parts) > 1 and not entry.metadata.tags and len(entry.body) > len(body) * 1.5:
        yield from (Likeness(entry, overlap(text, entry.body[slice(*part.span)]), part) for part in parts)
    else:
        yield Likeness(entry, max(overlap(text, entry.text), _SAME_SUBJECT * same_title), None)


def _sentences(text: str) -> list[str]:
    """Each is a part of `text`, letter for letter."""
    return [sentence for item in _BREAK.split(text) for sentence in split_sentences(item)]
