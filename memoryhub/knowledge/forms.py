from memoryhub.forms import Form, Text


class RedactionTrialForm(Form):
    sample = Text()
    pattern = Text(strip=True)
