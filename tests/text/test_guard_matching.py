import subprocess
import sys

from memoryhub.text.calls.guards import fired
from tests.support import guard_cases


def wrong(cases):
    return [(call, expected) for call, expected in cases if bool(fired(*call)) != expected]


def test_commands_are_parsed_and_paths_start_at_the_checkout():
    assert wrong(guard_cases.listed()) == []


def test_nesting_keeps_a_command_running_and_quoting_never_does():
    assert wrong(guard_cases.generated()) == []


def test_noise_matches_only_where_it_holds_the_pattern():
    hits = [(guard, call[2]["command"]) for call in guard_cases.noise() for guard in fired(*call)]
    assert hits
    assert all(("npm install" if "command" in guard else "vendor") in line for guard, line in hits)


def test_a_block_comes_first_and_says_what_matched():
    guards = [{"mode": "remind", "command": "npm"}, {"mode": "block", "path": "*.log"}]
    found = fired(guards, "Bash", {"command": "cd web && CI=1 npm ci > out.log"}, "/srv/shop")
    assert [(guard["mode"], guard["call"]) for guard in found] == [("block", "web/out.log"), ("remind", "CI=1 npm ci")]


def test_the_matcher_loads_no_other_module():
    code = "import sys; known = {*sys.modules}; import memoryhub.text.calls.guards; print(*{*sys.modules} - known)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} == {"memoryhub"}
