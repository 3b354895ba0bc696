"""Nearness by meaning for a set that is small enough to be read fresh, whose vectors are kept only in memory."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from memoryhub.errors import Refusal
from memoryhub.jobs.kinds import Wait
from memoryhub.search.embedders import BATCH, Embedder, prefixed
from memoryhub.search.options import semantic_settings
from memoryhub.search.vectors import Vectors, nearness, pack
from memoryhub.text.caching import cached_by_size
from memoryhub.text.statements import is_vague, subject_of
from memoryhub.workspaces.models import Workspace

_PROMPT_SECONDS, _SEARCH_SECONDS = 0.4, 4.0
_LENIENCE = 2


@dataclass
class _Slot:
    vector: bytes | None = None


@dataclass(frozen=True)
class Nearby:
    workspace: Workspace
    plugin: str
    is_search: bool = False  # someone asked, so a provider may be called, and a loose hit costs little

    def __call__(self, query: str, texts: Sequence[str]) -> dict[int, float]:
        """The places of the texts that are near, each with a score of 1 or more. None while the model fails."""
        chosen = semantic_settings(self.workspace)
        embedder = Embedder.of(chosen)
        if not embedder or not texts or (embedder.provider and not self.is_search) or is_vague(subject_of(query)):
            return {}
        with suppress(Refusal, Wait):  # the Knowledge page and its settings show why
            if not embedder.needs_download and embedder.reads(query):
                asked = [prefixed(chosen.query_prefix, query)]
                (vector,) = embedder.embed(asked, plugin=self.plugin, workspace=self.workspace, timeout=_SEARCH_SECONDS)
                cosines, scale = self._vectors(embedder, texts).nearest(vector), _LENIENCE if self.is_search else 1
                scores = {place: scale * nearness(cosine, chosen.min_similarity) for place, cosine in cosines.items()}
                return {place: score for place, score in scores.items() if score >= 1}
        return {}

    def _vectors(self, embedder: Embedder, texts: Sequence[str]) -> Vectors:
        """Of those that there is time for. Later calls go on from there."""
        deadline = time.monotonic() + (_SEARCH_SECONDS if self.is_search else _PROMPT_SECONDS)
        slots = {text: _slot(str(embedder), text) for text in texts}
        owed, size = [text for text, slot in slots.items() if slot.vector is None], BATCH if embedder.provider else 1
        while owed and time.monotonic() < deadline:
            batch, owed = owed[:size], owed[size:]
            made = embedder.embed_passages(batch, plugin=self.plugin, workspace=self.workspace, timeout=_SEARCH_SECONDS)
            for text, vector in zip(batch, made, strict=True):
                slots[text].vector = pack(vector)
        vectors = Vectors()
        for place, text in enumerate(texts):
            if packed := slots[text].vector:
                vectors.put(place, packed)
        return vectors


@cached_by_size(8_000_000)
def _slot(embedder: str, text: str) -> _Slot:
    return _Slot()
