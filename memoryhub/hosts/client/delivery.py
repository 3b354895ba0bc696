"""Sends the server what it has not yet had of a transcript.

The transcript itself is the queue. A note in `pending/` says that a session may have more to send, and a cursor in
`cursors/` says how far the server has read.
"""

import time

from memoryhub.hosts.client import checkout, quick_json, state
from memoryhub.hosts.client.hub import Hub, Refused
from memoryhub.hosts.client.logs import FileLog

PIECE_BYTES = 512 * 1024
LONG_LINE_BYTES = 4 * 1024 * 1024
LONG_TEXT_CHARS = 200_000
REQUEST_SECONDS = 3
LAG_SECONDS = 0.8


class Delivery:
    def __init__(self, folder: str, note: dict, log: type[FileLog]) -> None:
        """`note` has the session's `id`, `cwd` and transcript `path`, and the last hook `event`."""
        self.folder, self.note = folder, note
        self.note_path = state.path_of(folder, "pending", note["id"])
        self.cursor_path = state.path_of(folder, "cursors", note["id"])
        self.cursor = state.load(self.cursor_path)
        note["path"] = note["path"] or self.cursor.get("path", "")  # some of a host's hooks may not name it
        self.log = log(note["path"], note["id"])
        self.cursor.setdefault("cwd", note["cwd"])  # the hook's own cwd drifts with the agent's shell
        if self.cursor.get("path") != note["path"] or self._was_replaced(self.cursor["offset"]):
            self.cursor |= {"path": note["path"], "offset": log.start, "position": {}, "mark": 0}

    def _was_replaced(self, offset: int) -> bool:
        return self.log.was_replaced(offset) or self.cursor.get("mark") not in (None, 0, self.log.mark(offset))

    @property
    def place(self) -> dict[str, str]:
        place = checkout.describe(self.cursor["cwd"])
        if not self.cursor.get("commit"):
            self.cursor["commit"] = checkout.first_commit(place)
        return place | ({"git_commit": self.cursor["commit"]} if self.cursor["commit"] else {})

    @property
    def has_news(self) -> bool:
        return self.log.end() > self.cursor["offset"]

    def is_kept_out(self, *visited: str) -> bool:
        """For good, or its transcript would be sent once the agent has left the folder or the ignore file is gone."""
        folders = {self.cursor["cwd"], self.note["cwd"], *visited}
        if not self.cursor.get("ignored") and any(map(checkout.is_ignored, folders)):
            self.remember(ignored=True)
            state.remove(self.note_path)
        return bool(self.cursor.get("ignored"))

    def remember(self, **values: object) -> None:
        self.cursor |= values
        state.save(self.cursor_path, self.cursor)

    def send(self, hub: Hub, host: str, **reported: object) -> bool:
        """Send all that is new. True if the transcript then has the end of its last turn."""
        piece = PIECE_BYTES
        while True:
            lines, is_last = self.log.read(self.cursor["offset"], piece) if self.has_news else ([], True)
            texts = [_text_of(line) for line in lines]
            if (visited := set(map(_folder_in, texts)) - {"", self.cursor["cwd"]}) and self.is_kept_out(*visited):
                return True
            body = {"session": {"id": self.note["id"], **self.place}, "position": self.cursor["position"]}
            body["lines"] = texts
            body |= {"event": self.note["event"], **reported} if is_last else {}
            answer = hub.post(f"hosts/{host}/transcript", body, REQUEST_SECONDS)
            offset = self.log.after(self.cursor["offset"], lines[: answer["lines"]])
            self.remember(offset=offset, mark=self.log.mark(offset), position=answer["position"], cwd=answer["cwd"])
            if is_last:
                return answer["complete"]
            piece = PIECE_BYTES if answer["lines"] else piece * 2  # the server needs to see further to decide

    def send_at_stop(self, hub: Hub, host: str, answer: str) -> bool:
        """The host may call its Stop hook before it has written the turn's last lines."""
        give_up = time.monotonic() + LAG_SECONDS
        while True:
            size, wait = self.log.end(), bool(self.note["path"]) and time.monotonic() < give_up
            complete = self.send(hub, host, answer=answer, can_wait=wait)
            if complete or not wait:
                return complete
            while self.log.end() == size and time.monotonic() < give_up:
                time.sleep(0.03)


def catch_up(current: Delivery, hub: Hub, host: str) -> None:
    """Send what other sessions left behind, in an outage or by ending without a hook."""
    for entry in state.entries(current.folder, "pending"):
        note = state.load(entry.path)
        if not note or entry.path == current.note_path:
            continue
        is_old = time.time() - entry.stat().st_mtime > state.DAY
        delivery = Delivery(current.folder, note, type(current.log))
        try:
            complete = not delivery.is_kept_out() and delivery.has_news and delivery.send(hub, host)
        except Refused:  # this session's fault, since the server has just accepted another
            complete = False
        if is_old or (complete and note["event"] in ("stop", "end")):
            state.remove(entry.path)


def _folder_in(line: str) -> str:
    """Between two hooks the agent may have gone into a folder and out again."""
    try:
        folder = quick_json.loads(line.removeprefix("\ufeff")).get("cwd") if '"cwd"' in line else ""
    except (ValueError, RecursionError, AttributeError):
        return ""
    return folder if isinstance(folder, str) else ""


def _text_of(line: bytes) -> str:
    text = line.decode(errors="replace")
    if len(line) < LONG_LINE_BYTES:
        return text
    # Pasted images can make a line larger than a request may be.
    import json

    try:
        return json.dumps(json.loads(text, object_hook=_shortened), ensure_ascii=False) + "\n"
    except ValueError:
        return "\n" if text.endswith("\n") else "{"


def _shortened(values: dict) -> dict:
    return {key: value[:LONG_TEXT_CHARS] if isinstance(value, str) else value for key, value in values.items()}
