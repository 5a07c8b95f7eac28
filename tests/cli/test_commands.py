import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.main

import memtether
from memtether import Hub
from memtether.cli import doctor
from memtether.cli.app import app
from memtether.home.projects import path_namespace


@pytest.fixture
def cli(home, run_command):
    """The command, in a home with no model."""
    home.mkdir()
    (home / "config.yaml").write_text("embedding: {model: null}\n", encoding="utf-8")
    return run_command


@pytest.fixture
def remember(cli):
    return lambda *arguments: cli("remember", *arguments, "--json")["id"]


def contents(listed):
    return [each.get("memory", each)["content"] for each in listed]


def commands(group, path=()):
    for name, command in group.commands.items():
        yield (*path, name), command
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))


def test_every_command_has_help(cli):
    for path, command in commands(typer.main.get_command(app)):
        assert command.help, path
    assert "remember" in cli("--help")
    assert cli("--version").strip() == memtether.__version__


def test_init_says_what_is_kept_and_for_how_long(cli, home):
    said = cli("init")
    assert all(each in said for each in (str(home), "Messages", "180d", "90d", "pause"))


def test_remember_search_list_and_context(cli, remember):
    id = remember("The kettle is copper", "--type", "decision", "--tag", "kitchen", "-n", "house", "--owner", "ann")
    remember("The lamp is brass")
    assert id in cli("search", "kettle", "-n", "house")
    assert "No memory matches" in cli("search", "kettle")
    assert contents(cli("search", "kettle lamp", "-n", "house", "-n", "personal", "--tag", "kitchen", "--json")) == [
        "The kettle is copper"
    ]
    assert contents(cli("list", "--json")) == ["The lamp is brass", "The kettle is copper"]
    assert id in cli("list", "--type", "decision", "--owner", "ann")
    assert "brass" in cli("context", "lamp")
    assert contents(cli("context", "lamp", "--json")["hits"]) == ["The lamp is brass"]


def test_observe_keeps_the_message_as_evidence(cli):
    assert "Nothing" in cli("observe", "thanks")
    (memory,) = cli("observe", "Remember that I play the oboe.", "--json")
    assert "Remember that I play the oboe." in cli("history", memory["id"])
    assert "oboe" in cli("search", "oboe", "--messages")
    assert cli("search", "oboe", "--messages", "--json")[0]["message"]["source"] == "cli"
    assert "namespace only" in cli("search", "oboe", "--messages", "--tag", "music", code=1)


def test_a_key_that_expired_before_the_store_knew(cli, home, clock):
    clock.now = clock.now.replace(year=2024)
    with Hub.open(home, clock=clock) as hub:
        id = hub.remember("The API key is valid").id
    cli("correct", id, "The API key is expired", "--valid-from", "2024-09-15")

    assert "is expired" in cli("search", "API key", "--valid-at", "2024-09-16")
    (hit,) = cli("search", "API key", "--valid-at", "2024-09-16", "--known-at", "2024-09-16", "--json")
    assert (hit["memory"]["content"], hit["memory"]["valid_to"]) == ("The API key is valid", None)
    assert contents(cli("list", "--valid-at", "2024-09-14", "--json")) == ["The API key is valid"]
    assert [version["version"] for version in cli("history", id, "--json")] == [1, 2, 2]
    assert "version 2" in cli("correct", id, "It is lost", "--expected-version", "1", code=1)


def test_retire_revive_pin_and_feedback(cli, remember):
    id = remember("The kettle is copper")
    assert cli("retire", id, "--json")["status"] == "retired"
    assert "No memories" in cli("list")
    assert cli("revive", id, "--json")["status"] == "active"
    assert [cli("pin", id, *flag, "--json")["pinned"] for flag in ([], ["--off"])] == [True, False]
    assert "0.550" in cli("feedback", id, 1)
    assert cli("feedback", id, 0, "--json")["q_value"] == pytest.approx(0.495)


