"""Applying today's redaction settings to the past."""

from collections.abc import Iterator, Sequence

from memoryhub.config.redaction import Filter, redact_settings, redactor_for
from memoryhub.journal.models import Event
from memoryhub.text.fingerprints import ForgottenFilter, print_of
from memoryhub.text.redaction import DEFAULT_MASK
from memoryhub.text.redaction.patterns import UserPatterns
from memoryhub.text.spellings import Scrubber
from memoryhub.workspaces.models import Workspace

MAX_TRACED_MATCHES = 1000
_TRACED_CHARS = range(8, 200)


def filter_for(workspaces: Sequence[Workspace | None]) -> Filter:
    """For workspaces that redact alike. A match is also traced into names and cut titles, where no pattern fits it."""
    settings, redact = redact_settings(workspaces[0]), redactor_for(workspaces[0])
    traced: set[str] = set()
    for match in _matches(workspaces, settings.patterns) if settings.enabled and settings.patterns else ():
        # Only what looks like an identifier: a plain word, in any case and place, would take too much with it.
        if len(match) in _TRACED_CHARS and any(map(str.isdigit, match)) and match.lower() not in settings.mask.lower():
            traced.add(match)
        if len(traced) == MAX_TRACED_MATCHES:
            break
    if not traced:
        return redact
    thorough = Scrubber(*traced, mask=settings.mask or DEFAULT_MASK)
    quick = ForgottenFilter(map(print_of, thorough.spellings), thorough.mask)
    return lambda text: (thorough if "…" in text else quick)(redact(text))


def _matches(workspaces: Sequence[Workspace | None], patterns: Sequence[str]) -> Iterator[str]:
    finder = UserPatterns(patterns)
    events = Event.objects.filter(session__workspace__in=list(filter(None, workspaces)))
    for text in events.values_list("text", flat=True).iterator(500):
        yield from (text[start:end] for start, end in finder.find(text))
