import itertools
import subprocess

from tests.support.api import ok

_numbers = itertools.count()


def git(folder, *arguments):
    options = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", "-C", folder, *options, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", f"Commit {next(_numbers)}")


def clone(origin, folder, remote=""):
    git(origin.parent, "clone", origin, folder)
    if remote:
        git(folder, "remote", "set-url", "origin", remote)
    return folder


def skills_in(folder, place=".agents/skills"):
    return "".join(path.read_text("utf-8") for path in sorted(folder.glob(f"{place}/*/SKILL.md")))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}


def teach(api, cwd, text, skill="conventions"):
    return ok(api.post("lessons", {"cwd": str(cwd), "text": text, "skill": skill}))


def slug_of(api, cwd, **about):
    return api.ingest("hello", cwd=cwd, **({"session": f"s{next(_numbers)}"} | about))["workspace"]


def recalled(api, prompt, cwd, **about):
    answer = api.context(prompt, cwd, **about)
    assert answer["problems"] == []
    return answer["system"] + answer["recall"]