def test_conflicts_are_listed_resolved_and_undone(cli, remember):
    assert "No conflicts" in cli("conflicts")
    remember("My phone is 13812345678")
    assert "memtether conflicts" in cli("remember", "My phone is 13900001111")
    (conflict,) = cli("conflicts", "--json")
    assert conflict["id"] in cli("conflicts")

    assert cli("conflicts", "resolve", conflict["id"], "keep-both", "--json")[0]["resolution"] == "keep_both"
    cli("conflicts", "undo", conflict["id"])
    assert "--namespace" in cli("conflicts", "-n", "work", "resolve", "keep-old", "--all", code=1)
    cli("conflicts", "resolve", "keep-old", "--all")
    assert contents(cli("list", "--json")) == ["My phone is 13812345678"]
    assert "keep_old (cli)" in cli("conflicts", "--resolved")
    assert cli("conflicts", "undo", conflict["id"], "--json")[0]["resolution"] is None
    (merged,) = cli("conflicts", "resolve", "merge", conflict["id"], "--text", "I have two phones", "--json")
    assert merged["new"]["content"] == "I have two phones"


def test_erase_by_id_conversation_and_namespace(cli, remember, home):
    with Hub.open(home) as hub:
        hub.observe("Remember that I play the oboe.", conversation="music")
    remember("The lamp is brass", "-n", "house")
    id, backup = remember("The kettle is copper"), cli("backup").strip()
    assert backup in cli("erase", id)
    assert cli("erase", "--conversation", "music", "--yes", "--json")["messages"] == 1
    assert cli("erase", "--namespace", "house", "--yes", "--json")["memories"] == 1
    assert cli("list", "--json") == []


@pytest.mark.parametrize(
    "command", [("erase", "--namespace", "personal"), ("erase", "--conversation", "chat"), ("restore", "old.db")]
)
def test_nothing_prompts_without_a_terminal(cli, remember, command, tmp_path, monkeypatch):
    remember("The kettle is copper")
    monkeypatch.chdir(tmp_path)
    cli("backup", "old.db")
    assert "--yes" in cli(*command, code=1)
    assert len(cli("list", "--json")) == 1


def test_on_a_terminal_erase_asks_first(cli, remember, monkeypatch):
    id, terminal = remember("The kettle is copper"), io.StringIO("n\ny\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    cli("erase", id, code=1)
    assert "The kettle is copper" in cli("erase", id)
    assert cli("list", "--json") == []


def test_tokens_are_created_listed_and_revoked(cli):
    secret = cli("token", "create", "laptop", "--shared", "--read-only").strip()
    assert secret.startswith("mt_sk_")
    assert cli("token", "create", "phone", "--json")["token"]["namespaces"] == ["phone"]
    cli("token", "revoke", "phone")
    assert [bool(token["revoked_at"]) for token in cli("token", "list", "--json")] == [False, True]
    assert "read-only" in (listed := cli("token", "list"))
    assert secret not in listed


def test_config_lists_shows_and_sets(cli):
    assert cli("config", "memory.confidence_threshold", "0.8", "--json") == 0.8
    assert cli("config", "memory", "--json")["memory.confidence_threshold"] == 0.8
    assert cli("config", "http.access_token").strip() not in cli("config")
    assert "Did you mean" in cli("config", "memory.treshold", "1", code=1)


def test_pause_and_resume(cli):
    cli("pause")
    assert "paused" in cli("observe", "Remember that I play the oboe.")
    cli("resume")
    assert cli("observe", "Remember that I play the oboe.", "--json")


def test_backup_restore_and_compact(cli, remember, tmp_path):
    remember("The kettle is copper")
    assert cli("backup", tmp_path / "copy.db").strip() == str(tmp_path / "copy.db")
    remember("The lamp is brass")
    assert "before-restore" in cli("restore", tmp_path / "copy.db", "--yes")
    assert "Gave back" in cli("compact")
    assert contents(cli("list", "--json")) == ["The kettle is copper"]


def test_retrain_passes_on_the_users_labels(cli, home, monkeypatch):
    trained = []
    monkeypatch.setattr("memtether.engine.reviews.retrain", lambda _, cache, labels: trained.append((cache, labels)))
    with Hub.open(home) as hub:
        hub.observe("Remember that I play the oboe.")
        hub.label_capture(1, keep=False)
    assert "1 labels" in cli("retrain")
    assert [(cache, [each.label for each in labels]) for cache, labels in trained] == [(home / "cache", ["none"])]


@pytest.mark.skipif(os.name != "posix", reason="Elsewhere the dashboard is a child process.")
def test_dashboard_and_demo_start_streamlit_on_the_right_home(cli, home, tmp_path, monkeypatch):
    started = []

    def execute(_, command):
        started.append(SimpleNamespace(command=command, home=Path(os.environ["MEMTETHER_HOME"])))
        sys.exit(0)

    monkeypatch.setattr(os, "execv", execute)
    monkeypatch.setattr("memtether.demo.build_demo", lambda folder, _: folder)
    cli("dashboard", "--port", 8600, "--no-open")
    assert str(tmp_path / "demo") in cli("demo", "--home", tmp_path / "demo", "--no-open")
    cli("demo", "--home", tmp_path / "demo")
    assert [each.home for each in started] == [home, tmp_path / "demo"]
    assert started[0].command[-2:] == ["--server.port=8600", "--server.headless=true"]


def test_search_reads_every_project_and_context_the_one_here(cli, remember, tmp_path, monkeypatch):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    remember("Sessions are cached in Redis", "--pin", "-n", path_namespace(tmp_path / "shop" / ".git"))
    monkeypatch.chdir(tmp_path)
    assert "project:shop" in cli("search", "Redis")
    assert "Redis" not in cli("context", "Where are sessions cached?")
    monkeypatch.chdir(tmp_path / "shop")
    assert "Redis" in cli("context", "Where are sessions cached?")


def test_a_dash_reads_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("水壶是铜的\r\n".encode("utf-8-sig"))))
    assert cli("remember", "-", "--json")["content"] == "水壶是铜的"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("水壶是铜的".encode("gb18030"))))
    assert "not UTF-8" in cli("remember", "-", code=1)


