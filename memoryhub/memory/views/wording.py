"""Outcome codes, layers, warnings and the tokens of the file format in words."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from memoryhub.memory.recall.ranking import Outcome

CHANGED_SINCE = "changed-since"

OUTCOMES = {
    Outcome.SELECTED: _("Recalled."),
    Outcome.NO_MATCH: _("It shares no word with the prompt."),
    Outcome.WEAK: _("It shares only general words or lone characters with the prompt."),
    Outcome.LOW_COVERAGE: _("It has too little of what the prompt is about."),
    Outcome.LOW_IDF: _("It shares only words that nearly every entry has."),
    Outcome.RELATIVE_FLOOR: _("Another entry fits the prompt far better."),
    Outcome.TOP_K: _("Better entries took every place. Raise relevantTopK for more."),
    Outcome.EMPTY_QUERY: _("The prompt has no words to go by."),
    Outcome.SUPERSEDED: _("A correction has replaced it."),
    Outcome.RETRACTED: _("It was retracted."),
    Outcome.INVALID: _("Its id marker is damaged."),
    Outcome.ALREADY_SENT: _("This session has been given it already."),
    Outcome.BUDGET: _("It did not fit. Raise entryMaxChars (for one entry) or injectionMaxChars (for all)."),
    Outcome.COLD: _("It is in the cold archive, which is searched but not recalled. Bring it back under Memory files."),
    Outcome.OFF: _("Memory is switched off here."),
    CHANGED_SINCE: _("It was added or edited after this prompt. Preview the prompt to see what happens now."),
    "": _("The entry has gone."),
}

WARNINGS = {
    "duplicate": _("repeats the entry"),
    "possible-conflict": _("may conflict with the entry"),
    "inactive-reference": _("still says what was withdrawn from"),
}

TOKENS = {
    "low": pgettext_lazy("importance", "Low"),
    "medium": pgettext_lazy("importance", "Medium"),
    "high": pgettext_lazy("importance", "High"),
    "migrate": _("Given an id"),
    "created": pgettext_lazy("entry", "Created"),
    "correct": _("Corrected"),
    "retract": _("Retracted"),
    "restore": _("Restored"),
    "superseded": _("Superseded"),
    "retracted": _("Retracted"),
    "invalid": _("Damaged marker"),
}
