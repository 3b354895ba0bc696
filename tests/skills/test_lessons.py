"""Lessons through the API: finding, deciding, replacing, and the files that hold them."""

import sys

import pytest

from memoryhub.workspaces import team as teams
from memoryhub.workspaces.models import Role, Workspace
from tests.skills.helpers import draft, shell
from tests.support.api import Api, ok

SIGN, REBASE, PUSH = "Always sign your commits.", "Always rebase before a merge.", "Never push to main."
NPM, PNPM = "Always use npm to install packages.", "From now on use pnpm, not npm."
GIT = "commit-conventions"


def test_a_lesson_has_its_sources_and_the_most_told_comes_first(team):
    team.say(REBASE, session="a")
    for session in "abc":
        team.say(SIGN, session=session)
    first, second = team.lessons("pending")
    contract = {"kind": "rule", "text": SIGN, "skill": GIT, "replaces": None, "warnings": [], "told_again": 0}
    assert first | contract == first and second["text"] == REBASE
    assert first["sources"] == [{"session": "a", "turn": 3}, {"session": "b", "turn": 4}, {"session": "c", "turn": 5}]

    assert ok(team.judge("approve", SIGN))["state"] == "approved"
    assert team.written() == [SIGN]
    [proposal] = team.pending()
    assert proposal["action"] == "update" and proposal["content"].endswith(f"- {SIGN}\n- {REBASE}\n")
    team.say(SIGN, session="d")
    assert [(each["text"], each["told_again"]) for each in team.lessons("approved")] == [(SIGN, 1)]
    ok(team.decide("approve"))
    assert team.texts("approved") == [SIGN, REBASE]


def test_a_crash_between_the_file_and_the_row_doubles_no_lesson(team, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("memoryhub.skills.lessons.deciding.mark_approved", lambda *details: sys.exit())
        team.teach(SIGN)
    assert (team.texts("approved"), team.texts("maybe"), team.written()) == ([SIGN], [], [SIGN])


def test_a_person_writes_a_rule_or_a_procedure_and_retires_it(team):
    steps = "To release:\n1. Run `make dist`.\n2. Tag it."
    procedure = team.teach(steps, skill="releasing")
    assert (procedure["kind"], procedure["state"], procedure["sources"]) == ("procedure", "approved", [])
    assert team.teach(SIGN)["id"] == team.teach(SIGN)["id"]
    assert team.written() == [SIGN, steps]
    assert ok(team.judge("retire", steps))["state"] == "retired"
    assert team.written() == [SIGN] and not team.file("releasing").parent.exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"text": "<<<<<<< a\nb\n=======\nc"}, 422),
        ({"text": " "}, 422),
        ({"text": "x" * 10_001}, 413),
        ({"skill": "../up"}, 422),
        ({"skill": "mine"}, 409),
    ],
)
def test_a_refused_lesson_changes_nothing(team, body, status):
    team.write("mine", owned=False)
    team.say(REBASE)
    before = team.lessons(), team.written()
    assert team.api.post("lessons", {"cwd": team.project, "text": SIGN} | body).status_code == status
    assert team.judge("approve", REBASE, **body).status_code == status
    assert (team.lessons(), team.written()) == before


def test_undo_takes_back_an_edit_and_a_move_and_leaves_later_approvals(team):
    team.say(f"{SIGN} {REBASE}")
    before = team.lessons("pending")[0]
    moved = ok(team.judge("approve", SIGN, text="Sign with GPG.", skill="security"))
    assert moved["skill"] == "security" and "- Sign with GPG.\n" in team.text("security")
    ok(team.judge("approve", REBASE))
    assert ok(team.judge("undo", "Sign with GPG.")) == before
    assert team.written() == [REBASE]


def test_an_approved_lesson_moves_to_another_skill(team):
    team.teach(REBASE)
    team.teach(SIGN)
    ok(team.judge("approve", SIGN, skill="security"))
    assert SIGN in team.text("security") and SIGN not in team.text(GIT)
    assert team.texts("approved") == [REBASE, SIGN]


@pytest.mark.parametrize("how", ["rejected", "proposal rejected", "edited out", "reworded"])
def test_what_was_turned_down_does_not_come_back(team, how):
    team.say(f"{SIGN} {REBASE}")
    [proposal] = team.pending()
    if how == "rejected":
        ok(team.judge("reject", SIGN))
    elif how == "proposal rejected":
        ok(team.decide("reject"))
    elif how == "edited out":
        ok(team.decide("approve", content=proposal["content"].replace(f"- {SIGN}\n", "")))
    else:
        ok(team.judge("approve", SIGN, text="Use a GPG key for releases."))
    team.say(f"From now on, sign your commits. {PUSH}", session="s2")
    assert [text for text in team.texts("pending") if text != REBASE] == [PUSH]
    assert "sign your" not in team.pending()[0]["content"]


