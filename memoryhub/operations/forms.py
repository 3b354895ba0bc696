from typing import Any

from django import forms
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Choice, Flag, Form, Text
from memoryhub.operations.models import Erasure
from memoryhub.operations.retention import MAX_DAYS


class ForgetForm(Form):
    kind = Choice(Erasure.Kind.values, label=_("What to forget"))
    value = Text(strip=True)
    scope = Text(required=True, label=_("Where"))
    match = Choice(["words", "anywhere"], required=False, label=_("Whole words only"))
    confirmed = Flag()
    previewed = Text()  # the seal of the request whose preview is being confirmed

    def clean(self) -> dict[str, Any]:
        asked = repr([self.cleaned_data.get(name) for name in ("kind", "value", "scope", "match")])
        return self.cleaned_data | {"seal": salted_hmac("forget", asked, algorithm="sha256").hexdigest()}


class RetentionForm(Form):
    days = forms.IntegerField(min_value=0, max_value=MAX_DAYS, label=_("Retention"))
