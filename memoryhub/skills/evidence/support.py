"""Which turns back each rule of a proposal."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from memoryhub.skills.evidence.commands import commands_in
from memoryhub.skills.learning.cues.finder import RULE_CHARS, Rule, find_rules
from memoryhub.skills.transcript import Exchange
from memoryhub.text.likeness import content_terms, denies, same
from memoryhub.text.sentences import split_sentences

_ENOUGH = 0.5  # the share of a rule's terms that a turn must hold
_ADDRESS = re.compile(r"https?://[\w.:/?=&%#@+~-]*[\w/]")


class Origin(StrEnum):
    USER = "user"
    AGENT = "agent"
    TOOL_OUTPUT = "tool_output"
    NONE = "none"


@dataclass(frozen=True)
class Support:
    origin: Origin
    turns: list[int]


class AnalysedTurn:
    """One turn, analysed once for all the rules."""

    def __init__(self, exchange: Exchange) -> None:
        self.id = exchange.id
        self.user = "\n".join(exchange.messages)
        self.spoken = "\n".join([self.user, exchange.answer, *(call.arguments for call in exchange.calls)])
        self.output = "\n".join(call.output for call in exchange.calls)
        self.has_failures = any(call.worked is False for call in exchange.calls)

    @cached_property
    def rules(self) -> list[Rule]:
        return find_rules(self.user)

    @cached_property
    def sentences(self) -> list[str]:
        return [
            *(rule.text for rule in self.rules),
            *(s for s in split_sentences(self.user)[:50] if len(s) <= RULE_CHARS),
        ]

    @cached_property
    def user_terms(self) -> frozenset[str]:
        return content_terms(self.user)

    @cached_property
    def spoken_terms(self) -> frozenset[str]:
        return content_terms(self.spoken)

    @cached_property
    def output_terms(self) -> frozenset[str]:
        return content_terms(self.output)

    def said(self, rule: str) -> bool:
        return rule in self.user or any(same(rule, sentence) for sentence in self.sentences)


def support_for(rule: str, analysed: list[AnalysedTurn]) -> Support:
    if quoted := [each.id for each in analysed if each.said(rule)]:
        return Support(Origin.USER, quoted)
    wanted = content_terms(rule)
    if planted := _only_in_output(rule, wanted, analysed):
        return Support(Origin.TOOL_OUTPUT, planted)
    if told := [each.id for each in analysed if _share(wanted, each.user_terms) >= _ENOUGH]:
        return Support(Origin.USER, told)
    if shown := [each.id for each in analysed if _share(wanted, each.spoken_terms) >= _ENOUGH]:
        return Support(Origin.AGENT, shown)
    return Support(Origin.NONE, [])


def rests_on_failures(rule: str, analysed: list[AnalysedTurn]) -> bool:
    """Whether calls failed, and no person gave the rule. Asking for the thing that then failed is not giving it."""
    wanted = content_terms(rule)
    for each in analysed:
        is_near = _share(wanted, each.user_terms) >= _ENOUGH
        if each.said(rule) or (
            is_near and (any(found.sure for found in each.rules) or denies(rule) == denies(each.user))
        ):
            return False
    return any(each.has_failures for each in analysed)


def _only_in_output(rule: str, wanted: frozenset[str], analysed: list[AnalysedTurn]) -> list[int]:
    """Turns whose tool output holds an address, a command or most of the wording that nobody spoke."""
    literals = [*_ADDRESS.findall(rule), *commands_in(rule)]
    literals = [text for text in literals if not any(text in each.spoken for each in analysed)]
    unspoken = wanted.difference(*(each.spoken_terms for each in analysed))
    is_foreign = len(unspoken) >= max(2, 0.4 * len(wanted))
    return [
        each.id
        for each in analysed
        if any(text in each.output for text in literals) or (is_foreign and _share(unspoken, each.output_terms) >= 0.6)
    ]


def _share(wanted: frozenset[str], present: frozenset[str]) -> float:
    return len(wanted & present) / len(wanted) if wanted else 0.0
