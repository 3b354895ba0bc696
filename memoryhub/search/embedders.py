"""Text to vectors, on this machine or through a provider."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from django.utils.translation import gettext_noop

from memoryhub.errors import Unavailable
from memoryhub.llm import calls
from memoryhub.phrases import phrase
from memoryhub.search import local_model
from memoryhub.search.options import SemanticSettings
from memoryhub.workspaces.models import Workspace

BATCH = 10  # the most that some providers take in one request
_TEXT_CHARS = 2000
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")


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

    def embed_passages(self, texts: Sequence[str], *, plugin: str, workspace: Workspace, timeout: float) -> np.ndarray:
        """One that a provider refuses however short it is cut gets a vector of zeros."""
        passages = [prefixed(self.passage_prefix, text) for text in texts]
        return self.embed(passages, plugin=plugin, workspace=workspace, timeout=timeout)

    def reads(self, text: str) -> bool:
        """To an English model all Chinese texts look alike, and so do all Russian ones."""
        is_foreign = 3 * len(_NOT_LATIN.findall(text)) > len(text)
        return not is_foreign or bool(self.provider) or local_model.load(self.folder).reads_chinese


def prefixed(prefix: str, text: str) -> str:
    return f"{prefix.strip()} {text}".lstrip()
