"""The schemas that the API uses too say what is wrong with a value, and the page shows that beside its field."""

from memoryhub.forms import Flag, Form, Text


class RouteForm(Form):
    provider = Text(strip=True)
    model = Text(strip=True)
    dailyTokenCap = Text(strip=True)


class ProviderForm(Form):
    name = Text(strip=True)
    protocol = Text(strip=True)
    base_url = Text(strip=True)
    api_key = Text(strip=True)
    drop_key = Flag()
    headers = Text(strip=True)
    drop_headers = Flag()
    preset = Text(strip=True)
    context_tokens = Text(strip=True)
    calls_at_once = Text(strip=True)


class ConsentForm(Form):
    background = Flag()
