"""The plugin's settings. Keys and defaults are those of wb-memory, so that its config.json carries over."""

from datetime import date, datetime, tzinfo
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

from django.utils.translation import gettext_lazy as _
from pydantic import field_validator
from tzlocal import get_localzone

from memoryhub.config.schema import Settings, setting
from memoryhub.memory.formats.logs import logical_day
from memoryhub.phrases import phrase

GENERAL, INJECTION, DIGEST, SUMMARY = _("General"), _("Injection"), _("Digest"), _("Session summary")
DISTIL, COMPACT, SEARCH, CLEANUP = _("Distillation"), _("Compaction"), _("Search"), _("Cleanup")
_MINUTE, _HOUR = 60_000, 3_600_000


def _count(default: int, title: Any, help: Any, group: Any, **options: Any) -> Any:
    return setting(default, title, help, group=group, **{"ge": 1, "le": 1_000_000, **options})


def _milliseconds(default: int, title: Any, help: Any, group: Any, **options: Any) -> Any:
    return _count(default, title, help, group, le=365 * 24 * _HOUR, **options)


def _days(default: int, title: Any, help: Any, group: Any, **options: Any) -> Any:
    return _count(default, title, help, group, le=36_500, **options)


def _route(title: Any, help: Any, group: Any, widget: str) -> Any:
    return setting("", title, help, group=group, admin_only=True, widget=widget)


