"""What the reviewer with no model makes of a workspace's sessions."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from tests.support.api import ok

WRAPPER = (
    "You are working inside Harbour, an app that runs many agents side by side. Always rename the branch before "
    "you start.\nNever push without asking me first.\n\n"
)
GUESS = "Have a look at the cart page and tidy up whatever you find there, top to bottom. Helpers go in lib/shared."


def lessons(team, state="pending"):
    return team.api.items("lessons", cwd=team.project, state=state)


def texts(team, state="pending"):
    return [lesson["text"] for lesson in lessons(team, state)]


def approve_all(team):
    for lesson in lessons(team):
        ok(team.api.post(f"lessons/{lesson['id']}/approve"))


@pytest.mark.parametrize("idle", [10, 60])
def test_a_short_session_is_reviewed_once_it_is_idle(team, idle):
    team.api.configure("distill", {"minUserMessages": 3, "idleMinutes": idle})
    team.say("Always sign your commits.")
    for minutes, expected in [(idle - 5, []), (idle + 2, ["Always sign your commits."])]:
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            team.run_jobs(periodic=True)
        assert texts(team) == expected


def test_a_short_session_from_the_past_is_reviewed_at_once(team):
    team.api.configure("distill", {"minUserMessages": 3})
    team.say("Always sign your commits.", time=timezone.now() - timedelta(days=2))
    assert texts(team) == ["Always sign your commits."]


def test_a_guess_moves_up_when_another_session_says_it(team):
    team.say(GUESS, session="a")
    team.say(GUESS, session="a")
    assert (texts(team), texts(team, "maybe")) == ([], ["Helpers go in lib/shared."])
    team.say(GUESS, session="b")
    assert (texts(team), texts(team, "maybe")) == (["Helpers go in lib/shared."], [])


def test_a_long_prompt_that_is_tried_again_leaves_its_guesses_folded(team):
    prompt = f"{GUESS} The totals come out a cent short whenever a coupon and a gift card meet, as in order 1182."
    for session in "ab":
        team.say(prompt + " It began last week.", session=session)
    assert (texts(team), texts(team, "maybe")) == ([], ["Helpers go in lib/shared."])


def test_a_pasted_plan_holds_no_rule(team):
    steps = "\n".join(f"- Handler {number} must always validate its input." for number in range(14))
    team.say(f"Implement this.\n\n## Goal\nNever block the queue.\n\n## Steps\n{steps}\n\nAlways sign your commits.")
    assert (texts(team), texts(team, "maybe")) == (["Always sign your commits."], [])


def test_an_opening_that_recurs_is_no_ones_lesson_but_what_follows_it_is(team):
    for session, typed in enumerate(["Fix the cart.", "Add a footer.", "Never edit vendor/ by hand.", "Go on."]):
        team.say(WRAPPER + typed, session=f"s{session}")
    assert (texts(team), texts(team, "maybe")) == (["Never edit vendor/ by hand."], [])


def test_one_sentence_that_opens_many_sessions_is_a_lesson_told_often(team):
    rule = "Always run the whole integration suite against the staging database before you open a pull request for me."
    for session in "abc":
        team.say(f"{rule} Now fix bug {session}.", session=session)
    assert [(lesson["text"], lesson["told"]) for lesson in lessons(team)] == [(rule, 3)]


def test_cursors_prompt_for_an_accepted_plan_is_no_lesson(team):
    team.say(
        "Cart totals\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit the plan "
        "file itself.\n\nDon't stop until you have completed all the to-dos."
    )
    assert texts(team) + texts(team, "maybe") == []


@pytest.mark.parametrize(
    ("rule", "later", "told"),
    [
        ("Always update the migration guide.", "Rename the flag, and update the migration guide.", 2),
        ("The layout is fine, but never touch the vendor styles.", "Never touch the vendor styles.", 2),
        ("每次写代码之前，必须先阅读团队开发规范。", "你先阅读团队开发规范，然后修复登录页。", 2),
        ("Always update the migration guide.", "Did you update the migration guide?", 1),
        ("Never touch the vendor styles.", "Go on, touch the vendor styles.", 1),
        ("Always use tabs in Python files.", "Always use tabs in Makefile recipes.", 1),
        ("Never use mocks in slow integration tests.", "Never use mocks in integration tests.", 1),
        ("When CI is red, never merge release branches.", "Never merge release branches.", 1),
    ],
)
def test_a_rule_is_heard_again_in_other_words(team, rule, later, told):
    team.say(rule, session="a")
    team.say(later, session="b")
    assert {lesson["text"]: lesson["told"] for lesson in lessons(team)}[rule] == told
    assert told == 1 or texts(team) + texts(team, "maybe") == [rule]


def test_asking_for_what_an_approved_lesson_says_counts_as_told_again(team):
    ok(team.api.post("lessons", {"cwd": team.project, "text": "Update the migration guide."}))
    team.say("Rename the flag, and update the migration guide.", session="later")
    assert [lesson["told_again"] for lesson in lessons(team, "approved")] == [1]


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("Always squash commits before merging.", "Forget the rule about squashing."),
        ("Always use pnpm to install packages.", "Please forget the rule about pnpm, it was a mistake."),
        ("Always use pnpm to install packages.", "The pnpm rule no longer applies."),
        ("Never edit files in vendor/ by hand.", "Can you drop the rule about vendor?"),
        ("以后一律用 pnpm 安装依赖。", "忘掉关于 pnpm 的规则。"),
        ("以后提交信息都用中文。", "提交信息那条规则不要了。"),
        ("以後一律用 pnpm 安裝依賴。", "忘記關於 pnpm 的規則"),
    ],
)
def test_a_rule_can_be_forgotten(team, rule, words, approved):
    team.say(f"{rule}\nAlways write docstrings.", session="a")
    if approved:
        approve_all(team)
    team.say(words, session="b")
    approve_all(team)
    assert texts(team, "approved") == ["Always write docstrings."]
    assert not any(rule in file.read_text("utf-8") for file in team.skills.glob("*/SKILL.md"))


@pytest.mark.parametrize(
    "words", ["Don't forget the rule about pnpm.", "别忘了关于 pnpm 的规则。", "Forget the rule about tabs."]
)
def test_other_words_forget_nothing(team, words):
    team.say("Always use pnpm to install packages.", session="a")
    team.say(words, session="b")
    assert texts(team) == ["Always use pnpm to install packages."]


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize(
    "said",
    [
        ("Always use npm to install packages.", "From now on use pnpm, not npm.", "Let's go back to npm."),
        ("以后都用 npm 安装依赖。", "以后用 pnpm，不要用 npm。", "还是改回 npm 吧。"),
    ],
)
def test_going_back_restores_the_first_rule(team, said, approved):
    for number, (words, expected) in enumerate(zip(said, [said[0], said[1], said[0]], strict=True)):
        team.say(words, session=f"s{number}")
        if approved:
            approve_all(team)
        assert texts(team, "approved" if approved else "pending") == [expected]


def test_an_agent_proposes_a_lesson_and_only_a_person_approves_it(team):
    team.api.configure("distill", {"autoApply": True})
    assert "lesson_propose" in team.api.context(cwd=team.project)["system"]

    def propose():
        return team.api.tool("lesson_propose", cwd=team.project, session="s9", text="Keep SQL out of views.")

    first = propose()
    [lesson] = lessons(team)
    assert (lesson["id"], lesson["sources"]) == (first["id"], [{"session": "s9", "turn": None}])
    assert not team.skills.exists()
    ok(team.api.post(f"lessons/{lesson['id']}/reject"))
    assert (propose()["state"], lessons(team)) == ("rejected", [])

    team.api.configure("distill", {"enabled": False})
    assert "lesson_propose" not in (team.api.context(cwd=team.project)["system"] or "")
    assert "lesson_propose" not in [tool["name"] for tool in team.api.items("tools", cwd=team.project)]
