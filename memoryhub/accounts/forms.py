from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Flag, Form, Text


class LoginForm(Form):
    username = Text()
    password = Text()
    language = Flag()
    switch = Flag()


class PasswordForm(Form):
    password = Text(label=_("New password"), required=True, validators=[validate_password])
    again = Text(label=_("Once more"), required=True)

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["password"] != self.cleaned_data["again"]:
            self.add_error("again", _("The two passwords differ."))


class RevokeForm(Form):
    from_team = Flag()
