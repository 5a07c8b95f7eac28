import json

import pytest
from typer.testing import CliRunner

from memtether.cli import found
from memtether.cli.app import app


@pytest.fixture
def run(keyword_hub, user_home, monkeypatch):
    histories = {
        ".claude/projects/app/s1.jsonl": {"type": "user", "sessionId": "s1", "message": {"content": "I live in Leeds"}},
        ".copilot/session-state/s2/events.jsonl": {"type": "user.message", "data": {"content": "I keep bees"}},
    }
    for name, line in histories.items():
        (user_home / name).parent.mkdir(parents=True)
        (user_home / name).write_text(json.dumps(line))
    monkeypatch.chdir(user_home)
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, **options)


def imported(hub):
    return sorted(each.source for each in hub.imports())


def test_histories_are_listed_and_only_those_chosen_are_imported(run, keyword_hub):
    listed = run("import", "--found").stdout
    assert "copilot-cli" in listed and "1 kB" in listed and "Claude Code deletes its transcripts after 30" in listed
    assert "import --found" in run("connect", "claude-code", "--yes", "--no-service").stdout
    assert run("import", "--found", "--preview").exit_code == 0 and imported(keyword_hub) == []
    assert "No history of cursor" in str(run("import", "--found", "--only", "cursor").exception)
    run("import", "--found", "--only", "copilot-cli")
    assert imported(keyword_hub) == ["copilot-cli"]


def test_a_person_is_asked_about_each(run, keyword_hub, monkeypatch):
    monkeypatch.setattr(found, "_has_terminal", lambda: True)
    run("import", "--found", input="y\nn\n")
    assert imported(keyword_hub) == ["claude-code"]


def test_a_damaged_history_does_not_stop_the_others(run, keyword_hub, user_home):
    (user_home / ".claude/projects/app/s1.jsonl").write_text("{cut")
    assert run("import", "--found", "--yes").exit_code == 1
    assert imported(keyword_hub) == ["copilot-cli"]
