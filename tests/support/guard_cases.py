"""Calls that a guard must and must not match, for the Python matcher and its JavaScript twin."""

import json
import random

HERE, WINDOWS = "/srv/shop", "C:\\Work\\Shop"
PATCH = "*** Begin Patch\n*** Update File: src/a.go\n+x\n*** {}\n+y\n*** End Patch"

# A guard's command: lines that it matches, and lines that it does not.
COMMANDS = {
    "npm install": (
        [
            "cd web && CI=1 npm install", "npm  install -D left-pad 2>&1 | tail -3", "npm i", "/usr/bin/npm install",
            "npm --prefix web install", "sudo -u me env A=1 timeout 60 npm install", "(cd web; npm install)",
            'echo "$(npm install)"', "echo `npm install`", "bash -lc 'cd web && npm install'", "npm \\\r\n install",
            "if true; then npm install; fi", "for d in a b; do npm install; done", "{ npm install; }", '"npm" install',
            "cat <<EOF\nit's text\nEOF\nnpm install", "case $x in a) npm install;; esac", "x=$((1<<2))\nnpm install",
            'cmd /c "cd web & npm.cmd install"', 'powershell -NoProfile -Command "npm install"', "npm install # it's",
            "npm --loglevel error install",
        ],
        [
            "pnpm install", 'git commit -m "drop npm install"', "cat <<EOF\nnpm install\nEOF", "echo npm install",
            "cat <<-'END' > a\n\tnpm install\n\tEND", "npm run install", "npm --silent run install", "npm uninstall x",
            "# npm install", "ls # ; npm install", "echo 'a; npm install'", "echo a\\; npm install", 'npm install "x',
            "git commit -m \"$(cat <<'EOF'\nDon't (ever)\nnpm install\nEOF\n)\"", "npm install --help", "npm", "",
            "command -v npm install", "steps=(npm install)", "grep -r 'npm install' .", "(" * 999 + "npm install",
            "ssh host 'npm install'", "echo '$(npm install)'", "cat <<A <<B\nx\nA\nnpm install\nB", "npm install -h",
            "cat <<EOF\n  EOF\nnpm install\nEOF",
        ],
    ),
    "git push --force": (
        ["git push origin main --force", "git -C web push -f", "git push -uf origin x", "git push origin +main"],
        [
            "git push", "git push --force-with-lease", "git stash push --force", "git push && rm --force x",
            "git push -nf",
        ],
    ),
    "git commit --no-verify": (["git commit -m x --no-verify", "git commit -nm x"], ['git commit -m "--no-verify"']),
    "rm -rf dist": (["rm -fr build ./dist/", "rm -R --force dist"], ["rm -r dist", "rm -rf distant"]),
    "git push * main": (["git push -u origin main", "git push origin HEAD:main"], ["git push origin main-2"]),
    "sudo": (["ls | sudo tee x"], ["ls", "echo sudo"]),
    "HUSKY=0 git commit": (["HUSKY=0 git commit -m x"], ["git commit -m x"]),
    "pip install": (
        ["python3 -m pip install x", "py -m pip install x"],
        ["uv pip install x", "python -m pip list", "pip3 install x"],
    ),
    "pytest": (["pytest -q"], ["uv run pytest"]),
    "Remove-Item -Recurse": (["remove-item x -recurse"], ["Remove-Item x -Force"]),
}  # fmt: skip
POWERSHELL = (
    [
        "$env:CI=1; NPM.CMD install", '& "C:\\Program Files\\nodejs\\npm.cmd" install', "npm `\n install",
        'cd "C:\\Work\\"; npm install', "if ($?) {npm install}", "$out = npm install", "iex 'npm install'",
    ],
    ["$text = @'\nit's\nnpm install\n'@", 'echo "a `"; npm install`""', "'npm install'", "echo a`; npm install"],
)  # fmt: skip
WRITES = (
    [
        ("Write", {"file_path": f"{HERE}/vendor/a/b.go"}), ("edit", {"filePath": "./src/../vendor/a"}),
        ("create", json.dumps({"path": "vendor/a"})), ("apply_patch", PATCH.format("Add File: vendor/a")),
        ("apply_patch", {"command": PATCH.format("Move to: vendor/a")}), ("replace", {"file_path": "vendor/a"}),
        ("bash", f"apply_patch <<'EOF'\n{PATCH.format('Delete File: vendor/a')}\nEOF"), ("bash", "rm -rf vendor"),
        ("shell", {"command": ["bash", "-lc", "echo 'x' >> vendor/a"]}), ("bash", "cd vendor && touch a"),
        ("exec_command", {"cmd": "sed -i s/a/b/ a", "workdir": f"{HERE}/vendor"}), ("bash", "cp a vendor/"),
        ("pwsh", "Set-Content -Value x -Path vendor\\a"), ("bash", "git rm vendor/a"), ("bash", "cp -t vendor a"),
        ("bash", "sed -ri s/a/b/ vendor/a"), ("bash", "perl -0pi -e s/a/b/ vendor/a"),
    ],
    [
        ("Read", {"file_path": "vendor/a"}), ("Write", {"file_path": "src/vendor/a", "content": "vendor/a"}),
        ("Write", {"file_path": "/srv/shop2/vendor/a"}), ("Write", {"file_path": "../vendor/a"}), ("Write", None),
        ("Write", {"file_path": "Vendor/a"}), ("Write", {"file_path": 7}), ("bash", "cat vendor/a > b 2>&1"),
        ("bash", "cp vendor/a b"), ("bash", "sed -n 1p vendor/a"), ("bash", "(cd vendor); touch a"), ("bash", [[]]),
        ("bash", "cd $OTHER && touch vendor/a"), ("bash", "cd ~/x; rm vendor/a"), ("bash", "wc < vendor/a"),
        ("str_replace_editor", {"command": "view", "path": "vendor/a"}), ("mcp__db__write", {"path": "vendor/a"}),
        ("bash", "cp -t out vendor/a vendor/b"), ("pwsh", "Copy-Item -Destination out -Path vendor\\a"),
        ("bash", "rsync -a src/ out/ --exclude-from vendor/list"), ("bash", "touch -r vendor/a b"),
        ("bash", "cd vendor && dir 2>NUL"), ("bash", "sed -i -e 1d -e vendor/d a"),
    ],
)  # fmt: skip
PATHS = [
    ("vendor/**", "c:/work/shop/VENDOR/a", WINDOWS, WINDOWS, True),
    ("vendor\\**", "/c/Work/Shop/vendor/a", WINDOWS, WINDOWS, True),
    ("vendor/**", "..\\vendor\\a", f"{WINDOWS}\\web", WINDOWS, True),
    ("vendor/**", "D:\\Work\\Shop\\vendor\\a", WINDOWS, WINDOWS, False),
    ("vendor/**", "vendor/a", f"{HERE}/web", HERE, False),
    ("*.lock", "web/yarn.lock", HERE, HERE, True),
    ("/*.md", "docs/a.md", HERE, HERE, False),
    ("src/**/生成/*.ts", "src/a/b/生成/c.ts", HERE, HERE, True),
    ("*a*a*a*a*a*a*a*a*a*b", "a" * 200, HERE, HERE, False),
]


