import json
import random

import pytest

from memoryhub.text.redaction import Redactor, check_pattern
from tests.text import redaction_cases as cases

MASK = "[REDACTED]"
redact = Redactor()

SAMPLES = [
    *((place, secret) for place in cases.PASSWORD_PLACES for secret in cases.PASSWORDS),
    *((place, secret) for place in cases.TOKEN_PLACES for secret in cases.TOKENS),
    *((place, secret) for place in cases.LOOSE_PLACES for secret in cases.LOOSE_PASSWORDS),
    *(("邮箱授权码 §", code) for code in ("qkzvtrmwhbxnjdal", "QKZVTRMWHBXNJDAL")),
    *((place, "swordfish") for place in cases.WORD_PLACES),
    *((place, key) for place in ("§", "try § now", "用§试试", "x='§'", "a\n§\nb") for key in cases.KEYS),
]
WRAPPINGS = {
    "plain": lambda text: text,
    "among lines": lambda text: f"Before.\r\n{text}\r\nAfter.",
    "json": lambda text: json.dumps({"content": f"Before.\n{text}\n"}),
    "json of one line": lambda text: json.dumps({"command": text, "n": 1}, ensure_ascii=False),
    "json in json": lambda text: json.dumps({"arguments": json.dumps({"content": text})}),
    "json in a log": lambda text: "12:00 sent " + json.dumps({"body": f"{text}\n"}) + " ok",
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_it_masks_the_secret_and_nothing_else(wrapping):
    wrap = WRAPPINGS[wrapping]
    wrong = []
    for place, secret in SAMPLES:
        masked = redact(wrap(place.replace("§", secret)))
        exact = masked == wrap(place.replace("§", MASK))
        if (not exact and not ("sid=" in place.lower() or "sessionid=" in place)) or secret in masked:
            wrong.append(masked)
    assert wrong == []


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_it_leaves_look_alikes(wrapping):
    texts = map(WRAPPINGS[wrapping], cases.HARMLESS)
    assert [redact(text) for text in texts if redact(text) != text] == []


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_it_masks_private_keys_whole_or_cut(kind, wrapping):
    wrap = WRAPPINGS[wrapping]
    body = "\n".join(cases.noise(64) for _ in range(5))
    begin, end = (f"-----{word} {kind}PRIVATE KEY-----" for word in ("BEGIN", "END"))
    for key in (f"{begin}\n{body}\nAb==\n{end}", f"{begin}\n{body}", f"{body}\n{end}"):
        assert redact(wrap(f"key file:\n{key}\nThat is all.")) == wrap(f"key file:\n{MASK}\nThat is all.")


@pytest.mark.parametrize("placeholder", ["YOUR_PASSWORD", "<your-anon-key>", "[YOUR-PASSWORD]", "your-api-key"])
def test_it_leaves_a_placeholder_wherever_a_secret_could_stand(placeholder):
    places = [place for place in (*cases.PASSWORD_PLACES, *cases.TOKEN_PLACES) if "Cookie: theme" not in place]
    texts = [place.replace("§", placeholder) for place in places]
    assert [redact(text) for text in texts if redact(text) != text] == []


def test_a_secret_flag_of_another_program_is_masked():
    assert redact("webhookd --secret hunter-22x") == f"webhookd --secret {MASK}"


def test_it_masks_a_secret_where_it_is_repeated():
    assert redact("The password is Xk9mQ2vL77. Type Xk9mQ2vL77 twice.") == f"The password is {MASK}. Type {MASK} twice."


def test_it_masks_a_passphrase_of_several_words():
    assert redact("passphrase: purple horse battery staple\n") == f"passphrase: {MASK}\n"


def test_a_masked_number_leaves_valid_json():
    assert json.loads(redact('{"password": 12345678, "port": 5432}')) == {"password": MASK, "port": 5432}


def test_it_can_be_switched_off():
    assert Redactor(enabled=False)("password=hunter2") == "password=hunter2"


def test_it_applies_own_patterns_and_mask():
    own = Redactor(mask="<gone>", patterns=[r"ACME-\d{4}", "机密.{2}"])
    assert own("\ud800 见 ACME-1234 和机密文件。") == "\ud800 见 <gone> 和<gone>。"
    assert own(json.dumps(["机密文件。"])) == json.dumps(["<gone>。"])
    assert own("ACME-1234, " * 500) == "<gone>, " * 500


@pytest.mark.parametrize(
    ("pattern", "cause"), [("(", "missing"), ("(?<=a)b", "lookaround"), ("a*", "empty"), ("a" * 1001, "1000")]
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        check_pattern(pattern)


def _jumble(chance):
    pieces = []
    for _ in range(chance.randint(1, 5)):
        place, secret = chance.choice(SAMPLES)
        piece = chance.choice([place.replace("§", secret), chance.choice(cases.HARMLESS)])
        pieces += piece[chance.choice([0, 0, 3]) : chance.choice([None, None, -2])], chance.choice("\n \"'\\,:=\0")
    return "".join(pieces)


@pytest.mark.parametrize("mask", [MASK, "***", "<secret removed>", "已隐藏"])
@pytest.mark.slow
def test_a_second_pass_changes_nothing(mask):
    chance, redactor = random.Random(1), Redactor(mask, patterns=["[A-Z]{8}"])
    for _ in range(500):
        once = redactor(_jumble(chance))
        assert redactor(once) == once


@pytest.mark.parametrize("mask", [MASK, 'a"b\\'])
@pytest.mark.slow
def test_json_stays_json(mask):
    chance, redactor = random.Random(2), Redactor(mask, patterns=[r'\d", "\w', "u5b"])
    for _ in range(500):
        inner = {_jumble(chance): [_jumble(chance), 12345678], "password": chance.choice([1234567, _jumble(chance)])}
        document = json.dumps({"text": _jumble(chance), "inner": inner}, ensure_ascii=chance.random() < 0.5)
        assert len(json.loads(redactor(document))) == 2
