import subprocess

import pytest


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """A scratch user folder, so that neither git nor the product reads the real one."""
    folder = tmp_path / "user"
    folder.mkdir()
    from huggingface_hub.constants import HF_HOME

    for name, value in {"HOME": folder, "USERPROFILE": folder, "HF_HOME": HF_HOME}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return folder


@pytest.fixture
def git():
    def run(folder, *arguments):
        folder.mkdir(parents=True, exist_ok=True)
        options = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
        command = ["git", *(part for option in options for part in ("-c", option)), *map(str, arguments)]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return folder

    return run


@pytest.fixture
def repository(git, user_home):
    """`repository("code/shop", remote)` makes one with a history of its own."""

    def make(path, remote=None):
        folder = git(user_home / path, "init")
        git(folder, "commit", "--allow-empty", "-m", f"Start {path} for {remote}")
        return git(folder, "remote", "add", "origin", remote) if remote else folder

    return make


@pytest.fixture
def clone(git, user_home):
    """`clone(folder, "code/copy", remote)`. Without a remote, its origin is that folder."""

    def make(source, path, remote=None):
        git(user_home, "clone", source, path)
        return git(user_home / path, "remote", "set-url", "origin", remote) if remote else user_home / path

    return make


@pytest.fixture
def prompt():
    """`prompt(hub, folder, text)` is the block that a hook gives the first prompt of a new session."""
    from memtether.clients.hook_events import HookCall, answer

    sessions = iter(range(1000))

    def send(hub, folder, text):
        call = HookCall("prompt", "claude-code", f"session-{next(sessions)}", "1", "", text, [str(folder)])
        block = answer(hub, call)["text"]
        hub.capture_pending()
        return block

    return send
