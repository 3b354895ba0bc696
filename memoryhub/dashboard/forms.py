from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Flag, Form, Id, Several, Text


class RetryForm(Form):
    job = Several(Id(), label=_("Job"))


class PanelButtonsForm(Form):
    """The settings themselves are checked by their schema: see settings_form.py."""

    reset = Text()  # a key, or "*" for all
    keep = Text()  # a key, whose present value becomes the workspace's own
    anyway = Flag()
