"""Run by scripts/check-package with the Python that memoryhub was installed into."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

import memoryhub

SOURCE = Path(__file__).resolve().parents[2]
COMMAND = Path(sys.executable).with_name("memoryhub")


def check_files():
    installed = Path(memoryhub.__file__).parent
    assert installed.is_relative_to(sys.prefix), installed
    places = {"memoryhub": SOURCE / "memoryhub", "templates": SOURCE, "static": SOURCE}
    files = [(path, base) for name, base in places.items() for path in (SOURCE / name).rglob("*") if path.is_file()]
    wanted = [path.relative_to(base) for path, base in files if path.suffix != ".po"]
    missing = [str(path) for path in wanted if not (installed / path).exists() and path.name != "ruff.toml"]
    assert not missing, f"not in the package: {missing}"


def wait_for(check):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := check():
                return value
        time.sleep(0.2)
    raise TimeoutError


def check_main_job(api, home):
    def get(path, **query):
        return api.get(f"/api/v1/{path}", params=query).raise_for_status().json()

    wait_for(lambda: (jobs := get("jobs/summary"))["due"] == jobs["running"] == 0)
    assert get("jobs/summary")["failed"] == 0
    proposal = get("proposals", state="pending")["items"][0]
    api.post(f"/api/v1/proposals/{proposal['id']}/approve").raise_for_status()
    assert list(home.glob(f"workspaces/*/.agents/skills/{proposal['name']}/SKILL.md"))
    document = get("knowledge/documents")["items"][0]
    assert get("knowledge/search", workspace=document["workspace"], q=document["title"])["hits"]
    context = api.post("/api/v1/context", json={"workspace": document["workspace"], "q": document["title"]}).json()
    assert context["system"] and not context["problems"], context


def check_pages(browser, link):
    overview = browser.get(link, headers={"Accept-Language": "zh-CN"}).raise_for_status().text
    assert "收件箱" in overview
    files = set()
    for path in set(re.findall(r'<a href="(/[\w/]*)"', overview)) | {"/api/v1/docs"}:
        files |= set(re.findall(r'"(/static/[^"#]+)', browser.get(path).raise_for_status().text))
    assert len(files) > 5, files
    for path in files:
        browser.get(path).raise_for_status()


def check_dsh_plugin(env, folder):
    (folder / ".dsh").mkdir()
    subprocess.run([COMMAND, "connect", "dsh"], env=env, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    assert list((folder / ".dsh").rglob("memoryhub.mjs"))


def main(folder):
    check_files()
    home, log = folder / "data", folder / "log"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "MEMORYHUB_HOME": str(home), "LANG": "C.UTF-8"}
    options = {"base_url": f"http://127.0.0.1:{port}", "timeout": 60, "trust_env": False, "follow_redirects": True}
    serve = [COMMAND, "serve", "--demo", "--port", str(port)]
    with (
        log.open("w") as output,
        subprocess.Popen(serve, env=env, cwd=folder, stdout=output, stderr=output) as server,
        httpx.Client(**options) as api,
        httpx.Client(**options) as browser,
    ):
        try:
            wait_for(lambda: server.poll() is not None or api.get("/healthz").is_success)
            api.headers["Authorization"] = f"Bearer {(home / 'token').read_text()}"
            check_main_job(api, home)
            check_pages(browser, re.search(r"http\S+/login\?code=\S+", log.read_text())[0])
            check_dsh_plugin(env, folder)
        except BaseException:
            print(log.read_text(), file=sys.stderr)
            raise
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
