"""Text to vectors, on this machine or through a provider."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.utils.translation import gettext_noop

from memoryhub.errors import Unavailable
from memoryhub.llm import calls
from memoryhub.llm.failures import Cause, ModelFailure
from memoryhub.phrases import phrase
from memoryhub.search import local_model
from memoryhub.search.options import SemanticSettings
from memoryhub.workspaces.models import Workspace

BATCH = 10  # the most that some providers take in one request
_TEXT_CHARS = 2000
_SHORTER_CHARS = (_TEXT_CHARS, 1000, 450, 200)  # 450 Chinese characters fit llama.cpp's batch of 512 tokens
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedder:
    provider: str  # blank: this machine
    model: str
    passage_prefix: str = ""  # part of what it is: another prefix makes other vectors

    @classmethod
    def of(cls, chosen: SemanticSettings) -> "Embedder | None":
        return cls(chosen.provider, chosen.model, chosen.passage_prefix.strip()) if chosen.enabled else None

    def __str__(self) -> str:
        return f"{self.provider}:{self.model} {self.passage_prefix}".rstrip()

    @property
    def folder(self) -> Path:
        return Path(self.model) if Path(self.model).is_absolute() else settings.DATA_DIR / "models" / self.model

    @property
    def needs_download(self) -> bool:
        return not (self.provider or Path(self.model).is_absolute() or local_model.is_downloaded(self.folder))

    def embed(self, texts: Sequence[str], *, plugin: str, workspace: Workspace | None, timeout: float) -> np.ndarray:
        """Raises a Refusal, or Wait if the day's cap is reached."""
        texts = [text[:_TEXT_CHARS] for text in texts]
        if self.needs_download:
            raise Unavailable(phrase("The model %(name)s is not downloaded yet.", name=self.model))
        if not self.provider:
            return local_model.load(self.folder).embed(texts)
        route, purpose = calls.Route(self.provider, self.model), gettext_noop("Embeddings")
        vectors = calls.embed(route, plugin=plugin, purpose=purpose, workspace=workspace, texts=texts, timeout=timeout)
        return np.array(vectors, dtype=np.float32)

    def embed_passages(
        self, texts: Sequence[str], *, plugin: str, workspace: Workspace, timeout: float
    ) -> list[np.ndarray | None]:
        """A text that the provider refuses costs only itself: it is shortened, and gets None if that is no help."""
        embed = partial(self.embed, plugin=plugin, workspace=workspace, timeout=timeout)

        def attempt(batch: Sequence[str]) -> list[np.ndarray | None]:
            try:
                return list(embed([prefixed(self.passage_prefix, text) for text in batch]))
            except ModelFailure as failure:
                if failure.retry_after or failure.cause in (Cause.UNREACHABLE, Cause.TIMEOUT):
                    raise
                embed(["test"])  # servers word "too long" in many ways. If this fails too, the route is at fault
                return []

        def alone(text: str) -> np.ndarray | None:
            for start in dict.fromkeys(text[:size] for size in _SHORTER_CHARS):
                if found := attempt([start]):
                    return found[0]
            log.warning("%s refuses a text even when shortened, so only its words will find it", self)
            return None

        return (len(texts) > 1 and attempt(texts)) or list(map(alone, texts))

    def reads(self, text: str) -> bool:
        """To an English model all Chinese texts look alike, and so do all Russian ones."""
        is_foreign = 3 * len(_NOT_LATIN.findall(text)) > len(text)
        return not is_foreign or bool(self.provider) or local_model.load(self.folder).reads_chinese


def prefixed(prefix: str, text: str) -> str:
    return f"{prefix.strip()} {text}".lstrip()
