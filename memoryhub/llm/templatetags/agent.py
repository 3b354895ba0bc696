from typing import Any

from django import template
from django.db.models import Count, Sum

from memoryhub.llm.agent import answering, offer
from memoryhub.llm.calls import find_route
from memoryhub.llm.models import Provider
from memoryhub.web.routes import caller_of
from memoryhub.workspaces import access

register = template.Library()


@register.inclusion_tag("llm/agent_offer.html", takes_context=True)
def agent_offer(context: template.Context, in_full: bool = False) -> dict[str, Any]:
    """With no route, the offer; else the tasks that wait. `in_full` shows how it works even when none does."""
    request = context["request"]
    caller = caller_of(request)
    shared = {"request": request, "is_admin": caller.is_site_admin}
    waiting = answering.open_to(caller).aggregate(count=Count("pk"), tokens=Sum("tokens"))
    if waiting["count"] or (in_full and find_route() and Provider.objects.filter(protocol="agent").exists()):
        return shared | {"waiting": waiting, "consented": offer.has_consented(caller.user)}
    return {} if find_route() else shared | {"backlog": offer.backlog(list(access.visible(caller)))}
