"""Finding the sentences of a message that state, drop or restore a lasting rule."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from memoryhub.skills.learning.cues.chinese import CHINESE
from memoryhub.skills.learning.cues.english import ENGLISH
from memoryhub.skills.learning.cues.language import THRESHOLD, Cues
from memoryhub.text.analysis import fold
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.text.likeness import denies, same
from memoryhub.text.sentences import hide_quoted, own_lines, split_sentences

RULE_CHARS = 600
_LEAST_TOKENS, _RUN_ON_TOKENS, _RULE_TOKENS = 6, 40, 60  # a long sentence goes on into a task or a story
_BRIEF_TOKENS = 25  # a message this short says one thing, so a weaker cue will do
_DOCUMENT_LINES = 12  # nobody types more into a chat
_END_ITEMS = 100
T = TypeVar("T")
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_NUMBERING = re.compile(r"^(?:\d{1,2}[、）]|[(（]\d{1,2}[)）]) ?")
_HAN = re.compile("[一-鿿]")
_CLAUSE_END = re.compile("(?<=[，；])|(?<=[,;] )|(?<=[一-鿿][,;])")


@dataclass(frozen=True)
class _Sentence:
    text: str  # as it would be quoted
    plain: str  # what the cues see of `text`
    whole: str  # the same, before requests for work were trimmed off
    cues: Cues
    listed: bool  # an item under a line that announces rules
    pasted: bool


@dataclass(frozen=True)
class Rule:
    text: str
    sentence: str  # that holds it
    sure: bool  # else it is a guess


@dataclass(frozen=True)
class Reversal:
    text: str
    subject: str
    forgets: bool  # else it goes back to the subject


def find_rules(message: str) -> list[Rule]:
    """The lasting rules in one human message, in the author's own words."""
    sentences = _read(message)
    is_brief = estimate_tokens(message) <= _BRIEF_TOKENS
    rules: dict[str, Rule] = {}
    for index, sentence in enumerate(sentences):
        before, after = sentences[max(index - 1, 0) : index], sentences[index + 1 : index + 2]
        if _is_ruled_out(sentence) or any(other.cues.takes_back.search(other.whole) for other in after):
            continue
        confirmed = sentence.listed or any(other.cues.points_back.search(other.whole) for other in after)
        score = _score(sentence) + _context(sentence, before, after)
        if not confirmed and (sentence.pasted or score < THRESHOLD):
            continue
        cues, plain, text = sentence.cues, sentence.plain, _heart(sentence)
        is_custom = cues.customary.search(plain) or (score > THRESHOLD and cues.craft.search(plain))
        is_plain = confirmed or bool(cues.outright.search(plain) or (is_brief and is_custom))
        # A guess moves up when it is said again, as requests for work often are.
        if not cues.leans.search(plain) and (is_plain or not cues.task.search(plain)):
            rules.setdefault(text, Rule(text, sentence.text, is_plain and estimate_tokens(text) <= _RULE_TOKENS))
    return list(rules.values())


def find_reversals(message: str) -> list[Reversal]:
    """Sentences that may drop a rule or go back to one. They do only if a lesson has their subject."""
    found = []
    for sentence in _read(message):
        cues, text = sentence.cues, fold(sentence.text).replace("’", "'")
        is_meant = not (cues.question.search(text) and not cues.polite_request.search(text))
        if sentence.pasted or not is_meant or cues.temporary.search(text):
            continue
        match = cues.forgets.search(text) or cues.goes_back.search(text)
        if match and not denies(text[: match.start() + 1].rpartition(",")[2]):
            subject = _CLAUSE_END.split(match[match.lastindex or 0])[0]
            found.append(Reversal(sentence.text, subject.strip(" ,;.!?。吧"), forgets=match.re is cues.forgets))
    return found


def meant_sentences(message: str) -> list[str]:
    """Those that the author typed and means, which are no question, hearsay or order for today alone."""
    return [each.text for each in _read(message) if not each.pasted and not _is_ruled_out(each)]


def ruling_clause(rule: str) -> str:
    """The one clause that gives the order, if only one does. Else all of it."""
    cues = CHINESE if is_chinese(rule) else ENGLISH
    outright = [clause for clause in clauses_of(rule) if cues.outright.search(_plain(clause))]
    ruling = [clause for clause in outright if not cues.condition.search(_plain(clause))]
    return ruling[0] if len(ruling) == 1 else rule


def is_heart_of(text: str, rule: str) -> bool:
    """Whether `text` gives the same order as `rule`, and the rest of `rule` does not limit it."""
    cues, heart = CHINESE if is_chinese(rule) else ENGLISH, ruling_clause(rule)
    return same(text, heart) and not any(
        cues.condition.search(_plain(each)) for each in clauses_of(rule) if each != heart
    )


