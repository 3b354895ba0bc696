"""Whether a turn is worth a document, judged without a model."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memoryhub.text.analysis import RUN, WORD, fold, word_terms
from memoryhub.text.analysis_words import STOP_CHARACTERS
from memoryhub.text.sentences import asks
from memoryhub.text.statements import SPECIFIC, statements

DEFAULT_MIN_SCORE = 0.25
MAX_SCORE = 1.3  # all parts at their highest
_JUDGED_CHARS = 600  # from each end: a long text has earned its score by then
_CHATTER_WORDS = 4
_ENOUGH_WORDS = 9  # for the highest score

# What status reports and pleasantries are made of.
_ROUTINE_WORDS = """
afternoon again ahead all already alright any anything anytime assist awesome back build bye cheers check clean commit
complete continue cool day done else error everything evening excellent exit fail failure feel fine finish fix free get
glad go good goodbye great green happy hello help here hey hi issue know let lgtm lint look luck m more morning ms much
need nice night no note nothing now ok okay other out pass perfect please pleasure problem proceed push question reach
ready rerun run s second see skip sound start still succeed success successful successfully suite sure test thank thing
thx today total try understand up update warning welcome well work worry yeah yep yes
"""
_ROUTINE_TERMS = frozenset(term for word in _ROUTINE_WORDS.split() for term in word_terms(word))
_ROUTINE_CHINESE = re.compile(
    "不客气|不用谢|没问题|没关系|谢谢|多谢|感谢|辛苦|再见|好的|收到|明白|了解|继续|可以|随时|告诉|需要|如果|其他|问题|帮助|帮忙"
    "|高兴|测试|用例|通过|失败|跳过|全部|所有|完成|完毕|成功|搞定|运行|执行|构建|提交|推送|正常|错误|警告|耗时|已经|一下|一切"
    "|没有|今天|[已好嗯跑秒项条共均能帮到找再]"
)
_EXPLAINS = re.compile(
    r"\b(because|caused?|due to|reason|so that|instead|decided?|chose|must|never|always|turns out|workaround|the fix"
    r"|fixed by|remember|prefer|requires?|stale|expired|missing)\b"
    "|因为|原因|由于|导致|所以|决定|改用|改为|改成|必须|不要|记住|根因|解决|过期|缺少"
)


@dataclass(frozen=True)
class Salience:
    answer: float  # how much the answer says that is neither routine nor an echo of the request
    request: float  # how much the user said
    specifics: float  # code, paths, identifiers or versions
    reasons: float  # a cause, decision or rule
    question: float  # something was asked, and answered
    work: float  # tools were used, and more if one failed on the way

    @property
    def score(self) -> float:
        return round(sum(self.parts().values()), 2)

    def parts(self) -> dict[str, float]:
        return dict(vars(self))


def judge(question: str, answer: str, tool_calls: int = 0, failed_calls: int = 0) -> Salience:
    question, answer = _ends(question), _ends(answer)
    asked = set(_content(question))
    said, told = _amount(asked), _amount(item for item in _content(answer) if item not in asked)
    is_bare_value = len(answer.split()) <= 3 and re.fullmatch(r"\W*\d[\d.:]*\W*", answer) is not None
    gives_number = is_bare_value or (said >= 2 and set(re.findall(r"\d+", answer)) - set(re.findall(r"\d+", question)))
    explains = (told and _EXPLAINS.search(fold(answer))) or (said >= 2 and _EXPLAINS.search(fold(question)))
    return Salience(
        answer=round(min(told * 0.05, 0.4), 2),
        request=round(min(max(said - 2, 0) * 0.04, 0.25), 2),
        specifics=0.1 if told and SPECIFIC.search(answer) else 0.0,
        reasons=0.2 if explains else 0.0,
        question=0.25 if asked and (told or gives_number) and asks(question) else 0.0,
        work=(0.1 if failed_calls else 0.05) if told and tool_calls else 0.0,
    )


def is_chatter(answer: str) -> bool:
    """Whether an answer says what the agent is about to do, and next to nothing else."""
    said = list(statements(answer)) if len(answer) <= _JUDGED_CHARS else []
    told = " ".join(each.text for each in said if each.tells)
    return (
        any(each.announces for each in said) and not SPECIFIC.search(told) and _amount(_content(told)) < _CHATTER_WORDS
    )


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _JUDGED_CHARS else f"{text[:_JUDGED_CHARS]}\n{text[-_JUDGED_CHARS:]}"


def _content(text: str) -> Iterator[str]:
    """One item for each word or Chinese character that is not routine."""
    text = fold(text)
    for word in WORD.findall(text):
        if not word[0].isdigit() and (found := word_terms(word)) and found[-1] not in _ROUTINE_TERMS:
            yield found[-1]
    if not text.isascii():
        yield from (
            each for each in "".join(RUN.findall(_ROUTINE_CHINESE.sub("", text))) if each not in STOP_CHARACTERS
        )


def _amount(content: Iterable[str]) -> float:
    """In distinct words, of about two Chinese characters each."""
    words: dict[str, float] = {}
    for item in content:
        words[item] = 0.5 if RUN.match(item) else 1.0
        if sum(words.values()) >= _ENOUGH_WORDS:
            break
    return sum(words.values())
