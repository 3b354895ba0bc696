"""A text and a session spread through every plugin of a real server, are forgotten, and no byte of them is left."""

import json
import re
import threading

import frontmatter
import psycopg
import pytest

from tests.operations.helpers import succeeds
from tests.support.api import ok, turn
from tests.support.model import Reply
from tests.support.server import eventually

KEPT = "kingfisher"
HAND_WRITTEN = ".agents/skills/by-hand/SKILL.md"


def echoing(*subjects, in_profile=True):
    """A model that repeats, in the form that each pipeline wants, whichever subjects it is shown."""

    def reply(request):
        about = " and ".join(each for each in subjects if each.lower() in request.prompt.lower()) or "nothing"
        if "USER.md" in request.system:
            return f"# User\n\n## Habits\n- Likes {about if in_profile else 'birds'}.\n"
        if "long-term memory of a software project" in request.system:
            return (
                f"<!-- tags: distilled / importance: high -->\n## {about} ledger\nThe ledger of {about} closes monthly."
            )
        if '"skip"' in request.system:
            name = "-".join(re.findall(r"[a-z0-9]+", about.lower()))
            content = f"# {about}\n\n- Always check {about} before a release."
            return {"action": "create", "skill": {"name": name, "description": f"{about}: checks", "content": content}}
        return f"Worked on {about}."

    return reply


def talk(server, project, session, subject):
    tool = {"name": "bash", "arguments": {"command": f'grep -r "{subject}" .'}, "result": f"{subject}: 3\n" * 200}
    # Each title and digest is cut at another place, so one of the cuts falls within the subject.
    cut = [turn(3 + n, f"{'Why so? ' * n}{subject} fails.", f"{'It is so. ' * n}{subject}.") for n in range(5, 19)]
    return server.ingest(
        turn(1, f"{subject} is failing. Why?", f"The cause was {subject}.\n\n```\n{subject}\n```", tools=[tool]),
        turn(2, f"From now on, always run `audit {subject}` before a release.", "Understood."),
        *cut,
        cwd=project,
        session=session,
    )


def spread(server, model, project, session, subject):
    def approve_all():
        server.settle()
        for proposal in server.items("proposals", state="pending"):
            server.post(f"proposals/{proposal['id']}/approve")

    server.configure("distill", {"providerName": "rules"})
    talk(server, project, session, subject)
    approve_all()
    server.configure("distill", {"providerName": "spawn"})
    server.ingest(turn(99, f"Always check {subject} before a release."), cwd=project, session=session)
    approve_all()
    server.tool("knowledge_note", project, session, title=f"{subject} notes", finding=f"See {subject}.", tags=[subject])
    for kind in ("entry", "pin", "profile"):
        server.tool("memory_save", project, session, kind=kind, title=f"{subject} {kind}", text=f"Mind {subject}.")
    server.tool("knowledge_search", project, session, q=subject)
    log = project / ".workbuddy/memory/MEMORY.md"
    eventually(
        lambda: re.search(f"(?m)^## .*{re.escape(subject)}.* ledger", log.read_text("utf-8")), what="distillation"
    )
    merged = server.home / "profiles/1/USER-CANDIDATES.log"
    eventually(lambda: merged.exists() and subject in merged.read_text("utf-8"), what="the profile")
    server.context(f"What about {subject}?", project, session=session)
    heat = log.with_name("heat.json")  # or it could change between a preview and the real run
    eventually(lambda: heat.exists() and subject in heat.read_text("utf-8"), what="the count of recalls")
    approve_all()


