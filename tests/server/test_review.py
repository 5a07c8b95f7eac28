"""Suggestions and standing through the service. The SDK goes by way of REST."""

import pytest

QUEUE, OFFICE = "The job queue runs on Redis", "Our main office is in Leeds"


@pytest.fixture
def hub(keyword_hub):
    return keyword_hub


@pytest.fixture
def mcp(service, mcp_over_http):
    with mcp_over_http(service.url, service.token) as mcp:
        yield mcp


def test_the_sdk_reviews_suggestions(client, hub, suggest):
    queue, office = suggest(hub, QUEUE), suggest(hub, OFFICE)
    assert client.suggestions() == hub.suggestions() != []
    hits = client.search("Redis")
    assert ([hit.memory for hit in hits], client.build_injection_block(hits)) == ([queue], "")
    approved = client.approve(queue.id, "Jobs are queued in Redis", type="decision", standing=True)
    assert (approved.type, approved.standing_reason, client.standing().given) == ("decision", "user", [approved])
    assert client.dismiss(office.id) == client.suggestions(dismissed=True)
    assert [each.status for each in client.undo_review([queue.id, office.id])] == ["suggested"] * 2


def test_the_sdk_sets_and_clears_standing(client):
    memory = client.remember(OFFICE, standing=True)
    assert (memory.standing, client.update(memory.id, standing=False).standing) == (True, False)


def test_the_sdk_judges_again(client, hub):
    hub.configure({"memory.confidence_threshold": 0})
    kept = hub.observe(QUEUE)
    hub.configure({"memory.confidence_threshold": 1})
    client.dismiss([doubt.memory.id for doubt in client.rejudge()])
    assert (client.memories(), client.undo_rejudge()) == ([], kept)


def test_each_door_infers_the_type_that_hub_does(client, mcp, hub):
    text = "I prefer short answers with no emoji"
    inferred = hub.remember(text).type
    client.remember(text, namespace="sdk")
    mcp.call("remember", content=text, namespace="mcp")
    assert inferred != "fact"
    assert [each.type for each in hub.memories(["sdk", "mcp"])] == [inferred] * 2


def test_a_model_sees_suggestions_marked_and_records_the_users_verdicts(mcp, hub, suggest):
    queue, office = suggest(hub, QUEUE), suggest(hub, OFFICE)
    assert "only suggested" in mcp.call("search", query="Redis")
    assert queue.id in mcp.call("list_suggestions")
    mcp.call("review_suggestion", id=queue.id, verdict="approve")
    mcp.call("review_suggestion", id=office.id, verdict="dismiss")
    assert [hub.get(each.id).status for each in (queue, office)] == ["active", "dismissed"]
    assert mcp.call("list_suggestions") == "No suggestion is waiting."
    hub.update(queue.id, standing=True)
    assert "standing: user" in mcp.call("search", query="Redis")
