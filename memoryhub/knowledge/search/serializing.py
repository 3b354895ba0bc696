"""Documents and hits as the API and the tools give them."""

from datetime import datetime

from pydantic import BaseModel, Field

from memoryhub.knowledge.catalogue.documents import Kind
from memoryhub.knowledge.search.finding import Hit, Results


class Why(BaseModel):
    """score = (words + meaning + neighbours + conversation) × date × kind, before superseding."""

    words: float
    meaning: float
    neighbours: float
    conversation: float
    date: float
    kind: float
    terms: dict[str, float] = Field(description="Each matching term's share of `words`.")


class Listed(BaseModel):
    id: str
    workspace: str
    session: str
    turn: int | None
    title: str
    kind: Kind
    tags: list[str]
    tools: list[str]
    created: datetime
    snippet: str
    superseded_by: str | None


class Found(Listed):
    score: float
    why: Why | None = None


class Search(BaseModel):
    hits: list[Found]
    semantic: bool = Field(description="Whether meaning counted, besides words.")
    notice: str = Field(description="Why the search was less than it should be, if it was.")


def listed(hit: Hit) -> dict[str, object]:
    row = hit.document
    return {
        "id": row.slug,
        "workspace": row.workspace.slug,
        "session": row.session,
        "turn": row.turn,
        "title": row.title,
        "kind": row.kind,
        "tags": row.tags,
        "tools": row.tools,
        "created": row.created.isoformat(),
        "snippet": hit.snippet.text,
        "superseded_by": hit.superseded_by.slug if hit.superseded_by else None,
    }


def searched(results: Results, *, explain: bool = False) -> dict[str, object]:
    hits = [listed(hit) | {"score": round(hit.score, 4)} | (_why(hit) if explain else {}) for hit in results.hits]
    return {"hits": hits, "semantic": results.is_semantic, "notice": results.notice}


def _why(hit: Hit) -> dict[str, object]:
    parts = hit.parts and {name: value for name, value in hit.parts._asdict().items() if name in Why.model_fields}
    return {"why": parts | {"terms": hit.terms} if parts else None}
