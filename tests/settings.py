"""The product's settings, cut off from the real user's folders."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="memoryhub-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("MEMORYHUB_", "DSH_", "CLAUDE_", "CODEX_", "XDG_"))]:
    del os.environ[_name]
os.environ.update(MEMORYHUB_HOME=_scratch, TZ="UTC", LANG="C.UTF-8", LC_ALL="C.UTF-8")
# Containers often set this, and then every server and command that a test starts compiles the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from memoryhub.settings import *  # noqa: E402, F403
from memoryhub.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in production: an in-memory database locks differently between threads.
    DATABASES["default"]["TEST"] = {"NAME": f"{_scratch}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
