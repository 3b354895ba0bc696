from django.utils.translation import gettext_noop

from memoryhub.phrases import phrase
from memoryhub.receipts.models import Delivery, Receipt
from memoryhub.store.erasing import rows
from memoryhub.store.erasing.request import Forgetting
from memoryhub.store.erasing.rows import Rows

_PLACE = gettext_noop("recall receipts")
_QUOTING = ("system", "recall", "candidates.title", "entries.title", "passages.title", "passages.why")

ROWS = (
    # They go whole: their analysed terms and cut passages could hold pieces of the text.
    Rows(
        Receipt,
        _PLACE,
        ("prompt", "command", "titles", *(f"report.{key}" for key in _QUOTING)),
        session="session",
        goes_whole=True,
    ),
    Rows(Delivery, _PLACE, session="session"),
)


def forget_quotes(forgetting: Forgetting) -> None:
    """Other sessions' receipts, in any workspace, that quote a forgotten session."""
    if keys := {session.key for session in forgetting.sessions}:
        quoting = Receipt.objects.exclude(quoted=[]).values_list("pk", "quoted").iterator()
        tainted = [pk for pk, quoted in quoting if keys.intersection(quoted)]
        rows.delete(forgetting, phrase(_PLACE), Receipt.objects.filter(pk__in=tainted))
