"""What the comparison of statements makes of every pair of labelled rules.

    python -m benchmarks.likeness HISTORY.json ...

Each of a file's `labels.rules` has a `rule` and a `group`. Restatements share a group, and no rule is meant to
contradict another.
"""

import argparse
import json
from collections import Counter
from itertools import combinations
from pathlib import Path

from memoryhub.text.likeness import compare


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path, nargs="+")
    groups = {
        label["rule"]: (path, label["group"])
        for path in parser.parse_args().histories
        for label in json.loads(path.read_text(encoding="utf-8"))["labels"]["rules"]
    }
    counts = Counter((groups[a] == groups[b], compare(a, b)) for a, b in combinations(groups, 2))
    for (restated, relation), count in sorted(counts.items()):
        print(f"{'restatements' if restated else 'other pairs':13} {relation:10} {count}")


if __name__ == "__main__":
    main()
