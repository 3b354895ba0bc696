"""What condensing has done to a session, and what each mode would do."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Sum
from django.utils.translation import gettext as _

from memoryhub.config import store
from memoryhub.journal.models import Session
from memoryhub.stepwise import loading, prompts, scheduling
from memoryhub.text.cleaning import estimate_tokens, one_line

from .models import StepRecord, TurnRecord
from .recording import no_route
from .rules import costs, stand_ins
from .rules.history import Size, Step
from .schema import StepwiseSettings


@dataclass(frozen=True)
class Outlook:
    """One way of running the session, in estimated tokens."""

    sizes: list[int]  # of the request before each step
    spent: int  # on records
    saved: int  # against the raw run, after what was spent; negative for a loss
    break_even: int | None

    @property
    def sent(self) -> int:
        return sum(self.sizes)


class Report:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.settings = store.load(StepwiseSettings, session.workspace)
        self.history = loading.whole_history(session, results_up_to=self.settings.mask_over_chars)
        self.steps = self.history.steps
        self.records = {record.first_seq: record for record in loading.records_of(session)}
        self.written = {seq: each.text for seq, each in self.records.items() if each.state == StepRecord.State.WRITTEN}

    @cached_property
    def applied(self) -> list[tuple[Step, str]]:
        """The steps that the host really replaced, each with its stand-in."""
        return [(step, step.stand_in.text) for step in self.steps if step.stand_in]

    @property
    def masked(self) -> int:
        return sum(stand_ins.is_stub(text) for _step, text in self.applied)

    @property
    def withheld_bytes(self) -> int:
        return sum(step.size.bytes for step, _text in self.applied)

    @property
    def stand_in_bytes(self) -> int:
        sizes = {each.seq: each.size.bytes for step in self.steps if (each := step.stand_in)}
        return sum(sizes.values())

    @cached_property
    def tokens_spent(self) -> int:
        on_turns = TurnRecord.objects.filter(turn__session=self.session).aggregate(all=Sum("tokens", default=0))["all"]
        return sum(record.tokens for record in self.records.values()) + on_turns

    @cached_property
    def unrecorded(self) -> list[Step]:
        """Steps that could have a record, and neither have one nor wait for one."""
        has_one = {seq for seq, record in self.records.items() if record.state != StepRecord.State.FAILED}
        return [step for step in self.steps if step.may_shorten and step.first_seq not in has_one]

    @property
    def pending(self) -> int:
        return sum(record.state == StepRecord.State.PENDING for record in self.records.values())

    @cached_property
    def problem(self) -> str:
        """Why records are missing or late."""
        if self.settings.writes_steps and self.settings.route() is None:
            return no_route()
        if self.pending and (writer := scheduling.writer_of(self.session).first()) and writer.reason:
            return writer.reason
        return next((record.error for record in reversed(self.records.values()) if record.stored_error), "")

    @cached_property
    def raw(self) -> Outlook:
        nothing = replace(self.settings.policy({}, "mask"), masks=False)
        return Outlook(costs.context_sizes(self.history, nothing), 0, 0, None)

    @cached_property
    def with_masks(self) -> Outlook:
        return self._outlook(costs.context_sizes(self.history, self.settings.policy({}, "mask")), [0] * len(self.steps))

    @cached_property
    def with_records(self) -> Outlook | None:
        """With the records that exist, at what they really cost."""
        if not self.written:
            return None
        sizes = costs.context_sizes(self.history, self.settings.policy(self.written, "records"))
        spent = [self.records[step.first_seq].tokens if step.first_seq in self.records else 0 for step in self.steps]
        return self._outlook(sizes, spent)

    @cached_property
    def forecast(self) -> Outlook:
        """Were every step recorded."""
        return self._outlook(self._forecast_sizes, list(self._forecast_costs.values()))

    @property
    def cost_of_unrecorded(self) -> int:
        return sum(self._forecast_costs[step] for step in self.unrecorded)

    def text(self) -> str:
        """For `/distill`."""
        state = _("on, in %(mode)s mode") % {"mode": self.settings.mode} if self.settings.enabled else _("off")
        counts = {
            "steps": len(self.steps),
            "recorded": len(self.written),
            "replaced": len(self.applied),
            "masked": self.masked,
        }
        sizes = {"withheld": f"{self.withheld_bytes:,}", "added": f"{self.stand_in_bytes:,}"}
        lines = [
            _("Stepwise distillation is %(state)s.") % {"state": state},
            _("Steps: %(steps)s. Recorded: %(recorded)s. Replaced: %(replaced)s, of which masked: %(masked)s.")
            % counts,
            _("Withheld: %(withheld)s bytes, with %(added)s bytes in their place.") % sizes,
            _("Tokens spent on records: %(tokens)s.") % {"tokens": f"{self.tokens_spent:,}"},
        ]
        if self.written:
            lines.append(_("Newest record: %(text)s") % {"text": one_line(self.written[max(self.written)], 160)})
        if self.problem:
            lines.append(_("Last problem: %(text)s") % {"text": self.problem})
        return "\n".join(lines)

    @cached_property
    def record_tokens(self) -> int:
        """The size that the forecast assumes for a record that does not exist yet."""
        known = [estimate_tokens(text) for text in self.written.values()]
        return sum(known) // len(known) if known else costs.ASSUMED_RECORD_TOKENS

    @cached_property
    def _forecast_sizes(self) -> list[int]:
        def shortened(step: Step) -> int | None:
            text = self.written.get(step.first_seq, "")
            framed = Size.of(stand_ins.record(step, text)).tokens + (0 if text else self.record_tokens)
            return framed if step.may_shorten else None

        return costs.context_sizes(self.history, self.settings.policy({}, "records"), shortened)

    @cached_property
    def _forecast_costs(self) -> dict[Step, int]:
        fixed, room = estimate_tokens(prompts.STEP_SYSTEM) + self.record_tokens, self.settings.context_chars // 4

        def cost(step: Step, context: int) -> int:
            if step.first_seq in self.written:
                return self.records[step.first_seq].tokens
            return fixed + min(context + step.size.tokens, room) if step.may_shorten else 0

        return {step: cost(step, context) for step, context in zip(self.steps, self._forecast_sizes, strict=True)}

    def _outlook(self, sizes: list[int], spent: list[int]) -> Outlook:
        saved = self.raw.sent - sum(sizes) - sum(spent)
        return Outlook(sizes, sum(spent), saved, costs.break_even(self.raw.sizes, sizes, spent))
