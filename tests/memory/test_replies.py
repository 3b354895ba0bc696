from datetime import UTC, date, datetime

import pytest

from memoryhub.errors import Refusal
from memoryhub.memory.formats import entries, lifecycle, markers
from memoryhub.memory.formats.entries import fingerprint
from memoryhub.memory.pipelines import chunks, condensing, replies

DAY = date(2026, 3, 2)
ENTRY = "<!-- tags: nginx / importance: high -->\n## Reload nginx\nRun:\n```\nnginx -s reload\n```"


@pytest.mark.parametrize(
    "reply", [ENTRY, f"Here you are:\n\n{ENTRY}", f"Sure.\n```markdown\n{ENTRY}\n```\nAnything else?"]
)
def test_entries_are_found_in_fences_and_after_prose(reply):
    [draft] = replies.read_entries(reply, DAY)
    assert (draft.title, draft.body) == ("Reload nginx", "Run:\n```\nnginx -s reload\n```")
    assert (draft.metadata.tags, draft.metadata.day) == (("nginx",), DAY)


@pytest.mark.parametrize("reply", ["NOTHING", "nothing.", "无", "Only progress notes here.\n**NOTHING**"])
def test_a_reply_may_keep_nothing(reply):
    assert replies.read_entries(reply, DAY) == []


@pytest.mark.parametrize(
    "reply", ["I cannot help.", f"{ENTRY}\n## No body", "## A\nx\n" * 4, "## A\n<!-- wb-memory:x -->\nx"]
)
def test_one_malformed_entry_rejects_all(reply):
    with pytest.raises(Refusal):
        replies.read_entries(reply, DAY)


@pytest.mark.parametrize(
    "reply", ["Sure, I merged them!", "# Me\nno sections", "# Me\n## A\nx", "# Me\n## A\n" + "x" * 6000]
)
def test_a_chatty_shrunken_or_swollen_profile_is_refused(reply):
    with pytest.raises(Refusal):
        replies.read_profile(reply, old="# Me\n## Style\n" + "terse " * 40)


def test_a_growing_log_is_taken_in_whole_lines():
    log = "first line\nsecond line\nhalf a li"
    assert chunks.next_chunk(log, log.index("half"), max_chars=99, is_growing=True) is None
    assert chunks.next_chunk(log, 0, max_chars=99, is_growing=True).text == "first line\nsecond line\n"
    assert chunks.next_chunk(log, 0, max_chars=15).text == "first line\n"
    assert chunks.next_chunk(log, 0, max_chars=4).text == "firs"
    assert chunks.next_chunk(log, len(log), max_chars=99) is None


def test_chunk_ids_count_as_javascript_does_and_edits_reset_the_cursor():
    chunk = chunks.next_chunk("😀\n", 0, max_chars=99)
    assert chunk.id == fingerprint("0:3:" + fingerprint("😀\n"))
    assert chunks.consumed("😀\nmore", chunk.end, chunk.prefix_hash) == 2
    assert chunks.consumed("x\nmore", chunk.end, chunk.prefix_hash) == 0


@pytest.fixture
def wordy():
    now, padding = datetime(2026, 3, 2, tzinfo=UTC), " As was said before." * 40
    text = f"# M\n## Ship\nRun `make ship` in /srv/app.{padding}\n## Node\nUse 22.3.{padding}\n## Old\nGone.\n"
    text = lifecycle.migrate(text, now).text
    return lifecycle.retract(text, entries.parse(text).entries[2].key, "wrong", now).text


def test_a_compaction_gets_back_the_ids_and_history_that_the_model_never_saw(wordy):
    shown = condensing.for_model(wordy)
    assert "wb-memory" not in shown
    assert "Gone" not in shown
    result = condensing.check(wordy, shown.replace(" As was said before.", ""), 1000)
    assert result.problems == []
    assert [e.marker for e in entries.parse(result.text).entries] == [e.marker for e in entries.parse(wordy).entries]


def test_markers_and_receipts_leave_a_files_size_as_it_was(wordy):
    plain = "\n".join(line for line in wordy.split("\n") if "wb-memory" not in line)
    receipt = chunks.next_chunk("notes", 0, max_chars=9).receipt(DAY)
    assert markers.size(entries.append(wordy, receipt + "\n")) == len(plain)
    assert condensing.without_ids(condensing.for_model(wordy)) == plain.partition("\n## Old")[0]
    reply = condensing.for_model(wordy).replace(" As was said before.", "", 1)
    assert condensing.check(wordy, reply, len(plain)).problems == []


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("`make ship`", "it", "make ship"),
        ("/srv/app", "the folder", "/srv/app"),
        ("22.3", "the newest", "22.3"),
        ("<!-- id: 1 -->", "", "id is missing"),
        ("# M", "Sure! Here it is.", "does not begin"),
        ("## ", "", "half of the entries"),
        ("Use", "Use" + " very" * 400, "not short enough"),
    ],
)
def test_a_compaction_that_loses_something_is_caught(wordy, old, new, problem):
    reply = condensing.for_model(wordy).replace(" As was said before.", "").replace(old, new)
    assert problem in " ".join(condensing.check(wordy, reply, 1000).problems)


def test_each_entry_may_come_in_a_fence_of_its_own():
    drafts = replies.read_entries("```markdown\n## A\nfirst\n```\n\n```markdown\n## B\nsecond\n```", DAY)
    assert [draft.body for draft in drafts] == ["first", "second"]
