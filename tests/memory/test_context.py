import json
import os
from datetime import timedelta

import pytest

from memoryhub.journal.models import Event, Session
from memoryhub.workspaces.models import Role
from tests.support.api import ok

ROWS = [
    ("memory-en", "why are shipping labels blank", "203dpi", None),
    ("memory-en", "invoice renderer port", "8177", None),
    ("memory-en", "maintenance window", "Sunday 02:00", "\ufeff"),
    ("memory-en", "publish the changelog", "make announce", "### Unreleased"),
    ("memory-zh", "开票失败怎么办", "normalize_title", None),
    ("memory-zh", "对账服务的端口", "9264", None),
    ("memory-zh", "值班交接时间", "周三上午十点", None),
    ("memory-zh", "公告模板怎么发", "make notice", "### 本次更新"),
    ("memory-wb", "database backup retention", "35 days", "14 days"),
    ("memory-wb", "stuck mail queue", None, "purge-all"),
    ("memory-wb", "运费模板改了没生效", "warm-rates", "wb-memory:"),
    ("daily", "slow order history", "prefetch_parcels", None),
    ("daily", "积分提醒发了两遍", "points_notice_lock", None),
]


@pytest.mark.parametrize(("sample", "q", "must", "must_not"), ROWS)
def test_hand_written_files_are_recalled_and_searched_but_not_rewritten(shop, sample, q, must, must_not):
    shop.copy(sample)
    before = shop.files()
    given, found = shop.context(q), shop.tool("memory_search", q=q)
    if must:
        assert must in given["recall"]
        assert must in found["text"]
        assert must in found["hits"][0]["snippet"]
    else:
        assert (given["recall"], found["hits"]) == ("", [])
    assert not must_not or must_not not in given["system"] + given["recall"] + found["text"]
    assert shop.files() == before


@pytest.mark.parametrize("q", ["what is the weather in Paris", "帮我写一首诗", "thanks", ""])
def test_an_unrelated_prompt_recalls_nothing(shop, q):
    shop.copy("memory-en")
    shop.copy("daily")
    assert shop.context(q)["recall"] == ""


def test_system_holds_still_while_prompts_and_todays_log_change(shop):
    shop.copy("memory-en")
    shop.api.configure("knowledge", {"recall": {"excerpts": False}})
    shop.write("PINNED.md", "- [2026-03-02] Never deploy on Friday\n")
    shop.write("2026-03-19.md", "# 2026-03-19\n## Moved the cron host\nprivate detail\n")
    first = shop.context("blank shipping labels", session="a")
    shop.say("Rename the checkout button please", "Renamed it.")
    second = shop.context("invoice renderer port", session="a")
    assert first["system"] == second["system"]
    assert "Never deploy on Friday" in first["system"]
    assert "Moved the cron host" in first["system"]
    assert "private detail" not in first["system"]
    assert "checkout button" not in second["recall"]
    assert "today's log\n#### 2026-03-20\nRename the checkout button" in shop.context("checkout button")["recall"]
    shop.write("PINNED.md", "- Never deploy on Monday\n")
    assert "Monday" in shop.context(session="a")["system"]


def test_nothing_is_repeated_in_a_session_until_its_host_compacts(shop, clock):
    shop.copy("memory-en")
    shop.say("Rename the checkout button please", session="a")
    assert "203dpi" in shop.context("blank labels", session="a")["recall"]
    assert shop.context("blank labels", session="a")["recall"] == ""
    assert "203dpi" in shop.context("blank labels", session="b")["recall"]
    session = Session.objects.get(key="a")
    at = session.received_at + timedelta(seconds=30)
    Event.objects.create(session=session, seq=99, kind="replacement", name="compact-checkpoint", time=at, size=0)
    clock.shift(60)
    assert "203dpi" in shop.context("blank labels", session="a")["recall"]
    assert shop.context("blank labels", session="a")["recall"] == ""


def test_an_edit_that_keeps_size_and_time_still_shows(shop):
    for port in ("8177", "8188"):
        shop.write("MEMORY.md", f"## Renderer\nPort {port}.")
        os.utime(shop.folder / "MEMORY.md", (1, 1))
        assert port in shop.context("renderer")["recall"]


def test_the_total_holds_with_every_layer_full(shop):
    shop.set(injectionMaxChars=4000)
    shop.write("MEMORY.md", "".join(f"## Zebra {n}\n{'zebra stripes ' * 200}\n" for n in range(30)))
    for name in ("PINNED.md", "2026-03-20.md", "2026-03-19.md"):
        shop.write(name, "".join(f"## line {n} of many\n" for n in range(900)))
    ok(shop.api.put("memory/profile", {"content": "likes tea\n" * 900}))
    given = shop.context("zebra")
    assert 3500 < len(given["system"]) + len(given["recall"]) <= 4000
    assert "zebra stripes" in given["recall"]
    assert shop.api.patch("settings/memory", {"injectionMaxChars": 3999}).status_code == 422


