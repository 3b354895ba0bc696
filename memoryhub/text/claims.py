"""A statement, in English or Chinese, as what it asks for and what it rules out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memoryhub.text.analysis import UNSPACED, fold, term_of
from memoryhub.text.analysis_words import STOP_WORDS
from memoryhub.text.sentences import split_sentences
from memoryhub.text.synonyms import NEAR_SYNONYMS, RIVALS, usual_name

# The ways to say what gives a statement its shape, in English and in Chinese. The first that matches wins.
_MARKS = {
    "": (
        r"from now on|going forward|in (?:the )?future|in this (?:repo(?:sitory)?|project|team|codebase)|as i said"
        r"|(?:our|team) rule|(?:don't|do not|never) forget|remember|(?:make|be) sure|(?:have|has|needs?) to|any ?more",
        r"从现在(?:起|开始)|(?:^|(?<=[\W们]))以后|[今往]后|记[住得]|(?:别|不要)忘[了记]?|(?:这个|本)项目[里中]?|[我咱]们|团队|必须"
        r"|务必|需要|应该|还是|现在|所有|直接|千万|绝对?(?=不)|进行|一下",
    ),
    "ALWAYS": (r"always", r"总是|始终|一律|统一|永远|一定|每次"),
    "WHY": (r"because|so that|otherwise", r"因为|否则|不然|以免"),
    "RATHER": (r"instead of|rather than|in place of", r"而不是|而非"),
    "REPLACE": (
        r"(?:switch|mov|migrat)(?:ed?|ing)? (?:away )?from|replaced?(?= \S+ with)",
        r"[把从](?= ?[a-z]+ ?[替切]?换)",
    ),
    "<": (r"under(?= \d)|at most|(?:less|fewer|no more) than", r"最多|不[能要得]?超过"),
    ">": (r"over(?= \d)|at least|more than", r"至少"),
    "NOT": (
        r"(?:do|does|did|is|are|was|were|has|have|must|should|shall|can|may|will)(?: not|n'?t)|cannot|can'?t|won't"
        r"|never|no longer|under no circumstances|no|avoid(?:ed)?|(?:stop(?:ped)?|quit)(?= \w+ing)|refrain from"
        r"|forbid(?:den)?|prohibit(?:ed)?|ban(?:ned)?|disallow(?:ed)?|disabled?|deprecated|off[- ]limits",
        r"[请切]?勿|严禁|禁止|避免|杜绝|停止(?=使?用)|[禁停弃](?=用)|无[需须法]|没有|(?<![特分区级类识性个差])别(?![名人的处])"
        r"|不(?![同过管论仅断错少久])(?:要|能|得|许|准|可以?|应该?|允许|必|需要)?",
    ),
    "USE": (
        r"us(?:e[sd]?|ing)|prefer|(?:switch(?:ed)?|(?:go )?back|stick) to|with|via|enabled?",
        r"[使采改换启]用|[替切]?[改换][成为回到]用?|(?<![调应引作费通复可常信])用(?![户例于途法])",
    ),
    "IS": (r"is", r"是"),
    "and": (r"as well as", r"和|以?及|、"),
    "or": (r"nor", r"或者?"),
    "only": (r"solely", r"只能?|仅"),
    "before": (r"prior to", r"[之以]前|(?<![目当提])前(?![端缀台面])"),
    "after": (r"once(?= the)", r"[之以]后|(?<![最然])后(?![端缀台面])"),
    "when": (r"whenever|while", r"的时候|(?<![小超临同及定实])时(?![间区])"),
}
_LETTER = f"[^\\W{UNSPACED}]"
_CHINESE_WORDS = sorted((word for word in (*NEAR_SYNONYMS, *RIVALS) if not word.isascii()), key=len, reverse=True)
_TOKEN = re.compile(
    "".join(rf"((?:{english})(?!{_LETTER}|[-./]{_LETTER})|{chinese})|" for english, chinese in _MARKS.values())
    # Signs change what a word says: < 5, -1, --force, C++. Chinese that no table has goes character by character.
    + rf"\d+(?:[.:]\d+)*(?=[a-z]{{1,3}}\b)|(?:(?<!{_LETTER})(?:--?|[~.]?/|\.))?{_LETTER}+(?:[./:@']+{_LETTER}+)*[+#]*"
    + rf"|[<>!]=|[<>≤≥,;—]|{'|'.join(_CHINESE_WORDS)}|[{UNSPACED}]"
)
_SPELLED = "two three four five six seven eight nine ten 两 三 四 五 六 七 八 九 十"
_NUMBERS = {word: str(index % 9 + 2) for index, word in enumerate(_SPELLED.split())}
_LIGHT = """
must please again here now instead all every each any ever directly allowed permitted strictly it's let's get gets
ALWAYS USE IS NOT RATHER REPLACE WHY not , — ; when 的 了 都 请 要 把 先 再 就 也 还 在 里 中 来 去 吧 会 为 给 将 个 上
到 得 已 可 以
"""
_EMPTY = STOP_WORDS - {"from", "or", "if", "some"} | set(_LIGHT.split())  # tokens that name nothing
_VALUE_TOKENS = 5
_QUALITY = re.compile("(?:ed|ing|ic|ble|ful|ive|ous|的)$")  # a thing has one name but many qualities
_CONTRASTS = {"NOT", "not", "RATHER", "without", "over"}
_MOST_SCENES = 3
_SETTING_STARTS = {"in", "for", "on", "when", "before", "after", "if", "unless", "except", "在", "对", "如", "除"}
_SETTING_ENDS = {"when", "before", "after", "里", "中"}


@dataclass(frozen=True)
class Claim:
    denied: bool
    tokens: tuple[str, ...]  # as they were said
    words: tuple[str, ...]  # the terms of those that carry meaning
    chosen: frozenset[str]  # the words that follow "use", "with" or "is"
    scope: frozenset[str]  # what its sentence is about, where that names a choice: "*Tables* use this for *sorting*"


def tokens_in(text: str) -> list[str]:
    marks = list(_MARKS)
    found = _TOKEN.finditer(" ".join(fold(text).replace("’", "'").replace("‘", "'").replace("ʼ", "'").split()))
    return list(filter(None, (marks[match.lastindex - 1] if match.lastindex else match[0] for match in found)))


def words_in(tokens: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_word(token) for token in tokens if token not in _EMPTY))


def claims_in(text: str) -> Iterator[Claim]:
    """A clause that only sets the scene, such as "In tests," belongs to every claim of its sentence."""
    for sentence in (part for whole in split_sentences(text) for part in re.split("[;；]", whole)):
        clauses = [(denied, tokens) for denied, tokens in _clauses(tokens_in(sentence)) if words_in(tokens)]
        scenes = [tokens for denied, tokens in clauses if not denied and _sets_scene(tokens)][:_MOST_SCENES]
        scope = frozenset(word for _, tokens in clauses for word in _scope(tokens))
        if all(tokens in scenes for _, tokens in clauses):
            scenes = []
        for denied, tokens in (clause for clause in clauses if clause[1] not in scenes):
            said = tokens + [token for scene in scenes for token in scene]
            yield Claim(denied, tuple(said), words_in(said), frozenset(_chosen(tokens)), scope)


def _clauses(tokens: list[str]) -> Iterator[tuple[bool, list[str]]]:
    """Each with whether it is denied. What a contrast turns down, as in "this, not that", reads as "not USE that"."""
    denied, clause = False, list[str]()
    for index, token in enumerate(tokens):
        ahead = tokens[index + 1 : index + 5]
        if token == "WHY" and index:
            break
        if token in (",", "—", "but", "但"):
            yield denied, clause
            denied, clause = denied and "or" in ahead and "USE" not in ahead, []  # "never a, b or c" goes on denying
        elif token == "REPLACE":
            denied, clause = True, [token, "USE"]
        elif token in ("to", "USE") and clause[:1] == ["REPLACE"]:
            yield denied, clause
            denied, clause = False, ["USE"]
        elif token == "without" and denied:  # "never a without b" asks for b before a
            denied, clause = False, [*clause, "before", "USE"]
        elif token in _CONTRASTS and words_in(ahead) and _contrasts(clause, token, ahead[0]):
            yield denied, clause
            denied, clause = token in ("NOT", "not") or not denied, ["USE"] if token != "NOT" else []
        elif token in ("NOT", "not"):
            denied = not denied or "or" in clause
        else:
            clause.append(token)
    yield denied, clause


def _contrasts(before: list[str], token: str, after: str) -> bool:
    has_chosen = "USE" in before and before[-1] not in _EMPTY
    if token == "NOT":
        return before[-1:] == ["and"] or (has_chosen and "IS" not in before and after not in _SETTING_STARTS)
    if token == "not":
        return not before or before[-1] not in _EMPTY
    return token != "over" or has_chosen


def _sets_scene(tokens: list[str]) -> bool:
    return "USE" not in tokens and (tokens[0] in _SETTING_STARTS or tokens[-1] in _SETTING_ENDS)


def _scope(tokens: list[str]) -> tuple[str, ...]:
    start = next((index for index, token in enumerate(tokens) if token in ("for", "in")), len(tokens))
    use = tokens.index("USE") if "USE" in tokens else 0
    # Chinese has no "for": the purpose just follows the choice, as in 用中文回答.
    is_named = "USE" in tokens[:-1] and _word(tokens[use + 1]).isascii()
    purpose = [token for token in tokens[use + 2 :] if is_named and not token.isascii()]
    return words_in(tokens[:use] + purpose + tokens[start:])


def _chosen(tokens: list[str]) -> Iterator[str]:
    for index, token in enumerate(tokens):
        following = words_in(tokens[index + 1 : index + 3])[:1]
        if token == "USE":
            yield from following
        elif token == "IS" and len(tokens) - index <= _VALUE_TOKENS and not _QUALITY.search(tokens[-1]):
            yield from words_in(tokens[index:]) if "a" not in tokens[index:] else ()
        elif token in ("run", "运行", "执行"):
            yield from (word for word in following if word in RIVALS)
        elif token in ("in", "at", "to", "under", "在", "到"):
            yield from (word for word in following if "/" in word)


def _word(token: str) -> str:
    """One term for all the names of a thing. Paths, flags and numbers stay as they are."""
    term = _NUMBERS.get(token) or (term_of(token) if token.removesuffix("'s").isalpha() else token)
    return RIVALS[term].name if term in RIVALS else usual_name(term)
