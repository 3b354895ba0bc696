"""What may be written is decided by the functions that the API calls too, so most fields are plain text."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Flag, Form, Id, Text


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


class AutomationForm(Form):
    """Its fields are named as the settings are. Only a site admin's page has the routes."""

    SWITCHES = ("enabled", "autoDigest", "sessionSummary", "autoDistill", "memorySearchTool", "gcEnabled")
    ROUTES = ("distillProvider", "distillModel", "compactProvider", "compactModel")

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields |= {key: Flag() for key in self.SWITCHES}
        self.fields |= {key: Text(strip=True) for key in self.ROUTES if key in data}


class ShrinkForm(Form):
    with_model = Flag()


class CleanupForm(Form):
    token = Text()
