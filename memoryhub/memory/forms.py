"""What may be written is decided by the functions that the API calls too, so most fields are plain text."""

from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Form, Id, Text


class EntryForm(Form):
    title = Text()
    body = Text()


class ActionForm(EntryForm):
    action = Text()
    revision = Text()
    key = Text()
    reason = Text()


class FileForm(Form):
    name = Text()
    text = Text()
    revision = Text()


class BringBackForm(Form):
    id = Text()
    revision = Text()


class PromptForm(Form):
    prompt = Text()
    key = Text()
    receipt = Id(label=_("Receipt"), required=False)


class CaseForm(PromptForm):
    """The button that was pressed carries the entry's key."""

    must = Text()
    must_not = Text()
