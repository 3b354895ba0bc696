"""Where a proposal holds users' text."""

from collections.abc import Mapping

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_noop

from memoryhub.review import decisions
from memoryhub.review.models import Proposal
from memoryhub.store.erasing.rows import Rows
from memoryhub.store.erasing.scrub import Format


def proposals_of(plugin: str, formats: Mapping[str, Format]) -> Rows:
    """`formats` names what only the plugin can read: `name`, `content`, `base`, `target` and the keys of `data`."""
    return Rows(
        Proposal,
        gettext_noop("proposals"),
        ("summary", "reason", "stored_warnings"),
        {**formats, "unedited": formats["content"]},
        only=Q(plugin=plugin),
        url=lambda row: f"{reverse('review:inbox')}?workspace={row.workspace.slug}&state={row.state}&item={row.pk}",
        lock=decisions.locked,
    )
