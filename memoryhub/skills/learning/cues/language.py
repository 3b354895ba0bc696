"""The shape of one language's cues. They are matched against folded text whose quotations are blanked."""

import re
from dataclasses import dataclass

THRESHOLD = 3  # the score at which a sentence counts as a rule


@dataclass(frozen=True)
class Cues:
    outright: re.Pattern[str]  # a ban, a duty or an order for all time, by its grammar
    customary: re.Pattern[str]  # a rule if it is all that the message says
    craft: re.Pattern[str]  # about how the work is done, and not about what the product does
    condition: re.Pattern[str]  # a clause that limits the next
    signs: tuple[tuple[int, re.Pattern[str]], ...]  # weights for and against, each counted once
    lasting: re.Pattern[str]  # says outright that it holds in future
    vetoes: re.Pattern[str]  # hearsay, the past, an open question, text to work on
    temporary: re.Pattern[str]
    question: re.Pattern[str]
    polite_request: re.Pattern[str]  # an order with a question mark
    task: re.Pattern[str]  # a sentence that asks for work now
    task_clause: re.Pattern[str]  # the same, joined to a rule by a comma
    diagnosis: re.Pattern[str]  # asks what is wrong, so its neighbours describe a fault
    feature: re.Pattern[str]  # asks to build what was just said, so that is a requirement of the product
    correction: re.Pattern[str]
    leans: re.Pattern[str]  # means nothing without the conversation
    forgets: re.Pattern[str]  # drops a rule; its one matching group is the subject
    goes_back: re.Pattern[str]  # returns to an earlier way, likewise
    takes_back: re.Pattern[str]  # withdraws or limits the sentence before
    points_back: re.Pattern[str]  # makes the sentence before a rule
    list_intro: re.Pattern[str]  # announces a list of rules
    material_intro: re.Pattern[str]  # announces pasted text
    lead_in: re.Pattern[str]  # filler, matched against the original text


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)
