"""What every page's form is built from."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest

from memoryhub.phrases import phrase
from memoryhub.text.cleaning import storable
from memoryhub.validation import InvalidFields


class Form(forms.Form):
    @classmethod
    def read(cls, request: HttpRequest) -> dict[str, Any]:
        """The posted values, or a refusal that names the fields. A page shows it as a notice and keeps its input."""
        form = cls(request.POST)
        if not form.is_valid():
            raise InvalidFields({str(field.label): " ".join(map(str, field.errors)) for field in form if field.errors})
        return form.cleaned_data


def changed_on_the_page(request: HttpRequest, values: dict[str, Any]) -> dict[str, Any]:
    """Without those that equal their `was:` field: sending them would undo what someone has changed meanwhile."""
    return {key: value for key, value in values.items() if str(value) != request.POST.get(f"was:{key}")}


class Text(forms.CharField):
    """As it was typed, but storable and with LF line ends."""

    def __init__(self, *, required: bool = False, strip: bool = False, **options: Any) -> None:
        super().__init__(required=required, strip=strip, **options)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return text and storable(text).replace("\r\n", "\n")


class Id(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


class Flag(forms.Field):
    """Whether the field was sent: a ticked box, or the button that was pressed."""

    def clean(self, value: Any) -> bool:
        return value is not None


class Choice(forms.ChoiceField):
    def __init__(self, values: Iterable[str], **options: Any) -> None:
        self.values = list(values)
        super().__init__(choices=[(value, value) for value in self.values], **options)

    def validate(self, value: str) -> None:
        """Django's own message would quote the input, which may hold a secret."""
        if value not in self.values and (value or self.required):
            raise forms.ValidationError(phrase("Give one of %(choices)s.", choices=", ".join(self.values)))


class Several(forms.Field):
    """A name that is sent more than once, each value checked by `each`."""

    widget = forms.MultipleHiddenInput

    def __init__(self, each: forms.Field, *, required: bool = False, **options: Any) -> None:
        self.each = each
        super().__init__(required=required, **options)

    def to_python(self, value: Any) -> list[Any]:
        return [self.each.clean(one) for one in value or []]
