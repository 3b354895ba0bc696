from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Choice, Form, Id, Text


class EditForm(Form):
    content = Text()
    revision = Text()


class RestoreForm(Form):
    version = Id(label=_("Version"))


class OwnershipForm(Form):
    owned = Choice(["yes", "no"], label=_("Owner"))


class CopyForm(Form):
    to = Text(label=_("Workspace"), required=True)


class MergeForm(Form):
    other = Text(label=_("Skill"), required=True)
