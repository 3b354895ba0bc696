import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from memoryhub.memory.entries import resemblance
from memoryhub.memory.formats import entries, logs
from memoryhub.memory.recall import evaluation
from memoryhub.memory.recall.assembly import Sources, assemble
from memoryhub.memory.recall.ranking import Library
from memoryhub.memory.schema import MemorySettings

TODAY = date(2026, 3, 20)
DATA = Path(__file__).parent / "data"


def library(text):
    return Library(entries.parse(text).entries)


def sample(folder):
    return library((DATA / folder / "MEMORY.md").read_text(encoding="utf-8-sig"))


def run(memory, prompt, sent=(), **settings):
    return assemble(Sources("shop", TODAY, memory), MemorySettings(**settings), prompt, already_sent=sent)


def outcomes(memory, prompt, **settings):
    return run(memory, prompt, **settings).ranking.outcomes()


def test_the_built_in_corpus_passes():
    result = evaluation.evaluate(MemorySettings())
    assert [case["query"] for case in result["cases"] if not case["pass"]] == []
    assert result["summary"]["expectEmptyCases"] >= 20


def test_the_evaluation_notices_a_harmful_setting():
    summary = evaluation.evaluate(MemorySettings(entryMaxChars=25, dynamicBudget=False))["summary"]
    assert summary["hitTotal"] < summary["expectedTotal"] / 2


def test_a_long_section_gives_its_passage_and_not_its_start():
    text = run(sample("memory-en"), "why are shipping labels blank").recall.text
    assert "#### 2. Lessons (2026-02-11)\n- **Labels**" in text
    assert "Coupons" not in text


def test_a_prompt_on_two_subjects_gets_both_from_one_section():
    text = run(sample("memory-en"), "The thermal printer gives blank shipping labels. Also, do gift cards expire?")
    assert ["203dpi" in text.recall.text, "never expire" in text.recall.text] == [True, True]


def test_a_cause_in_a_long_entry_comes_with_the_fix_after_it():
    body = "Background. " * 70 + "\n\nThe exporter deadlocks on Mondays.\n\nRun `unjam` to cure it.\n"
    assert "unjam" in run(library(f"## Notes\n{body}"), "exporter deadlocks").recall.text


def test_the_only_entry_can_be_found():
    assert "8177" in run(library("## Renderer\nIt listens on 8177."), "renderer").recall.text


LABELLED = """## 1. Hardware
- **Valves**: never hold the coil for more than 50 ms.
- **Humidity**: pulse the heater of the SHT41 when it sticks.
- **到账**：尾款次日付给卖家。
- **埋点**：事件名用蛇形命名。
## 2. Translations (2026-03-01)
Dutch must be complete.
## 三、时区
统一用 UTC。
## CI runs out of disk
Symptom: no space left.

Workaround: prune the layers.
"""


@pytest.mark.parametrize(
    ("prompt", "must"),
    [
        ("write a function that opens the valve for the tomato bed and closes it afterwards", "50 ms"),
        ("I added three labels to the menu screen, please update the translations", "Dutch"),
        ("湿度传感器 SHT41 读数不变", "heater"),
        ("客户问钱什么时候到账", "次日"),
        ("给收藏按钮加个埋点", "蛇形"),
        ("时间为什么差了八小时，是时区问题吗", "UTC"),
    ],
)
def test_a_task_recalls_the_subject_that_it_names(prompt, must):
    assert must in run(library(LABELLED), prompt).recall.text


@pytest.mark.parametrize("prompt", ["run it again", "1", "option 2", "is there a workaround for Safari's flexbox gap"])
def test_a_follow_up_or_the_label_of_a_part_recalls_nothing(prompt):
    assert run(library(LABELLED), prompt).recall.text == ""


