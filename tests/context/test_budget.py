import random
from datetime import UTC, datetime, timedelta

import pytest

from memoryhub.context import budget, timeline
from memoryhub.context.budget import Fate
from memoryhub.offers import Passage, Section


def section(*passages, size=10):
    return Section("part", "Part", "## H", passages, size)


def test_each_passage_gets_a_fate_and_a_long_one_makes_way():
    passages = [Passage("a", "aaaa"), Passage("b", "b" * 20), Passage("c", "cc"), Passage("a", "aaaa")]
    fitted = budget.fit(section(*passages, Passage("d", "d"), Passage("e", "e", left_out="weak")), 100, {"d"})
    assert fitted.text == "## H\naaaa\ncc"
    fates = ["selected", "budget", "selected", "already-sent", "already-sent", "left-out"]
    assert [fate for _, fate in fitted.fates] == fates
    short = budget.fit(section(Passage("a", "aaaa")), 8, ())
    assert (short.text, short.fates[0][1]) == ("", Fate.TOTAL)


@pytest.mark.parametrize("seed", range(5))
def test_no_budget_is_ever_passed(seed):
    chance = random.Random(seed)
    for _ in range(100):
        limit, fitted = chance.randrange(300), []
        for _ in range(chance.randrange(6)):
            passages = [Passage(str(chance.randrange(30)), "x" * chance.randrange(60)) for _ in range(8)]
            offered = section(*passages, size=chance.randrange(150))
            fitted.append(budget.fit(offered, limit - budget.used(fitted), budget.keys(fitted)))
        keys = [passage.key for each in fitted for passage in each.chosen]
        assert len(budget.block(fitted, "recall")) <= limit
        assert all(len(each.body) <= each.section.budget for each in fitted)
        assert len(keys) == len(set(keys))


def test_calls_find_their_turns_by_prompt_and_else_by_time():
    def at(minute):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)

    turns = [(1, at(1), ["Fix the build"]), (2, at(10), ["go on"]), (3, at(20), ["go on"]), (4, at(30), ["/deploy"])]
    made = [(0, "start", ""), (0, "prompt", "Fix the\nbuild"), (2, "failure", "go on"), (9, "", "go on")]
    made += [(19, "", "go on"), (21, "subagent", ""), (31, "prompt", "what the command expands to")]
    calls = [timeline.Call(number, at(minute), *rest) for number, (minute, *rest) in enumerate(made)]
    assert timeline.by_turn(calls, turns) == {1: [0, 1, 2], 2: [3], 3: [4, 5], 4: [6]}
    assert timeline.by_turn(calls, []) == {}