def test_rejecting_never_covers_what_came_later(team):
    team.say(SIGN)
    [seen] = team.pending()
    team.say(REBASE, session="s2")
    assert team.decide("reject", seen, version=seen["version"]).status_code == 409
    assert team.decide("reject", seen).status_code == 409
    ok(team.judge("reject", SIGN))
    assert team.texts("pending") == [REBASE]
    ok(team.decide("reject"))


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Always use npm to install packages, and never commit the .env file.", PNPM),
        ("以后都用 npm 安装依赖，不要提交 .env 文件。", "以后都用 pnpm，不要用 npm。"),
        ("Always use pnpm, and never edit files in vendor/.", "Forget the rule about pnpm."),
        ("Never use bower or grunt.", "Forget the rule about grunt."),
    ],
)
def test_a_change_to_one_clause_warns_that_the_others_go_too(team, rule, later):
    team.teach(rule)
    team.api.configure("distill", {"autoApply": True})
    team.say(later)
    [lesson] = team.lessons("pending")
    assert [rule in warning for warning in lesson["warnings"]] == [True] and team.written() == [rule]


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Always squash commits, so history stays clean.", "Never squash commits."),
        ("Always squash commits. It keeps history clean.", "Never squash commits."),
        ("以后都用 npm，保持一致。", "以后都用 pnpm。"),
    ],
)
def test_a_reason_is_no_other_clause(team, rule, later):
    team.teach(rule)
    team.api.configure("distill", {"autoApply": True})
    team.say(later)
    assert team.written() == [later]


def test_saying_again_what_was_edited_into_its_opposite_proposes_going_back(team):
    team.say(NPM)
    edited = ok(team.judge("approve", NPM, text="Always use pnpm to install packages."))
    team.say(NPM, session="s2")
    assert [each["told_again"] for each in team.lessons("approved")] == [0]
    assert [(each["text"], each["replaces"]) for each in team.lessons("pending")] == [(NPM, edited["id"])]


def test_undoing_a_return_brings_back_only_the_lesson_that_it_replaced(team):
    _, pnpm, yarn = (team.teach(f"Always use {tool} to install packages.") for tool in ("npm", "pnpm", "yarn"))
    for _ in range(2):
        ok(team.api.post(f"lessons/{pnpm['id']}/undo"))
    assert team.written() == team.texts("approved") == [yarn["text"]]


def test_a_rule_that_an_agent_hands_in_and_its_turn_are_one_telling(team):
    team.api.tool("lesson_propose", cwd=team.project, text=SIGN)
    team.say(SIGN)
    assert [each["sources"] for each in team.lessons()] == [[{"session": "s1", "turn": 2}]]


def test_a_proposal_that_takes_the_last_lesson_takes_the_skill_until_it_is_undone(team):
    team.teach(SIGN)
    before = team.text(GIT)
    team.say("Forget the rule about signing commits.")
    proposal = ok(team.decide("approve"))
    assert not list(team.project.rglob("SKILL.md"))
    ok(team.decide("undo", proposal))
    assert team.text(GIT) == before and team.texts("approved") == [SIGN]


@pytest.mark.parametrize(
    ("text", "agrees", "opposes"),
    [
        ("Do not:\n- push to main\n- use default exports", PUSH, "Always use default exports."),
        ("## Don'ts\n\n1. Push to main\n2. Use default exports\n## Do\n- Sign commits", PUSH, "Never sign commits."),
        ("**NEVER use:**\n\n* default exports\n* yarn", "Never use yarn.", "Always use default exports."),
        ("- Avoid:\n  - Push to main\n- Use default exports", PUSH, "Never use default exports."),
        ("## Forbidden\n- You must never push to main\n\n**Do**\n\n- Sign commits", PUSH, "Never sign commits."),
        ("## Anti-patterns\n- Use pnpm instead of npm", "Always use pnpm instead of npm.", "Never use pnpm."),
        ("- ❌ Push to main\n- ✅ Use default exports", PUSH, "Never use default exports."),
        ("## 禁止事项\n- 修改生产数据库\n- 不要使用 yarn", "以后不要修改生产数据库。", "以后都使用 yarn。"),
    ],
)
def test_a_list_of_what_is_forbidden_is_not_read_as_its_opposite(team, text, agrees, opposes):
    (team.project / "CLAUDE.md").write_text(text, "utf-8")
    team.say(agrees)
    team.say(opposes)
    assert [(each["text"], "CLAUDE.md" in str(each["warnings"])) for each in team.lessons()] == [(opposes, True)]


