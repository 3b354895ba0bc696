"""The main job through the installed hook. CI runs this under Windows Python too."""

import json
import subprocess

from tests.operations.helpers import succeeds
from tests.support.api import ok

RULE = "以后都用 pnpm 安装依赖，不要用 npm。"


def test_a_rule_goes_from_a_hook_to_a_file_a_prompt_and_a_guard(server, tmp_path):
    (project := tmp_path / "商城 app").joinpath(".git").mkdir(parents=True)
    (server.user_home / ".claude").mkdir()
    succeeds(server.run("setup", "--yes", "--no-service", "--no-browser"))
    hooks = json.loads((server.user_home / ".claude/settings.json").read_bytes())["hooks"]

    def hook(event, session, **fields):
        [entry] = hooks[event][0]["hooks"]
        command = [entry["command"], *entry["args"]] if "args" in entry else ["sh", "-c", entry["command"]]
        call = json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(project), **fields})
        output = succeeds(subprocess.run(command, input=call, env=server.env, capture_output=True, encoding="utf-8"))
        return json.loads(output or "{}").get("hookSpecificOutput", {})

    server.configure("distill", {"minUserMessages": 1})
    server.configure("knowledge", {"salience": {"minScore": 0}})
    hook("UserPromptSubmit", "first", prompt=RULE)
    hook("Stop", "first", last_assistant_message="锁文件已经换成 pnpm-lock.yaml，暗号是 Blue Heron。")
    server.settle()
    [lesson] = server.items("lessons", cwd=project, state="pending")
    ok(server.post(f"lessons/{lesson['id']}/approve"))
    assert RULE in next(project.glob(".agents/skills/*/SKILL.md")).read_text("utf-8")
    assert ok(server.get("knowledge/search", cwd=project, q="锁文件"))["hits"]

    ok(server.put(f"lessons/{lesson['id']}/guard", {"mode": "block", "path": "vendor/**"}))
    assert RULE in hook("SessionStart", "second", source="startup")["additionalContext"]
    for folder, decision in (("vendor", "deny"), ("src", None)):
        write = {"tool_name": "Write", "tool_input": {"file_path": str(project / folder / "a.js")}}
        assert hook("PreToolUse", "second", **write).get("permissionDecision") == decision

    ok(server.post("forget", {"text": "Blue Heron"}))
    assert "Heron" not in server.items("turns", session="first")[0]["assistant"]
    succeeds(server.run("backup", tmp_path / "备份.zip"))
    assert server.settle()["failed"] == 0
