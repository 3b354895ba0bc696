"""Where a server is and how to get in."""

import json
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
from django.conf import settings
from django.utils.translation import get_language

from memoryhub.errors import Invalid, Refusal, TooMany, Unauthorized, Unavailable
from memoryhub.files.paths import owner_token_file
from memoryhub.hosts.client.hub import pause_in
from memoryhub.phrases import phrase

FILE_NAME = "connection.json"
URL = re.compile(r"(https?://([\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)(/[^?#\s]*)?", re.IGNORECASE | re.ASCII)
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = ""
    token_file: str = ""  # the owner's token is not copied, so that a new one takes effect at once
    language: str = field(default="", compare=False)  # of the lines that hooks show the user

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        try:
            saved = json.loads((folder / FILE_NAME).read_bytes())
            return cls(saved["url"], *(saved.get(key, "") for key in ("token", "token_file", "language")))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    @property
    def is_to_this_folder(self) -> bool:
        """Whether it leads to the server of this data folder, as its owner."""
        return self.token_file == str(owner_token_file())

    @property
    def secret(self) -> str:
        try:
            return self.token or Path(self.token_file).read_text("utf-8-sig").strip()
        except OSError:
            raise Unauthorized(
                phrase(
                    "There is no token in %(path)s. Run `memoryhub serve` once, or give --token.", path=self.token_file
                )
            ) from None

    def get(self, route: str, **query: Any) -> Any:
        return self._request("GET", route, params=query)

    def post(self, route: str, body: dict[str, Any]) -> Any:
        return self._request("POST", route, json=body)

    def patch(self, route: str, body: dict[str, Any]) -> Any:
        return self._request("PATCH", route, json=body)

    def _request(self, method: str, route: str, **options: Any) -> Any:
        language = get_language() if settings.configured else None
        headers = {"Authorization": f"Bearer {self.secret}", "Accept-Language": language or "en"}
        try:
            with httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, trust_env=not is_loopback(self.url)) as client:
                response = client.request(method, f"{self.url}/api/v1/{route}", **options)
            if response.status_code == TooMany.status:  # also from a proxy, whose answer is no JSON
                seconds = math.ceil(pause_in(f"\nretry-after:{response.headers.get('retry-after', '')}"))
                raise TooMany(phrase("The server is busy. Try again in %(seconds)s s.", seconds=seconds), seconds)
            answer = response.json()
        except (httpx.HTTPError, httpx.InvalidURL):
            raise Unavailable(
                phrase(
                    "No server answers at %(url)s. Start it with `memoryhub serve`, or give its address with --url.",
                    url=self.url,
                )
            ) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Unavailable(
                phrase("%(url)s answers, but not as memoryhub does. Check --url.", url=self.url)
            ) from None
        except ValueError as error:
            raise Invalid(phrase("The token file or a proxy setting is wrong: %(cause)s", cause=error)) from None
        if response.status_code == Unauthorized.status:
            raise Unauthorized(
                phrase(
                    "%(url)s does not accept the token. Make one on its account page and give it with --token.",
                    url=self.url,
                )
            )
        if response.is_error:
            raise Refusal(answer.get("error", response.reason_phrase))
        return answer


def clean_url(url: str) -> str:
    match = URL.fullmatch(url.strip())
    if not match:
        raise Invalid(phrase("--url must look like http://127.0.0.1:8000 or https://memory.example.com."))
    return match[1].lower() + quote((match[3] or "").rstrip("/"), safe="/%")


def clean_token(token: str | None) -> str:
    token = (token or os.environ.get("MEMORYHUB_TOKEN", "")).strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise Invalid(phrase("The token holds spaces or other characters that no token has. Copy it again."))
    return token


def is_loopback(url: str) -> bool:
    match = URL.fullmatch(url)
    return bool(match and match[2] in LOOPBACK)
