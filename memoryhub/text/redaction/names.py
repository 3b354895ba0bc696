"""What a name such as `DB_PASSWORD`, `apiKey` or `max_tokens` says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache


class Claim(Enum):
    PASSWORD = auto()  # chosen by a person: any literal value is secret
    CREDENTIAL = auto()  # issued by a service: any value but a plain word
    POSSIBLE = auto()  # the name has other uses: only a value that looks generated


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = re.compile(
    r"(?:passw(?:or)?ds?|passphrase|passcode|pwd|(?:bind|root)pw|(?:store|key|db|ssh|require|user|admin)pass)$"
)
_KEY_KINDS = (
    "api|secret|access|private|priv|signing|sign|encryption|encrypt|enc|master|account|license|licence|app|auth|client"
    "|subscription|shared|preshared|service|role|admin|hmac|aes|jwt|deploy|consumer|webhook|crypto|application|security"
)
_CREDENTIAL = re.compile(rf"(?:secret|(?:{_KEY_KINDS})keys?|(?:api|auth|access|refresh|bot)token|keybase|masterauth)$")
_VARIANTS = word_set(
    "prod production dev development staging stage test live local old new value val str string b base hex plain raw "
    "text plaintext default v confirm confirmation data backup"
)
_ABOUT_A_SECRET = word_set(
    "file files path dir url uri endpoint name names id ids arn ref length len size count type kind field label hint "
    "prompt header prefix suffix pattern regex policy format version algorithm alg method mode env var expiry expires "
    "expiration ttl timeout limit at time date error message msg enabled required class provider store manager usage "
    "fingerprint thumbprint digest sha checksum commit uuid index address contract helper template encoder"
)
_HARMLESS_KEYS = word_set(
    "public pub publishable primary foreign cache sort partition idempotency row object routing lookup group unique "
    "storage i n translation hot short project issue map dict index host gpg site redis s lock dedupe dedup"
)
_HARMLESS_TOKENS = word_set(
    "max min num next prev page continuation cancel cancellation eos bos pad unk sep cls mask start end stop first "
    "last current special per pagination sync design color lexer key"
)
_HARMLESS_PASSES = word_set(
    "first second third next last render single multi one two proxy fastcgi uwsgi grpc low high"
)
_NOT_A_VALUE = word_set("is has use show hide require requires need needs allow enable no ask forgot existing")


@lru_cache(maxsize=4096)
def claim_of(name: str) -> Claim | None:
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    if not words or (len(words) > 1 and words[0] in _NOT_A_VALUE):
        return None
    if claim := _claim_of_ending(words):
        return claim
    if words[-2:] == ["secret", "id"]:
        return Claim.POSSIBLE
    if words[-1] in _ABOUT_A_SECRET:
        return None
    # PASSWORD_ADMIN, API_KEY_OPENAI
    earlier = {_claim_of_ending(words[:end]) for end in range(max(len(words) - 2, 1), len(words))}
    if Claim.PASSWORD in earlier and name.isupper():
        return Claim.CREDENTIAL
    return Claim.POSSIBLE if earlier - {None} else None


def _claim_of_ending(words: list[str]) -> Claim | None:
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if _PASSWORD.search(last) or before + last in ("password", "passphrase"):
        return None if last == "oldpwd" else Claim.PASSWORD
    if last in ("pass", "pw", "psk"):
        return None if before in _HARMLESS_PASSES else Claim.PASSWORD if before or last != "pass" else Claim.CREDENTIAL
    if _CREDENTIAL.search(last) or (last in ("key", "keys") and _CREDENTIAL.search(before + last)):
        return Claim.CREDENTIAL
    if last.endswith("token"):
        return None if before in _HARMLESS_TOKENS else Claim.CREDENTIAL
    if last == "key":
        return None if before in _HARMLESS_KEYS else Claim.POSSIBLE
    if last in ("credential", "credentials", "creds", "auth", "secrets", "salt", "pepper", "pat", "sk"):
        return Claim.POSSIBLE
    return None