@pytest.mark.parametrize("approved", [True, False], ids=["approved", "waiting"])
@pytest.mark.parametrize(
    "said",
    [
        (NPM, PNPM, NPM),
        ("Always squash commits before merging.", "Never squash commits before merging."),
        ("以后一律用 npm 安装依赖。", "以后用 pnpm，不要用 npm。", "以后一律用 npm 安装依赖。"),
        ("合并前一律压缩提交。", "以后合并前不要压缩提交。"),
    ],
    ids=["npm", "squash", "npm-zh", "squash-zh"],
)
def test_a_contradiction_replaces(team, said, approved):
    earlier = None
    for number, text in enumerate(said):
        team.say(text, session=f"s{number}")
        [lesson] = team.lessons("pending")
        assert (lesson["text"], lesson["replaces"]) == (text, earlier and earlier["id"])
        assert not earlier or f"<del>{earlier['text']}</del>" in team.html("/inbox/")
        if approved:
            ok(team.api.post(f"lessons/{lesson['id']}/approve"))
        earlier = lesson
    if not approved:
        ok(team.decide("approve"))
    assert team.written() == team.texts("approved") == [said[-1]]


@pytest.mark.parametrize(
    ("first", "second", "back", "forget"),
    [
        (NPM, PNPM, "Let's go back to npm.", "Forget the rule about npm."),
        ("以后一律用 npm 安装依赖。", "以后用 pnpm，不要用 npm。", "还是换回 npm 吧。", "忘掉关于 npm 的那条规则。"),
    ],
    ids=["en", "zh"],
)
def test_going_back_and_forgetting_need_no_model(team, first, second, back, forget):
    for number, (text, left) in enumerate([(first, [first]), (second, [second]), (back, [first]), (forget, [])]):
        team.say(text, session=f"s{number}")
        [lesson] = team.lessons("pending")
        ok(team.api.post(f"lessons/{lesson['id']}/approve"))
        assert team.written() == team.texts("approved") == left
    ok(team.api.post(f"lessons/{lesson['id']}/undo"))
    assert team.written() == [first]


def test_a_replacement_is_undone_or_rejected_without_loss(team):
    team.teach(NPM)
    before = team.text("dependency-conventions")
    team.say(PNPM)
    ok(team.judge("approve", PNPM))
    ok(team.judge("undo", PNPM))
    assert team.text("dependency-conventions") == before
    ok(team.judge("reject", PNPM))
    assert team.texts("approved") == team.written() == [NPM]


def test_no_way_of_approving_leaves_two_that_contradict(team):
    old = team.teach(NPM)
    assert team.teach(PNPM)["replaces"] == old["id"]
    ok(team.judge("undo", NPM))
    assert team.written() == [NPM]

    team.say(SIGN)
    ok(team.judge("approve", SIGN, text="Always use yarn to install packages."))
    team.teach(REBASE)
    ok(team.judge("approve", REBASE, text=NPM))
    assert team.written() == team.texts("approved") == [NPM]


