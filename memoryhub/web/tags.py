"""Tags and filters that every template has."""

import json
import re
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.template.defaultfilters import date
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator
from django.utils.timesince import timesince, timeuntil
from django.utils.translation import gettext as _

from memoryhub.errors import Invalid
from memoryhub.journal.models import Turn
from memoryhub.text import diffing, front_matter
from memoryhub.text import markdown as markdown_text

register = template.Library()
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,300})`(?!`)")


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(markdown_text.render(text or ""))


@register.filter
def with_code(text: str) -> SafeString:
    """Plain text, but for `code`: for titles, excerpts and what people typed."""
    return mark_safe(_CODE_SPAN.sub(r"<code>\1</code>", conditional_escape(text)))


@register.filter
def excerpt(text: str, length: int) -> SafeString:
    """The start of some Markdown, as `with_code` shows text."""
    return with_code(Truncator(markdown_text.without_markup(text[: 4 * length])).chars(length))


@register.filter
def gist(arguments: str) -> str:
    """A tool call's arguments without the JSON around them."""
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    return " · ".join(map(_flat, values.values())) if isinstance(values, dict) else arguments


@register.inclusion_tag("web/document.html")
def document(text: str) -> dict[str, Any]:
    """A Markdown file: its front matter as a list, then its body."""
    try:
        keys, body = front_matter.split(text)
    except Invalid:
        keys, body = {}, text
    shown = {key: value if not isinstance(value, dict | list) else _flat(value) for key, value in keys.items()}
    return {"keys": list(shown.items()), "body": body}


@register.inclusion_tag("web/diff.html")
def diff(before: str, after: str) -> dict[str, Any]:
    kinds = {"+": "added", "-": "removed", "@": "gap"}
    return {"lines": [(kinds.get(sign, "same"), line) for sign, line in diffing.unified(before, after)]}


@register.filter
def when(moment: datetime | None) -> str:
    """Near times as "3 hours ago", others as a date; the exact time is the tooltip."""
    if not moment:
        return ""
    local, distance = timezone.localtime(moment), timezone.now() - moment
    if abs(distance) > timedelta(days=7):
        text = date(local, "Y-m-d")
    elif distance < timedelta(seconds=-60):
        text = _("in %(time)s") % {"time": timeuntil(moment, depth=1)}
    elif distance < timedelta(seconds=-1):
        text = _("within a minute")
    elif distance < timedelta(seconds=60):
        text = _("just now")
    else:
        text = _("%(time)s ago") % {"time": timesince(moment, depth=1)}
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), date(local, "Y-m-d H:i:s"), text)


@register.filter
def turn_url(turn: Turn) -> str:
    return f"{reverse('dashboard:session', args=[turn.session_id])}?turn={turn.number}#turn-{turn.number}"


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("web/icons.svg"), name)


@register.simple_tag
def live(region: str) -> SafeString:
    """For a link or GET form with `hx-get`: renew only the element `region`, and keep the address in step."""
    return format_html('hx-target="#{0}" hx-select="#{0}" hx-swap="outerHTML" hx-push-url="true"', region)


def _flat(value: Any, room: int = 3) -> str:
    if isinstance(value, dict | list) and not room:
        return "…"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_flat(item, room - 1)}" for key, item in list(value.items())[:20])
    return ", ".join(_flat(item, room - 1) for item in value[:20]) if isinstance(value, list) else str(value)
