from collections.abc import Mapping
from typing import Literal, Self

from django.utils.translation import gettext_lazy as _
from pydantic import model_validator

from memoryhub.config.schema import Settings, setting
from memoryhub.llm.calls import Route, find_route
from memoryhub.llm.schema import check_both_or_neither

from .rules.planning import Policy

Mode = Literal["records", "mask", "hybrid"]
MASKING_BATCH_CHARS = 16_000
LONGEST_WAIT_MS = 30_000  # the dsh plugin stops listening at 35 seconds

_RECORDS, _MASKING = _("Records"), _("Masking")


class StepwiseSettings(Settings):
    name = "stepwise"
    leading = ("enabled", "mode")

    enabled: bool = setting(
        False,
        _("Condense long runs"),
        _(
            "Off by default: in a dsh session a replacement is permanent, and writing records about doubles the input "
            "tokens. The originals stay in the journal, where the agent can read them."
        ),
    )
    mode: Mode = setting(
        "records",
        _("Mode"),
        _(
            "records: a model writes a record of each step, which then takes its place. mask: no model; bulky tool "
            "output gives way to a stub. hybrid: mask first and put the record in later, so the agent never waits."
        ),
    )
    batch_chars: int | None = setting(
        None,
        _("Batch size (characters)"),
        _(
            "Old steps are replaced together once they add up to this, which keeps the prompt cache useful. "
            "Empty: 16,000 for mask and hybrid, and every step for records."
        ),
        ge=0,
        le=10_000_000,
    )
    debug: bool = setting(False, _("Debug log"), _("Log what is decided before each step, without any of its text."))

    step_summary: bool = setting(
        True, _("Step records"), _("Write a record of each step that calls a tool."), group=_RECORDS
    )
    turn_summary: bool = setting(
        True,
        _("Turn records"),
        _("After a turn, write down what the user required and taught, and the reusable methods. Not in mask mode."),
        group=_RECORDS,
    )
    provider: str = setting(
        "",
        _("Provider"),
        _("Who writes the records. Empty: the site's default route."),
        group=_RECORDS,
        admin_only=True,
        widget="provider",
        max_length=64,
    )
    model: str = setting(
        "",
        _("Model"),
        _("Set it together with the provider."),
        group=_RECORDS,
        admin_only=True,
        widget="model",
        max_length=200,
    )
    wait_ms: int = setting(
        10_000,
        _("Longest wait"),
        _("In records mode the agent waits this long for a record, and then goes on with the raw step."),
        group=_RECORDS,
        ge=0,
        le=LONGEST_WAIT_MS,
    )
    timeout_ms: int = setting(
        120_000, _("Timeout"), _("A call that takes longer has failed."), group=_RECORDS, ge=1, le=3_600_000
    )
    max_tokens: int = setting(
        4096,
        _("Longest record (tokens)"),
        _("A record that is cut off at this limit is not used."),
        group=_RECORDS,
        ge=1,
        le=200_000,
    )
    context_chars: int = setting(
        60_000,
        _("Context for a record (characters)"),
        _("The most that the model is given of the step and of what went before. It bounds the cost of each call."),
        group=_RECORDS,
        ge=2000,
        le=2_000_000,
    )

    mask_over_chars: int = setting(
        1000,
        _("Mask above (characters)"),
        _("Old tool output and arguments that are longer than this give way to a stub."),
        group=_MASKING,
        ge=100,
        le=100_000,
    )

    @model_validator(mode="after")
    def _whole_route(self) -> Self:
        check_both_or_neither(self.provider, self.model)
        return self

    @property
    def writes_steps(self) -> bool:
        return self.enabled and self.step_summary and self.mode != "mask"

    @property
    def writes_turns(self) -> bool:
        return self.enabled and self.turn_summary and self.mode != "mask"

    def route(self) -> Route | None:
        return find_route(self.provider, self.model)

    def policy(self, records: Mapping[int, str], mode: Mode | None = None) -> Policy:
        """That of the mode in force, or of `mode` for a preview."""
        uses_records = mode != "mask" if mode else self.mode != "mask" and self.step_summary
        masks = (mode or self.mode) != "records"
        usual_batch = MASKING_BATCH_CHARS if masks else 0
        batch = usual_batch if self.batch_chars is None else self.batch_chars
        return Policy(masks, uses_records, self.mask_over_chars, batch, records)
