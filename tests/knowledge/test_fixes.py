import importlib
import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from memoryhub import plugins
from memoryhub.knowledge.fixes.models import Failure
from memoryhub.operations.retention import expire_tool_output
from tests.support.api import ok, turn


def missing(module="yaml", place="/home/ann/shop/load.py", line=3):
    frame = f'  File "{place}", line {line}, in <module>\n    import {module}'
    return f"Traceback (most recent call last):\n{frame}\nModuleNotFoundError: No module named '{module}'"


def run(command, result="done", worked=True):
    return {"name": "Bash", "arguments": {"command": command}, "result": result, "ok": worked}


def edit(path, old="", new=""):
    return {"name": "Edit", "arguments": {"file_path": path, "old_string": old, "new_string": new}, "ok": True}


FAILS, INSTALLS, WORKS = run("python load.py", missing(), False), run("pip install pyyaml"), run("python load.py")
AGAIN = missing(place="C:\\Users\\Li Wei\\shop\\report.py", line=88)


@pytest.fixture
def hint(api):
    return lambda output=AGAIN, **more: api.context(output, event="failure", **more)["recall"]


def test_a_fix_is_handed_over_for_the_same_error_and_no_other(base, api, hint):
    looks = [run("cat requirements.txt"), run("git status"), run("pip install yaml", "ERROR: No such package", False)]
    change = edit("/no-such-folder/shop/requirements.txt", "flask", "flask\npyyaml")
    base.add(turn(1, tools=[FAILS, *looks, INSTALLS, change, edit("NOTES.md"), WORKS], time="2026-03-02T10:00:00Z"))
    assert hint(command="python report.py").split("\n")[1:] == [
        "On 2026-03-02: `ModuleNotFoundError: No module named 'yaml'`",
        "- Failed: `python load.py`",
        "- Ran: `pip install pyyaml`",
        "- Edited: `requirements.txt`, from `flask` to `flask pyyaml`",
        "- Afterwards the same command worked.",
    ]
    assert "pyyaml" in hint(f"{AGAIN}\n" + "shutting down a worker\n" * 900)
    assert [hint(missing("requests")), hint("Exit code 1"), hint(""), hint(cwd="/elsewhere")] == [""] * 4
    assert "Ran:" not in api.context(AGAIN)["recall"]
    base.configure(recall={"fixes": False})
    assert hint() == ""


@pytest.mark.parametrize(
    "calls",
    [
        [INSTALLS],
        [WORKS],
        [run("python load.py -v 2>&1 | tail -5")],
        [INSTALLS, run("python other.py")],
        [INSTALLS, run("python load.py --help")],
        [INSTALLS, run("python load.py -k quick")],
        [INSTALLS, run("python load.py | tail -1", "3 failed, 2 passed")],
        [INSTALLS, run("python load.py", missing())],
        [INSTALLS, run("python load.py", "Cancelled", False)],
        [*(edit(f"file{n}.py") for n in range(9)), WORKS],
    ],
)
def test_nothing_is_learned_unless_something_is_seen_to_have_helped(base, hint, calls):
    base.add(turn(1, tools=[FAILS, *calls]))
    assert hint() == ""


@pytest.mark.parametrize(
    ("other", "is_a_fix"),
    [
        ("git checkout -- build.sh", False),
        ("rm build.sh", False),
        ("pip uninstall -y build.sh", False),
        ("bash build.sh", True),
        ("conda run -n shop ./build.sh", True),
    ],
)
def test_a_command_that_only_names_the_program_has_not_run_it(base, hint, other, is_a_fix):
    base.add(turn(1, tools=[run("./build.sh", missing(), False), run(other)]))
    assert (other in hint()) == is_a_fix


def test_what_did_not_help_and_what_ended_a_later_error_are_left_out(base, hint):
    later = run("python load.py", missing("toml"), False)
    base.add(turn(1, tools=[FAILS, run("pip install ruamel"), FAILS, INSTALLS, later, run("pip install toml"), WORKS]))
    assert [name in hint() for name in ("ruamel", "pyyaml", "toml")] == [False, True, False]
    assert [name in hint(missing("toml")) for name in ("pyyaml", "install toml")] == [False, True]


