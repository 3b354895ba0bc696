"""Excerpts as a part of an agent's context. It only reads, and takes the index as it stands."""

from collections.abc import Sequence
from functools import cached_property, partial

from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.config import store
from memoryhub.journal.models import Turn
from memoryhub.knowledge.catalogue import indexing
from memoryhub.knowledge.excerpts import choosing
from memoryhub.knowledge.excerpts.choosing import Excerpt, Past
from memoryhub.knowledge.excerpts.withdrawing import withdraw
from memoryhub.knowledge.fixes.calls import Call
from memoryhub.knowledge.models import Catalogue, Document
from memoryhub.knowledge.schema import KnowledgeSettings
from memoryhub.knowledge.search import finding, semantic
from memoryhub.offers import ContextRequest, Contribution, Passage, Section
from memoryhub.phrases import phrase
from memoryhub.search.closeness import closeness
from memoryhub.text.cleaning import one_line

_HEADING = "## Excerpts from earlier sessions, newest first (knowledge_read gives an id in full)"
_SURE = 1.5  # a closeness from which the whole budget is spent
_COMMAND_CHARS = 200
_COMMANDS = 3
_LONGEST_GAP = 3  # a turn with nothing in it has no document


def context(request: ContextRequest) -> Contribution:
    if not request.prompt.strip():
        return Contribution()
    config = store.load(KnowledgeSettings, request.workspace)
    passages, silence = _offer(request, config)
    budget = config.recall.excerpt_chars
    section = Section(
        "excerpts", phrase("Excerpts"), _HEADING, passages, budget, "recall.excerptChars", silence=silence
    )
    return Contribution([section], covers_turns=config.recall.excerpts and config.capture.enabled)


def _offer(request: ContextRequest, config: KnowledgeSettings) -> tuple[list[Passage], str]:
    if not config.recall.excerpts:
        return [], phrase("Excerpts are switched off.")
    if not (catalogue := Catalogue.objects.filter(pk=request.workspace.pk, count__gt=0).first()):
        return [], phrase("No earlier turn has been kept yet.")
    own = indexing.thread_of(catalogue.pk, request.session) if request.session and not request.compacted_at else ""
    measure = partial(closeness, prompt=request.prompt, without_thread=own)
    if not (close := indexing.index_of(catalogue.pk).peek(measure, indexing.state_of(catalogue))):
        return [], phrase("The index is being rebuilt, so some documents are not found yet.")
    if close.is_vague:
        return [], phrase("The prompt names no subject.")
    scores = {each.key: each.words / close.needed for each in close.candidates}
    for key, nearness in semantic.near(request.prompt, catalogue, config).items():
        scores[key] = max(scores.get(key, 0), nearness)

    shelf = _Shelf(request)
    matches = shelf.best(scores, has_successors=catalogue.has_successors)
    if not matches or matches[0][0] < 1:
        missed = [shelf.near_miss(past, score) for score, past in matches[:3]]
        return missed, phrase("No earlier turn is close enough to the prompt.")
    turns = choosing.outcomes(matches, shelf.following)
    shelf.add_commands(turns)
    withdraw(turns, request.withdrawn())
    budget = int(config.recall.excerpt_chars * min(matches[0][0] / _SURE, 1))
    chosen = choosing.choose(turns, close.weights, budget, request.sent)
    return list(map(shelf.passage, chosen)), "" if chosen else phrase("The closest turns have nothing new to add.")


class _Shelf:
    """The documents that one request may quote."""

    def __init__(self, request: ContextRequest) -> None:
        self.request = request
        self.rows: dict[int, Document] = {}

    @cached_property
    def quotable(self) -> QuerySet[Document]:
        """The agent still has its own turns, but for those from before it was compacted."""
        rows, since = Document.objects.filter(workspace=self.request.workspace.pk), self.request.compacted_at
        own = {"session": self.request.session} | ({"created__gt": since} if since else {})
        return rows.exclude(**own) if self.request.session else rows

    def best(self, scores: dict[int, float], *, has_successors: bool) -> list[tuple[float, Past]]:
        rows = sorted(self.quotable.in_bulk(scores).values(), key=lambda row: -scores[row.pk])[: choosing.TURNS]
        successors = finding.successors_of(rows) if has_successors else {}
        return [(scores[row.pk], self._past(successors.get(row.pk, row))) for row in rows]

    def following(self, past: Past) -> Past | None:
        row = self.rows[past.key]
        if row.turn is None or not row.session:
            return None
        later = self.quotable.filter(session=row.session, turn__in=range(row.turn + 1, row.turn + _LONGEST_GAP + 1))
        return self._past(min(later, key=lambda each: each.turn or 0)) if later else None

    def add_commands(self, excerpts: Sequence[Excerpt]) -> None:
        """Only the journal knows which worked. One that is no longer in its document is left out."""
        for excerpt in excerpts:
            if (row := self.rows[excerpt.past.key]).calls and row.turn is not None:
                turn = Turn.objects.filter(
                    session__workspace=row.workspace_id, session__key=row.session, number=row.turn
                )
                tools = turn.values_list("tools", flat=True).first() or ()
                listed = [tool for tool in tools if one_line(tool["arguments"], _COMMAND_CHARS)[:-1] in row.calls]
                calls = [Call(tool["seq"], tool["name"], tool["arguments"]) for tool in listed if tool["ok"]]
                commands = [call.command for call in calls if 0 < len(call.command) <= _COMMAND_CHARS and call.work]
                excerpt.past.commands = list(dict.fromkeys(commands))[-_COMMANDS:]

    def passage(self, excerpt: Excerpt) -> Passage:
        row, text = self.rows[excerpt.past.key], excerpt.text
        is_quoted = excerpt.title.rstrip("…") in text.replace("`", "")
        title = "" if is_quoted else f"{one_line(excerpt.title, choosing.TITLE_CHARS)} → "
        first, *others = (line.key for line in excerpt.lines)
        return Passage(
            first,
            f"- {timezone.localtime(row.created):%Y-%m-%d} [{row.slug}] {title}{text}",
            title=row.title,
            score=excerpt.score,
            why=_why(excerpt.score),
            url=row.get_absolute_url(),
            sessions=[row.session],
            parts=others,
        )

    def near_miss(self, past: Past, score: float) -> Passage:
        row = self.rows[past.key]
        return Passage(
            "", "", row.title, score, left_out=_why(score), url=row.get_absolute_url(), sessions=[row.session]
        )

    def _past(self, row: Document) -> Past:
        self.rows[row.pk] = row
        return Past(row.pk, row.created, row.title, row.question, row.answer)


def _why(score: float) -> str:
    return phrase("Its closeness to the prompt is %(score)s. The closest turn needs 1.", score=f"{score:.2f}")
