"""Requests to the server, in HTTP/1.0 so that an answer is never chunked and ends when the socket closes."""

import _socket
import time

from memoryhub.hosts.client import quick_json

USUAL_PAUSE_SECONDS = 30
LONGEST_PAUSE_SECONDS = 3600


class Refused(Exception):
    """The server answered with an error."""

    def __init__(self, status: str, path: str) -> None:
        super().__init__(f"HTTP {status} for {path}")
        self.may_pass = status == "401" or not status.startswith("4")  # no fault of this request


class Busy(Exception):
    """The server asked to be left alone for a while."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"HTTP 429, next try in {seconds:.0f} s")
        self.seconds = seconds


class Hub:
    def __init__(self, connection: dict) -> None:
        self.scheme, _, rest = connection["url"].partition("://")
        self.authority, slash, prefix = rest.partition("/")
        self.prefix = slash + prefix
        self.language = connection.get("language") or "en"
        self.token = connection.get("token")
        if not self.token:
            with open(connection["token_file"], encoding="utf-8-sig") as file:
                self.token = file.read().strip()

    def post(self, route: str, body: dict, seconds: float) -> dict:
        data = quick_json.dumps(body, ensure_ascii=False).encode(errors="replace")
        return quick_json.loads(self.request("POST", f"/api/v1/{route}", data, seconds).decode())

    def request(self, method: str, path: str, data: bytes, seconds: float) -> bytes:
        head = (
            f"{method} {self.prefix}{path} HTTP/1.0\r\nHost: {self.authority}\r\nAuthorization: Bearer {self.token}\r\n"
            f"Accept-Language: {self.language}\r\nContent-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        link = self._connect(seconds)
        try:
            link.sendall(head.encode() + data)
            answer = b"".join(iter(lambda: link.recv(65536), b""))
        finally:
            link.close()
        headers, _, body = answer.partition(b"\r\n\r\n")
        status = headers.partition(b" ")[2][:3].decode(errors="replace")
        if status == "429":
            raise Busy(min(pause_in(headers.decode("latin-1")), LONGEST_PAUSE_SECONDS))
        if not status.startswith("2"):
            raise Refused(status, path)
        return body

    def _connect(self, seconds: float) -> _socket.socket:
        host, _, port = self.authority.rpartition(":")
        if not port.isdigit():
            host, port = self.authority, "443" if self.scheme == "https" else "80"
        if self.scheme == "http" and host in ("127.0.0.1", "localhost"):
            # The usual case does without the `socket` module's imports, and without trying ::1 first (2 s on Windows).
            link = _socket.socket()
            link.settimeout(seconds)
            link.connect((b"127.0.0.1", int(port)))
            return link
        import socket

        remote = socket.create_connection((host.strip("[]"), int(port)), seconds)
        if self.scheme == "http":
            return remote
        import ssl

        return ssl.create_default_context().wrap_socket(remote, server_hostname=host.strip("[]"))


def pause_in(headers: str) -> float:
    """Retry-After, in seconds or, as a proxy may give it, a date."""
    value = headers.lower().partition("\nretry-after:")[2].partition("\n")[0].strip()
    if value.isdecimal():
        return int(value)
    from email.utils import mktime_tz, parsedate_tz

    return mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else USUAL_PAUSE_SECONDS
