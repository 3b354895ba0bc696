import random

import pytest

from memoryhub.text.analysis import fold, query_terms, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("ABC-1234", "see feature/ABC-1234 for it"),
        ("5.2.1", "pinned Django==5.2.1."),
        ("18.2", "react@v18.2.0"),
        ("C++", "built as C++17"),
        ("c#", "用C#写的"),
        ("user name", "getUserName()"),
        ("get_user_name", "getUserName()"),
        ("picturebox", "new PictureBox"),
        ("server", "HTTPServer"),
        ("url", "parseURLs"),
        ("main.py", r"src\app\main.py:12"),
        ("redis", "重启Redis服务"),
        ("锁", "数据库死锁了"),
        ("ｐｎｐｍ", "run pnpm"),
        ("pnpm", "ＰＮＰＭ"),
        ("数据库连接", "數據庫連接"),
        ("數據庫連接", "数据库连接"),
        ("deploying", "it deployed"),
        ("write", "she wrote it"),
        ("cafe", "Café"),
        ("Ada", "Ada’s branch"),
        ("сервер", "Сервер упал"),
    ],
)
def test_every_term_of_the_query_is_in_the_text(query, text):
    assert query_terms(query)
    assert query_terms(query).keys() <= set(terms(text))


@pytest.mark.parametrize(("a", "b"), [("C++", "C#"), ("1.2.3", "3.2.1"), ("ABC-12-3", "ABC-1-23")])
def test_near_names_keep_a_term_apart(a, b):
    assert set(terms(a)) - set(terms(b))


def test_stop_words_and_punctuation_give_no_terms():
    assert terms("What is it? -- (don't) ... ，。") == []


def test_lone_characters_count_less_beside_words():
    weights = query_terms("死锁")
    assert weights["锁"] < weights["死锁"] == query_terms("锁")["锁"]


def test_fold():
    assert fold("ＡＢＣ 設定") == "abc 设定"


def test_any_text_gives_short_terms_without_spaces():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices("aB1_-./+#' \n锁體é½ﬁ\u0301😀İ٣", k=chance.randrange(200)))
        assert all(0 < len(term) <= 80 and len(term.split()) == 1 for term in terms(text))