@pytest.mark.parametrize("day", ["2026/9/6", "2026.09.06", "2026-9-6", "2026年9月6日", "2026/9/6 08:00+08:00"])
def test_a_date_that_starts_with_its_year_is_read_however_it_is_spelt(cli, day):
    assert cli("remember", "The lamp is brass", "--valid-from", day, "--json")["valid_from"] == "2026-09-06T00:00:00Z"


def test_a_filter_that_finds_nothing_does_not_call_the_home_empty(cli, remember):
    remember("The kettle is copper", "-n", "work")
    assert "No memory matches" in cli("list", "-n", "wrok")


def test_restoring_an_export_names_the_command_that_does(cli, tmp_path):
    cli("export", tmp_path / "all.jsonl")
    assert "NEW_FOLDER import" in cli("restore", tmp_path / "all.jsonl", code=1)


def test_a_closed_pipe_is_not_blamed_on_the_database(hub):
    class Closed(io.StringIO):
        def writelines(self, lines):
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        hub.export(Closed())


def test_another_home_can_be_named(cli, remember, tmp_path):
    remember("The kettle is copper")
    assert cli("--home", tmp_path / "second", "list", "--json") == []


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        (("history", "nonsense"), "Search or list"),
        (("remember", " "), "Give the statement"),
        (("remember", "Oak", "--type", "wish"), "Use one of"),
        (("search", "oak", "--valid-at", "16/09/2026"), "Write 2026-09-16"),
        (("search", "oak", "-k", "0"), "from 1 to"),
        (("erase",), "Give memory ids"),
        (("conflicts", "resolve", "keep-new"), "ids or --all"),
        (("token", "revoke", "nobody"), "token list"),
        (("config", "memory.confidence_treshold"), "Did you mean `memory.confidence_threshold`"),
        (("restore", "missing.db"), "Backups are in"),
        (("list", "--valid-at", "2026/9/31"), "Write 2026-09-16"),
    ],
)
def test_an_error_is_one_line_with_its_remedy(cli, command, remedy):
    (line,) = cli(*command, code=1).splitlines()
    assert remedy in line


def test_stored_text_cannot_drive_the_terminal(cli):
    shown = cli("remember", "The [bold]kettle[/bold] \x1b[2J is copper") + cli("list") + cli("search", "kettle")
    assert ("\x1b" in shown, shown.count("[bold]kettle[/bold]")) == (False, 3)