def test_a_secret_in_a_hand_written_file_is_not_handed_on(shop):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    for name in ("MEMORY.md", "PINNED.md", "2026-03-20.md"):
        shop.write(name, f"## Registry login\nUse {secret} for the registry.\n")
    given = shop.context("registry login")
    answers = [given, shop.tool("memory_search", q="registry"), ok(shop.api.get(f"memory/receipts/{given['receipt']}"))]
    assert "[REDACTED]" in given["recall"]
    assert secret not in json.dumps(answers)


def test_an_unreadable_file_or_a_link_that_leads_out_costs_only_itself(shop, tmp_path):
    shop.copy("memory-en")
    (shop.folder / "2026-03-19.md").write_bytes("日志".encode("gbk"))
    (tmp_path / "private.md").write_text("not for agents")
    (shop.folder / "PINNED.md").symlink_to(tmp_path / "private.md")
    given = shop.context("blank labels")
    assert "203dpi" in given["recall"]
    assert "not for agents" not in given["system"]
    assert len(given["problems"]) == 2


def test_a_file_saved_in_another_letter_case_is_the_same_file(shop):
    shop.write("Memory.MD", "## Renderer\nPort 8177.\n")
    assert "8177" in shop.context("renderer")["recall"]
    shop.tool("memory_save", title="Tabs", text="Indent with tabs.")
    assert list(shop.files()) == ["Memory.MD"]


def test_old_logs_do_not_bring_back_what_was_retracted(shop):
    shop.copy("memory-wb")
    shop.write("2026-03-02.md", "# Log\nCleared the stuck mail queue with `mailctl purge-all`.\n")
    assert shop.context("stuck mail queue")["recall"] == ""


def test_a_receipt_explains_and_is_private_like_the_profile(shop, member):
    shop.copy("memory-wb")
    ok(shop.api.put("memory/profile", {"content": "# Me\n## Style\nPrefers haiku.\n"}))
    given = shop.context("database backup retention")
    receipt = ok(shop.api.get(f"memory/receipts/{given['receipt']}"))
    assert "Prefers haiku" in given["system"]
    assert receipt["recall"] == given["recall"]
    assert {c["reason"] for c in receipt["candidates"]} == {"selected", "superseded"}
    chosen = receipt["candidates"][0]
    assert sum(share for _, share in chosen["terms"]) == pytest.approx(chosen["score"], abs=0.01)

    teammate = member("mei", shop.workspace, Role.ADMIN)
    assert "haiku" not in ok(teammate.post("context", {"workspace": "shop-api", "q": "style"}))["system"]
    assert teammate.get(f"memory/receipts/{given['receipt']}").status_code == 404
    assert ok(teammate.get("memory/profile"))["content"] == ""


def test_recalls_are_counted_later_and_receipts_expire(shop, clock):
    shop.copy("memory-wb")
    receipt = [shop.context("database backup")["receipt"] for _ in range(2)][-1]
    clock.shift(timedelta(days=15))
    shop.sweep_by_hand()
    shop.sweep_by_hand()
    [seen] = json.loads(shop.read("heat.json"))["entries"].values()
    assert (seen["title"], seen["count"]) == ("Database backup retention", 2)
    assert shop.api.get(f"memory/receipts/{receipt}").status_code == 404


def test_switched_off_it_gives_and_records_nothing(shop):
    shop.set(enabled=False)
    shop.say("Rename the checkout button please")
    assert "memory_save" not in shop.context("checkout")["system"]
    assert not shop.folder.exists()


def test_search_filters_by_date_and_reaches_archived_logs(shop):
    shop.copy("memory-wb")
    shop.write("archive/2025-05-01.md", "## Backup drill\nRestored from tape.\n")
    found = shop.tool("memory_search", q="backup", date_from="2025/5/1", date_to="yesterday")
    assert [(hit["source"], hit["date"]) for hit in found["hits"]] == [("memory", ""), ("log", "2025-05-01")]
    assert (found["dateFrom"], found["ignored"]) == ("2025-05-01", ["date_to"])
    assert shop.tool("memory_search", q="运费模板", date_to="2026-03-01")["hits"] == []


def test_search_reaches_another_workspace_only_for_its_members(shop, member):
    shop.copy("memory-en")
    assert "8177" in shop.api.tool("memory_search", q="renderer", workspace="SHOP-API")["text"]
    call = {"cwd": "/elsewhere", "args": {"q": "renderer", "workspace": "shop-api"}}
    assert member("outsider").post("tools/memory_search", call).status_code == 404


