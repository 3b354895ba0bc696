"""Moving cold entries out of an oversized MEMORY.md, and back. An entry is written to its new place first."""

import json
from collections import Counter
from typing import Any

from django.utils import timezone

from memoryhub.errors import NotFound
from memoryhub.files import storage
from memoryhub.memory.entries.editing import require_revision
from memoryhub.memory.folder import COLD, HEAT, MEMORY, RETAINED, Folder, held
from memoryhub.memory.formats import cold, entries
from memoryhub.memory.formats.markers import iso, size
from memoryhub.memory.pipelines import activity
from memoryhub.memory.schema import MemorySettings
from memoryhub.phrases import phrase
from memoryhub.receipts.models import Receipt
from memoryhub.store.models import Cause
from memoryhub.workspaces.models import Workspace

_HEAT_ENTRIES = 4096


def sink(workspace: Workspace, settings: MemorySettings) -> int:
    """Returns how many entries moved."""
    folder, today = Folder(workspace), settings.day_of(timezone.now())
    with held(folder.path(MEMORY)) as file:
        if size(file.text) <= settings.memory_char_threshold:
            return 0
        document = entries.parse(file.text)
        exposures = {key: seen["count"] for key, seen in heat(folder).items()}
        retained = list(map(str, folder.read_json(RETAINED, [])))
        moved = cold.coldest(document, settings.memory_char_threshold, exposures, retained)
        if not moved:
            return 0
        backup = folder.back_up(file, today)
        folder.change(folder.path(COLD), lambda text: cold.add(text, list(map(document.source, moved)), today))
        folder.write(file, cold.without(document, moved))
    message = phrase("Entries moved to the cold archive: %(count)s. Backup: %(name)s.", count=len(moved), name=backup)
    activity.note(workspace, activity.Stage.COLD, message)
    return len(moved)


def bring_back(workspace: Workspace, record_id: str, revision: str) -> None:
    """`revision` is the archive's. The entry is never moved automatically again."""
    folder = Folder(workspace)
    with held(folder.path(MEMORY)) as file, held(folder.path(COLD)) as archive:
        require_revision(archive, revision)
        record = next((record for record in cold.parse(archive.text) if record.id == record_id), None)
        if record is None:
            raise NotFound(phrase("The cold archive has no such entry."))
        retained = [*folder.read_json(RETAINED, []), cold.key_of(record.source)]
        folder.change(folder.path(RETAINED), lambda _: json.dumps(retained))
        if record.source not in file.text:
            folder.add(file, entries.append(file.text, record.source))
        folder.write(archive, cold.remove(archive.text, record), Cause.RESTORED)


def heat(folder: Folder) -> dict[str, dict[str, Any]]:
    """How often each title was recalled."""
    known = folder.read_json(HEAT, {}).get("entries")
    found = known.items() if isinstance(known, dict) else ()
    return {key: seen for key, seen in found if isinstance(seen, dict) and isinstance(seen.get("count"), int)}


def count_exposures(workspace: Workspace, settings: MemorySettings) -> None:
    """Receipts are counted afterwards, because a context call writes no file."""
    uncounted = Receipt.objects.filter(workspace=workspace, counted=False)
    found = uncounted.filter(delivered=True).order_by("pk").values_list("pk", "created_at", "report__entries")
    rows = [(pk, at, [entry["title"] for entry in recalled or ()]) for pk, at, recalled in found]
    counts = Counter(title for _, _, titles in rows for title in titles)
    if counts and settings.memory_heat:
        folder, latest = Folder(workspace), {title: at for _, at, titles in rows for title in titles}
        with held(folder.path(HEAT)) as file:
            known = heat(folder)
            for title, count in counts.items():
                count += known.get(key := entries.title_key(title), {}).get("count", 0)
                known[key] = {"title": title, "count": count, "lastExposedAt": iso(latest[title])}
            newest = sorted(known.items(), key=lambda item: str(item[1].get("lastExposedAt")))[-_HEAT_ENTRIES:]
            text = json.dumps({"version": 1, "entries": dict(newest)}, ensure_ascii=False, indent=2)
            folder.create()
            storage.write(file.path, text, expected=file.revision)
    if rows:
        uncounted.filter(pk__lte=rows[-1][0]).update(counted=True)
