"""Precision and recall of the model-free reviewer.

    python -m benchmarks.rules [--misses] [FILE.jsonl ...]

A line is {"lang", "user", "lasting", "key"}. A rule counts as found when a quoted sentence holds its `key`;
anything quoted from a message that states no rule counts against precision.
"""

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.skills.learning.cues.finder import find_rules

DATA = Path(__file__).parent.parent / "tests" / "skills" / "data"


@dataclass
class Score:
    found: int = 0
    missed: list[str] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return self.found / max(self.found + len(self.invented), 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + len(self.missed), 1)


def score(path: Path, language: str | None = None) -> Score:
    result = Score()
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        case = json.loads(line)
        if language not in (None, case["lang"]):
            continue
        rules = [rule.text for rule in find_rules(case["user"])]
        if not case["lasting"]:
            result.invented += [case["user"]] if rules else []
        elif any(case["key"] in rule for rule in rules):
            result.found += 1
        else:
            result.missed.append(case["user"])
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("conventions*.jsonl")))
    parser.add_argument("--misses", action="store_true", help="list the messages that were judged wrongly")
    options = parser.parse_args()
    for path in options.files:
        for language in ("en", "zh", None):
            result = score(path, language)
            print(f"{path.name:32} {language or 'all':4} precision {result.precision:.2f}  recall {result.recall:.2f}")
        if options.misses:
            print(*(f"  missed: {text!r}" for text in result.missed), sep="\n")
            print(*(f"  invented: {text!r}" for text in result.invented), sep="\n")


if __name__ == "__main__":
    main()
