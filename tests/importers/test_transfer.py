import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from memtether import Hub
from memtether.errors import Forbidden, InvalidInput, StorageError
from memtether.formats.exporters import CSV_COLUMNS


@pytest.fixture
def new_hub(tmp_path, clock):
    with Hub.open(tmp_path / "new-home", clock=clock, model="off") as hub:
        yield hub


@pytest.fixture
def used_hub(keyword_hub, clock):
    hub = keyword_hub
    editor = hub.remember("My editor is Vim", tags=["tools", "a, b"], valid_from="2026-01-01")
    hub.remember("我们决定用微信支付处理退款", "decision", "work")
    hub.import_messages([{"id": "m1", "text": "ping about backups"}])
    clock.advance(days=3)
    hub.correct(editor.id, "My editor is Zed", valid_from="2026-09-02")
    hub.feedback(editor.id, 1)
    hub.retire(hub.remember("The door code changes monthly", valid_from="2026-01-01").id)
    hub.import_messages([{"id": "m2", "text": "I keep bees"}])
    hub.erase(hub.remember("I keep bees").id)
    hub.search("editor")
    return hub


def dump_of(hub):
    hub.export(text := io.StringIO())
    return text.getvalue().splitlines()


def test_importing_twice_adds_nothing_and_undo_removes_it(hub, save, chatgpt_chat):
    path = save("c.json", [chatgpt_chat("c", [("a", "root", "user", "Remember that I am allergic to peanuts")])])
    first, second = hub.import_file(path), hub.import_file(path)
    assert (first.messages, first.memories, second.messages, second.memories, second.already_known) == (1, 1, 0, 0, 1)
    (memory,) = hub.memories()
    assert (memory.source, memory.valid_from.date().isoformat()) == ("chatgpt", "2026-01-01")
    hub.undo_import(first.id)
    assert hub.memories() == hub.search_messages("peanuts") == []
    assert hub.import_file(path).memories == 1


def test_an_interrupted_import_resumes(keyword_hub, save):
    path = save("m.jsonl", [{"text": f"ping {number}"} for number in range(150)])

    def interrupt(done, total):
        if done == 140:  # one batch is stored, and the next has been read ahead
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        keyword_hub.import_file(path, on_progress=interrupt)
    (interrupted,) = keyword_hub.imports()
    assert interrupted.finished_at is None
    summary = keyword_hub.import_file(path)
    assert (summary.id, summary.already_known) == (interrupted.id, interrupted.messages)
    assert 0 < summary.messages == 150 - interrupted.messages < 150


def test_a_file_damaged_at_its_end_changes_nothing(keyword_hub, save):
    path = save("m.json", json.dumps([{"text": f"ping {number}"} for number in range(200)])[:-9])
    with pytest.raises(InvalidInput, match="cut off in record 200"):
        keyword_hub.import_file(path)
    assert keyword_hub.imports() == keyword_hub.search_messages("ping") == []


def test_only_the_owner_reads_and_writes_files(keyword_hub, save):
    client, path = keyword_hub.as_client("model"), save("notes.md", "- Use tabs")
    for call in (client.import_file, client.export):
        with pytest.raises(Forbidden):
            call(path)


def test_a_backup_restores_everything(used_hub, new_hub, tmp_path):
    new_hub.search("a search leaves the home empty")
    used_hub.export(path := tmp_path / "backup.jsonl")
    new_hub.import_file(path)
    assert set(path.read_text(encoding="utf-8").splitlines()[1:-1]) <= set(dump_of(new_hub))
    (hit,) = new_hub.search("editor")
    assert new_hub.history(hit.memory.id) == used_hub.history(hit.memory.id)
    assert hit.memory.q_value == used_hub.get(hit.memory.id).q_value != 0.5
    assert new_hub.search("Vim", valid_at="2026-05-01")[0].memory.content == "My editor is Vim"
    assert new_hub.search("退款", "work")
    assert new_hub.search_messages("backups")[0].message.ref == "m1"
    assert new_hub.import_messages([{"id": "m1", "text": "ping about backups"}]).already_known == 1
    with pytest.raises(Forbidden, match="erased"):
        new_hub.as_client("model").remember("I keep bees")


