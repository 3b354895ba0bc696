"""The editor's chats, in `state.vscdb`: a "composer" lists its messages, and each is a "bubble" under its own key."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memoryhub.errors import Refusal
from memoryhub.hosts import databases, editors
from memoryhub.hosts.rows import Row, parse_row
from memoryhub.journal.events import Conversation

FILE_NAME = "state.vscdb"
_USER = 1
_YEAR_2000_MS = 946_684_800_000  # an earlier "time" is a duration


def chats(path: Path) -> Iterator[tuple[Conversation, Iterable[Row]]]:
    """Oldest first, so that a duplicated chat comes after its original."""
    folders = _folders_by_window(path.absolute().parent.parent)
    with databases.opened(path) as database:
        if not _has_table(database, "cursorDiskKV"):
            return
        for header in _headers(database):
            if folder := _folder_in(header):
                folders[str(header.get("composerId"))] = folder
        keys = "SELECT key FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'"
        started = {key: _time_of(_value(database, key)) or 0 for (key,) in database.execute(keys).fetchall()}
        for key in sorted(started, key=lambda key: (str(started[key]), key)):
            chat, id = _value(database, key), key.partition(":")[2]
            if chat.get("subagentInfo") or chat.get("isSubagent"):  # its report is in its parent's chat
                continue
            bubbles = _bubbles(database, id, chat)
            folder = folders.get(id) or next(filter(None, map(_folder_in, [chat, *bubbles])), "")
            yield Conversation(id, folder), _rows(bubbles, started[key] or None)


def _rows(bubbles: list[dict[str, Any]], start: Any) -> Iterator[Row]:
    for number, bubble in enumerate(bubbles, 1):
        text = bubble.get("text") or bubble.get("rawText") or ""
        blocks: list[dict[str, Any]] = [{"type": "text", "text": text}]
        if thought := _at(bubble, "thinking", "text"):
            blocks = [{"type": "thinking", "thinking": thought}, *([] if bubble.get("isThought") else blocks)]
        if _at(bubble, "toolFormerData", "name"):
            blocks.append(_call(bubble["toolFormerData"]))
        values = {
            "role": "user" if bubble.get("type") == _USER else "assistant",
            "bubble": bubble.get("bubbleId") or f"{start}-{number}",
            "timestamp": _time_of(bubble) or (start if number == 1 else None),
            "message": {"content": blocks},
        }
        yield Row(values, f"bubbles[{number}]")


def _call(tool: dict[str, Any]) -> dict[str, Any]:
    call = {"type": "tool_use", "name": tool["name"], "input": tool.get("rawArgs") or tool.get("params") or "{}"}
    if tool.get("status") not in ("completed", "error", "cancelled"):
        return call
    raw = tool.get("result") or tool.get("error") or ""
    result = _parsed(raw)
    text = next((result[key] for key in ("output", "contents", "clientVisibleErrorMessage") if key in result), raw)
    failed = result.get("exitCodeV2") or result.get("exitCode") or result.get("rejected")
    is_ok = tool["status"] == "completed" and not failed and tool.get("userDecision") != "rejected"
    return call | {"result": Row({"text": text}, "").json_text("text"), "ok": is_ok}


def _bubbles(database: sqlite3.Connection, id: str, chat: dict[str, Any]) -> list[dict[str, Any]]:
    """Early versions kept them in the composer. One that it no longer lists was taken back."""
    if inline := _objects(chat.get("conversation")):
        return inline
    keys = [f"bubbleId:{id}:{each.get('bubbleId')}" for each in _objects(chat.get("fullConversationHeadersOnly"))]
    if "fullConversationHeadersOnly" not in chat:
        query = "SELECT key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid"
        rows = database.execute(query, (f"bubbleId:{id}:", f"bubbleId:{id};")).fetchall()
        found = [_value(database, key) for (key,) in rows]
        return sorted(found, key=lambda each: str(_time_of(each))) if all(map(_time_of, found)) else found
    return [bubble for key in keys if (bubble := _value(database, key))]


def _headers(database: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    """Newer versions list all chats here, with their folders, and no longer in each window's own file."""
    yield from _listed(database, "composer.composerHeaders")
    if _has_table(database, "composerHeaders"):
        rows = database.execute("SELECT composerId, value FROM composerHeaders").fetchall()
        yield from (_parsed(value) | {"composerId": id} for id, value in rows)


def _folders_by_window(user: Path) -> dict[str, str]:
    folders: dict[str, str] = {}
    for state, project in editors.windows(user):
        with suppress(Refusal), databases.opened(state / FILE_NAME) as database:
            folders |= {str(chat.get("composerId")): project for chat in _listed(database, "composer.composerData")}
    return folders


def _listed(database: sqlite3.Connection, key: str) -> list[dict[str, Any]]:
    found = _value(database, key, "ItemTable") if _has_table(database, "ItemTable") else {}
    return _objects(found.get("allComposers"))


def _folder_in(record: dict[str, Any]) -> str:
    if isinstance(uris := record.get("workspaceUris"), list) and uris:
        return editors.path_of(str(uris[0]))
    uri = _at(record, "workspaceIdentifier", "uri")
    return str(_at(uri, "fsPath") or _at(uri, "path") or record.get("workspaceProjectDir") or "")


def _time_of(record: dict[str, Any]) -> Any:
    """ISO 8601 or milliseconds."""
    times = (record.get("createdAt"), record.get("timestamp"), _at(record, "timingInfo", "clientRpcSendTime"))
    real = (time for time in times if isinstance(time, str) or (isinstance(time, int | float) and time > _YEAR_2000_MS))
    return next(filter(None, real), None)


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone() is not None


def _value(database: sqlite3.Connection, key: str, table: str = "cursorDiskKV") -> dict[str, Any]:
    row = database.execute(f"SELECT value FROM {table} WHERE key = ?", [key]).fetchone()
    return _parsed(row[0]) if row else {}


def _parsed(value: Any) -> dict[str, Any]:
    """Null and damaged values are common."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    with suppress(Refusal):
        return (parse_row(value, "") if isinstance(value, str) else Row(value, "")).values
    return {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
