import random
import string
import uuid
from itertools import combinations

import pytest

from memoryhub.knowledge.fixes import errors

# Each is another error. Those that are alike differ in the one thing that matters.
OUTPUTS = [
    "Traceback (most recent call last):\n  File \"{path}\", line {n}, in f\n    raise KeyError(k)\nKeyError: 'price'",
    "Traceback (most recent call last):\n  File \"{path}\", line {n}, in f\nKeyError: 'stock'",
    "{path}({n},{n}): error TS2307: Cannot find module '@shop/core'.\nFound {n} errors.",
    "{path}({n},{n}): error TS2307: Cannot find module '@shop/cart'.",
    "{path}:{n}:{n}: undefined: NewCart",
    "{path}:{n}:{n}: undefined: NewOrder",
    "error[E0432]: unresolved import `serde`\n --> {path}:{n}:{n}\nerror: could not compile `shop`",
    "OperationalError: connection to server on port 5432 failed: Connection refused",
    "error: Cannot find package 'zod' from '{path}'",
    "Error: listen EADDRINUSE: address already in use :::{n}\n    at listen ({path}:{n}:{n})",
    "Error: EACCES: permission denied, open '{path}'",
    "FileNotFoundError: [Errno 2] No such file or directory: '{folder}prices.csv'",
    "FileNotFoundError: [Errno 2] No such file or directory: '{folder}.env'",
    "{time} ERROR request {uuid} to https://pay.example/v1/{n} ended with status 401 after {n}ms",
    "{time} ERROR request {uuid} to https://pay.example/v1/{n} ended with status 503 after {n}ms",
    "fatal: bad object {hex}",
    "Error: connect ECONNREFUSED 127.0.0.1:5432",
    "Error: connect ECONNREFUSED 127.0.0.1:6379",
    "Error: Cannot find module 'lodash/core'",
    "Error: Cannot find module 'rxjs/core'",
    "Error: Cannot find module '/{word}/cart.js'",
    "{path}:{n}:{n}: fatal error: openssl/ssl.h: No such file or directory",
    "{path}:{n}:{n}: fatal error: mbedtls/ssl.h: No such file or directory",
    "{path}:{n}:{n}: no required module provides package git.example/a/uuid",
    "{path}:{n}:{n}: no required module provides package git.example/b/router",
    "ImportError: libssl.so.1.1: cannot open shared object file",
    "ImportError: libssl.so.3: cannot open shared object file",
    "{path}:{n}: error: cannot find symbol\n  symbol:   class Gson",
    "{path}:{n}: error: cannot find symbol\n  symbol:   variable count",
    "Error response from daemon: container {hex} is not running (request id: {token})",
    "RuntimeError: <Pool object at 0x{hex}> is closed, job_{token} was dropped by pid {n}",
    "E   sqlite3.OperationalError: no such table: carts\nFAILED tests/test_{word}.py::test_{word} - sqlite3.Operati...",
    "E   assert 3 == 4\nFAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed in {n}s",
    "E   assert 3 == 4\nFAILED tests/test_cart.py::test_count - assert 3 == 4\n1 failed in {n}s",
    "E   assert 5 == 4\nFAILED tests/test_cart.py::test_count - assert 5 == 4\n1 failed in {n}s",
    "error: subprocess-exited-with-error\n  Error: pg_config executable not found.",
    "error: subprocess-exited-with-error\n  error: Microsoft Visual C++ 14.0 or greater is required.",
    'error during build:\nRollup failed to resolve import "dayjs" from "{path}".',
    'error during build:\nRollup failed to resolve import "axios" from "{path}".',
    'npm error Missing script: "lint"\nnpm error A complete log of this run can be found in: {path}',
    "{shell}: line {n}: rg: command not found",
    "{shell}: line {n}: jq: command not found",
    "PermissionError: [WinError 32] 另一个程序正在使用此文件，进程无法访问。: '{path}'",
    "错误：无法连接到数据库 {path}，已重试 {n} 次",
]


class Particulars(random.Random):
    def __getitem__(self, name):
        word = "".join(self.choices(string.ascii_lowercase, k=self.randint(3, 9)))
        folder = self.choice(
            [f"/home/{word}/app/", f"C:\\Users\\{word}\\", f"src/{word}/", f"../{word}-2/", "D:/项目/"]
        )
        return {
            "word": word,
            "folder": folder,
            "path": f"{folder}{word}.{self.choice(['py', 'ts', 'go'])}",
            "n": self.randint(1, 60_000),
            "uuid": uuid.UUID(int=self.getrandbits(128)),
            "hex": f"{self.getrandbits(48):012x}0",
            "token": f"{word[:3]}{self.randint(10, 99)}{word.upper()}",
            "time": f"2026-03-{self.randint(10, 28)}T10:{self.randint(10, 59)}:00Z",
            "shell": self.choice(["bash", "/bin/bash", "/bin/sh"]),
        }[name]

    def printed(self, template):
        lines = [f"Building {self['word']}", "npm warn deprecated: cannot be maintained"][: self.randint(0, 2)]
        lines += [
            self.choice(["{}", "\x1b[31m{}\x1b[0m"]).format(line) for line in template.format_map(self).split("\n")
        ]
        return self.choice(["", "Exit code 1\n"]) + self.choice(["\n", "\r\n"]).join(lines)


@pytest.mark.parametrize("template", OUTPUTS)
def test_an_error_is_the_same_under_other_paths_numbers_and_ids(template):
    chance = Particulars(template)
    first = errors.find(chance.printed(template))
    for output in (chance.printed(template) for _ in range(40)):
        assert errors.find(output).is_like(first.causes), (output, first.line)


def test_different_errors_are_never_alike():
    chance = Particulars(1)
    for _ in range(10):
        for one, other in combinations([errors.find(chance.printed(template)) for template in OUTPUTS], 2):
            assert not one.is_like(other.causes), (one.line, other.line)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Exit code 1",
        "FAIL\n2 failed, 3 passed",
        "AssertionError",
        "make: *** [all] Error 2",
        "Error: 1",
        "ERROR a/b.c",
    ],
)
def test_an_output_that_names_no_cause_has_no_signature(output):
    assert errors.find(output) is None


def test_lines_that_a_terminal_broke_are_joined():
    lines = [f"{word} " * 30 for word in ("fetching", "linking")] + ["Error: " + "the cart service " * 9 + "is down"]
    broken = "\n".join(line[at : at + 61] for line in lines for at in range(0, len(line), 61))
    assert errors.find(broken) == errors.find("\n".join(lines))


def test_any_text_can_be_read():
    chance, pieces = (
        random.Random(2),
        [*"/\\'\":{}()[]\n\r\x1b\ud800 .1错", "Error: ", "not found", "FAIL ", "line ", "C:"],
    )
    for _ in range(500):
        error = errors.find("".join(chance.choices(pieces, k=chance.randrange(60))))
        assert error is None or (error.line and "\n" not in error.line and error.is_like(error.causes))