def test_a_restored_home_never_reuses_an_erased_id(used_hub, new_hub, save):
    new_hub.import_file(save("backup.jsonl", "\n".join(dump_of(used_hub))))
    new_hub.import_messages([{"text": "ping"}])
    assert new_hub.search_messages("ping")[0].message.id == 3


def test_a_backup_of_one_namespace_holds_no_other(used_hub, new_hub, tmp_path):
    assert used_hub.export(path := tmp_path / "work.jsonl", namespace="work") == 1
    assert "editor" not in path.read_text(encoding="utf-8")
    assert new_hub.import_file(path).memories == 1


def test_a_backup_holds_no_token(used_hub):
    used_hub.create_token("laptop", namespaces=["work"])
    with used_hub._engine.database.read() as db:
        (digest,) = db.execute("SELECT digest FROM tokens").fetchone()
    assert digest not in "".join(dump_of(used_hub))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.rpartition("\n")[0], "cut off"),
        (lambda text: "\n".join(line for line in text.split("\n") if '"table":"q_log"' not in line), "removed"),
        (lambda text: text.replace('"table":"edit_log"', '"table":"tokens"'), "no table 'tokens'"),
        (lambda text: text.replace('"q_value":', '"q) VALUES (1); --":'), "no column"),
        (lambda text: text.replace('"version":1', '"version":"one"'), "must be INTEGER"),
        (lambda text: text.replace('"type":"fact"', '"type":"rumour"'), "(CHECK|check) constraint"),
        (lambda text: text.replace('"tags":"[]"', '"tags":"["'), "(malformed JSON|type json)"),
        (lambda text: text.replace('"memtether_export":1', '"memtether_export":2'), "newer"),
    ],
)
def test_a_damaged_backup_changes_nothing(used_hub, new_hub, save, damage, cause):
    before = dump_of(new_hub)
    with pytest.raises(InvalidInput, match=f"{cause}.*Nothing was changed"):
        new_hub.import_file(save("backup.jsonl", damage("\n".join(dump_of(used_hub)))))
    assert dump_of(new_hub) == before


def test_a_backup_is_not_restored_over_memories(used_hub, save):
    with pytest.raises(InvalidInput, match="already in use"):
        used_hub.import_file(save("backup.jsonl", "\n".join(dump_of(used_hub))))


def test_csv_has_no_formula_and_imports_back(used_hub, new_hub, tmp_path):
    used_hub.remember('=HYPERLINK("x"), then\na second line', tags="@home")
    used_hub.export(path := tmp_path / "memories.csv", "csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert tuple(header) == CSV_COLUMNS
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    assert new_hub.import_file(path).skipped == {"marked as no longer current": 1}

    def essentials(hub):
        return [(m.namespace, m.type, m.content, m.tags, m.valid_from) for m in hub.memories(["personal", "work"])]

    assert sorted(essentials(new_hub)) == sorted(essentials(used_hub))


def test_a_named_namespace_overrides_the_files(keyword_hub, save):
    keyword_hub.import_file(save("m.csv", "content,namespace\nUse tabs,work\n"), "side")
    assert keyword_hub.namespaces() == ["personal", "side"]


@pytest.mark.parametrize(
    "content", ["![x](http://a.test) <b>hi</b> *_a_* `b` &amp;", "# Title", "1. First", "- [ ] a_b"]
)
def test_markdown_shows_text_as_text_and_imports_back(keyword_hub, new_hub, tmp_path, content):
    keyword_hub.remember(content)
    keyword_hub.export(path := tmp_path / "memories.md", "markdown")
    *_, item = (token for token in MarkdownIt().parse(path.read_text(encoding="utf-8")) if token.type == "inline")
    assert [(part.type, part.content) for part in item.children] == [("text", content)]
    new_hub.import_file(path)
    assert [memory.content for memory in new_hub.memories()] == [content]


def test_an_export_never_replaces_the_database_and_names_a_bad_path(used_hub, tmp_path):
    with pytest.raises(InvalidInput, match="own files"):
        used_hub.export(used_hub.home / "memory.db")
    with pytest.raises(StorageError, match="Cannot write"):
        used_hub.export(tmp_path / "no-folder" / "backup.jsonl")


def test_an_erase_names_an_earlier_export(used_hub, tmp_path):
    used_hub.export(path := tmp_path / "memories.csv", "csv")
    assert any(str(path) in place for place in used_hub.erase(used_hub.memories()[0].id).still_held_by)