def test_suggestions_are_listed_marked_reviewed_and_taken_back(cli, suggest):
    with Hub.open() as hub:
        queue, office = suggest(hub, "The job queue runs on Redis", "work"), suggest(hub, "Our office is in Leeds")
    assert queue.id in cli("suggestions")
    assert "[suggested] Our office" in cli("search", "Leeds")
    assert "no memory 'typo'" in cli("approve", office.id, "typo", code=1)
    assert "You made it standing" in cli("approve", queue.id, "--text", "Jobs go through Redis", "--standing")
    assert "Dismissed 1" in cli("dismiss", office.id)
    assert (cli("suggestions", "--json"), contents(cli("list", "--json"))) == ([], ["Jobs go through Redis"])
    cli("suggestions", "undo", queue.id, office.id)
    assert len(cli("suggestions", "--json")) == 2


def test_observe_and_import_say_that_something_was_suggested(cli, tmp_path):
    cli("config", "memory.confidence_threshold", "1")
    cli("config", "memory.suggestion_threshold", "0")
    assert "[suggested] Our office is in Leeds" in cli("observe", "Our office is in Leeds")
    (history := tmp_path / "chat.jsonl").write_text('{"role": "user", "text": "The job queue runs on Redis"}\n')
    assert "Suggestions waiting: 2" in cli("import", history)


def test_standing_is_set_explained_and_cleared_and_doctor_names_what_is_left_out(cli, remember):
    assert cli("remember", "I prefer short answers with no emoji", "--not-standing", "--json")["type"] != "fact"
    id = remember("The kettle is copper")
    cli("standing", "set", id)
    assert "You made it standing" in cli("standing")
    assert "copper" in cli("context", "Explain DNS")
    cli("config", "recall.standing_share", "0")
    assert "no room" in cli("standing")
    with Hub.open() as hub:
        ((_, result, detail),) = doctor._standing(hub)
    assert (result, f"{id} 'The kettle is copper'" in detail) == ("warning", True)
    cli("standing", "clear", id)
    assert cli("standing", "--json") == {}


def test_rejudge_lists_then_dismisses_then_undoes(cli):
    cli("config", "memory.confidence_threshold", "0")
    (desk,), (door,) = (
        cli("observe", text, "--json") for text in ("My desk is made of oak", "Lunch is at the canteen")
    )
    cli("config", "memory.confidence_threshold", "1")
    assert {doubt["memory"]["id"] for doubt in cli("rejudge", "--json")} == {desk["id"], door["id"]}
    assert "Dismissed 1" in cli("rejudge", "--dismiss", "--keep", door["id"])
    assert contents(cli("list", "--json")) == [door["content"]]
    assert "Brought back 1" in cli("rejudge", "--undo")
    assert len(cli("list", "--json")) == 2


def test_what_was_forgotten_is_listed_and_erased_and_so_is_a_single_message(cli):
    for text in ("Is Xochimilco far?", "Remember that I play the oboe.", "forget that"):
        cli("observe", text)
    assert "oboe" in cli("forgotten")
    assert "Memories: 1. Messages: 1." in cli("erase", "--forgotten", "--yes")
    (hit,) = cli("search", "--messages", "Xochimilco", "--json")
    assert cli("erase", "--message", hit["message"]["id"], "--json")["messages"] == 1
    assert cli("forgotten", "--json") == {"memories": [], "messages": []}
    assert "no message" in cli("erase", "--message", hit["message"]["id"], code=1)


def test_a_conversation_is_listed_handed_off_and_erased(cli, home):
    assert "no conversation" in cli("handoff", code=1)
    with Hub.open(home) as hub:
        turns = [("user", "Plan five days in Kyoto for two"), ("assistant", "Stay in [bold]Okazaki[/bold].")]
        hub.import_messages([{"session": "trip", "role": role, "text": text} for role, text in turns])
    (episode,) = cli("episodes", "--json")
    assert "> Stay in [bold]Okazaki[/bold]." in cli("handoff", "Kyoto", "trip")
    assert "Replies: 1" in cli("erase", "--episode", episode["id"], "--yes")
    assert "No conversation" in cli("episodes")
