"""An assembly explained, as JSON, for its receipt or a preview."""

from typing import Any

from memoryhub.context.assembling import Assembly
from memoryhub.context.budget import Fate, Fitted
from memoryhub.offers import Passage
from memoryhub.phrases import freeze, phrase

_PASSAGES_LISTED = 60  # of a section


def describe(assembly: Assembly) -> dict[str, Any]:
    blocks = {name: assembly.text(name) for name in ("system", "recall")}
    size = sum(map(len, blocks.values()))
    sections = [(plugin, each) for plugin, fitted in assembly.by_plugin.items() for each in fitted]
    is_short = any(fate is Fate.TOTAL for each in assembly.fitted for _, fate in each.fates)
    cut = sum(max(min(each.wanted, each.section.budget) - len(each.body), 0) for each in assembly.fitted)
    return {
        **assembly.report,
        **blocks,
        "layers": [_layer(plugin, each, blocks[each.section.block]) for plugin, each in sections],
        "passages": [
            _passage(each, passage, fate)
            for each in assembly.fitted
            for passage, fate in each.fates[:_PASSAGES_LISTED]
            if passage.title
        ],
        "blockChars": size,
        "beforeFitChars": size + cut,
        "limitChars": assembly.limit,
        "globalTrimmed": is_short or assembly.report.get("globalTrimmed", False),
        "problems": list(map(freeze, assembly.problems)),
    }


def _layer(plugin: str, fitted: Fitted, block: str) -> dict[str, Any]:
    section = fitted.section
    return {
        "plugin": plugin,
        "name": section.name,
        "title": freeze(section.title),
        "block": section.block,
        "budget": section.budget,
        "wanted": fitted.wanted,
        "used": len(fitted.body),
        "start": block.find(fitted.text) + len(fitted.text) - len(fitted.body),
        "silence": freeze(section.silence),
    }


def _passage(fitted: Fitted, passage: Passage, fate: Fate) -> dict[str, Any]:
    because = {
        Fate.SELECTED: "",
        Fate.LEFT_OUT: passage.left_out,
        Fate.ALREADY_SENT: phrase("This session has been given it already."),
        Fate.BUDGET: phrase("It did not fit. Raise %(setting)s for more.", setting=fitted.section.setting),
        Fate.TOTAL: phrase("The total budget was used up. Raise injectionMaxChars for more."),
    }
    return {
        "layer": fitted.section.name,
        "key": passage.key,
        "title": passage.title,
        "url": passage.url,
        "score": round(passage.score, 3),
        "chars": len(passage.text),
        "why": freeze(passage.why),
        "reason": fate.value,
        "because": freeze(because[fate]),
    }