def places(server, project, *pieces):
    """The files, their names and the rows that hold any of the pieces, however they are spelt."""
    spellings = {each.lower().encode() for piece in pieces for each in (piece, json.dumps(piece)[1:-1])}
    contents = {}
    for root in (server.home, server.user_home, project):
        for path in root.rglob("*"):
            name = path.relative_to(root).as_posix()
            contents[name] = name.encode() + (path.read_bytes() if path.is_file() else b"")
    contents["the server's log"] = server.log.read_bytes()
    if url := server.env.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            for (table,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
                contents[table] = str(database.execute(f'SELECT t::text FROM "{table}" t').fetchall()).encode()
    return sorted(name for name, data in contents.items() if any(each in data.lower() for each in spellings))


def assert_the_rest_works(server, project):
    assert server.settle()["failed"] == 0
    assert ok(server.get("knowledge/search", cwd=project, q=KEPT))["hits"]
    assert server.items("knowledge/problems") == []
    assert KEPT in server.tool("memory_search", project, q=KEPT)["text"]
    assert server.context(KEPT, project)["problems"] == []
    skills = [frontmatter.load(path) for path in project.glob(".agents/skills/*/SKILL.md")]
    assert any(KEPT in skill.content for skill in skills)
    assert all(isinstance(skill["description"], str) for skill in skills)


@pytest.fixture
def busy(server, model):
    """A server with every pipeline on, and quick."""
    server.use_model(model)
    server.configure("knowledge", {"salience": {"minScore": 0}})
    server.configure("distill", {"minUserMessages": 1})
    server.configure("stepwise", {"enabled": True})
    quick = {"summaryIdleMs": 1, "summaryMinUserChars": 1, "dailyDistillMinChars": 1, "dailyDistillIdleMs": 1}
    server.configure("memory", quick | {"distillIntervalMs": 1000, "distillStartDelayMs": 1, "dupThreshold": 1})
    return server


def stop_sweeping(server):
    server.configure("memory", {"autoDistill": False})
    server.settle()


def test_a_text_leaves_no_byte(busy, model, project):
    text, pieces = "Zqxheron 青鹭 77316094825", ("zqxh", "青鹭", "77316094825")
    model.default = echoing(text, KEPT)
    spread(busy, model, project, "kept", KEPT)
    spread(busy, model, project, "told", text)
    stop_sweeping(busy)
    (project / HAND_WRITTEN).parent.mkdir()
    (project / HAND_WRITTEN).write_text(f"---\nname: by-hand\ndescription: Mine.\n---\nAsk {text}.\n", "utf-8")
    before = " ".join(places(busy, project, *pieces))
    for place in ("knowledge/told/", "profiles/", "MEMORY.md", "PINNED.md", "memory/2", "skills/zqxheron"):
        assert place in before

    preview = ok(busy.post("forget", {"text": text, "dry_run": True}))
    assert {"skills", "knowledge documents", "step records"} <= preview["changed"].keys()
    assert str(project / HAND_WRITTEN) in [each["where"] for each in preview["unreachable"]]
    assert ok(busy.get("knowledge/search", cwd=project, q="zqxheron"))["hits"]
    segments = list(busy.home.glob("index/**/*.term"))  # compressed, so a search of the bytes would miss it
    assert ok(busy.post("forget", {"text": text}))["changed"] == preview["changed"]
    assert segments and not any(path.exists() for path in segments)
    assert ok(busy.get("knowledge/search", cwd=project, q="zqxheron"))["hits"] == []
    assert places(busy, project, *pieces) == [HAND_WRITTEN]

    (project / HAND_WRITTEN).unlink()
    talk(busy, project, "told-again", text)
    assert_the_rest_works(busy, project)
    assert places(busy, project, *pieces) == []


def test_a_session_leaves_no_byte(busy, model, project):
    session, subject = "wvk-private", "Zqxheron"
    model.default = echoing(subject, KEPT, in_profile=False)
    spread(busy, model, project, "kept", KEPT)
    spread(busy, model, project, session, subject)
    stop_sweeping(busy)
    preview = ok(busy.post("forget", {"session": session, "dry_run": True}))
    assert "USER.md: A model merged" in succeeds(busy.run("forget", "--session", session, "--yes"))
    assert busy.items("forget/records")[0]["changed"] == preview["changed"]
    assert talk(busy, project, session, subject)["accepted"] == 0
    assert_the_rest_works(busy, project)
    assert places(busy, project, "zqxh", session) == []


def test_a_new_pattern_is_applied_to_the_past(busy, model, project):
    model.default = echoing("ZQX-77316", KEPT)
    spread(busy, model, project, "kept", KEPT)
    spread(busy, model, project, "told", "ZQX-77316")
    stop_sweeping(busy)
    assert ok(busy.post("forget", {"patterns": True, "dry_run": True}))["total"] == 0
    busy.configure("knowledge", {"redact": {"patterns": [r"ZQX-\d{5}"]}})
    ok(busy.post("forget", {"patterns": True}))
    assert_the_rest_works(busy, project)
    assert places(busy, project, "zqx-7") == []


@pytest.mark.parametrize("request_body", [{"session": "s1"}, {"text": "Zqxheron"}], ids=["session", "text"])
def test_a_reply_that_was_under_way_does_not_bring_it_back(server, model, project, request_body):
    model.default = {"action": "skip"}
    gate = threading.Event()
    skill = {"name": "zqxheron", "description": "Zqxheron", "content": "- Always ask Zqxheron."}
    model.say(Reply(json.dumps({"action": "create", "skill": skill}), gate=gate))
    server.use_model(model)
    server.configure("distill", {"minUserMessages": 1, "timeoutMs": 300_000})
    server.ingest("Always ask Zqxheron.", cwd=project)
    model.wait_for_requests(1, timeout=120)
    ok(server.post("forget", request_body))
    gate.set()
    assert server.settle()["failed"] == 0
    assert places(server, project, "zqxh") == []