class MemorySettings(Settings):
    name: ClassVar[str] = "memory"
    leading = ("enabled", "timeZone", "injectionMaxChars", "relevantTopK", "sessionSummary", "autoDistill")

    enabled: bool = setting(True, _("Long-term memory"), _("Off: nothing is injected or recorded."), group=GENERAL)
    time_zone: str = setting(
        "", _("Time zone"), _("For daily logs, such as Asia/Shanghai. Blank: the server's."), group=GENERAL
    )
    day_boundary_hour: int = _count(
        4, _("Day starts at"), _("Work before this hour goes into the previous day's log."), GENERAL, ge=0, le=23
    )
    active_project: str | None = setting(
        None,
        _("Default workspace"),
        _("The workspace that /api/wb-memory uses when a request names none."),
        group=GENERAL,
        site_only=True,
    )
    workspace_root: str | None = setting(
        None,
        _("Projects folder"),
        _("Members' projects in it keep their files there, and /api/wb-memory knows them by name."),
        group=GENERAL,
        site_only=True,
        admin_only=True,
    )

    injection_max_chars: int = _count(
        12_000, _("Total budget"), _("Characters that a context call may return, at least 4000."), INJECTION, ge=4000
    )
    profile_max_chars: int = _count(2000, _("Profile budget"), _("Characters of USER.md."), INJECTION)
    pinned_max_chars: int = _count(1000, _("Pins budget"), _("Characters of PINNED.md."), INJECTION)
    summary_max_chars: int = _count(1500, _("Contents budget"), _("Characters of the list of titles."), INJECTION)
    entry_max_chars: int = _count(
        800, _("Entry budget"), _("A longer entry is recalled by its relevant passages."), INJECTION
    )
    relevant_top_k: int = _count(5, _("Entries recalled"), _("At most this many for a prompt."), INJECTION, le=50)
    dynamic_budget: bool = setting(
        True, _("Share spare room"), _("Lets the best entries run to 2000 characters."), group=INJECTION
    )
    log_max_chars: int = _count(1500, _("Today's log budget"), _("Characters of what bears on a prompt."), INJECTION)
    week_window_days: int = _days(6, _("Days reviewed"), _("The newest earlier logs, this many."), INJECTION)
    week_max_chars: int = _count(1200, _("Review budget"), _("Characters for all the days reviewed."), INJECTION)
    week_summary_daily_chars: int = _count(
        400, _("Summary length in the review"), _("Characters of each session summary."), INJECTION
    )
    memory_heat: bool = setting(
        True, _("Count recalls"), _("Kept in heat.json. Seldom recalled entries go cold first."), group=INJECTION
    )
    receipt_retention_days: int = _days(
        14, _("Keep receipts"), _("Days for which each assembly can be inspected."), INJECTION
    )

    auto_digest: bool = setting(
        True, _("Digest each turn"), _("One line in the daily log. Calls no model."), group=DIGEST
    )
    digest_max_per_day: int = _count(60, _("Digests a day"), _("At most this many in one workspace."), DIGEST)
    digest_user_chars: int = _count(80, _("Request length"), _("Characters kept of the request."), DIGEST)
    digest_assistant_chars: int = _count(180, _("Reply length"), _("Characters kept of the reply."), DIGEST)

    session_summary: bool = setting(
        True, _("Summarise sessions"), _("One paragraph in the daily log, by the distillation model."), group=SUMMARY
    )
    summary_idle_ms: int = _milliseconds(
        10 * _MINUTE, _("Idle time"), _("How long a session must be quiet before it is summarised."), SUMMARY
    )
    summary_min_user_chars: int = _count(300, _("Least input"), _("Characters that the user must have typed."), SUMMARY)
    summary_max_per_day: int = _count(8, _("Summaries a day"), _("At most this many in one workspace."), SUMMARY)
    summary_recover_max_batch: int = _count(
        3, _("Catch-up rate"), _("Overdue summaries written a minute in one workspace."), SUMMARY
    )
    summary_recover_max_age_ms: int = _milliseconds(
        72 * _HOUR, _("Catch-up limit"), _("A session that is older than this is not summarised."), SUMMARY
    )
    summary_retry_backoff_base_ms: int = _milliseconds(
        _MINUTE, _("First retry"), _("The wait after a failure. It doubles, up to a day."), SUMMARY
    )

    auto_distill: bool = setting(
        True,
        _("Distil logs"),
        _("Makes entries from turns and daily logs, and merges profile candidates."),
        group=DISTIL,
    )
    distill_provider: str = _route(_("Provider"), _("Blank: the site's default route."), DISTIL, "provider")
    distill_model: str = _route(_("Model"), _("No model is called until a route is chosen."), DISTIL, "model")
    distill_max_input_chars: int = _count(
        12_000,
        _("Chunk size"),
        _("Characters of turns and log sent in one call. Related entries may add half as many."),
        DISTIL,
        ge=2,
    )
    distill_max_tokens: int = _count(2000, _("Reply limit"), _("Tokens that a reply may take."), DISTIL)
    distill_timeout_ms: int = _milliseconds(3 * _MINUTE, _("Timeout"), _("The time for one call."), DISTIL)
    distill_interval_ms: int = _milliseconds(
        _HOUR, _("Sweep interval"), _("The time between sweeps."), DISTIL, site_only=True
    )
    distill_start_delay_ms: int = _milliseconds(
        _MINUTE, _("First sweep"), _("The wait before the first sweep."), DISTIL, site_only=True
    )
    distill_max_blocks_per_sweep: int = _count(
        8, _("Chunks a sweep"), _("Shared in turn among all workspaces."), DISTIL, site_only=True
    )
    daily_distill: bool = setting(
        True, _("Distil today's log too"), _("Off: a log waits until its day is over."), group=DISTIL
    )
    daily_distill_min_chars: int = _count(
        300, _("Least new text today"), _("Characters that today's log must have gained."), DISTIL
    )
    daily_distill_idle_ms: int = _milliseconds(
        2 * _MINUTE, _("Quiet time today"), _("How long today's log must have been left unchanged."), DISTIL
    )
    dup_threshold: float = setting(
        0.45,
        _("Resemblance"),
        _("From this overlap on, a new entry is offered as a correction."),
        group=DISTIL,
        gt=0,
        le=1,
    )

    memory_char_threshold: int = _count(
        8000, _("Size threshold"), _("Characters of MEMORY.md above which cold entries are archived."), COMPACT
    )
    compact_provider: str = _route(_("Compaction provider"), _("Blank: as for distillation."), COMPACT, "provider")
    compact_model: str = _route(_("Compaction model"), _("Blank: as for distillation."), COMPACT, "model")
    compact_max_tokens: int = _count(8000, _("Compaction reply limit"), _("Tokens that a reply may take."), COMPACT)
    compact_retry_feedback: bool = setting(
        True, _("Retry with feedback"), _("One more call, naming the checks that failed."), group=COMPACT
    )

    memory_search_tool: bool = setting(
        True, _("Offer memory_search"), _("Lets agents search entries and logs."), group=SEARCH
    )
    search_log_days: int = _days(
        30, _("Logs searched"), _("The newest daily logs, this many, unless dates are given."), SEARCH
    )
    search_log_top_k: int = _count(2, _("Log hits"), _("Passages of logs in a search or a recall."), SEARCH, le=50)

    gc_enabled: bool = setting(True, _("Allow cleanup"), _("Cleanup runs only when confirmed."), group=CLEANUP)
    log_retention_days: int = _days(30, _("Keep logs"), _("Days before cleanup moves a log to archive/."), CLEANUP)
    trash_retention_days: int = _days(30, _("Keep trash"), _("Days. 0 keeps it for ever."), CLEANUP, ge=0)
    archive_retention_days: int = _days(365, _("Keep archive"), _("Days. 0 keeps it for ever."), CLEANUP, ge=0)

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name and name not in available_timezones():
            raise ValueError(phrase("Use a time zone's IANA name, such as Asia/Shanghai."))
        return name

    def objections(self, before: Self) -> dict[str, str]:
        from memoryhub.memory import naming  # it reads these settings

        name = self.active_project
        if name and name != before.active_project and not naming.exists(name, self.workspace_root):
            return {"activeProject": phrase("There is no workspace of this name.")}
        return {}

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone) if self.time_zone else get_localzone()

    def day_of(self, moment: datetime) -> date:
        return logical_day(moment, self.zone, self.day_boundary_hour)
