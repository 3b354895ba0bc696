from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Choice, Form, Several, Text
from memoryhub.workspaces.models import Role

STANDINGS = {
    "promote": {"is_superuser": True},
    "demote": {"is_superuser": False},
    "disable": {"is_active": False},
    "enable": {"is_active": True},
}


class UserForm(Form):
    name = Text(label=_("User name"), required=True, strip=True)


class StandingForm(Form):
    change = Choice(["link", "rename", "remove", *STANDINGS], label=_("Change"))
    name = Text(label=_("User name"), strip=True)


class MemberForm(UserForm):
    role = Choice(map(str, Role.values), label=_("Role"), required=False)

    def clean_role(self) -> Role | None:
        return Role(int(role)) if (role := self.cleaned_data["role"]) else None


class TokenForm(Form):
    name = Text(label=_("Name"), required=True, strip=True, max_length=100)
    to = Several(Text())
