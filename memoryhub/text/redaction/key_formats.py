"""Secrets that their own form gives away: providers' keys, JWTs and private keys."""

import re

from .spans import Rule, Span
from .values import is_wordy

_B62 = "[A-Za-z0-9]"
_URL64 = "[A-Za-z0-9_-]"

_PREFIXED = [
    rf"(?:sk|gsk|xai|pplx|nvapi|csk|fw|tvly|jina|pcsk|lsv2|sbp|sb_secret|tgp_v1|r8|hf|napi|phx)[-_]{_URL64}{{16,}}",
    rf"[sr]k_(?:live|test|prod)_{_B62}{{10,}}|whsec_[A-Za-z0-9+/=]{{16,}}",  # Stripe
    rf"gh[pousr]_{_B62}{{16,}}|github_pat_\w{{20,}}",
    rf"gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent)-{_URL64}{{16,}}(?:\.\w{{2}}\.\w{{6,}})?",  # GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",  # AWS
    rf"LTAI{_B62}{{12,}}|AKID{_B62}{{28,}}|AKLT{_URL64}{{20,}}|bce-v3/[\w/-]{{30,}}",  # Chinese clouds
    rf"AIza{_URL64}{{30,}}|GOCSPX-{_URL64}{{20,}}|ya29\.[\w.-]{{20,}}|1//0{_URL64}{{30,}}",  # Google
    r"(?:xox[abceoprs]|xapp)[-.][A-Za-z0-9.-]{9,}[A-Za-z0-9]",  # Slack
    rf"npm_{_B62}{{30,}}|pypi-{_URL64}{{30,}}|rubygems_[a-f0-9]{{40,}}|oy2[a-z0-9]{{43}}|dckr_[po]at_{_URL64}{{20,}}",
    rf"SG\.{_URL64}{{16,}}\.{_URL64}{{16,}}|key-[a-f0-9]{{32}}|xkeysib-{_URL64}{{40,}}|re_{_B62}{{8}}_{_B62}{{20,}}",
    r"SK[a-f0-9]{32}|dapi[a-f0-9]{32}(?:-\d)?|do[opr]_v1_[a-f0-9]{40,}|shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    rf"hv[sbr]\.{_URL64}{{20,}}|dp\.(?:pt|st|sa|ct)\.[\w.-]{{30,}}",
    rf"(?:lin_api|ntn|secret|figd|nfp|pul|sntry[su]|glsa|glc|pscale_(?:pw|tkn)|ops|vc[pk]|rnd)[_-]{_B62}{{24}}[\w=+/-]*",
    r"(?:ATATT|ATBB|PMAK-|NRAK-|sq0(?:atp|csp)-|tskey-|AGE-SECRET-KEY-1|sq[apu]_|AKCp|HRKU-|EAA[A-Z])[\w=-]{24,}",
    rf"pat{_B62}{{14}}\.[a-f0-9]{{64}}",  # Airtable
]
# A rule of its own: in one with the others, each of their matches could wait on a JWT that never ends.
_JWT = rf"eyJ{_URL64}{{8,}}={{0,2}}\.{_URL64}*={{0,2}}\.{_URL64}*(?:\.{_URL64}{{8,}})*"
# Keys with no prefix are found by a piece from their middle: as triggers they would blow up RE2's automaton.
_UNPREFIXED = {
    r"[a-f0-9]{4}\.[A-Za-z0-9]{16}\b": rf"\b[a-f0-9]{{32}}\.{_B62}{{16}}\b",  # Zhipu
    r"[a-f0-9]-us\d": r"\b[a-f0-9]{32}-us\d\d?\b",  # Mailchimp
    r"\dQ~": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",  # Microsoft Entra
    r"\.[\w-]{6}\.[\w-]{27}": rf"\b[MNO](?=\D*\d){_URL64}{{23,27}}\.{_URL64}{{6}}\.{_URL64}{{27,}}",  # Discord
    r"\d:AA": rf"\d{{8,10}}:AA{_URL64}{{30,}}",  # Telegram
    r"\.atlasv1\.": rf"{_B62}{{14}}\.atlasv1\.[\w=-]{{30,}}",  # Terraform
}
# What may stand right before a key: anything but a letter or digit, unless that ends an escape.
_BOUNDARY = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_DIGITS = re.compile(r"\d\D*+\d\D*+\d")

_KEY_LINE = r"[A-Za-z0-9+/=]"
_KEY_GAP = r"""(?:\s|\\+[nr]|["'+,#>*]|//|\d{1,6}(?:\t|→|:|\ \|)|-(?!-)){0,200}+"""
_KEY_BODY = re.compile(
    rf"""(?:{_KEY_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}+){{0,4}}
    {_KEY_GAP}{_KEY_LINE}{{16,}}+(?:{_KEY_GAP}{_KEY_LINE}{{16,}}+)*+""",
    re.VERBOSE,
)
_KEY_END = re.compile(r"-{4,5} ?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_LINES_ABOVE = re.compile(rf"\s{{1,20}}{_KEY_LINE}++(?:\s{{1,20}}{_KEY_LINE}{{40,}}+)++")  # matched on reversed text
_KEY_MATERIAL = re.compile(r"(?=[A-Za-z+/]{0,20}+[\d=])[A-Za-z0-9+/=]{8}|MII")


def _prefixed_key(text: str, start: int, end: int) -> Span | None:
    if not _BOUNDARY.match(text, start):
        return None
    key = text[start:end]
    if key[:4] not in ("AKIA", "ASIA") and not _LONG_RUN.search(key) and (is_wordy(key) or not _DIGITS.search(key)):
        return None  # sk-learn-style-estimators, hf_hub_download_with_retry
    return start, end


def _private_key(text: str, start: int, end: int) -> Span | None:
    """To the END line if there is one; a key that was cut short goes as far as its Base64."""
    body = _KEY_BODY.match(text, end)
    reached = body.end() if body else end
    closing = _KEY_END.search(text, reached, reached + 300)
    if closing and (body or _KEY_MATERIAL.search(text, end, closing.start())):
        return start, closing.end()
    return (start, reached) if body else None


def _key_without_beginning(text: str, start: int, end: int) -> Span | None:
    """`tail` of a key file: the Base64 lines above an END line."""
    body = _LINES_ABOVE.match(text[max(start - 8000, 0) : start][::-1])
    return (start - body.end(), end) if body else None


def _unprefixed(middle: str, whole: str) -> Rule:
    key = re.compile(whole, re.ASCII)

    def find(text: str, start: int, end: int) -> Span | None:
        found = key.search(text, max(start - 32, 0), end + 120)
        return found.span() if found else None

    return Rule(middle, find)


def _whole(text: str, start: int, end: int) -> Span:
    return start, end


RULES = [
    Rule(rf"(?:{'|'.join(_PREFIXED)})", _prefixed_key),
    Rule(_JWT, _prefixed_key),
    Rule(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}", _private_key),
    Rule(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY-----", _key_without_beginning),
    *(_unprefixed(middle, whole) for middle, whole in _UNPREFIXED.items()),
    Rule(r"Private-Lines: \d+(?:\s+[A-Za-z0-9+/=]{16,})+", _whole),  # PuTTY
    # A PEM key in Base64 once more, as kubeconfig files have it: plain, RSA, EC, OpenSSH.
    Rule(r"LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NI)[A-Za-z0-9+/=]{20,}", _whole),
]
