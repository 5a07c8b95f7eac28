import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from memtether.cli.app import app
from memtether.clients import places
from memtether.clients.ollama import ollama_url
from memtether.errors import Unavailable


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def states():
    return {row["id"]: row["state"] for row in json.loads(run("clients", "--json").stdout)}


def findings():
    result = run("doctor", "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["ok"] else 1)
    return {check["name"]: (check["result"], check["detail"]) for check in report["checks"]}


@pytest.fixture
def installed(user_home):
    for folder in (".cursor", ".codex"):
        (user_home / folder).mkdir()


class Ollama(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/api/tags" else 404)
        self.end_headers()
        self.wfile.write(b'{"models": []}')


def test_connect_all_then_disconnect_all(keyword_hub, installed, user_home):
    result = run("connect", "--all", "--yes")
    assert result.exit_code == 0 and "127.0.0.1:8900/v1" in result.stdout and "/hooks" in result.stdout
    (key,) = re.findall(r"mt_sk_\w+", result.stdout)
    assert keyword_hub.authenticate(key).default_namespace == "personal"
    assert [name for name, state in states().items() if state != "not found"] == ["codex", "cursor"]
    assert "already set up" in run("connect", "--all").stdout
    assert run("disconnect", "--all", "--yes").exit_code == 0
    assert not [path for path in user_home.rglob("*") if path.is_file()]


def test_nothing_is_written_in_a_dry_run_or_without_consent(installed, home, user_home):
    assert "hooks.json" in run("connect", "--all", "--dry-run").stdout
    assert "--yes" in str(run("connect", "cursor").exception)
    assert not home.exists() and not [path for path in user_home.rglob("*") if path.is_file()]


def test_a_broken_file_is_named_and_fails_the_command_but_not_the_other_clients(installed, user_home):
    (broken := user_home / ".cursor/mcp.json").write_text("{oops")
    result = run("connect", "--all", "--yes")
    assert result.exit_code == 1 and str(broken) in result.stderr and broken.read_text() == "{oops"
    assert (states()["cursor"], states()["codex"]) == ("broken", "connected")


def test_a_running_ollama_becomes_an_upstream_once(keyword_hub, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Ollama) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        run("connect", "--all", "--yes")
        run("connect", "--all", "--yes")
        server.shutdown()
    assert [(each.protocol, each.base_url) for each in keyword_hub.settings.upstreams] == [("ollama", ollama_url())]


@pytest.mark.parametrize(
    ("setting", "url"),
    [("", "http://127.0.0.1:11434"), ("0.0.0.0:9", "http://127.0.0.1:9"), ("https://[::1]/", "https://[::1]:443")],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, setting, url):
    monkeypatch.setenv("OLLAMA_HOST", setting)
    assert ollama_url() == url


def test_the_service_is_installed_only_when_asked(fake_program, monkeypatch):
    monkeypatch.setattr(places, "system", lambda: "linux")
    calls = fake_program("systemctl")
    assert "service install" in run("connect", "--all", "--yes").stdout and calls() == []
    assert run("connect", "--all", "--yes", "--service").exit_code == 0 and "enable" in calls()[-1]
    assert "Removed" in run("service", "uninstall").stdout


def test_a_projection_follows_changes_and_erasure(keyword_hub, tmp_path):
    (file := tmp_path / "MEMORY.md").write_text("# Mine\n")
    memory = keyword_hub.remember("My editor is Vim")
    assert run("project", file).exit_code == 0 and "Vim" in file.read_text()
    keyword_hub.correct(memory.id, "My editor is Zed")
    assert "Zed" in file.read_text() and "Vim" not in file.read_text()
    keyword_hub.erase(memory.id)
    assert "Zed" not in file.read_text()
    assert [row["path"] for row in json.loads(run("project", "--json").stdout)] == [str(file)]
    run("project", file, "--remove")
    assert file.read_text() == "# Mine\n"


def test_personal_memories_enter_a_repository_only_by_name(keyword_hub, tmp_path, git):
    file = git(tmp_path / "api", "init") / "AGENTS.md"
    keyword_hub.remember("I am allergic to peanuts")
    project = keyword_hub.locate(file.parent)
    keyword_hub.remember("We decided to use Postgres", namespace=project)
    keyword_hub.remember("My sister is allergic to peanuts", namespace=project)
    run("project", file)
    assert "Postgres" in file.read_text() and "peanuts" not in file.read_text()
    run("project", file, "-n", "personal")
    assert "peanuts" in file.read_text()


def test_doctor_passes_a_sound_home_and_leaves_nothing_in_it(hub, installed):
    run("connect", "cursor", "--yes")
    found = findings()
    assert {found[name][0] for name in ("config", "write", "index", "read", "model", "capture", "cursor")} == {"ok"}
    assert found["codex"][0] == found["service"][0] == "warning"
    assert hub.memories() == []


def test_doctor_says_how_to_mend_each_fault(keyword_hub, installed, clock, monkeypatch):
    def offline(name):
        raise Unavailable(f"{name} could not be fetched.")

    clock.now = clock.now.replace(year=2020)
    keyword_hub.turn("We deploy on Tuesdays", key="1", conversation="c")
    run("connect", "cursor", "--yes")
    keyword_hub.revoke_token("cursor")
    monkeypatch.setattr("memtether.inference.slot.load_embedder", offline)
    keyword_hub.configure({"embedding.model": "absent"})
    found = findings()
    assert {found[name][0] for name in ("cursor", "model", "capture")} == {"failed"}
    assert "memtether connect cursor" in found["cursor"][1] and "memtether serve" in found["capture"][1]


@pytest.mark.parametrize(("file", "check"), [("config.yaml", "config"), ("memory.db", "database")])
def test_doctor_names_a_damaged_file(home, file, check):
    home.mkdir()
    (home / file).write_text("not: [what it should be" * 50)
    result, detail = findings()[check]
    assert result == "failed" and file in detail


def test_doctor_warns_of_a_synced_home(keyword_hub, tmp_path):
    (tmp_path / "Dropbox").mkdir()
    keyword_hub.configure({"storage.database_path": str(tmp_path / "Dropbox/memory.db")})
    assert findings()["home"][0] == "warning"
