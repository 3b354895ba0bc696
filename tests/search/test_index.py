import random
from datetime import date

import pytest

from memoryhub.search import index as index_module
from memoryhub.search.index import Index, State
from memoryhub.search.matching import Matcher, Question
from memoryhub.search.schema import Entry

TODAY = date(2026, 1, 1)


class Rows:
    def __init__(self):
        self.rows, self.revision = {}, 0

    def put(self, key, text):
        self.revision += 1
        self.rows[key] = Entry(key, self.revision, text, TODAY)

    def remove(self, key):
        self.revision += 1
        self.rows.pop(key, None)

    def state(self):
        return State("epoch", self.revision, len(self.rows))

    def entries(self, after, through, limit):
        changed = [entry for entry in self.rows.values() if after < entry.revision <= through]
        return sorted(changed, key=lambda entry: entry.revision)[:limit]

    def keys(self):
        return list(self.rows)


def found(index, query):
    question = Question.parse(query, TODAY)
    candidates, complete = index.read(lambda searcher: Matcher(searcher, question).candidates(10), index.source.state())
    assert complete
    return sorted(candidate.key for candidate in candidates)


@pytest.mark.slow
def test_indexes_that_look_at_different_times_agree_with_their_source(tmp_path, monkeypatch):
    monkeypatch.setattr(index_module, "_READ_ENTRIES", 3)
    chance, rows = random.Random(5), Rows()
    indexes = [Index(tmp_path / name, rows) for name in "ab"]
    for _ in range(120):
        key = chance.randrange(1, 15)
        if chance.random() < 0.3:
            rows.remove(key)
        else:
            rows.put(key, chance.choice(["red", "blue"]))
        if chance.random() < 0.2:
            assert found(chance.choice(indexes), "red") == sorted(k for k, e in rows.rows.items() if e.text == "red")


def test_a_stop_between_commit_and_seal_doubles_nothing(tmp_path, monkeypatch):
    rows = Rows()
    index = Index(tmp_path / "index", rows)
    rows.put(1, "red")
    index.follow()
    rows.put(2, "red")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Index, "_sealed", lambda *args: exit())
        index.follow()
    assert found(index, "red") == [1, 2]


@pytest.mark.parametrize(
    "error", ["An IO error occurred: '拒绝访问。 (os error 5)'", "IoError(Os { code: 32, kind: Uncategorized })"]
)
def test_a_file_that_is_in_use_for_a_moment_is_no_damage(error, tmp_path, monkeypatch):
    rows, errors, writing = Rows(), [error] * 2, index_module._writing
    index = Index(tmp_path / "index", rows)
    rows.put(1, "red")
    index.follow()
    generations = list(index.folder.glob("*/"))

    def denied_at_first(opened):
        if errors:
            raise ValueError(errors.pop())
        return writing(opened)

    monkeypatch.setattr(index_module, "_writing", denied_at_first)
    rows.put(2, "red")
    assert found(index, "red") == [1, 2]
    assert not errors and list(index.folder.glob("*/")) == generations
