"""Asking the plugins what an agent should be told. No model is called, and nothing is written."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from memoryhub import plugins
from memoryhub.context import budget
from memoryhub.context.budget import Fitted
from memoryhub.errors import Refusal
from memoryhub.offers import RECALL_SHARE, ContextRequest, Contribution, Passage
from memoryhub.phrases import phrase

log = logging.getLogger(__name__)

_SHARES = {"system": 0.4, "recall": RECALL_SHARE}  # of the total, for the plugins that do not set it


@dataclass
class Assembly:
    limit: int
    by_plugin: dict[str, list[Fitted]]
    problems: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)
    turns_covered: bool = False

    @property
    def fitted(self) -> list[Fitted]:
        return [each for sections in self.by_plugin.values() for each in sections]

    @property
    def recalled(self) -> list[Passage]:
        return [passage for each in self.fitted if each.section.block == "recall" for passage in each.chosen]

    def text(self, block: str) -> str:
        return budget.block(self.fitted, block)

    def used(self, block: str) -> int:
        return budget.used(each for each in self.fitted if each.section.block == block)


def assemble(request: ContextRequest) -> Assembly:
    """The plugin that sets the total is asked last and fills what is left."""
    installed = plugins.installed()
    limit = min(plugin.context_limit(request.workspace) for plugin in installed if plugin.context_limit)
    assembly = Assembly(limit, {plugin.name: [] for plugin in installed})
    workspace = request.workspace
    request = replace(request, withdrawn=lambda: [each for plugin in installed for each in plugin.withdrawn(workspace)])
    for plugin in sorted(installed, key=lambda plugin: plugin.context_limit is not None):
        for contribute in plugin.context:
            asked = replace(
                request,
                used_chars=budget.used(assembly.fitted),
                system_chars=assembly.used("system"),
                turns_covered=assembly.turns_covered,
            )
            _take(assembly, plugin, _ask(plugin, contribute, asked), request)
    return assembly


def _ask(plugin: plugins.Plugin, contribute: plugins.Contributor, request: ContextRequest) -> Contribution:
    """One that fails costs only its own part."""
    try:
        return contribute(request)
    except Refusal as refusal:
        return Contribution(problems=[f"{plugin.name}: {refusal}"])
    except Exception:
        log.exception("%s gave no context", plugin.name)
        return Contribution(
            problems=[phrase("%(plugin)s failed. The server's log has the details.", plugin=plugin.name)]
        )


def _take(assembly: Assembly, plugin: plugins.Plugin, given: Contribution, request: ContextRequest) -> None:
    for section in given.sections:
        if section.block == "recall" or request.moment.has_system:
            # The system block is sent whole every time.
            sent = budget.keys(assembly.fitted) | request.sent if section.block == "recall" else set()
            room = assembly.limit - budget.used(assembly.fitted)
            if not plugin.context_limit:
                room = int(assembly.limit * _SHARES[section.block]) - assembly.used(section.block)
            assembly.by_plugin[plugin.name].append(budget.fit(section, room, sent))
    assembly.problems += given.problems
    assembly.fields |= given.fields
    assembly.notes |= given.notes
    assembly.report |= given.report
    assembly.turns_covered |= given.covers_turns
