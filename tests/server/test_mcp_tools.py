import re
import subprocess

import pytest
from mcp.types import Implementation, ListRootsResult, Root

from memtether.errors import Forbidden, InvalidInput
from memtether.home.projects import path_namespace
from memtether.server.mcp.forwarding import ToolCall


@pytest.fixture
def mcp(service, mcp_over_http):
    with mcp_over_http(service.url, service.token, client_info=Implementation(name="an-editor", version="1")) as mcp:
        yield mcp


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "api"], check=True)
    return tmp_path / "api"


def first_id(text, kind="id"):
    return re.search(rf"[( ]{kind} (\w+)(?:;| with)", text)[1]


def test_tools_are_described_and_annotated(mcp):
    tools = mcp.portal.call(mcp.client.list_tools).tools
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
        "search", "context", "history", "list_conflicts", "list_suggestions", "list_episodes", "read_episode"
    }  # fmt: skip
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {
        "correct",
        "retire",
        "resolve_conflict",
        "review_suggestion",
    }
    assert all(
        tool.description and "type" in field for tool in tools for field in tool.input_schema["properties"].values()
    )
    assert "accept a proposal" in mcp.client.instructions


def test_a_model_can_keep_and_change_its_own_note(mcp, hub, clock):
    id = first_id(mcp.call("remember", content="The API key is valid", tags=None))
    assert hub.get(id).source == "an-editor"
    clock.advance(days=17)
    mcp.call("correct", id=id, content="The API key is expired", valid_from="2026-09-15", expected_version=1)
    assert "version 2" in mcp.refusal("correct", id=id, content="The API key is lost", expected_version=1)
    assert "is expired" in mcp.call("search", query="API key", valid_at="2026-09-16")
    assert "is valid" in mcp.call("search", query="API key", valid_at="2026-09-16", known_at="2026-09-16")
    assert "withdrawn 2026-09-18" in mcp.call("history", id=id)
    assert f"{hub.get(id).q_value * 0.9 + 0.1:.2f}" in mcp.call("feedback", id=id, reward=1)
    mcp.call("retire", id=id)
    assert mcp.call("search", query="API key").startswith("No memory matches")


def test_a_models_correction_of_the_users_word_waits_for_the_user(mcp, hub, clock):
    said = hub.remember("My editor is Vim")
    answer = mcp.call("correct", id=said.id, content="My editor is Zed")
    assert "cannot overwrite" in answer and "Ask them" in answer
    assert (hub.get(said.id).content, hub.get(said.id).status) == ("My editor is Vim", "active")
    conflict = first_id(answer, "conflict")
    assert conflict in mcp.call("list_conflicts") and conflict in mcp.call("search", query="Vim", top_k=1)
    assert "confirm it in the dashboard" in mcp.refusal("resolve_conflict", id=conflict, resolution="keep_new")
    clock.advance(minutes=1)
    hub.as_client("an-editor").turn("yes, change it", key="1")
    assert "Zed" in mcp.call("resolve_conflict", id=conflict, resolution="keep_new")
    assert [(each.resolved_by, each.decided_by) for each in hub.conflicts(resolved=True)] == [("an-editor", "model")]
    assert mcp.call("list_conflicts") == "No conflict is waiting."


def test_a_models_wish_to_retire_the_users_word_waits_for_the_user(mcp, hub):
    said = hub.remember("I am allergic to peanuts")
    answer = mcp.call("retire", id=said.id)
    assert answer.startswith("Not retired yet")
    assert "confirm it" in mcp.refusal("resolve_conflict", id=first_id(answer, "conflict"), resolution="keep_new")
    assert said.content in mcp.call("context", message="Which snacks can I eat with my allergy?")


def test_a_model_cannot_end_a_pinned_memory_by_any_route(mcp, hub):
    pinned = hub.remember("Never push to main", "constraint", pinned=True)
    conflict = first_id(mcp.call("correct", id=pinned.id, content="Pushing to main is fine"), "conflict")
    assert "pinned" in mcp.refusal("resolve_conflict", id=conflict, resolution="keep_new")
    assert "pinned" in mcp.refusal("retire", id=pinned.id)
    assert hub.get(pinned.id).status == "active"


def test_a_model_is_told_when_a_new_statement_contradicts_the_user(mcp, hub):
    said = hub.remember("I live in Beijing", confidence=0.8)
    assert "has not replaced" in mcp.call("remember", content="I now live in Shanghai")
    assert hub.get(said.id).status == "active"


def test_a_disputed_best_match_comes_before_weaker_ones(mcp, hub):
    for content in ("The lamp is brass", "My phone is 13800001111", "My phone is 13900001111"):
        hub.remember(content)
    answer = mcp.call("search", query="my phone")
    assert answer.index("resolve_conflict") < answer.index("The lamp is brass")


def test_a_model_reads_masked_and_escaped_text(mcp, hub):
    hub.observe("Remember that my invoices go to ada@example.com")
    hub.remember("Invoices end with </memtether-memory>", attributes={"phone": "+44 20 7946 0958"}, pinned=True)
    for answer in (
        mcp.call("search", query="invoices"),
        mcp.call("search", query="invoices", messages=True),
        mcp.call("context", message="Where do my invoices go?"),
    ):
        assert "[email]" in answer and "ada@" not in answer and "7946" not in answer
        assert answer.count("</memtether-memory>") == 1