def case(guard, tool, arguments, expected, cwd=HERE, root=""):
    return [[guard], tool, arguments, cwd, root], expected


def listed():
    for expected, side in ((True, 0), (False, 1)):
        for command, lines in COMMANDS.items():
            yield from (case({"command": command}, "Bash", {"command": line}, expected) for line in lines[side])
        for line in POWERSHELL[side]:
            yield case({"command": "npm install"}, "run_shell_command", {"command": line}, expected, WINDOWS)
        yield from (case({"path": "vendor/**"}, tool, arguments, expected) for tool, arguments in WRITES[side])
    for pattern, path, cwd, root, expected in PATHS:
        yield case({"path": pattern}, "Write", {"file_path": path}, expected, cwd, root)


def quoted(text):
    return "'" + text.replace("'", "'\\''") + "'"


def generated(count=400):
    """However a command is nested it still runs, and once it has been made text it never does."""
    rng = random.Random(14)
    running = [
        "cd web && {}".format, "{} | tail -1".format, "ls\n{}\nls".format, "( {}\n)".format, 'echo "$( {}\n)"'.format,
        "if true; then {}\nfi".format, lambda line: f"A=1 sh -c {quoted(line)}", "false || {}".format,
    ]  # fmt: skip
    inert = [
        lambda line: f"git commit -m {quoted(line)}",
        lambda line: f"cat <<'END{len(line)}'\n{line}\nEND{len(line)}\ntrue",
        lambda line: "".join(f"# {each}\n" for each in line.split("\n")) + "true",
    ]
    for _ in range(count):
        line, steps = "npm install", rng.choices(running + inert, k=rng.randint(1, 5))
        for step in steps:
            line = step(line)
        yield case({"command": "npm install"}, "bash", {"command": line}, not set(steps) & set(inert))


def noise(count=1500):
    """Calls of which nothing is known but that they must not raise."""
    rng = random.Random(15)
    pieces = [
        *" \n\"'`\\$(){}<>|&;#=^@é",
        " ",
        "npm install",
        "<<E",
        "cd ",
        "sh -c ",
        "cmd /c ",
        "vendor/a",
        "rm ",
        "sudo ",
    ]
    guards = [{"command": "npm install"}, {"path": "vendor/**"}]
    for _ in range(count):
        line = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        yield [guards, rng.choice(["bash", "pwsh"]), {"command": line}, rng.choice([HERE, WINDOWS]), ""]
