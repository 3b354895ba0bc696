import pytest

from memoryhub.memory.formats import entries
from tests.support.api import ok


def save(shop, text, **more):
    return shop.tool("memory_save", text=text, **more)["result"]


def decide(shop, decision):
    [proposal] = shop.proposals()
    assert proposal["action"] == "correct"
    ok(shop.api.post(f"proposals/{proposal['id']}/{decision}"))


def current(shop):
    return [entry.body for entry in entries.parse(shop.read()).current]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Don’t use Redis for sessions.", "Use Redis for sessions."),
        ("You cannot use Redis for sessions.", "Use Redis for sessions."),
        ("It is forbidden to use Redis for sessions.", "Use Redis for sessions."),
        ("请勿使用 Redis 存会话。", "使用 Redis 存会话。"),
        ("严禁强推。", "可以强推。"),
        ("The package manager is npm.", "The package manager is pnpm."),
        ("包管理器是 npm。", "包管理器是 pnpm。"),
        ("Port 5432", "Port 5433"),
    ],
)
def test_a_contradiction_is_a_correction_and_can_go_back_and_forth(shop, old, new):
    assert save(shop, old) == "saved"
    for text in (new, old, new):
        assert [save(shop, text), save(shop, text)] == ["proposed", "proposed"]
        decide(shop, "approve")
        assert current(shop) == [text]
        assert save(shop, text) == "known"


@pytest.mark.parametrize(
    "old",
    [
        "## Sessions\nIt was a mistake to use Redis for sessions.",
        "## Sessions\nNever do this:\n- Use Redis for sessions.\n- Log cookies.",
        "## Sessions\n- **Forbidden**: use Redis for sessions.\n- Cookies last a day.",
        "## Forbidden\nUse Redis for sessions.",
    ],
)
def test_words_inside_an_entry_that_says_otherwise_are_not_known(shop, old):
    shop.write("MEMORY.md", old + "\n")
    assert save(shop, "Use Redis for sessions.") != "known"


def test_a_restatement_is_known_and_a_compatible_fact_is_saved(shop):
    texts = ["Don’t use Redis for sessions.", "Never use Redis for sessions", "Use Redis for caching."]
    assert [save(shop, text) for text in texts] == ["saved", "known", "saved"]


def test_only_the_contradicted_sentence_gives_way(shop):
    save(shop, "The package manager is npm. Lock files are committed.", tags=["tools"])
    save(shop, "The package manager is pnpm.")
    decide(shop, "approve")
    [entry] = entries.parse(shop.read()).current
    assert entry.text == "The package manager is pnpm.\nThe package manager is pnpm. Lock files are committed."


def test_a_rejected_correction_is_not_said_to_wait(shop):
    save(shop, "The database port is 5432.")
    save(shop, "The database port is 5433.")
    decide(shop, "reject")
    again = shop.tool("memory_save", text="the database port is 5433")
    assert (again["result"], "rejected" in again["text"], shop.proposals()) == ("rejected", True, [])
    assert save(shop, "The database port is 5434.") == "proposed"


@pytest.mark.parametrize(("day", "proposals"), [("2026-03-08", 0), ("2026-03-12", 1)])
def test_only_a_log_from_after_a_correction_can_take_it_back(shop, scripted, day, proposals):
    shop.copy("memory-wb")
    shop.write(f"{day}.md", "- We talked about how long the backups are kept.\n" * 10)
    scripted.say("## Backups\nNightly database backups are kept for 14 days.\n")
    shop.sweep_by_hand()
    assert len(shop.proposals()) == proposals


def test_an_agent_is_told_when_its_pin_goes_against_another(shop):
    assert shop.tool("memory_save", kind="pin", text="The port is 5432.")["text"] == "Saved."
    assert (
        "against the pin “The port is 5432.”" in shop.tool("memory_save", kind="pin", text="The port is 5433.")["text"]
    )
