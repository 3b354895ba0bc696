"""Agents and a reviewer at work on one project, who remember what the server acknowledged and then check it."""

import hashlib
import itertools
import re
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress

import frontmatter
import httpx

from tests.support.api import ok, turn

_MARK = re.compile(r"mark\d+x")
_LESSON = re.compile(r"lesson\d+x")


def words(number):
    """Text that resembles no other number's."""
    letters = hashlib.sha256(str(number).encode()).hexdigest().translate(str.maketrans("0123456789", "ghiklmnopr"))
    return " ".join(letters[start : start + 7] for start in range(0, 56, 7))


class Traffic:
    def __init__(self, servers, project):
        self.servers, self.project = servers, project
        self.turns, self.entries, self.approvals = {}, set(), {}  # as acknowledged
        self.lessons, self.answers = {}, set()  # a lesson's state is None while its retirement is in doubt
        self.torn, self._task = [], None
        self._numbers = itertools.count(1)
        (project / ".git").mkdir(parents=True, exist_ok=True)
        ok(servers[0].put("providers/own-agent", {"protocol": "agent"}))
        by_an_agent = {"enabled": True, "provider": "own-agent", "model": "any"}
        servers[0].configure("knowledge", {"salience": {"minScore": 0}, "distill": by_an_agent})
        servers[0].configure("memory", {"digestMaxPerDay": 100_000, "memoryCharThreshold": 1_000_000})
        servers[0].configure("distill", {"minUserMessages": 1})

    @contextmanager
    def flowing(self, pause=0.05, at_most=20_000):
        over = threading.Event()

        def repeat(action):
            for _ in range(at_most):
                with suppress(httpx.TransportError):
                    action()
                if over.wait(pause):
                    return

        actions = [self.ingest, self.ingest, self.approve, self.save_entry, self.look_at_files]
        actions += [self.write_lesson, self.answer_task]
        threads = [threading.Thread(target=repeat, args=(action,)) for action in actions]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            over.set()
            for thread in threads:
                thread.join()

    def ingest(self):
        """One turn, sent twice, as by a hook that missed the answer. Returns the first response."""
        number = next(self._numbers)
        rule = f" From now on, always run `check-{number}` on {words(-number)}." if len(self.turns) % 10 == 0 else ""
        item = turn(number, f"Why does mark{number}x fail?{rule}", f"Because of {words(number)}.")
        body = {"session": {"id": f"s{number // 10}", "cwd": str(self.project)}, "turns": [item]}
        responses = []
        for server in (self._server(number), self._server(number + 1)):
            responses.append(server.post("ingest", body))
            if responses[-1].status_code == 202:
                self.turns[number] = body["session"]["id"]
        return responses[0]

    def approve(self):
        server = self._server(len(self.approvals))
        listing = server.get("proposals", state="pending", limit=1)
        for proposal in listing.json().get("items", []):
            if (response := server.post(f"proposals/{proposal['id']}/approve")).status_code == 200:
                self.approvals[proposal["id"]] = re.findall(r"`check-\d+`", response.json()["content"])

    def write_lesson(self):
        """Every other one is retired again."""
        number = next(self._numbers)
        server, mark = self._server(number), f"lesson{number}x"
        body = {"cwd": str(self.project), "text": f"Keep {mark} {words(number)}.", "skill": f"drill-{number // 500}"}
        if (response := server.post("lessons", body)).status_code == 200:
            self.lessons[mark] = None if len(self.lessons) % 2 else "approved"
            if not self.lessons[mark] and server.post(f"lessons/{response.json()['id']}/retire").status_code == 200:
                self.lessons[mark] = "retired"

    def answer_task(self):
        """As an agent would, it hands its reply in again until it hears what came of it."""
        server, where = self._server(len(self.answers)), {"cwd": str(self.project)}
        if not self._task and (given := server.post("tools/learn_next", where | {"args": {}}).json()).get("task"):
            self._task = given["task"], _MARK.search(given["prompt"])[0].replace("mark", "answer")
        if self._task:
            task, mark = self._task
            args = {"task": task, "reply": {"summary": "It failed.", "finding": f"See {mark}."}}
            if server.post("tools/learn_submit", where | {"args": args}).status_code in (200, 404):  # or taken before
                self.answers.add(mark)
                self._task = None

    def save_entry(self):
        number = next(self._numbers)
        body = {"cwd": str(self.project), "args": {"title": f"entry{number}x", "text": f"{words(number)}."}}
        if self._server(number).post("tools/memory_save", body).json().get("result") == "saved":
            self.entries.add(f"entry{number}x")

    def look_at_files(self):
        """A reader must never meet half a file."""
        for path in self.project.rglob("*.md"):
            with suppress(FileNotFoundError):
                if not _is_whole(path):
                    self.torn.append(f"half-written: {path}")

    def faults(self):
        """What is lost, doubled or torn once the jobs are done."""
        server = self.servers[0]
        found = [f"failed job: {job}" for job in server.items("jobs", state="failed")] if server.settle(600) else []
        stored = [each for session in set(self.turns.values()) for each in server.items("turns", session=session)]
        documents = list((server.home / "knowledge").rglob("*.md"))
        memory = self.project / ".workbuddy/memory"
        logs = "".join(path.read_text("utf-8") for path in memory.glob("2*.md"))
        counts = {
            "journal": Counter(_MARK.search(each["user"])[0] for each in stored),
            "documents": Counter(mark for path in documents for mark in set(_MARK.findall(path.read_text("utf-8")))),
            "daily logs": Counter(_MARK.findall(logs)),
        }
        for number, (place, marks) in itertools.product(self.turns, counts.items()):
            if marks[f"mark{number}x"] != 1:
                found.append(f"turn {number} is {marks[f'mark{number}x']} times in the {place}")
        for number, server in itertools.product(list(self.turns)[:: len(self.turns) // 50 + 1], self.servers):
            hits = ok(server.get("knowledge/search", cwd=self.project, q=f"mark{number}x"))["hits"]
            if [hit["turn"] for hit in hits].count(number) != 1:
                found.append(f"a search does not find turn {number} once")

        titles = Counter(
            re.findall(r"(?m)^## (entry\d+x)", "".join(p.read_text("utf-8") for p in memory.glob("M*.md")))
        )
        found += [f"{title} is {titles[title]} times in memory" for title in self.entries if titles[title] != 1]
        skills = "".join(path.read_text("utf-8") for path in self.project.glob(".agents/skills/*/SKILL.md"))
        found += [
            f"approved {rule} is lost" for rules in self.approvals.values() for rule in rules if rule not in skills
        ]
        found += self._lesson_faults(skills)
        answers = Counter(re.findall(r"answer\d+x", "".join(path.read_text("utf-8") for path in documents)))
        found += [f"{mark} is {answers[mark]} times in the documents" for mark in self.answers if answers[mark] != 1]
        self.look_at_files()
        return found + self.torn + [f"half-written: {path}" for path in documents if not _is_whole(path)]

    def _lesson_faults(self, skills):
        """Acknowledged or not, a lesson is in a file once if it is approved, and else not at all."""
        states, in_files = defaultdict(list), Counter(_LESSON.findall(skills))
        for offset in itertools.count(0, 1000):
            if not (page := self.servers[0].items("lessons", cwd=self.project, limit=1000, offset=offset)):
                break
            for lesson in page:
                for mark in _LESSON.findall(lesson["text"]):
                    states[mark].append(lesson["state"])
        return [
            f"{mark} is {states[mark]} and {in_files[mark]} times in the skills"
            for mark in sorted({*self.lessons, *states, *in_files})
            if len(states[mark]) != 1
            or self.lessons.get(mark) not in (None, *states[mark])
            or in_files[mark] != states[mark].count("approved")
        ]

    def __str__(self):
        done = {"turns": self.turns, "approvals": self.approvals, "memory entries": self.entries}
        done |= {"lessons": self.lessons, "agent tasks": self.answers}
        return ", ".join(f"{len(each)} {name}" for name, each in done.items())

    def _server(self, number):
        return self.servers[number % len(self.servers)]


def _is_whole(path):
    text = path.read_text("utf-8", errors="replace")
    return text.endswith("\n") and (not text.startswith("---") or bool(frontmatter.loads(text).metadata))
