"""Doors against operations, for limited tokens. What a token may see says "otter"; what it may not says "zebra"."""

import contextlib
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest

from memtether import Hub, MemoryClient, MemTetherError
from memtether.server.mcp.forwarding import ToolCall, forward

QUERY, WHEN = "When does the release ship?", "2100-01-01"

# Each operation as a Hub or SDK method, as a REST route and as an MCP tool. $NAME is filled in for each case.
READS = {
    "list": ("memories", "GET /memories", None, {"namespace": "$namespace"}),
    "list as of": ("memories", "GET /memories", None, {"namespace": "$namespace", "valid_at": WHEN}),
    "digest": ("digest", "GET /digest", None, {"namespace": "$namespace"}),
    "search": ("search", "POST /search", "search", {"query": QUERY, "namespace": "$namespace"}),
    "search as of": ("search", "POST /search", "search", {"query": QUERY, "namespace": "$namespace", "known_at": WHEN}),
    "messages": ("search_messages", "POST /messages/search", "messages", {"query": QUERY, "namespace": "$namespace"}),
    "evidence": ("evidence", "POST /evidence", None, {"query": QUERY, "namespace": "$namespace"}),
    "context": ("context", "POST /context", None, {"text": QUERY, "namespace": "$namespace"}),
    "conflicts": ("conflicts", "GET /conflicts", "list_conflicts", {"namespace": "$namespace"}),
    "standing": ("standing", "GET /standing", None, {"namespace": "$namespace"}),
    "suggestions": ("suggestions", "GET /suggestions", "list_suggestions", {"namespace": "$namespace"}),
    "get": ("get", "GET /memories/{id}", None, {"id": "$memory"}),
    "history": ("history", "GET /memories/{id}/history", "history", {"id": "$memory"}),
    "sources": ("sources", "GET /memories/{id}/sources", None, {"id": "$memory"}),
}
# A conversation has no one tag or type, so a token that is limited to some reads none.
EPISODE_READS = {
    "episodes": ("episodes", "GET /episodes", "list_episodes", {"namespace": "$namespace"}),
    "episodes about": (
        "episodes",
        "POST /episodes/search",
        "list_episodes",
        {"about": QUERY, "namespace": "$namespace"},
    ),
    "episode": ("episode", "GET /episodes/{id}", "read_episode", {"id": "$episode"}),
    "hand-off": ("handoff", "POST /handoff", None, {"episode": "$episode"}),
    "carry on": ("context", "POST /context", None, {"text": "Continue where we left off", "namespace": "$namespace"}),
}
CHANGES = {
    "edit a recap": ("update_episode", "PATCH /episodes/{id}", None, {"id": "$episode", "title": "Mine"}),
    "erase an episode": ("erase_episode", "DELETE /episodes/{id}", None, {"id": "$episode"}),
    "correct": ("correct", "POST /memories/{id}/correct", "correct", {"id": "$memory", "content": "Never"}),
    "retire": ("retire", "POST /memories/{id}/retire", "retire", {"id": "$memory"}),
    "feedback": ("feedback", "POST /memories/{id}/feedback", "feedback", {"id": "$memory", "reward": 0}),
    "update": ("update", "PATCH /memories/{id}", None, {"id": "$memory", "pinned": False}),
    "set standing": ("update", "PATCH /memories/{id}", None, {"id": "$memory", "standing": True}),
    "approve": ("approve", "POST /suggestions/{id}/approve", "review_suggestion", {"id": "$suggestion"}),
    "dismiss": ("dismiss", "POST /suggestions/dismiss", "review_suggestion", {"id": "$suggestion"}),
    "dismiss a memory": ("dismiss", "POST /suggestions/dismiss", "review_suggestion", {"id": "$memory"}),
    "undo review": ("undo_review", "POST /suggestions/undo", None, {"id": "$suggestion"}),
    "archive": ("archive", "POST /memories/{id}/archive", None, {"id": "$memory"}),
    "restore": ("restore", "POST /memories/{id}/restore", None, {"id": "$memory"}),
    "erase": ("erase", "DELETE /memories/{id}", None, {"id": "$memory"}),
    "resolve": (
        "resolve",
        "POST /conflicts/{id}/resolve",
        "resolve_conflict",
        {"id": "$conflict", "resolution": "keep_new"},
    ),
    "undo": ("undo", "POST /conflicts/{id}/undo", None, {"id": "$conflict"}),
    "erase messages": (None, "POST /erase/messages", None, {"ids": "$messages"}),
    "resolve all": ("resolve_all", "POST /conflicts/resolve", None, {"ids": "$conflicts", "resolution": "keep_new"}),
}
ADDITIONS = {
    "remember": ("remember", "POST /memories", "remember", {"content": "I like tea", "namespace": "$namespace"}),
    "observe": ("observe", "POST /observe", None, {"text": "Remember: I like tea", "namespace": "$namespace"}),
    "import": ("import_messages", "POST /import", None, {"messages": [{"text": "Tea"}], "namespace": "$namespace"}),
}
ADMIN = {
    "tokens": ("tokens", "GET /tokens", None, {}),
    "create token": ("create_token", "POST /tokens", None, {"name": "wider", "shared": True}),
    "revoke token": ("revoke_token", "DELETE /tokens/{name}", None, {"name": "tag"}),
    "invite": ("invite", "POST /invitations", None, {}),
    "invitations": ("invitations", "GET /invitations", None, {}),
    "devices": ("devices", "GET /devices", None, {}),
    "pause": ("pause", "POST /pause", None, {}),
    "imports": ("imports", "GET /imports", None, {}),
    "erase namespace": ("erase_namespace", "POST /erase/namespace", None, {"namespace": "$namespace"}),
    "erase conversation": ("erase_conversation", "POST /erase/conversation", None, {"conversation": ""}),
    "forgotten": ("forgotten", "GET /forgotten", None, {}),
    "erase forgotten": ("erase_forgotten", "POST /erase/forgotten", None, {}),
    "rejudge": ("rejudge", "POST /rejudge", None, {}),
    "undo rejudge": ("undo_rejudge", "POST /rejudge/undo", None, {}),
    "export": (None, "GET /export", None, {}),
    "backup": (None, "POST /backup", None, {}),
    "configure": (None, "PATCH /config", None, {"privacy.mask_contacts": False}),
}

