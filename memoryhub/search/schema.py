"""What the full-text index holds for each document."""

import zlib
from dataclasses import dataclass
from datetime import date

import tantivy

from memoryhub.search.periods import tells_when
from memoryhub.text.analysis import terms

VERSION = 2  # raise it when the fields or the analyser change: every index is then rebuilt
NUMBERS = ("key", "thread", "position", "day", "curated", "tells_when", "chatter")


@dataclass(frozen=True, slots=True)
class Entry:
    key: int
    revision: int  # when it last changed, in its source's order
    text: str
    day: date
    aside: str = ""  # searchable, but each term counts once, so that long tool calls do not drown the text
    labels: tuple[str, ...] = ()  # exact values to filter by
    thread: str = ""  # the conversation that it is part of
    position: int = 0  # its place there
    curated: bool = False  # written on purpose, rather than recorded
    chatter: bool = False  # a report of progress, with nothing to learn from


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("labels", tokenizer_name="raw", index_option="basic")
    for name in NUMBERS:
        builder.add_integer_field(name, indexed=name == "key", fast=True)
    return builder.build()


SCHEMA = _build_schema()


def thread_number(thread: str) -> int:
    return zlib.crc32(thread.encode())


def as_document(entry: Entry) -> tantivy.Document:
    found = terms(entry.text)
    document = tantivy.Document()
    document.add_text("terms", " ".join([*found, *set(terms(entry.aside)).difference(found)]))
    for label in entry.labels:
        document.add_text("labels", label)
    thread = thread_number(entry.thread) if entry.thread else -entry.key
    day = entry.day.toordinal()
    numbers = (entry.key, thread, entry.position, day, entry.curated, tells_when(found), entry.chatter)
    for name, number in zip(NUMBERS, numbers, strict=True):
        document.add_integer(name, int(number))
    return document
