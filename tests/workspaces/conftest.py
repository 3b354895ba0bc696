import pytest

from tests.workspaces.helpers import commit, git


@pytest.fixture
def repository(tmp_path):
    """repository("a/shop", remote) makes one with a commit of its own."""

    def make(name, remote=""):
        folder = tmp_path.resolve() / name
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-b", "main")
        commit(folder)
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    return make
