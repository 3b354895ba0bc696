"""Instructions that come back in other sessions. They need not sound like rules: being repeated is the cue. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from functools import lru_cache

from memoryhub.text.analysis import fold
from memoryhub.text.cleaning import estimate_tokens
from memoryhub.text.likeness import compare, same, values_in
from memoryhub.text.sentences import hide_quoted, own_lines, split_sentences
from memoryhub.text.statements import subject_of

MESSAGE_CHARS = 4000
_TYPED_LINES = 12  # a longer message is mostly pasted
_CLAUSE_TOKENS = 30
_TEMPLATE_TOKENS = 25  # nobody types a longer message twice
_LEAST_WEIGHT, _HEAD_WEIGHT = 1.5, 2
_ALIKE = 0.6
_COMPARED = 50  # groups for each term, and sayings for each group, so that cost stays linear
_RETRY, _SAME_PROMPT = timedelta(hours=6), 0.9
_START_CHARS = 500

_CUT = re.compile(
    r"\.{2,}|[，；;：]|: |(?<=[一-鿿]),|, | ,| & |\b(?:feel free to|go ahead and|(?=make sure|ensure))\b", re.I
)
_LEAD_IN = re.compile(
    r"(?:(?:and|also|then|but|so|now|ok|okay|yes|again|please|pls|just|great|good|can you|could you|let'?s|directly)"
    r"\b:? +|\d+[.、)] ?|同[时時]|另外|[还還]有|然[后後]|"
    r"[并並]且|但是|[顺順]便|最[后後]|[请請]注意|[请請]|你(?=[别不要需必先只]))*",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^(?:run|write|save|put|delete|remove|clean|update|create|add|commit|push|merge|ask|present|check|test|verify|"
    r"generate|document|bump|pull|rebase|squash|wait|name|format|lint|fast|git|log|sign|include|register)\b|"
    r"^(?:you|we) (?:should|need to|have to)\b|^(?:先|还?需?要|只需要|加载|读取|遵守|按照)"
)
# These say how to work, whatever the task.
_STANDING = re.compile(
    r"^(?:always|never|don't|dont|do not|no need to|make sure|ensure|remember|use|keep|follow|avoid|stick|reply|answer|"
    r"respond|only|leave|be)\b|\b(?:you|we) (?:must|always|never|only (?:do|use))\b|"
    r"不要|不需要|不用|^别|禁止|必须|务必|记得|一定要|^只能(?:修改|用)|^(?:首?先)?使?用(?!户)|^每次"
)
_BAN = re.compile(
    r"^(?:never|don't|dont|do not|no need|avoid)\b(?! forget)|\bnever\b|不要(?!忘)|不需要|不用|^别(?!忘)|禁止"
)
_LEANS = re.compile(
    r"\b(?:this|that \w+$|these|those|it|them|above|below|following|attached)\b|以下|如下|上述|以上|[这這][个個些]",
    re.I,
)
_PASSING = re.compile(r"\b(?:yet|for now|today|this (?:time|once))\b|暂时|这次|继续|[:?]\W*$")
_URGING = re.compile(
    r"^(?:make sure|ensure|remember|always)(?: that)?(?: you| to)? |^(?:必[须須]|首先|先)+", re.IGNORECASE
)
_SIGH = re.compile(
    r"^(?:no[,!] |不对[，,])?(?:[^,:，：]{0,30}(?:told you|said|again|remember|reminder|"
    r"[说說讲講][过過]|再[说說]一[次遍]|[记記]住)"
    r"[^,:，：]{0,15}[,:，：] ?|i(?:'ve)? (?:already )?told you (?:to )?)?",
    re.IGNORECASE,
)
_TAIL = re.compile(r" (?:for|to|after|before|when|once|so|as|because) ")
_NAMES_A_TOOL = re.compile(r"(?:[Uu]se |使?用 ?)`?([A-Za-z][\w-]+)`?(?:$| to | for | ?[一-鿿])", re.ASCII)
_BUILDS = re.compile("add |write |check |test |还?需?要|只需要|先", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_FOLDERS = re.compile(r"(?<![\w/\\.-])[@#]?(?:[\w.-]*[/\\]){2,}", re.ASCII)
# A request made of nothing else is a day's routine, which nobody wants done unasked.
_ROUTINE = frozenset(
    subject_of(
        "git commit push pull create open pr merge rebase main master change changes all ci pass passes monitor test "
        "tests run fix update add check 推送 提交 执行 修复 代码 立即 一次 现在 再次 修改 检查 运行 测试"
    )
)


@dataclass(frozen=True)
class Message:
    turn: int
    session: int
    time: datetime
    text: str


@dataclass(frozen=True)
class Order:
    """A clause that tells the agent to do something."""

    text: str
    sentence: str
    subject: Mapping[str, float]
    head: frozenset[str]  # the terms before its "for…" or "when…", if those say enough alone
    is_ban: bool
    is_standing: bool


@dataclass(frozen=True)
class Echo:
    text: str  # the wording that is most like the others
    sayings: Sequence[tuple[Message, Order]]  # one for each session, oldest first


def find(messages: Iterable[Message]) -> list[Echo]:
    """Most repeated first. `messages` come oldest first."""
    groups: list[list[tuple[Message, Order]]] = []
    with_term: dict[str, list[int]] = defaultdict(list)
    for message in messages:
        for order in orders_in(message.text[:MESSAGE_CHARS]):
            near = {at for term in order.subject for at in with_term[term][-_COMPARED:]}
            scores = ((_likeness(order, groups[at][end][1]), -at) for at in near for end in (0, -1))
            score, at = max(scores, default=(0, 0))
            if score >= _ALIKE:
                groups[-at].append((message, order))
            else:
                for term in order.subject:
                    with_term[term].append(len(groups))
                groups.append([(message, order)])
    echoes = sorted(
        filter(None, (_echo(group) for group in groups if len(group) > 1)),
        key=lambda echo: (-len(echo.sayings), not any(order.is_standing for _message, order in echo.sayings)),
    )
    return list({echo.text: echo for echo in reversed(echoes)}.values())[::-1]


@lru_cache(maxsize=8192)
def orders_in(message: str) -> tuple[Order, ...]:
    sentences = sentences_in(message)
    return tuple(filter(None, (_order(clause, each) for each in sentences for clause in _clauses(each))))


def sentences_in(message: str) -> list[str]:
    """Those that its author typed."""
    lines = list(own_lines(message))
    typed = (_LINK.sub(r"\1", line.text).replace("**", "") for line in lines if len(lines) <= _TYPED_LINES)
    return [sentence for line in typed for sentence in split_sentences(line)]


def statements_in(message: str) -> Iterator[tuple[str, str]]:
    """Each sentence that is meant to last, with what it says once the sigh before it is gone."""
    for sentence in sentences_in(message):
        if estimate_tokens(sentence) <= 2 * _CLAUSE_TOKENS and not _PASSING.search(fold(sentence)):
            yield sentence, without_sigh(sentence)


@lru_cache(maxsize=8192)
def without_sigh(sentence: str) -> str:
    """Of "I told you: use pnpm", the instruction."""
    return _LEAD_IN.sub("", _SIGH.sub("", sentence), count=1)


def restates(order: Order, known: Order) -> bool:
    """Stricter than for an echo, which a person reads before it counts."""
    ours, theirs = set(order.subject), set(known.subject)
    is_within = theirs <= ours or (order.is_standing and ours <= theirs and _telling(known.subject) <= ours)
    return is_within and _likeness(order, known) >= _ALIKE and not compare(order.sentence, known.sentence).conflicts


def occasions(messages: Iterable[Message]) -> list[Message]:
    """The first of each session, without those that were only sent again. They come oldest first."""
    found: dict[int, Message] = {}
    last = None
    for message in messages:
        if not (last and _is_sent_again(last, message)):
            found.setdefault(message.session, message)
        last = message
    return list(found.values())


def _clauses(sentence: str) -> Iterator[str]:
    cuts = [0, *(at for cut in _CUT.finditer(hide_quoted(sentence)) for at in cut.span()), len(sentence)]
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        clause = _LEAD_IN.sub("", sentence[start:end].strip(), count=1).rstrip(".。!！哦啊吧")
        if estimate_tokens(clause) <= _CLAUSE_TOKENS:
            yield clause


def _order(clause: str, sentence: str) -> Order | None:
    plain = fold(hide_quoted(clause)).replace("’", "'")
    is_standing = bool(_STANDING.search(plain))
    if not (is_standing or _ORDER.search(plain)) or _PASSING.search(plain):
        return None
    words = _FOLDERS.sub("", _URGING.sub("", clause))
    subject, start = subject_of(words), _TAIL.split(words)[0]
    head = frozenset(subject_of(start)) if sum(subject_of(start).values()) >= _HEAD_WEIGHT else frozenset()
    if tool := _NAMES_A_TOOL.match(words):
        head = _telling(subject_of(tool[1]))
    is_routine = _ROUTINE.issuperset(subject) and not is_standing
    if is_routine or _LEANS.search(hide_quoted(start)) or not (head or sum(subject.values()) >= _LEAST_WEIGHT):
        return None
    head = frozenset() if _ROUTINE.issuperset(head) else head
    text = _TAIL.split(clause)[0] if _LEANS.search(hide_quoted(clause)) else clause
    return Order(text, sentence, subject, head, bool(_BAN.search(plain)), is_standing)


def _telling(subject: Mapping[str, float]) -> frozenset[str]:
    return frozenset(term for term, weight in subject.items() if weight >= 1)


def _likeness(a: Order, b: Order) -> float:
    shared = sum(min(weight, b.subject.get(term, 0)) for term, weight in a.subject.items())
    score = 2 * shared / (sum(a.subject.values()) + sum(b.subject.values()))
    score = max(score, _ALIKE) if a.head and a.head == b.head else score
    return score if score < _ALIKE or (a.is_ban, values_in(a.text)) == (b.is_ban, values_in(b.text)) else 0


def _echo(group: list[tuple[Message, Order]]) -> Echo | None:
    orders = {message.turn: order for message, order in reversed(group)}
    said = [(message, orders[message.turn]) for message in occasions(message for message, _order in group)]
    newest = [order for _message, order in said[::-1][:_COMPARED]]
    # In two sessions, a request to build something is the same piece of work going on.
    if len(said) < (3 if all(_BUILDS.match(order.text) for order in newest) else 2):
        return None
    typical = max(newest, key=lambda a: (a.is_standing, sum(_likeness(a, b) for b in newest), -len(a.text)))
    # The rest of its sentence may be its condition, if that came back too.
    whole = _LEAD_IN.sub("", typical.sentence, count=1)
    is_whole = (
        not _LEANS.search(whole)
        and estimate_tokens(whole) <= _CLAUSE_TOKENS
        and 2 * sum(same(whole, b.sentence) for b in newest) > len(newest)
    )
    text = whole if is_whole else typical.text
    return Echo(text[0].upper() + text[1:] if re.match("[a-z]+ ", text) and not text.startswith("git ") else text, said)


def _is_sent_again(first: Message, second: Message) -> bool:
    """A template, or a prompt that was tried again in a fresh session."""
    if min(estimate_tokens(first.text[:_START_CHARS]), estimate_tokens(second.text[:_START_CHARS])) < _TEMPLATE_TOKENS:
        return False
    starts = first.text[:_START_CHARS], second.text[:_START_CHARS]
    is_soon = second.time - first.time < _RETRY
    return first.text == second.text or (is_soon and SequenceMatcher(None, *starts).ratio() >= _SAME_PROMPT)
