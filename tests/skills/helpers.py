from itertools import count

from memoryhub.journal.models import Session
from memoryhub.skills.lessons import items
from tests.support.api import ok, turn

MARKER = "distilled-by: dsh-distill\n"


def draft(name="releasing", content="- Tag the release from main.", action="create", description="How to release."):
    return {"action": action, "skill": {"name": name, "description": description, "content": content}}


def shell(command, worked=True, result="done"):
    return {"name": "bash", "arguments": {"command": command}, "result": result, "ok": worked}


def skill_text(name, body="- Tag the release from main.", owned=True):
    return f"---\nname: {name}\ndescription: About {name}.\n{MARKER if owned else ''}---\n\n{body}\n"


class Team:
    def __init__(self, api, site, project, run_jobs):
        self.api, self.site, self.project, self.run_jobs = api, site, project, run_jobs
        self.skills = project / ".agents" / "skills"
        self._numbers = count(1)
        self.slug = self.say("Hello.", session="greeting")

    def say(self, message, session="s1", host="api", **more):
        accepted = self.api.ingest(
            turn(next(self._numbers), message, **more), cwd=self.project, session=session, host=host
        )
        self.run_jobs()
        return accepted["workspace"]

    def pending(self):
        return self.api.items("proposals", cwd=self.project, state="pending", plugin="distill")

    def decide(self, verdict, proposal=None, **body):
        return self.api.post(f"proposals/{(proposal or self.pending()[0])['id']}/{verdict}", body)

    def learn(self, message, **more):
        self.say(message, **more)
        return ok(self.decide("approve"))

    def lessons(self, state=None):
        return self.api.items("lessons", cwd=self.project, **({"state": state} if state else {}))

    def texts(self, state):
        return [lesson["text"] for lesson in self.lessons(state)]

    def teach(self, text, **more):
        return ok(self.api.post("lessons", {"cwd": self.project, "text": text, **more}))

    def judge(self, verdict, saying, **body):
        """Decide the newest lesson with that text."""
        id = max(lesson["id"] for lesson in self.lessons() if lesson["text"] == saying)
        return self.api.post(f"lessons/{id}/{verdict}", body)

    def written(self):
        """The items of every skill's file."""
        return [
            text for path in sorted(self.skills.glob("*/SKILL.md")) for text in items.texts(path.read_text("utf-8"))
        ]

    def file(self, name):
        return self.skills / name / "SKILL.md"

    def text(self, name):
        return self.file(name).read_text(encoding="utf-8")

    def write(self, name, *body, text=None, **more):
        self.file(name).parent.mkdir(parents=True, exist_ok=True)
        self.file(name).write_bytes((text or skill_text(name, *body, **more)).encode())

    def url(self, name, action="", place="project"):
        return f"/skills/{self.slug}/{place}/{name}/{action}"

    def act(self, name, action, place="project", **form):
        return self.site.post(self.url(name, action, place), form)

    def html(self, url, **query):
        response = self.site.get(url, query)
        assert response.status_code == 200, response.content.decode()
        return response.content.decode()

    def session_page(self, key="s1"):
        return self.html(f"/skills/reflection/{Session.objects.get(key=key).pk}")
