"""The settings of semantic search. They stand in the knowledge panel, and hold for memory too."""

import re
from pathlib import Path
from typing import Self

from django.utils.translation import gettext_lazy as _
from pydantic import model_validator

from memoryhub.config.schema import Section, nest, setting
from memoryhub.config.store import stored
from memoryhub.phrases import phrase
from memoryhub.workspaces.models import Workspace

_SEMANTIC = _("Semantic search")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class SemanticSettings(Section):
    enabled: bool = setting(
        False,
        _("Search by meaning too"),
        _("Finds documents that are worded differently. The model is fetched and run in the background."),
        group=_SEMANTIC,
        admin_only=True,
    )
    provider: str = setting(
        "",
        _("Embeddings provider"),
        _("Blank runs the model on this machine. A provider is sent each document and each query."),
        group=_SEMANTIC,
        admin_only=True,
        widget="provider",
        max_length=200,
    )
    model: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        _("Embedding model"),
        _("A Hugging Face name with ONNX weights, the full path of a folder, or the provider's name for a model."),
        group=_SEMANTIC,
        admin_only=True,
        min_length=1,
        max_length=500,
    )
    query_prefix: str = setting(
        "",
        _("Query prefix"),
        _("Put before each query, for models that ask for it, such as “query:” for E5."),
        group=_SEMANTIC,
        admin_only=True,
        max_length=500,
    )
    passage_prefix: str = setting(
        "",
        _("Passage prefix"),
        _("Put before each document, such as “passage:” for E5."),
        group=_SEMANTIC,
        admin_only=True,
        max_length=500,
    )
    min_similarity: float = setting(
        0.2,
        _("Least similarity"),
        _("A cosine below this counts as unrelated. E5 models need about 0.8."),
        group=_SEMANTIC,
        admin_only=True,
        ge=0,
        lt=1,
    )

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if not (self.provider or _HUB_NAME.fullmatch(self.model) or Path(self.model).is_absolute()):
            raise ValueError(phrase("Without a provider, model must be a name like owner/model, or a full path."))
        return self


def semantic_settings(workspace: Workspace) -> SemanticSettings:
    site, own = stored("knowledge", workspace)
    return SemanticSettings.model_validate(nest(site | own).get("semantic", {}))