# The rights of each limited token, and those of the client that wrote what is hidden from it.
LIMITS = {
    "namespace": ({}, {"namespaces": ["elsewhere"]}),
    "tag": ({"tags": ["open"]}, {"tags": ["closed"]}),
    "type": ({"types": ["decision"]}, {}),
    "private": ({}, {"private": True}),
    "owner": ({"owner": "ann"}, {"owner": "bob"}),
    "no-owner": ({}, {"owner": "bob"}),
}
DOORS = ("hub", "sdk", "rest", "mcp over http", "mcp over stdio")


class Echo(BaseHTTPRequestHandler):
    """An upstream that answers with the request that it got."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def plant(hub, suggest, secret, namespace, word, type="fact"):
    """A memory with a message behind it and a conflict on it, and a suggestion."""
    author = hub.authenticate(secret)
    said = f"the {word} release ships on Monday."
    if author.caller.owner:
        author.remember(said, namespace=namespace, personal=True)
    (memory,) = author.observe(f"Remember that {said}", namespace)
    hub.update(memory.id, type=type, standing=True)
    suggestion = suggest(hub, f"The {word} team meets in the annexe.", namespace, by=author)
    with contextlib.closing(sqlite3.connect(hub.home / "memory.db")) as db, db:
        db.execute("UPDATE memories SET type = ? WHERE id = ?", (type, suggestion.id))
    newer = author.as_client().correct(memory.id, f"The {word} release ships on Friday.")
    (conflict,) = [each.id for each in hub.conflicts(namespace) if each.new.id == newer.id]
    found = {"$namespace": namespace, "$memory": memory.id, "$messages": [hub.sources(memory.id)[0].id]}
    found["$episode"] = author.episodes(namespace)[0].id
    return found | {"$suggestion": suggestion.id, "$conflict": conflict, "$conflicts": [conflict]}


@pytest.fixture(scope="module")
def world(tmp_path_factory, serve, suggest):
    home = tmp_path_factory.mktemp("matrix")
    # With these thresholds, the only conflicts are the planted ones.
    config = "embedding: {model: null}\nconflicts: {same_threshold: 1, replace_threshold: 1, doubt_threshold: 1}\n"
    (home / "config.yaml").write_text(config + "proxy: {recall_timeout_seconds: 60}\n", encoding="utf-8")
    with Hub.open(home) as hub, ThreadingHTTPServer(("127.0.0.1", 0), Echo) as upstream:
        threading.Thread(target=upstream.serve_forever, args=(0.01,), daemon=True).start()
        cases = {}
        for name, (rights, authors_rights) in LIMITS.items():
            token = hub.create_token(name, **rights)[1]
            authors_rights = {"namespaces": [name], **authors_rights}
            author = hub.create_token(f"{name}-author", **authors_rights)[1]
            hidden = plant(hub, suggest, author, authors_rights["namespaces"][0], "zebra")
            # Capture picks a message's type itself, so a token limited by type cannot plant its own.
            visible = plant(hub, suggest, author if name == "type" else token, name, "otter", "decision")
            cases[name] = SimpleNamespace(token=token, author=author, hidden=hidden, visible=visible)
        reader = hub.create_token("reader", namespaces=["namespace"], read_only=True)[1]
        with serve(hub, upstream=f"http://127.0.0.1:{upstream.server_port}/v1") as service:
            yield SimpleNamespace(hub=hub, url=service.url, cases=cases, reader=reader)
        upstream.shutdown()


@pytest.fixture(params=DOORS)
def door(request, world, mcp_over_http):
    """`door(token, operations, values)` gives each operation that this door has as (name, refused, text)."""
    kind = request.param

    def attempt(through, token, operation, arguments):
        method, route, tool, _ = operation
        if kind in ("hub", "sdk"):
            return method and (False, repr(getattr(through, method)(**arguments)))
        if kind == "rest":
            verb, path = route.split()
            rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
            if "id" in rest:
                rest = {"ids": [rest["id"]]}
            response = through.request(verb, path.format(**arguments), **{"params" if verb == "GET" else "json": rest})
            assert response.status_code in (200, 204, 403, 404), response.text
            return response.is_error, response.text
        if tool == "review_suggestion":
            arguments = {**arguments, "verdict": method}
        if tool == "messages":
            tool, arguments = "search", {**arguments, "messages": True}
        if tool and kind == "mcp over http":
            result = through.result(tool, **arguments)
            return result.is_error, result.content[0].text
        return tool and (False, forward(world.hub.home, ToolCall(tool, arguments, "a-client", token=token)))

    def enter(token):
        if kind == "sdk":
            return MemoryClient(world.url, token)
        if kind == "rest":
            return httpx.Client(base_url=world.url, headers={"Authorization": f"Bearer {token}"})
        if kind == "mcp over http":
            return mcp_over_http(world.url, token)
        return contextlib.nullcontext(world.hub.authenticate(token))

    def run(token, operations, values):
        outcomes = []
        with enter(token) as through:
            for name, operation in operations.items():
                arguments = {key: values.get(str(value), value) for key, value in operation[-1].items()}
                try:
                    outcome = attempt(through, token, operation, arguments)
                except MemTetherError as error:
                    assert error.status in (403, 404), error
                    outcome = True, str(error)
                if outcome:
                    outcomes.append((name, *outcome))
        return outcomes

    return run


def everything(hub):
    namespaces = hub.namespaces()
    return hub.memories(namespaces), hub.suggestions(namespaces), hub.conflicts(namespaces), hub.tokens(), hub.settings


def went_through(outcomes):
    return [name for name, refused, _ in outcomes if not refused]


@pytest.mark.parametrize("limit", LIMITS)
def test_what_is_hidden_from_a_token_is_hidden_at_every_door(world, door, limit):
    case, before = world.cases[limit], everything(world.hub)
    reads = READS | EPISODE_READS
    assert [name for name, _, text in door(case.author, reads, case.hidden) if "zebra" not in text] == []
    assert [name for name, _, text in door(case.token, reads, case.hidden) if "zebra" in text] == []
    assert went_through(door(case.token, CHANGES, case.hidden)) == []
    assert everything(world.hub) == before

    own = door(case.token, READS, case.visible)
    assert [name for name, refused, text in own if refused or "zebra" in text] == []
    assert {"search", "history", "conflicts"} <= {name for name, _, text in own if "otter" in text}


@pytest.fixture(scope="module")
def team(world):
    """A project that two people share. One has stated a memory there, asked a question and made a suggestion."""
    hub, tokens = world.hub, {}
    for name, owner in (("author", "bob"), ("same person", "bob"), ("teammate", "ann"), ("home's owner", None)):
        tokens[name] = hub.create_token(name, namespaces=["project:shop"], owner=owner)[1]
    author = hub.authenticate(tokens["author"])
    (memory,) = author.observe("Does the zebra mind? Remember that the otter release ships on Monday.")
    hub.configure({"memory.confidence_threshold": 1, "memory.suggestion_threshold": 0.01})
    author.observe("The zebra release ships from the main branch.")
    hub.revert_config()
    (suggestion,) = author.suggestions()
    values = {"$namespace": "project:shop", "$memory": memory.id, "$messages": [hub.sources(memory.id)[0].id]}
    values["$episode"] = author.episodes()[0].id
    return SimpleNamespace(tokens=tokens, memory=values, suggestion=values | {"$memory": suggestion.id})


@pytest.mark.parametrize("reader", ["teammate", "home's owner"])
def test_a_team_shares_memories_but_no_messages_or_suggestions(world, team, door, reader):
    reads = READS | EPISODE_READS
    own = {name for name, _, text in door(team.tokens["same person"], reads, team.memory) if "zebra" in text}
    assert {"messages", "search", "episodes", "episode"} <= own
    outcomes = door(team.tokens[reader], reads, team.memory)
    assert {"search", "history"} <= {name for name, _, text in outcomes if "otter" in text}
    outcomes += door(team.tokens[reader], reads, team.suggestion)
    assert [name for name, _, text in outcomes if "zebra" in text] == []
    changes = {name: each for name, each in CHANGES.items() if "conflict" not in str(each[-1])}
    assert went_through(door(team.tokens[reader], changes, team.suggestion)) == []


def test_another_namespace_is_refused_and_never_redirected(world, door):
    case, before = world.cases["namespace"], everything(world.hub)
    assert went_through(door(case.token, READS | ADDITIONS, case.hidden)) == []
    assert everything(world.hub) == before


def test_a_read_only_token_changes_nothing(world, door):
    values, before = world.cases["namespace"].visible, everything(world.hub)
    assert all("otter" in text for _, _, text in door(world.reader, READS, values))
    assert went_through(door(world.reader, CHANGES | ADDITIONS, values)) == []
    assert everything(world.hub) == before


@pytest.mark.parametrize("door", ["hub", "sdk", "rest"], indirect=True)
def test_only_the_admin_runs_the_home(world, door):
    case, before = world.cases["namespace"], everything(world.hub)
    assert went_through(door(case.token, ADMIN, case.visible)) == []
    assert everything(world.hub) == before


def chat(world, token, text, namespace):
    headers = {"Authorization": f"Bearer {token}", "X-MemTether-Namespace": namespace}
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    return httpx.post(f"{world.url}/v1/chat/completions", json=body, headers=headers, timeout=60)


@pytest.mark.parametrize("limit", LIMITS)
def test_the_proxy_injects_only_what_the_token_may_see(world, limit):
    case, namespace = world.cases[limit], world.cases[limit].hidden["$namespace"]
    assert "zebra" in chat(world, case.author, QUERY, namespace).text
    asked = chat(world, case.token, QUERY, namespace)
    assert (asked.status_code, "zebra" in asked.text) == (403 if limit == "namespace" else 200, False)
    assert "otter" in chat(world, case.token, QUERY, limit).text


def test_the_proxy_captures_nothing_for_a_read_only_token(world):
    assert chat(world, world.reader, "Remember that I like kiwis.", "namespace").is_success
    assert world.hub.search("kiwis", "namespace") == world.hub.search_messages("kiwis", "namespace") == []