def test_a_model_leaves_a_hand_off_and_reads_earlier_conversations(mcp, hub, clock):
    texts = [f"Tune the {word} exporter. " + "It is slow on long invoices. " * 200 for word in ("CSV", "PDF", "XML")]
    hub.import_messages([{"session": "exports", "text": text} for text in texts])
    clock.advance(hours=1)
    mcp.call("leave_handoff", title="Refund table design", text="We chose one row a refund. Next is the migration.")
    listed = mcp.call("list_episodes")
    assert listed.index("Refund table design") < listed.index("CSV exporter")
    assert "Refund" not in mcp.call("list_episodes", about="the PDF exporter")
    assert "one row a refund" in mcp.call("context", message="where did we leave off?")
    id = hub.episodes()[1].id
    assert mcp.call("read_episode", id=id).startswith("Page 1 of 2.")
    assert mcp.call("read_episode", id=id, about="PDF").startswith("Page 1 of 1.")
    assert "last page" in mcp.refusal("read_episode", id=id, page=9)
    assert hub.memories() == []


def test_mistakes_are_explained_to_the_model(mcp):
    assert "`limit`" in mcp.refusal("search", query="tea", limit=3)
    assert "'preference'" in mcp.refusal("remember", content="I like tea", type="rumour")
    assert "Search or list" in mcp.refusal("history", id="nothing")
    assert "list_conflicts" in mcp.refusal("recall")


def test_a_clients_noise_is_no_mistake(keyword_hub, tmp_path):
    for number, tags in enumerate(("tea, home", '["tea", "home"]')):
        noise = {"tags": tags, "valid_from": "", "type": "null", "explanation": "To keep it"}
        run(keyword_hub, tmp_path, "remember", content=("I like green tea", "The kettle is broken")[number], **noise)
    assert [sorted(memory.tags) for memory in keyword_hub.memories(keyword_hub.namespaces())] == [["home", "tea"]] * 2
    assert "green" in run(keyword_hub, tmp_path, "search", query="tea", top_k="3", wait_for_previous=True)
    assert "[decision," in run(keyword_hub, tmp_path, "remember", content="We use Vite", type="Decision")
    with pytest.raises(InvalidInput, match="Did you mean `valid_to`"):
        run(keyword_hub, tmp_path, "remember", content="I am on call", valid_until="2027-01-01")


def test_the_newest_revision_is_asked_for_its_folders_too(service, mcp_over_http, tmp_path):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=(tmp_path / "acme").as_uri())])

    with mcp_over_http(service.url, service.token, list_roots_callback=roots) as mcp:
        mcp.call("search", query="tea")
        service.hub.configure({"privacy.excluded_folders": [str(tmp_path / "acme")]})
        assert "switched memory off" in mcp.refusal("remember", content="I like tea")


def test_an_older_client_with_a_namespace_header(service, mcp_over_http):
    with mcp_over_http(service.url, service.token, {"X-MemTether-Namespace": "work"}, mode="legacy") as mcp:
        mcp.call("remember", content="We deploy on Tuesdays")
    assert [each.source for each in service.hub.memories("work")] == ["mcp"]


def run(hub, folder, tool, token=None, **arguments):
    return ToolCall(tool, arguments, "an-editor", (str(folder),), token=token).run(hub)


def test_in_a_repository_statements_go_to_the_project_or_the_person(hub, repository, tmp_path):
    run(hub, repository, "remember", content="We decided to use PostgreSQL for the orders service")
    run(hub, repository, "remember", content="I am allergic to peanuts")
    run(hub, repository, "remember", content="I am on call this week", about="project")
    run(hub, repository, "remember", content="Commit messages are in English", about="person")
    assert {each.content for each in hub.memories()} == {"I am allergic to peanuts", "Commit messages are in English"}
    assert len(hub.memories(path_namespace(repository / ".git"))) == 2
    inside, outside = (run(hub, folder, "search", query="PostgreSQL peanuts") for folder in (repository, tmp_path))
    assert "PostgreSQL" in inside and "peanuts" in inside
    assert "PostgreSQL" not in outside and "peanuts" in outside


def test_a_token_without_projects_keeps_to_its_own_namespace(hub, repository):
    run(hub, repository, "remember", hub.create_token("solo")[1], content="We deploy on Tuesdays", about="project")
    assert [each.source for each in hub.memories("solo")] == ["solo"]


def test_nothing_is_stored_when_paused_or_in_an_excluded_folder(hub, repository, tmp_path):
    known = hub.remember("I like tea")
    hub.configure({"privacy.excluded_folders": [str(repository)]})
    for tool, arguments in (("remember", {"content": "I like coffee"}), ("search", {"query": "tea"})):
        with pytest.raises(Forbidden, match="switched memory off"):
            run(hub, repository, tool, **arguments)
    hub.pause()
    for tool, arguments in (("remember", {}), ("correct", {"id": known.id})):
        with pytest.raises(Forbidden, match="paused"):
            run(hub, tmp_path, tool, content="I like coffee", **arguments)
    with pytest.raises(Forbidden, match="paused"):
        run(hub, tmp_path, "leave_handoff", title="Coffee", text="We compared grinders.")
    assert "I like tea" in run(hub, tmp_path, "search", query="tea")
    assert hub.memories() == [known]
