"""An assembly explained, as JSON: for receipts, the preview and wb-memory's routes, whose names it uses."""

from collections import Counter
from typing import Any

from memoryhub.memory.recall.assembly import Assembly, Layer, Shown
from memoryhub.memory.recall.ranking import Candidate
from memoryhub.memory.schema import MemorySettings

_TERMS_SHOWN = 8
_OTHER_LAYERS = ("pins", "profile", "review", "log")


def describe(assembly: Assembly, settings: MemorySettings, taken: int = 0) -> dict[str, Any]:
    ranking, blocks = assembly.ranking, {"system": assembly.system, "recall": assembly.recall}
    top = max((candidate.score for candidate in ranking.candidates), default=1)
    layers = [_layer(layer, name, block.text) for name, block in blocks.items() for layer in block.layers]
    cut = (min(layer.wanted, layer.budget) - len(layer.text) for block in blocks.values() for layer in block.layers)
    typed = {word.term: word.typed or word.term for word in ranking.prompt.words}
    size = len(assembly.system.text) + len(assembly.recall.text)
    return {
        "enabled": settings.enabled,
        "mode": _mode(assembly),
        "queryTokens": len(ranking.prompt.words),
        "words": list(typed.values())[:60],
        "total": len(ranking.entries),
        "selected": len(assembly.shown),
        "counts": dict(Counter(ranking.outcomes())),
        "omitted": len(ranking.entries) - len(ranking.candidates),
        "candidates": [_candidate(candidate, top, typed) for candidate in ranking.candidates],
        "entries": list(map(_shown, assembly.shown)),
        "layers": layers,
        "blockChars": size,
        "beforeFitChars": size + sum(cut),
        "limitChars": settings.injection_max_chars,
        "otherPluginsChars": taken,
        "globalTrimmed": assembly.system.squeezed or assembly.recall.squeezed,
        "system": assembly.system.text,
        "recall": assembly.recall.text,
    }


def other_layers(report: dict[str, Any]) -> dict[str, str]:
    """The text of each layer that could clash with an entry."""
    layers = (layer for layer in report["layers"] if layer["name"] in _OTHER_LAYERS)
    return {layer["name"]: report[layer["block"]][layer["start"] :][: layer["used"]] for layer in layers}


def _layer(layer: Layer, block: str, text: str) -> dict[str, Any]:
    sizes = {"budget": layer.budget, "wanted": layer.wanted, "used": len(layer.text), "start": text.find(layer.text)}
    return {"name": layer.name, "block": block, **sizes}


def _mode(assembly: Assembly) -> str:
    if not assembly.ranking.entries:
        return "no-memory"
    if not assembly.ranking.prompt.words:
        return "no-query"
    return "relevant" if assembly.shown else "fallback-summary"


def _candidate(candidate: Candidate, top: float, typed: dict[str, str]) -> dict[str, Any]:
    evidence, largest = candidate.evidence, Counter(candidate.by_term).most_common(_TERMS_SHOWN)
    return {
        "key": candidate.entry.key,
        "title": candidate.entry.title,
        "index": candidate.index,
        "score": round(candidate.score, 3),
        "rel": round(candidate.score / top, 3),
        "matched": len(candidate.by_term),
        "contentMatched": len(evidence.words),
        "terms": [(typed.get(term, term), round(share, 3)) for term, share in largest],
        "evidence": round(evidence.strength, 2),
        "needed": round(evidence.needed, 2),
        "reason": candidate.outcome,
    }


def _shown(shown: Shown) -> dict[str, Any]:
    entry = shown.candidate.entry
    return {
        "title": entry.title,
        "cap": shown.cap,
        "bodyChars": len(entry.body),
        "plannedChars": len(shown.text),
        "present": True,
        "truncated": len(shown.text) < len(entry.body),
        "finalFitMayTrim": False,
    }