@pytest.mark.parametrize(
    "name",
    [
        *("CLAUDE.md", "AGENTS.md", "gemini.md", ".cursor/rules/git.mdc", ".github/copilot-instructions.md"),
        *(".claude/skills/git/SKILL.md", ".agents/skills/git/SKILL.md"),
    ],
)
def test_the_projects_own_instructions_are_read_and_never_written(team, name):
    head = "---\nname: git\ndescription: Git.\n---\n" if "/" in name else ""
    saved = f"\ufeff{head}# Rules\n\n* **Always** sign your commits.\n* {NPM}\n".replace("\n", "\r\n").encode()
    (file := team.project / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(saved)
    team.api.configure("distill", {"autoApply": True})
    team.say(f"{SIGN} {PNPM}")
    [lesson] = team.lessons()
    assert (lesson["text"], lesson["state"]) == (PNPM, "pending")
    assert [name in warning and NPM in warning for warning in lesson["warnings"]] == [True]
    assert file.read_bytes() == saved


def test_auto_apply_never_writes_what_rests_on_failed_calls(team, reviewer):
    team.api.configure("distill", {"autoApply": True})
    ban = "The browser does not work, never use it."
    reviewer.say(draft("browsing", f"- {ban}"), draft("signing", f"- {SIGN}", description="Git."))
    failed = {"name": "browser", "arguments": {"url": "http://localhost"}, "result": "timed out", "ok": False}
    team.say("Open the page in the browser.", tools=[failed, shell("ls")])
    team.say(SIGN, session="s2", tools=[failed])
    assert (team.texts("pending"), team.written()) == ([ban], [SIGN])
    assert "failed calls" in team.lessons("pending")[0]["warnings"][0]


def test_the_file_is_the_truth(team):
    team.say(f"{SIGN} {REBASE} {PUSH}")
    ok(team.judge("approve", SIGN))
    signing = team.lessons("approved")[0]
    original = team.text(GIT)
    edited = "\ufeff" + original.replace(f"- {SIGN}", "<!-- ours -->\n\n* Name branches after the ticket.")
    team.write(GIT, text=edited.replace("\n", "\r\n"))
    assert (team.texts("approved"), team.texts("retired")) == (["Name branches after the ticket."], [SIGN])

    ok(team.judge("approve", REBASE))
    assert team.file(GIT).read_bytes().decode() == f"{edited}* {REBASE}\n".replace("\n", "\r\n")
    team.write(GIT, text=original)  # as another git branch would
    assert [each["id"] for each in team.lessons("approved")] == [signing["id"]]

    team.write(GIT, text=original.replace("name:", "name: [", 1))
    assert team.texts("approved") == [SIGN]
    assert team.judge("approve", PUSH).status_code == 409


def test_a_lesson_for_all_projects_is_its_users_alone(team, member):
    team.say(SIGN)
    kept = ok(team.judge("approve", SIGN, all_projects=True))
    assert kept["all_projects"] and team.written() == []
    team.api.ingest(SIGN, SIGN, SIGN, cwd="/none/other", session="elsewhere")
    team.run_jobs()
    assert [(each["id"], each["told_again"]) for each in team.api.items("lessons", cwd="/none/other")] == [
        (kept["id"], 1)
    ]
    colleague = member("colleague", Workspace.objects.get(slug=team.slug), Role.ADMIN)
    assert colleague.items("lessons") == []
    assert colleague.post(f"lessons/{kept['id']}/retire").status_code == 404

    ok(team.judge("approve", SIGN, all_projects=False))
    assert team.written() == [SIGN] and team.api.items("lessons", cwd="/none/other") == []


def test_a_token_for_one_workspace_cannot_reach_all_projects(team):
    team.say(REBASE)
    own, waiting = team.teach(SIGN, all_projects=True), team.lessons("pending")[0]
    limited = Api(teams.issue_token(team.api.user, "limited", [team.slug]))
    for path, body in [
        ("lessons", {"cwd": team.project, "text": PUSH, "all_projects": True}),
        (f"lessons/{waiting['id']}/approve", {"all_projects": True}),
        (f"lessons/{own['id']}/approve", {"text": PUSH}),
        (f"lessons/{own['id']}/retire", {}),
        (f"lessons/{own['id']}/undo", {}),
    ]:
        assert limited.post(path, body).status_code == 403, path
    assert (team.texts("approved"), team.texts("pending")) == ([SIGN], [REBASE])
    ok(limited.post(f"lessons/{waiting['id']}/approve"))


def test_a_lessons_page_shows_the_turns_around_it_and_the_diff(team):
    team.say("Ship it.", assistant="I pushed two unsigned commits.")
    team.say(f"That was wrong. {SIGN}", assistant="Signed <b>now</b>.")
    page = team.html(f"/lessons/{team.lessons()[0]['id']}/")
    for part in ("two unsigned commits", "That was wrong.", "Signed &lt;b&gt;now", f"<ins>- {SIGN}</ins>"):
        assert part in page
    assert f"/lessons/{team.lessons()[0]['id']}/" in team.html("/search/", q="sign")


def test_more_lessons_add_no_queries_to_the_inbox(team, django_assert_max_num_queries):
    team.say(SIGN)
    with django_assert_max_num_queries(100) as few:
        team.html("/inbox/")
    count = len(few)
    team.say(f"{REBASE} {PUSH} {NPM}", session="s2")
    with django_assert_max_num_queries(count):
        team.html("/inbox/")
