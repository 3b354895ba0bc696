"""One review by a model, which may first ask to see more skills."""

import time
from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext_noop

from memoryhub.errors import Unavailable
from memoryhub.llm.calls import Route, ask
from memoryhub.phrases import phrase
from memoryhub.search.small import rank
from memoryhub.skills.document import Document
from memoryhub.skills.evidence.assessment import rules_of
from memoryhub.skills.proposing import Filer
from memoryhub.skills.reviewer import prompt
from memoryhub.skills.reviewer.reply import Reply, parse_reply
from memoryhub.skills.transcript import Exchange

VIEWS = 2
_SHOWN_UNASKED = 3


def consult(route: Route, filer: Filer, exchanges: list[Exchange], notes: list[str]) -> Reply:
    settings = filer.settings
    deadline = time.monotonic() + settings.timeout_ms / 1000
    topic = "\n".join(message for exchange in exchanges for message in exchange.messages)[:20_000]
    skills = _library(filer, topic)
    rejections = [prompt.Rejection(p.name, rules_of(p), p.reason) for p in filer.rejected]
    wanted = [skill for skill in skills if skill.updatable][:_SHOWN_UNASKED]
    views_left = VIEWS
    while (seconds := deadline - time.monotonic()) > 0:
        shown = prompt.that_fit(wanted)
        may_view = views_left > 0 and bool(skills)
        reply = ask(
            route,
            plugin=settings.name,
            purpose=gettext_noop("Skill review"),
            workspace=filer.workspace,
            system=prompt.system_prompt(allow_update=settings.allow_update, may_view=may_view),
            prompt=prompt.review_prompt(exchanges, notes, skills, shown, rejections),
            max_tokens=settings.max_tokens,
            timeout=seconds,
            parse=partial(parse_reply, may_view=may_view),
            json_mode=True,
        )
        if reply.action != "view":
            return reply
        views_left -= 1
        wanted = list(dict.fromkeys([*(skill for skill in skills if skill.name in reply.names), *wanted]))
    raise Unavailable(phrase("The review took longer than timeoutMs (%(limit)s). Raise it.", limit=settings.timeout_ms))


def _library(filer: Filer, topic: str) -> list[prompt.Listed]:
    """Skills and pending proposals, the most relevant first. A pending update stands in for its skill."""
    listed = {
        skill.name: prompt.Listed(skill.name, skill.document.description, skill.document.body, filer.can_update(skill))
        for skill in reversed(filer.skills)
        if not skill.error
    }
    for proposal in filer.pending:
        body = Document.parse(proposal.content).body
        listed[proposal.name] = prompt.Listed(proposal.name, proposal.summary, body, filer.settings.allow_update)
    skills: Sequence[prompt.Listed] = list(listed.values())
    ranked = [skills[hit.index] for hit in rank(topic, [f"{s.name} {s.description} {s.body}" for s in skills])]
    return list(dict.fromkeys([*ranked, *skills]))[: prompt.LISTED_SKILLS]
