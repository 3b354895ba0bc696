"""A value that was once given away as a secret is kept out of its workspace, even where nothing marks it as one."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote

from memoryhub.config.models import Fingerprint
from memoryhub.config.redaction import forgotten_prints
from memoryhub.text import spellings
from memoryhub.text.fingerprints import LEAD_CHARS, ForgottenFilter, Print, print_of
from memoryhub.text.redaction import Redactor
from memoryhub.workspaces.models import Workspace

MOST_SPELLINGS = 1000  # in a workspace
_by_form = Redactor()


def new_prints(workspace: Workspace, values: Iterable[str]) -> list[Print]:
    """For those of the values that nothing keeps out yet. A provider's key needs none, being known by its form."""
    prints: list[Print] = []
    if not (plain := [each for value in sorted(values) for each in {value, unquote(value)} if _by_form(each) == each]):
        return prints
    known = forgotten_prints(workspace)
    keep_out = ForgottenFilter(known, "") if known else str
    for value in plain[:MOST_SPELLINGS]:
        unknown = (each for each in spellings.spellings_of(value) if len(each) >= LEAD_CHARS and keep_out(each))
        prints += [print_of(each, whole_words=not spellings.is_key(value), by_lead=True) for each in unknown]
    return prints


def remember(workspace: Workspace, prints: Collection[Print]) -> None:
    """The oldest make room, since every text that comes in is checked against them all."""
    if prints:
        Fingerprint.objects.bulk_create(Fingerprint(workspace=workspace, **each._asdict()) for each in prints)
        own = Fingerprint.objects.filter(workspace=workspace, by_lead=True).order_by("-pk")
        Fingerprint.objects.filter(pk__in=list(own.values_list("pk", flat=True)[MOST_SPELLINGS:])).delete()
