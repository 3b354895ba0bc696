import json
import random

import pytest

from memoryhub.text.cleaning import cut_middle, one_line
from memoryhub.text.fingerprints import ForgottenFilter, Print, print_of
from memoryhub.text.spellings import Scrubber, spellings_of

MASK = "[GONE]"


def door(*texts):
    return ForgottenFilter([print_of(spelling) for text in texts for spelling in spellings_of(text)], MASK)


@pytest.fixture(params=[lambda text: Scrubber(text, mask=MASK), door], ids=["stored", "incoming"])
def filter_for(request):
    return request.param


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Blue Heron", "Ask BLUE HERON, or blue heron.", "Ask [GONE], or [GONE]."),
        ("Blue Heron", "2026-03-04-blue-heron-plan.md", "2026-03-04-[GONE]-plan.md"),
        ("Blue Heron", "/find?q=Blue%20Heron&page=2", "/find?q=[GONE]&page=2"),
        ("Blue Heron", "/find?q=Blue+Heron, blue_heron.csv", "/find?q=[GONE], [GONE].csv"),
        ("Blue Heron", "A blue sky, and a heron.", "A blue sky, and a heron."),
        ("line one\nline two", "line one\r\nline two; line one line two", "[GONE]; [GONE]"),
        ("Heron 青鹭 7731", "skills/heron-7731/SKILL.md", "skills/[GONE]/SKILL.md"),
        ("O'Brien", "Ask O’Brien, or O'Brien.", "Ask [GONE], or [GONE]."),
        ("José", "Ask Jose\u0301.", "Ask [GONE]."),
        ("张三", "请联系张三。张四不在。", "请联系[GONE]。张四不在。"),
        ("a.b*c(d", "aXbbc(d a.b*c(d", "aXbbc(d [GONE]"),
        ("$test!", "a test of $test!", "a test of [GONE]"),
        ("ΟΔΟΣ", "İİ ΟΔΟΣΑ οδος", "İİ [GONE]Α [GONE]"),
    ],
)
def test_a_text_is_masked_however_it_is_spelt(filter_for, text, before, after):
    assert filter_for(text)(before) == after


@pytest.mark.parametrize("text", ['say "when"', "C:\\Users\\wei\\plans", "青鹭计划 🐦", "one\ttwo\nthree"])
@pytest.mark.parametrize("only_ascii", [True, False])
def test_escaped_text_is_masked_and_json_stays_json(filter_for, text, only_ascii):
    inner = json.dumps({"note": f"see {text} now"}, ensure_ascii=only_ascii)
    outer = filter_for(text)(json.dumps({"command": inner}, ensure_ascii=only_ascii))
    assert json.loads(json.loads(outer)["command"]) == {"note": "see [GONE] now"}


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Blue Heron Ltd", "- Ask Blue\n  Heron Ltd first.", "- Ask [GONE] first."),
        ("Blue Heron Ltd", "> Ask Blue Heron \r\n> Ltd first.", "> Ask [GONE] first."),
        ("Blue Heron Ltd", json.dumps("Ask Blue\r\nHeron Ltd."), json.dumps("Ask [GONE].")),
        ("青鹭计划", "- 先问青鹭\n  计划的负责人", "- 先问[GONE]的负责人"),
        ("Blue Heron", "Blue\xa0Heron, Blue  Heron, Blue\u3000Heron", "[GONE], [GONE], [GONE]"),
        ("Blue Heron", "Paint it blue\n\nHeron is next", "Paint it blue\n\nHeron is next"),
    ],
)
def test_a_text_that_was_wrapped_is_masked(text, before, after):
    assert Scrubber(text, mask=MASK)(before) == after


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Mark", "Mark's benchmark marks mark_notes.md, Markéta", "[GONE]'s benchmark marks [GONE]_notes.md, Markéta"),
        ("Mark", "请问Mark在吗", "请问[GONE]在吗"),
        ("Mark", r'"one\nMark" to%20Mark \u8bf7Mark', r'"one\n[GONE]" to%20[GONE] \u8bf7[GONE]'),
        ("5432", "port 5432, not 154321", "port [GONE], not 154321"),
        ("张三", "请联系张三确认，不是张三丰", "请联系[GONE]确认，不是张三丰"),
        ("李明", "李明天天来", "[GONE]天天来"),
        ("张三", json.dumps("张三ok"), '"[GONE]ok"'),
    ],
)
def test_whole_words_leave_longer_words_alone(text, before, after):
    incoming = ForgottenFilter([print_of(each, whole_words=True) for each in spellings_of(text)], MASK)
    assert Scrubber(text, mask=MASK, whole_words=True)(before) == incoming(before) == after


def test_what_a_cut_left_of_it_is_masked():
    scrub = Scrubber("heron-7731-ledger", mask=MASK)
    assert scrub(one_line("About heron-7731-ledger", 17)) == "About [GONE]…"
    assert scrub("…7731-ledger was it") == "…[GONE] was it"
    assert scrub("Ask her…") == "Ask her…"
    cut = scrub(cut_middle("x" * 40 + "heron-7731-ledger" + "y" * 200 + "heron-7731-ledger" + "z" * 15, 100))
    assert cut.count(MASK) == 2 and "heron" not in cut and "ledger" not in cut


def test_the_door_finds_what_plain_search_finds():
    rng = random.Random(5)
    for _ in range(600):
        text = "".join(rng.choices('abAB鹭 "', k=rng.randint(4, 6)))
        haystack = "".join(rng.choices([*'abAB鹭 "\\', text], k=rng.randint(0, 60)))
        if "  " not in haystack:  # only the search of what is stored allows for other spacing
            assert door(text)(haystack) == Scrubber(text, mask=MASK)(haystack)


def test_the_door_finds_a_text_across_its_windows():
    for padding in range(2**16 - 12, 2**16 + 2):
        assert door("Blue Heron", "张三")("." * padding + "Blue Heron 张三") == "." * padding + "[GONE] [GONE]"


def test_fingerprints_of_this_release_keep_working():
    stored = Print(10, 28896, "00", "99adde7bfc051fbddef497bf057c5a92bec2a01bf953a5a86412cddacf0ef29e")
    assert ForgottenFilter([stored], MASK)("Ask Blue Heron.") == "Ask [GONE]."