def test_an_agent_saves_an_entry_a_pin_and_a_profile_candidate(shop):
    entry = {"title": "Ledger rounding", "text": "Round half to even.", "tags": ["money -->"]}
    assert [shop.tool("memory_save", **entry)["result"] for _ in range(2)] == ["saved", "known"]
    shop.tool("memory_save", kind="pin", text="Never deploy\n## on Friday")
    shop.tool("memory_save", kind="profile", text="Answers in Welsh")
    assert shop.read() == (
        "# 项目长期记忆\n\n<!-- tags: money / date: 2026-03-20 / importance: medium -->\n"
        "## Ledger rounding\nRound half to even.\n"
    )
    assert shop.read("PINNED.md") == "- [2026-03-20] Never deploy ## on Friday\n"
    assert shop.read(".gitignore").split("\n")[1:] == ["*", "!MEMORY.md", "!PINNED.md", ""]
    assert ok(shop.api.get("memory/profile"))["candidates"] == ["- Answers in Welsh"]


def test_with_no_model_a_profile_fact_waits_in_the_inbox_for_its_own_user(shop, member):
    def save(text):
        return shop.tool("memory_save", kind="profile", text=text, session="s1")

    ok(shop.api.put("memory/profile", {"content": "# Me\nLives in Bangor.\n"}))
    assert "review inbox" in save("Answers in Welsh")["text"]
    assert [save(text)["result"] for text in ("Answers in Welsh", "Uses Vim")] == ["proposed"] * 2
    vim, welsh = shop.proposals()
    teammate = member("mei", shop.workspace, Role.ADMIN)
    assert teammate.items("proposals") == []
    for page in ("/", "/inbox/", "/proposals/", f"/proposals/?item={welsh['id']}"):
        assert "Welsh" not in teammate.site.get(page, follow=True).text
    assert {teammate.post(f"proposals/{welsh['id']}/{verb}").status_code for verb in ("approve", "reject")} == {404}

    ok(shop.api.post(f"proposals/{vim['id']}/reject"))
    ok(shop.api.post(f"proposals/{welsh['id']}/approve"))
    assert shop.context()["system"].endswith("Lives in Bangor.\n- Answers in Welsh")
    assert [save(text)["result"] for text in ("Answers in Welsh", "Uses Vim")] == ["known", "rejected"]
    ok(shop.api.post(f"proposals/{welsh['id']}/undo"))
    assert ok(shop.api.get("memory/profile"))["content"] == "# Me\nLives in Bangor.\n"


def test_an_agent_is_told_when_its_pin_will_not_be_shown(shop):
    shop.set(pinnedMaxChars=50)
    assert shop.tool("memory_save", kind="pin", text="Never deploy on Friday")["text"] == "Saved."
    assert "over their budget" in shop.tool("memory_save", kind="pin", text="Leave vendor/ alone")["text"]


def test_stray_spaces_hide_neither_front_matter_nor_a_digest(shop):
    shop.write("PINNED.md", "\n--- \nsummary: mine \n--- \n# Pins \n- Never deploy on Friday \n")
    shop.write("2026-03-19.md", "-\u00a014:05【自动】old cert → reload\n* 14:06 【自动】slow export → index\n")
    assert shop.context()["system"].endswith("## Pinned by the user\n- Never deploy on Friday")
    assert shop.context("slow export")["recall"].endswith("2026-03-19\nslow export → index")
    assert shop.context("old cert")["recall"].endswith("2026-03-19\nold cert → reload")


@pytest.mark.parametrize(
    ("old", "new", "known"),
    [
        (("Staging deploys", "They need two approvals."), ("Production deploys", "They need two approvals."), False),
        (("Pool", "Keep the pool < 20 connections."), ("Pool", "Keep the pool > 20 connections."), False),
        (("Retries", "Set retries to 1 in the worker."), ("Retries", "Set retries to -1 in the worker."), False),
        (("Driver", "The driver is written in C++."), ("Driver", "The driver is written in C#."), False),
        (("Staging deploys", "They need two approvals."), ("Deploy to staging", "they need two approvals"), True),
        (("Notes", "- Pin the build image.\n- Re-run it daily."), ("", "Re run it daily!"), True),
    ],
)
def test_only_the_same_fact_about_the_same_subject_is_dropped(shop, old, new, known):
    shop.write("MEMORY.md", "## {}\n{}\n".format(*old))
    assert (shop.tool("memory_save", title=new[0], text=new[1])["result"] == "known") is known


def test_a_snippet_shows_the_match_at_the_end_of_a_long_passage(shop):
    shop.write("MEMORY.md", "## Services\n" + "first one thing, then another, " * 11 + "and the kiln uses 7412.\n")
    [hit] = shop.tool("memory_search", q="kiln")["hits"]
    assert "kiln uses 7412" in hit["snippet"] and len(hit["snippet"]) <= 300
