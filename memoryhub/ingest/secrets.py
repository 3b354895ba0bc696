"""Masking a secret in every text of a request, once any of them has given it away."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from memoryhub.config import secrets
from memoryhub.config.redaction import redactor_for
from memoryhub.journal.appending import Offer
from memoryhub.workspaces.models import Workspace


def mask_everywhere(placed: Sequence[tuple[Workspace, Offer]], *, are_stale: bool) -> None:
    """`are_stale`: they were redacted in another process, perhaps before the workspace learned of a secret."""
    offers: dict[Workspace, list[Offer]] = defaultdict(list)
    for workspace, offer in placed:
        offers[workspace] += [offer] if offer.piece.events else []
    for workspace, own in offers.items():
        found = {value for offer in own for value in offer.piece.secrets}
        if secrets.remember(workspace, found) or are_stale:
            mask = redactor_for(workspace).known
            for offer in own:
                events = [replace(event, text=mask(event.text)) for event in offer.piece.events]
                offer.piece = replace(offer.piece, events=events)