@pytest.mark.parametrize(
    ("failed", "error", "worked"),
    [
        ("npm install", "npm error ERESOLVE could not resolve vue", "npm install --legacy-peer-deps"),
        ("pytest tests", "bash: pytest: command not found", "uv run pytest tests"),
        (
            "python 导出.py",
            "UnicodeDecodeError: 'gbk' codec can't decode byte 0xac",
            "$env:PYTHONUTF8=1; python 导出.py",
        ),
        ("yarn build", "'yarn' 不是内部或外部命令，也不是可运行的程序", "pnpm build"),
    ],
)
def test_a_changed_command_can_be_the_fix(base, hint, failed, error, worked):
    base.add(turn(1, tools=[run(failed, error, False), run(worked)]))
    assert hint(error).endswith(f"- Worked: `{worked}`")


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("shell", lambda line: {"command": ["bash", "-lc", line]}, "Exit code: {code}\nOutput:\n{text}".format),
        ("exec_command", lambda line: {"cmd": line}, "Process exited with code {code}\n{text}".format),
        ("run_shell_command", lambda line: {"command": line}, "Output: {text}\nExit Code: {code}".format),
        ("bash", lambda line: line, "{text}\n[exit code: {code}]".format),
        ("bash", lambda line: {"command": line}, "{text}\n<exited with exit code {code}>".format),
        ("Shell", lambda line: {"command": line}, lambda code, text: json.dumps({"stderr": text, "exit_code": code})),
    ],
)
def test_each_hosts_calls_are_read_though_only_the_text_says_that_one_failed(base, hint, name, arguments, result):
    said = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock."
    calls = [("docker build .", 1, said), ("colima start", 0, ""), ("docker build .", 0, "built")]
    tools = [
        {"name": name, "arguments": arguments(line), "result": result(code=code, text=text), "ok": True}
        for line, code, text in calls
    ]
    patch = {"name": "apply_patch", "arguments": "*** Begin Patch\n*** Update File: Dockerfile\n", "ok": True}
    base.add(turn(1, tools=[*tools[:2], patch, tools[2]]))
    assert "- Ran: `colima start`\n- Edited: `Dockerfile`\n" in hint(said)


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (1, 3, 2)])
def test_a_fix_may_span_turns_that_come_in_any_order_but_not_sessions(base, hint, order):
    base.add(turn(1, tools=[INSTALLS, WORKS]), session="other")
    for number in order:
        assert hint() == ""
        base.add(turn(number, tools=[[FAILS, INSTALLS, WORKS][number - 1]]))
    assert "pyyaml" in hint()


def test_the_newer_of_two_fixes_is_handed_over(base, hint):
    base.add(turn(1, tools=[FAILS, run("uv sync"), WORKS], time="2026-03-09T10:00:00Z"), session="new")
    base.add(turn(1, tools=[FAILS, INSTALLS, WORKS], time="2026-03-02T10:00:00Z"), session="old")
    assert ("uv sync" in hint(), "pyyaml" in hint()) == (True, False)


def test_an_upgrade_reads_the_journal_that_is_already_there(base, hint, monkeypatch):
    monkeypatch.setattr("memoryhub.knowledge.fixes.learning._BATCH_TURNS", 2)
    base.add(*(turn(number, tools=[call]) for number, call in enumerate([WORKS, WORKS, FAILS, INSTALLS, WORKS])))
    Failure.objects.all().delete()
    importlib.import_module("memoryhub.knowledge.migrations.0003_fixes").read_old_journals(apps, None)
    base.run_jobs()
    assert "pyyaml" in hint()


def test_the_page_and_the_overview_count_errors_and_a_fix_can_be_dismissed(base, hint, site, workspace):
    def overview():
        found = plugins.named("knowledge").recurring([workspace], timezone.now() - timedelta(days=7))
        return found.handed, [(error.times, bool(error.text)) for error in found.errors]

    assert "No errors yet" in site.get("/knowledge/fixes/").text
    base.add(turn(1, tools=[FAILS, FAILS, run("pip install '<b>pyyaml'"), WORKS, run("make", "No rule for x", False)]))
    assert hint(session="next")
    page = site.get("/knowledge/fixes/").text
    assert all(text in page for text in ("Failed 2 times", "Fix handed over 1 time", "&lt;b&gt;pyyaml"))
    assert "No rule" not in page
    assert overview() == (1, [])
    base.add(turn(1, tools=[FAILS]), session="again")
    assert overview() == (1, [(2, True)])

    address = f"/knowledge/fixes/{Failure.objects.exclude(fix=None).get().pk}/dismiss"
    site.post(address)
    base.add(turn(1, tools=[FAILS, INSTALLS, WORKS]), session="later")
    assert (hint(), overview()) == ("", (1, []))
    assert "Dismissed" in site.get("/knowledge/fixes/").text
    site.post(address, {"undo": "1"})
    assert "pyyaml" in hint()


def test_forgetting_reaches_fixes(base, api, hint, site):
    base.add(turn(1, tools=[FAILS, run("pip install -i zanzibar-mirror pyyaml"), WORKS]))
    ok(api.post("forget", {"text": "zanzibar-mirror"}))
    base.run_jobs()
    assert "pyyaml" in hint() and "zanzibar" not in hint() + site.get("/knowledge/fixes/").text
    before = Failure.objects.get().signature
    ok(api.post("forget", {"text": "named 'yaml'"}))
    base.run_jobs()
    assert Failure.objects.get().signature != before
    ok(api.post("forget", {"session": "s1"}))
    assert (hint(), Failure.objects.count()) == ("", 0)


def test_an_expired_output_leaves_the_page_while_its_fix_stays(base, api, hint, site):
    base.add(turn(1, tools=[FAILS, INSTALLS, WORKS], time="2020-03-02T10:00:00Z"))
    assert "No module named" in site.get("/knowledge/fixes/").text
    api.configure("retention", {"toolOutputDays": 30})
    expire_tool_output()
    assert "No module named" not in site.get("/knowledge/fixes/").text
    assert "pyyaml" in hint()
