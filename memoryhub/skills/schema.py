from pathlib import Path
from typing import Literal, Self

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from pydantic import field_validator, model_validator

from memoryhub.config.schema import Settings, setting
from memoryhub.llm.schema import check_both_or_neither
from memoryhub.phrases import phrase

_WHEN, _CONTEXT, _FILES = _("Reflection"), _("Context"), _("Skill files")
_REVIEWER = pgettext_lazy("of sessions", "Reviewer")  # not the role of that name


class DistillSettings(Settings):
    name = "distill"
    leading = ("enabled", "autoApply", "providerName", "minUserMessages", "rulesMaxChars")

    enabled: bool = setting(
        True,
        _("Learn skills"),
        _("Propose lessons, and hand approved ones to the agent. The skill files stay either way."),
        group=_WHEN,
    )
    min_user_messages: int = setting(
        3,
        _("Messages per review"),
        _("How many new messages a person must type in a session before it is reviewed."),
        group=_WHEN,
        ge=1,
        lt=2**31,
    )
    idle_minutes: int = setting(
        10,
        _("Idle after (minutes)"),
        _("A session with fewer new messages is reviewed once it has been quiet for this long."),
        group=_WHEN,
        ge=0,
        le=525_600,
    )
    allow_update: bool = setting(
        True,
        _("Allow updates"),
        _("Let the reviewer propose changes to distilled skills. Hand-written ones are never changed."),
        group=_WHEN,
    )
    auto_apply: bool = setting(
        False,
        _("Apply without asking"),
        _("Write a proposal at once, unless it has a warning. It can still be undone."),
        group=_WHEN,
    )

    rules_max_chars: int = setting(
        2000,
        _("Rules budget"),
        _("Characters of approved rules that every session starts with, the most often told first."),
        group=_CONTEXT,
        ge=0,
        lt=2**31,
    )
    prompt_max_chars: int = setting(
        1500,
        _("Budget for a prompt"),
        _("Characters of procedures and further rules that come with a prompt that is about them."),
        group=_CONTEXT,
        ge=0,
        lt=2**31,
    )

    provider_name: Literal["auto", "spawn", "rules"] = setting(
        "auto",
        _REVIEWER,
        _("spawn asks a model. rules quotes your rules, at no cost. auto asks a model once one is chosen."),
        group=_REVIEWER,
    )
    provider: str | None = setting(
        None,
        _("Provider"),
        _("Set both provider and model, or neither to use the site's default."),
        group=_REVIEWER,
        admin_only=True,
        widget="provider",
        max_length=200,
    )
    model: str | None = setting(
        None,
        _("Model"),
        _("The model that reviews conversations."),
        group=_REVIEWER,
        admin_only=True,
        widget="model",
        max_length=200,
    )
    max_tokens: int = setting(
        2048, _("Reply limit"), _("The most tokens that the reviewer may write."), group=_REVIEWER, ge=1, lt=2**31
    )
    timeout_ms: int = setting(
        30_000,
        _("Timeout"),
        _("The time for one whole review. Raise it for a local model."),
        group=_REVIEWER,
        ge=1,
        lt=2**31,
    )

    target_root: Literal["project", "user"] = setting(
        "project",
        _("Where skills go"),
        _("project: the repository's .agents/skills. user: the one in the home folder, which all projects share."),
        group=_FILES,
        admin_only=True,
    )
    agents_home: str | None = setting(
        None,
        _("Home folder"),
        _("The folder that holds the user's .agents/skills. If blank: DSH_AGENTS_HOME, else the home folder."),
        group=_FILES,
        admin_only=True,
        max_length=1000,
    )
    front_matter: Literal["dsh", "portable"] = setting(
        "dsh",
        _("Front matter"),
        _("portable nests whenToUse and distilled-by under metadata, as the Agent Skills validator demands."),
        group=_FILES,
    )
    claude_skills: Literal["auto", "always", "never"] = setting(
        "auto",
        _("Copy to .claude/skills"),
        _("Claude Code looks only there. auto copies approved skills once the workspace has a Claude Code session."),
        group=_FILES,
    )

    @property
    def portable(self) -> bool:
        return self.front_matter == "portable"

    @field_validator("agents_home")
    @classmethod
    def _absolute(cls, folder: str | None) -> str | None:
        if folder and ("\0" in folder or not (Path(folder).is_absolute() or Path(folder).parts[:1] == ("~",))):
            raise ValueError(phrase("Give the folder's full path."))
        return folder

    @model_validator(mode="after")
    def _paired(self) -> Self:
        check_both_or_neither(self.provider, self.model)
        return self
