"""From a fresh server to a skill's file, with the official MCP client as the agent."""

import asyncio
import re

from tests.hosts.test_mcp import over_http
from tests.support.api import ok, turn
from tests.support.server import Server, scratch_database

RULE = "提交信息用中文。"


async def learn(server, project):
    async with over_http(server, cwd=project) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            return result.is_error, result.content[0].text

        async def submit(turns):
            change = {"op": "add", "skill": "git-workflow", "heading": "提交", "text": RULE, "turns": turns}
            reply = {"changes": [change], "skills": {"git-workflow": "提交之前使用。"}}
            return await call("learn_submit", task=task, reply=reply)

        _, text = await call("learn_next")
        task = int(re.match(r"\[memoryhub task (\d+)\]", text)[1])
        assert text.index("提交信息写中文") < text.index("怎么又是英文")
        is_error, why = await submit([3])
        assert is_error and "between 1 and 2" in why
        assert (await submit([1, 2]))[0] is False
        server.settle()
        assert await call("learn_next") == (False, "No task waits.")


def test_an_agent_turns_a_history_into_a_skill(tmp_path):
    (project := tmp_path / "shop").mkdir()
    with scratch_database() as env, Server(tmp_path, env) as server:
        for day, words in enumerate(["提交信息写中文", "怎么又是英文"], 1):
            server.ingest(turn(1, words, time=f"2025-03-0{day}T10:00:00Z"), cwd=project, session=f"day-{day}")
        server.settle()
        ok(server.put("providers/mine", {"protocol": "agent"}))
        server.configure("distill", {"provider": "mine", "model": "any"})
        ok(server.post("skills/backlog", {"cwd": project}))
        assert server.settle()["failed"] == 0

        asyncio.run(learn(server, project))

        [lesson] = server.items("lessons", cwd=project, state="pending")
        assert lesson["told"] == 2
        ok(server.post(f"lessons/{lesson['id']}/approve"))
        assert [call["outcome"] for call in server.items("usage/calls")] == ["ok", "invalid"]
    text = (project / ".agents/skills/git-workflow/SKILL.md").read_text("utf-8")
    assert "description: 提交之前使用。\n" in text
    assert text.endswith(f"## 提交\n\n- {RULE}\n")
