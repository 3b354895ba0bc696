from django.utils.translation import gettext_lazy as _

from memoryhub.forms import Choice, Form, Id, Several, Text


class PreviewForm(Form):
    content = Text()


class DecisionForm(PreviewForm):
    verdict = Choice(["approve", "reject", "undo"], label=_("Decision"))
    item = Several(Text())  # each is "id:version"
    reason = Text()
    then = Id(label=_("Next proposal"), required=False)

    def clean_content(self) -> str | None:
        """None if it was not edited, which is not the same as emptied."""
        return self.cleaned_data["content"] if "content" in self.data else None