def is_chinese(text: str) -> bool:
    return bool(_HAN.search(hide_quoted(text)))


@lru_cache(maxsize=1)  # each message is asked several things in a row
def _read(message: str) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    in_rule_list = False
    lines = _both_ends(list(own_lines(message)))
    is_document = len(lines) > _DOCUMENT_LINES or len(_HEADING.findall(message)) > 1
    for number, line in enumerate(lines):
        # People write before and after what they paste.
        is_pasted = is_document and not (message.lstrip().startswith(line.text) or number == len(lines) - 1)
        in_rule_list = in_rule_list and line.is_item
        texts = _both_ends(split_sentences(line.text))
        found = [
            _sentence(text, in_rule_list, is_pasted or (is_document and line.is_item))
            for text in texts
            if len(text) <= RULE_CHARS
        ]
        if found and found[-1].whole.endswith(":") and not line.is_item:
            intro = found.pop()
            announces = intro.cues.list_intro.search(intro.whole) and not intro.pasted
            in_rule_list = bool(announces) and not _is_ruled_out(intro)
            if not in_rule_list and intro.cues.material_intro.search(intro.whole) and "```" not in message:
                return sentences + found
        sentences += found
    return sentences


def _both_ends(items: list[T]) -> list[T]:
    return items if len(items) <= 2 * _END_ITEMS else items[:_END_ITEMS] + items[-_END_ITEMS:]


def _sentence(text: str, listed: bool, pasted: bool) -> _Sentence:
    cues = CHINESE if is_chinese(text) else ENGLISH
    text = _NUMBERING.sub("", text.replace("**", "") if text.count("**") == 1 else text)
    trimmed = cues.lead_in.sub("", _without_tasks(text, cues))
    return _Sentence(trimmed, _plain(trimmed), _plain(text), cues, listed, pasted)


def _without_tasks(text: str, cues: Cues) -> str:
    """Drop requests for work from both ends of a sentence."""
    clauses = clauses_of(text)
    kept = [index for index, clause in enumerate(clauses) if not _is_task(_plain(clause), cues)]
    return "".join(clauses[kept[0] : kept[-1] + 1]).strip(" ,;，；") if kept else text


def _heart(sentence: _Sentence) -> str:
    """Of a sentence that runs on, the clauses from the first outright one to the last, with their condition."""
    clauses = clauses_of(sentence.text)
    plain = list(map(_plain, clauses))
    outright = [index for index, clause in enumerate(plain) if sentence.cues.outright.search(clause)]
    if not outright or estimate_tokens(sentence.text) <= _RUN_ON_TOKENS:
        return sentence.text
    first, last = outright[0], outright[-1]
    first -= bool(first and sentence.cues.condition.search(plain[first - 1]))
    last = len(clauses) if sentence.cues.condition.search(plain[last]) else last
    heart = "".join(clauses[first : last + 1]).strip(" ,;，；")
    return heart if estimate_tokens(heart) >= _LEAST_TOKENS else sentence.text


def clauses_of(text: str) -> list[str]:
    cuts = [match.start() for match in _CLAUSE_END.finditer(hide_quoted(text))]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True) if text[start:end]]


def _is_task(clause: str, cues: Cues) -> bool:
    return bool(cues.task_clause.search(clause)) and not cues.lasting.search(clause)


def _plain(text: str) -> str:
    return fold(re.sub("_{3,}", "_", hide_quoted(text))).replace("’", "'").replace("**", "").strip()


def _is_ruled_out(sentence: _Sentence) -> bool:
    cues, text = sentence.cues, sentence.plain
    if cues.vetoes.search(text) or cues.points_back.search(text) or len(text) < (5 if cues is CHINESE else 8):
        return True
    lasting = cues.lasting.search(text)
    if cues.question.search(text):
        return not (cues.polite_request.search(text) and (lasting or " always " in text))
    return bool(cues.temporary.search(text)) and not lasting


def _score(sentence: _Sentence) -> int:
    return sum(weight for weight, pattern in sentence.cues.signs if pattern.search(sentence.plain))


def _context(sentence: _Sentence, before: list[_Sentence], after: list[_Sentence]) -> int:
    """A statement made to correct the agent, or to steer the task that follows, is likelier a rule than a fault is."""
    cues = sentence.cues
    score = 0
    if any(other.cues.correction.search(other.whole) for other in [*before, sentence, *after]):
        score += 1
    if any(other.cues.feature.search(other.whole) for other in [sentence, *after]):
        score -= 0 if cues.lasting.search(sentence.plain) else THRESHOLD
    elif any(other.cues.diagnosis.search(other.whole) for other in after):
        score -= 1
    elif not cues.task.search(sentence.plain):
        steers = any(other.cues.task.search(other.whole) for other in after)
        score += steers or bool(cues.task.search(sentence.whole))
    return score
