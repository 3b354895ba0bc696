"""A lesson's evidence and warnings.

`lesson.evidence` holds:
- origin: the most trusted place in which its turns say it
- commands: for each command in it, {"text", "status", "turn"}
- doubts: the warnings that its reviewer gave
- filed: its state and place before it was decided, for an undo
"""

from collections.abc import Iterator, Sequence

from memoryhub.phrases import freeze, phrase
from memoryhub.skills.evidence.commands import Status, commands_in, steps, unmarked_commands
from memoryhub.skills.evidence.journal import check_command
from memoryhub.skills.evidence.support import AnalysedTurn, Origin, support_for
from memoryhub.skills.lessons import instructions
from memoryhub.skills.lessons.instructions import Instruction
from memoryhub.skills.models import Lesson, LessonState
from memoryhub.text.cleaning import one_line
from memoryhub.text.likeness import compare, overlap

CHECKED_COMMANDS = 100
_NAMED = 3
_NEAR = 0.8


def weigh(lesson: Lesson, analysed: Sequence[AnalysedTurn], ran: Sequence[str]) -> None:
    """Add what these turns, and the commands that `ran` in them, show. The lesson is not saved."""
    found = support_for(lesson.text, list(analysed)).origin if lesson.made_by else Origin.USER
    origin = min(found, Origin(lesson.evidence.get("origin", found)), key=list(Origin).index)
    # Prose does not say where a command ends, so what a person stated is not put in doubt on a guess.
    guessed = [] if origin == Origin.USER else unmarked_commands(lesson.text)
    earlier = [command["text"] for command in lesson.evidence.get("commands", [])]
    commands = _commands(lesson.text, [*earlier, *ran, *guessed])
    verdicts = [(text, *check_command(lesson.workspace, text)) for text in commands[:CHECKED_COMMANDS]]
    lesson.evidence |= {
        "origin": origin.value,
        "commands": [{"text": text, "status": status.value, "turn": turn} for text, status, turn in verdicts],
    }
    if len(commands) > CHECKED_COMMANDS:
        doubt(lesson, [phrase("Only the first %(limit)s commands were checked.", limit=CHECKED_COMMANDS)])


def doubt(lesson: Lesson, warnings: Sequence[str]) -> None:
    doubts = lesson.evidence.setdefault("doubts", [])
    doubts += [warning for warning in map(freeze, warnings) if warning not in doubts]


def warn(lesson: Lesson, others: Sequence[Lesson], written: list[Instruction]) -> None:
    """Renew its warnings, without saving."""
    found = [] if lesson.retires else [*_from_evidence(lesson), *_from_others(lesson, others, written)]
    lesson.stored_warnings = [*lesson.evidence.get("doubts", []), *map(freeze, found)]


def _commands(text: str, known: list[str]) -> list[str]:
    """Those marked as code, and those of `known` that the prose repeats word for word."""
    marked = commands_in(text)
    repeated = [each for each in dict.fromkeys(known) if " " in each and each in text and each not in marked]
    return marked + [each for each in repeated if steps(each) and not any(each in command for command in marked)]


def _from_evidence(lesson: Lesson) -> Iterator[str]:
    for command in lesson.evidence.get("commands", []):
        if command["status"] == Status.FAILED:
            yield phrase("The command “%(command)s” failed every time it ran.", command=command["text"])
        elif command["status"] == Status.UNSEEN:
            yield phrase("The command “%(command)s” was never seen in the journal.", command=command["text"])
    if lesson.evidence.get("origin") == Origin.TOOL_OUTPUT:
        yield phrase("This comes only from tool output, not from a person: %(rule)s", rule=lesson.text)


def _from_others(lesson: Lesson, others: Sequence[Lesson], written: list[Instruction]) -> Iterator[str]:
    for each in instructions.against(written, lesson.text)[:_NAMED]:
        yield phrase("This goes against %(file)s, which says: %(rule)s", file=each.file, rule=one_line(each.text, 200))
    for other in others:
        if other.retires or other.pk in (lesson.pk, lesson.replaces_id):
            continue
        if other.state == LessonState.APPROVED and not other.user_id and contradicts(lesson.text, other.text):
            yield phrase("This goes against %(file)s, which says: %(rule)s", file=other.skill, rule=other.text)
        elif other.state == LessonState.REJECTED and overlap(lesson.text, other.text) >= _NEAR:
            reason = one_line(other.reason, 200) or "—"
            yield phrase("A similar lesson was rejected: %(rule)s Reason: %(reason)s", rule=other.text, reason=reason)


def contradicts(first: str, second: str) -> bool:
    """One rule is not set against a whole procedure, whose other steps would go with it."""
    return ("\n" in first) == ("\n" in second) and compare(first, second).conflicts
