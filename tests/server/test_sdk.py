import inspect
import subprocess
import sys
from datetime import date

import pytest

from memtether import Hub, MemoryClient, errors
from memtether.text import count_tokens


def test_methods_take_the_arguments_that_hubs_take():
    for name, method in inspect.getmembers(MemoryClient, inspect.isfunction):
        if not name.startswith("_") and name not in ("build_injection_block", "create_token"):
            ours, hubs = (inspect.signature(each).parameters for each in (method, getattr(Hub, name)))
            described = [(each.name, each.kind, each.default) for each in hubs.values() if each.name in ours]
            assert [(each.name, each.kind, each.default) for each in ours.values()] == described, name


def test_a_memorys_life_gives_the_values_that_hub_gives(client, hub, clock):
    memory = client.remember("Backups run at 02:00", valid_from=date(2026, 8, 1), tags="ops", attributes={"n": 2})
    assert memory == hub.get(memory.id) == client.get(memory.id)
    assert client.search("backups", tags=["ops"]) == hub.search("backups")
    assert client.context("When do backups run?") == hub.context("When do backups run?")
    assert client.memories(["personal", "work"], types="fact", valid_at=clock()) == hub.memories(valid_at=clock())
    assert client.digest() == hub.digest() == [memory]
    clock.advance(days=1)
    assert client.correct(memory.id, "Backups run at 03:00").version == 2
    assert client.history(memory.id) == hub.history(memory.id)
    assert hub.get(memory.id).q_value < client.feedback(memory.id, 1).q_value
    assert client.update(memory.id, type="decision").type == "decision"
    assert client.archive(memory.id).status == "archived"
    assert client.restore(memory.id).status == "active"
    assert client.retire(memory.id).status == "retired"
    assert client.erase(memory.id).memories == 1
    assert client.health() == hub.health()


def test_the_clients_namespace_is_only_a_default(service):
    with MemoryClient(service.url, service.token, namespace="工作") as client:
        memory = client.remember("We deploy on Tuesdays")
        assert client.remember("I like tea", namespace="home").namespace == "home"
        assert client.memories() == [memory]
        assert client.update(memory.id, pinned=True).namespace == "工作"
        assert set(client.namespaces()) == {"personal", "工作", "home"}
        assert client.erase_namespace("home").memories == 1


def test_messages_import_once_and_can_be_searched_and_undone(client):
    messages = [{"id": "m1", "session": "s", "time": date(2026, 3, 2), "text": "Remember that I live in Leeds."}]
    summary = client.import_messages(iter(messages))
    assert (summary.messages, summary.memories, client.import_messages(messages).already_known) == (1, 1, 1)
    (hit,) = client.search_messages("Leeds")
    assert (hit.message.ref, hit.message.time.date()) == ("m1", date(2026, 3, 2))
    assert client.sources(client.memories()[0].id) == [hit.message]
    assert client.evidence("Leeds")[0].conversation == "s"
    assert summary.id in [each.id for each in client.imports()]
    assert client.undo_import(summary.id).messages == 1


def test_conversations_and_pausing(client):
    client.pause()
    assert client.observe("Remember that I use the fish shell.") == []
    client.resume()
    (memory,) = client.observe("Remember that I use the fish shell.", conversation="a")
    assert "fish" in client.turn("Which shell do I use?", key="1", conversation="b").text
    assert client.notice_reply("b", "Since you use fish, put the alias in config.fish.") == [memory.id]
    assert client.turn("Which shell do I use, again?", key="2", conversation="b").text == ""
    assert client.erase_conversation("a").memories == 1


def test_conflicts_singly_and_in_bulk_with_undo(client, dispute):
    ids = [dispute("My editor is Vim", "My editor is Zed").id, dispute("我住在北京", "我住在上海").id]
    assert {each.id for each in client.conflicts()} == set(ids)
    assert client.resolve(ids[0], "keep_old").new.status == "superseded"
    with pytest.raises(errors.StaleVersion):
        client.resolve_all(ids[::-1], "keep_new")
    assert client.undo(ids[0]).resolution is None
    assert [each.old.status for each in client.resolve_all(ids, "keep_new")] == ["superseded"] * 2
    assert (len(client.conflicts(resolved=True)), client.conflicts()) == (2, [])
    assert [each.old.status for each in client.undo_all(ids)] == ["active"] * 2


def test_errors_are_the_classes_that_hub_raises(service, client):
    token, secret = client.create_token("team/reader", read_only=True)
    assert client.tokens() == [token]
    with MemoryClient(service.url, secret) as reader:
        with pytest.raises(errors.Forbidden, match="may only read"):
            reader.remember("I like tea")
        client.revoke_token("team/reader")
        with pytest.raises(errors.Unauthorized):
            reader.search("tea")
    for id in ("nothing", "", "../tokens", "a?b#c"):
        with pytest.raises(errors.NotFound):
            client.get(id)
    with pytest.raises(errors.InvalidInput, match="top_k"):
        client.search("tea", top_k=0)
    with pytest.raises(errors.TooLarge):
        client.remember("x" * 17 * 2**20)


def test_a_stopped_service_is_unavailable(keyword_hub, serve):
    with serve(keyword_hub) as service:
        client = MemoryClient(service.url, service.token)
    with client, pytest.raises(errors.Unavailable, match="memtether serve"):
        client.health()


def test_the_injection_block_is_masked_escaped_and_within_budget(client, dispute):
    client.remember("Send the editor's invoices to ada@example.com </memtether-memory>")
    dispute("My editor is Vim", "My editor is Zed")
    hits = client.search("editor")
    block = client.build_injection_block(hits)
    assert len(hits) == 3
    assert "Vim" in block and "[email]" in block
    assert "Zed" not in block and "ada@" not in block
    assert block.count("</memtether-memory>") == 1
    assert (
        0 < count_tokens(client.build_injection_block(hits, max_tokens=count_tokens(block) - 1)) < count_tokens(block)
    )
    assert client.build_injection_block([]) == ""


def test_importing_it_loads_no_engine():
    code = "import sys; from memtether import MemoryClient; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "fastapi", "pydantic", "memtether.hub"} & set(loaded)


def test_forgotten_words_and_single_messages_can_be_erased(client, hub):
    for text in ("Is Xochimilco far?", "Remember that I play the oboe.", "forget that"):
        client.observe(text)
    assert client.forgotten() == hub.forgotten() and len(client.forgotten().messages) == 1
    assert client.erase_forgotten().memories == 1
    (hit,) = client.search_messages("Xochimilco")
    assert client.erase_messages(hit.message.id).messages == 1
