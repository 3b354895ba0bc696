from django.http import HttpRequest, HttpResponse

from memoryhub.memory import status
from memoryhub.memory.formats import logs
from memoryhub.memory.pipelines import activity
from memoryhub.memory.recall.reading import Reader
from memoryhub.memory.views.common import page, show
from memoryhub.workspaces.models import Workspace


@page
def index(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    now = status.Status(workspace)
    reader = Reader(workspace, now.settings)
    latest = reader.logs(dict(list(reader.folder.logs().items())[:1]))
    return show(
        request,
        "overview",
        workspace,
        status=now,
        folder=reader.folder.root,
        latest_logs=[(day, "\n".join(logs.running_lines(text)[-15:])) for day, text in latest],
        compacted=activity.of(workspace)
        .filter(stage__in=[activity.Stage.COLD, activity.Stage.COMPACT], ok=True)
        .first(),
        events=activity.of(workspace)[:6],
    )
