"""A value that was once given away as a secret is kept out of its workspace, even where nothing marks it as one."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote

from memoryhub.config.models import Fingerprint
from memoryhub.config.redaction import InputFilter, redactor_for
from memoryhub.database import write_transaction
from memoryhub.text import spellings
from memoryhub.text.fingerprints import LEAD_CHARS, print_of
from memoryhub.workspaces.models import Workspace

MOST_SPELLINGS = 1000  # in a workspace. The oldest make room, since all that comes in is checked against each


def given_away(redact: InputFilter, texts: Iterable[object]) -> set[str]:
    found: set[str] = set()
    for text in texts:
        if isinstance(text, str):
            redact(text, found)
    return found


def remember(workspace: Workspace, values: Collection[str]) -> bool:
    """Whether any was new. What is masked alone as it is, such as a provider's key, needs no fingerprint."""
    if not values:
        return False
    redact = redactor_for(workspace)
    plain = {each for value in sorted(values)[:MOST_SPELLINGS] for each in (value, unquote(value))}
    unknown = {each for value in plain if redact(value) == value for each in spellings.spellings_of(value)}
    prints = [
        print_of(each, whole_words=not spellings.is_key(each), by_lead=True)
        for each in unknown
        if len(each) >= LEAD_CHARS
    ]
    if prints:
        own = Fingerprint.objects.filter(workspace=workspace, by_lead=True).order_by("-pk")
        with write_transaction():
            Fingerprint.objects.bulk_create(Fingerprint(workspace=workspace, **each._asdict()) for each in prints)
            Fingerprint.objects.filter(pk__in=list(own.values_list("pk", flat=True)[MOST_SPELLINGS:])).delete()
    return bool(prints)
