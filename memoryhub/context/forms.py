from django.utils.translation import gettext_lazy as _

from memoryhub import limits
from memoryhub.forms import Form, Text


class PreviewForm(Form):
    prompt = Text(label=_("Prompt"), required=True, strip=True, max_length=limits.QUERY_CHARS)
