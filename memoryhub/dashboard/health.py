"""Trouble that every page should mention."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from memoryhub.accounts.callers import Caller
from memoryhub.config.models import Change
from memoryhub.jobs import queue
from memoryhub.llm import usage
from memoryhub.text.cleaning import one_line
from memoryhub.workspaces import access


@dataclass(frozen=True)
class Banner:
    tone: str
    text: str
    url: str


def banners(caller: Caller) -> list[Banner]:
    found = []
    if queue.is_stalled():
        text = _("No worker is taking jobs. Conversations are still stored, but nothing is learned from them.")
        found.append(Banner("bad", text, reverse("dashboard:jobs")))
    if usage.budget().reached:
        text = _("Today's token cap is reached. Work that needs a model waits until tomorrow, or for a higher cap.")
        found.append(Banner("warn", text, reverse("llm:index")))
    for call in usage.failing_routes(None if caller.is_site_admin else access.visible(caller)):
        if Change.objects.filter(key__iregex="provider|model|maxTokens|timeoutMs", at__gt=call.started_at).exists():
            continue  # the route may be out of use; if it is not, the retry brings the banner back
        details = {"route": f"{call.provider}/{call.model}", "error": one_line(call.error, 200)}
        url = call.limit_url or reverse("llm:index")
        found.append(Banner("warn", _("The last call to %(route)s failed: %(error)s") % details, url))
    return found