def test_every_entry_has_an_outcome():
    memory = sample("memory-wb")
    assert outcomes(memory, "database backup retention") == ["superseded", "retracted", "no-match", "selected"]
    assert outcomes(memory, "the of") == ["superseded", "retracted", "empty-query", "empty-query"]
    assert outcomes(memory, "sketch an onboarding flow for a graph database startup")[3] == "low-coverage"
    assert outcomes(memory, "a rainy day in Lisbon")[3] == "weak-single"
    alike = library("".join(f"## Acme note {n}\nAcme holds widget{n}.\n" for n in range(8)))
    assert set(outcomes(alike, "acme invoices")) == {"low-idf"}
    assert outcomes(alike, "acme", relevantTopK=2) == ["selected"] * 2 + ["top-k"] * 6
    two = library("## Canary rollout gate\nThe canary gate.\n## Zoo\nA canary rollout, once.\n")
    assert outcomes(two, "canary rollout gate") == ["selected", "relative-floor"]


def test_important_and_recent_entries_come_first():
    text = "## A\nzebra\n<!-- date: 2026-03-19 -->\n## B\nzebra\n<!-- importance: high -->\n## C\nzebra\n"
    ranking = run(library(text.replace("## ", "## Note ").replace("Note A", "Note D")), "zebra").ranking
    assert [candidate.entry.title for candidate in ranking.selected] == ["Note C", "Note B", "Note D"]


def test_a_session_gets_each_passage_once():
    memory = sample("memory-en")
    first = run(memory, "blank shipping labels")
    sent = [key for shown in first.shown for key in shown.keys]
    again = run(memory, "blank shipping labels", sent=sent)
    assert again.recall.text == ""
    assert "already-sent" in again.ranking.outcomes()
    assert "8177" in run(memory, "invoice renderer port", sent=sent).recall.text


def test_spare_room_goes_to_long_entries_unless_switched_off():
    memory = library("## Zebra\n" + "".join(f"- fact number {n} of many\n" for n in range(200)))
    assert 1900 < len(run(memory, "zebra").shown[0].text) <= 2000
    assert 700 < len(run(memory, "zebra", dynamicBudget=False).shown[0].text) <= 800


def test_it_warns_of_lines_that_clash_with_an_entry():
    pins = "- [2026-03-02] Nightly database backups are kept for {} days\n- Prefer tabs"
    found = entries.parse((DATA / "memory-wb" / "MEMORY.md").read_text(encoding="utf-8")).entries

    def kinds(text):
        return [warning.kind for warning in resemblance.across_layers({"pins": text}, found)]

    assert kinds(pins.format(35)) == ["duplicate"]
    assert kinds(pins.format(7)) == ["possible-conflict"]
    assert kinds(pins.format(14)) == ["inactive-reference"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_the_budget_holds_for_any_files_and_settings(seed):
    chance = random.Random(seed)
    pieces = [
        "zebra ",
        "deploy ",
        "斑马",
        "部署。",
        "😀",
        "x" * 300,
        "\n",
        "\n\n",
        "\n- ",
        "\n## ",
        "\n```\n",
        "\n### ",
    ]
    pieces += ["\n- 10:00【自动】", "\n## 会话小结 10:00\n", "\n| a | b |\n|---|---|\n| "]

    def text():
        return "".join(chance.choices(pieces, k=chance.choice([0, 3, 40, 300])))

    def size():
        return chance.choice([1, 30, 400, 2000, 50_000])

    for _ in range(15):
        earlier = [(TODAY - timedelta(days=n + 1), text()) for n in range(chance.randrange(8))]
        history = Library([entry for day, log in earlier for entry in logs.as_entries(log, day)])
        sources = Sources(text()[:300], TODAY, library(text()), text(), text(), library(text()), earlier, history)
        budgets = ["profile", "pinned", "summary", "entry", "log", "week"]
        settings = MemorySettings(
            injectionMaxChars=chance.choice([4000, 4001, 6000, 12_000]),
            relevantTopK=chance.choice([1, 5, 50]),
            dynamicBudget=chance.random() < 0.5,
            weekSummaryDailyChars=size(),
            **{f"{name}MaxChars": size() for name in budgets},
        )
        taken = chance.choice([0, 300, 3900])
        results = [
            assemble(sources, settings, prompt, taken=taken, taken_of_system=taken)
            for prompt in ("", "zebra deploy", "斑马部署")
        ]
        assert len({result.system.text for result in results}) == 1
        for result in results:
            assert len(result.system.text) + len(result.recall.text) + taken <= settings.injection_max_chars
            assert all(len(layer.text) <= layer.budget for layer in result.system.layers + result.recall.layers)
