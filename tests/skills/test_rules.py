import json
import random
from pathlib import Path

import pytest

from memoryhub.skills.learning.cues.finder import find_rules
from memoryhub.skills.lessons.kinds import kind_of

DATA = Path(__file__).parent / "data"


@pytest.mark.parametrize("name", ["conventions", "conventions-tuning", "conventions-held-out"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_it_tells_invented_rules_from_their_lookalikes(name, language):
    """These messages are far tidier than real ones, so this guards against regressions and measures nothing."""
    cases = map(json.loads, (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    read = [(case, [rule.text for rule in find_rules(case["user"])]) for case in cases if case["lang"] == language]
    found = [any(case["key"] in rule for rule in rules) for case, rules in read if case["lasting"]]
    invented = sum(bool(rules) for case, rules in read if not case["lasting"])
    assert sum(found) >= 0.85 * (sum(found) + invented)
    assert sum(found) >= 0.70 * len(found)


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("Add a retry. And always use pnpm here.", ["always use pnpm here."]),
        (
            "Add a changelog entry. Every fix gets one line under Unreleased. Never edit files in migrations/ by hand.",
            ["Every fix gets one line under Unreleased.", "Never edit files in migrations/ by hand."],
        ),
        (
            "提交吧。提交信息用中文，格式是“类型(模块): 说明”。以后都用中文回答我。",
            ["提交信息用中文，格式是“类型(模块): 说明”。", "以后都用中文回答我。"],
        ),
        ("我们的约定是 key 都以 shop 开头，你把新加的两个改一下。", ["我们的约定是 key 都以 shop 开头"]),
        (
            "Our conventions:\r\n\r\n- tabs for indents\r\n- one class a file\r\nFix it.",
            ["tabs for indents", "one class a file"],
        ),
        ("Run the seed script first. Do that every time.", ["Run the seed script first."]),
        ("Always say `a. b` in docs, e.g. in titles.", ["Always say `a. b` in docs, e.g. in titles."]),
        ("2、以后都用中文回答我。", ["以后都用中文回答我。"]),
        ("**Never push to main.", ["Never push to main."]),
        ("Always use Poetry. Actually, scratch that.", []),
        ("> Always use tabs.\n\n```\nNever use spaces.\n```", []),
        ("Summarise this email:\nAlways wear a badge.", []),
    ],
)
def test_it_quotes_the_rule_and_not_the_task(message, rules):
    assert [rule.text for rule in find_rules(message)] == rules


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("Never edit files in migrations/ by hand.", "protected-files"),
        ("We use Conventional Commits with a scope.", "commit-conventions"),
        ("我們統一用 unittest 跑測試。", "testing-conventions"),
        ("以后都用中文回答我。", "reply-preferences"),
        ("Money is always integer cents.", "project-conventions"),
    ],
)
def test_it_groups_rules_by_kind_of_task(rule, kind):
    assert kind_of(rule).name == kind


def test_a_rule_is_always_one_line_of_the_users_own_words():
    pieces = [
        "always use x",
        "一律用 y",
        ". ",
        "。",
        "\n",
        "- ",
        "`",
        '"',
        "，",
        ", ",
        "```",
        ":",
        "“",
        "”",
        "ß",
        "？",
        " ",
    ]
    generator = random.Random(1)
    found = 0
    for _ in range(1000):
        message = "".join(generator.choices(pieces, k=12))
        for rule in (each.text for each in find_rules(message)):
            found += 1
            assert "\n" not in rule
            assert " ".join(rule.split()) in " ".join(message.split())
    assert found > 100
