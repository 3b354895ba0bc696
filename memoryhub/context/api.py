from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from memoryhub.context import answering, tools
from memoryhub.files import kept_out
from memoryhub.offers import ContextRequest, Moment
from memoryhub.web import waiting
from memoryhub.web.routes import Where, caller_of
from memoryhub.workspaces import resolve

router = Router(tags=["agents"])


class ContextIn(Where):
    q: str | None = Field("", description="The user's prompt, or the output of the call that failed.")
    session: str | None = Field(None, max_length=200)
    event: Moment | None = Field(None, description="Without it, both blocks are given.")
    command: str | None = Field(None, description="The call that failed.")
    compacted: bool = Field(False, description="The agent has lost what the session was given so far.")
    deadline_ms: int | None = Field(None, ge=0, description="A later answer does not count as delivered.")


class ToolCallIn(Where):
    session: str | None = Field(None, max_length=200)
    args: dict[str, Any] = Field(default_factory=dict)


@router.post("/context")
def get_context(request: HttpRequest, body: ContextIn) -> dict[str, Any]:
    """`system` is stable through a session; `recall` depends on `q`."""
    caller, is_awaited = caller_of(request), waiting.watch(request, body.deadline_ms)
    if kept_out.is_marked(body.cwd or "", body.git_root or ""):
        return {"system": "", "recall": "", "receipt": None, "notice": "", "problems": [], "guards": []}
    cwd = "" if body.workspace else body.cwd
    workspace = resolve.foresee(caller, cwd, **body.git()) if cwd else body.one(request)
    return answering.answer(
        ContextRequest(
            caller, workspace, body.q or "", body.session or "", body.event or Moment.ANY, body.command or ""
        ),
        compacted=body.compacted,
        is_awaited=is_awaited,
        workspace=lambda: workspace if workspace.is_settled else body.one(request),
    )


@router.get("/tools")
def list_tools(request: HttpRequest, where: Query[Where]) -> dict[str, Any]:
    workspace = where.workspaces(request).first() if where.cwd or where.workspace else None
    items = tools.definitions(workspace)
    return {"items": items, "count": len(items)}


@router.post("/tools/{name}")
def call_tool(request: HttpRequest, name: str, body: ToolCallIn) -> dict[str, Any]:
    return tools.call(caller_of(request), body.one(request), name, body.args, body.session or "")
