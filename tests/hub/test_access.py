import pytest

from memtether.errors import Forbidden, InvalidInput, NotFound, Unauthorized

SECRET = "The merger is in March"


@pytest.fixture
def hub(ruled_hub):
    return ruled_hub


@pytest.fixture
def client(hub):
    def connect(name="laptop", **limits):
        return hub.authenticate(hub.create_token(name, **limits)[1])

    return connect


HIDDEN_BY = {
    "namespace": {"namespaces": ["other"]},
    "tag": {"shared": True, "tags": ["public"]},
    "type": {"shared": True, "types": ["constraint"]},
    "privacy": {"shared": True},
}
BY_ID = {
    "get": (),
    "history": (),
    "sources": (),
    "correct": ("Something else",),
    "retire": (),
    "archive": (),
    "restore": (),
    "update": (),
    "feedback": (1,),
    "erase": (),
}
ADMIN_ONLY = {
    "create_token": ("more",),
    "tokens": (),
    "revoke_token": ("laptop",),
    "configure": ({"extraction.paused": True},),
    "config_diff": ({},),
    "revert_config": (),
    "pause": (),
    "backup": (),
    "compact": (),
    "check": (),
    "export": ("out.jsonl",),
    "import_file": ("in.jsonl",),
    "imports": (),
    "undo_import": ("x",),
    "erase_namespace": ("personal",),
    "erase_conversation": ("chat",),
    "add_projection": ("AGENTS.md",),
    "projections": (),
    "rescue": (1,),
    "retrain": (),
}


@pytest.mark.parametrize("reason", HIDDEN_BY)
def test_a_hidden_memory_is_hidden_by_every_route(hub, client, clock, reason, beyond_erasure):
    author = client("author", shared=True, private=reason == "privacy")
    author.observe(f"Remember that {SECRET}")
    hidden = author.remember(SECRET, pinned=True)
    clock.advance(days=1)
    author.remember("The merger is in April")
    conflict = hub.conflicts()[0]
    stranger = client(**HIDDEN_BY[reason])

    seen = [
        stranger.memories(include_archived=True),
        stranger.memories(valid_at=clock.now),
        stranger.search("merger", include_archived=True),
        stranger.search("merger", known_at=clock.now),
        stranger.search_messages("merger"),
        stranger.evidence("merger"),
        stranger.conflicts(),
        stranger.digest(),
        stranger.context("merger").text,
        stranger.context("where did we leave off?").text,
        stranger.turn("When is it, the merger?", key="1", conversation="chat").text,
    ]
    assert not any(seen), seen
    for name, arguments in BY_ID.items():
        with pytest.raises(NotFound):
            getattr(stranger, name)(hidden.id, *arguments)
    with pytest.raises(NotFound):
        stranger.resolve(conflict.id, "keep_new")

    # Nor can it be found by guessing its words, or destroyed by erasing the guess.
    guess = stranger.remember(SECRET, "constraint")
    assert (guess.id != hidden.id, guess.disputed) == (True, False) or reason == "privacy"
    assert stranger.erase(guess.id).still_held_by == beyond_erasure
    assert hub.get(hidden.id).status == "active"
    assert author.search_messages("March")


def test_a_token_gets_its_own_namespace_and_is_refused_any_other(client):
    laptop = client()
    assert laptop.remember("The desk is oak").namespace == "laptop"
    for call in (laptop.memories, laptop.conflicts, laptop.digest):
        with pytest.raises(Forbidden, match="may not use the namespace"):
            call("personal")
    for call in (laptop.search, laptop.context, laptop.observe, laptop.search_messages):
        with pytest.raises(Forbidden):
            call("desk", "personal")
    with pytest.raises(Forbidden):
        laptop.update(laptop.memories()[0].id, namespace="personal")
    with pytest.raises(Forbidden):
        laptop.import_messages([{"text": "I like tea"}], "personal")


def test_a_shared_token_reaches_the_default_and_the_projects(hub, client):
    for namespace in ("personal", "project:api", "diary"):
        hub.remember("The desk is oak", namespace=namespace)
    assert client(shared=True).namespaces() == ["personal", "project:api"]


def test_a_token_stamps_what_it_writes(client):
    laptop = client(owner="ann", tags=["team"])
    for memory in (laptop.remember("The desk is oak"), *laptop.observe("Remember that I play the oboe.")):
        assert (memory.owner, memory.source, memory.tags) == ("ann", "laptop", ["team"])
    assert laptop.as_client("someone else").remember("The lamp is brass").source == "laptop"
    with pytest.raises(Forbidden):
        laptop.remember("The rug is wool", owner="bob")


def test_one_persons_statement_never_replaces_anothers_unasked(hub, client):
    ann, bob = (client(name, shared=True, owner=name) for name in ("ann", "bob"))
    for person, editor in ((ann, "Vim"), (bob, "Zed")):
        person.remember(f"My editor is {editor}", confidence=0.8)
        person.remember(f"The team editor is {editor}", confidence=0.8)
    assert len(hub.memories()) == 4
    assert [conflict.old.content for conflict in hub.conflicts()] == ["The team editor is Vim"]


def test_a_read_only_token_writes_nothing(hub, client):
    memory, reader = hub.remember("The desk is oak"), client(shared=True, read_only=True)
    for name in BY_ID.keys() - {"get", "history", "sources"}:
        with pytest.raises(Forbidden, match="only read"):
            getattr(reader, name)(memory.id, *BY_ID[name])
    for call in (reader.remember, reader.observe):
        with pytest.raises(Forbidden):
            call("Remember that I play the oboe.")
    assert reader.turn("Remember that my desk is oak.", key="1", conversation="chat").hits
    reader.turn("Forget that the desk is oak", key="2", conversation="chat")
    assert (hub.memories(), hub.search_messages("desk")) == ([memory], [])


def test_a_type_limited_token_captures_only_its_types(hub, client):
    limited = client(shared=True, types=["progress"])
    with pytest.raises(Forbidden):
        limited.remember("The desk is oak", "fact")
    assert (limited.observe("My preference is dark roast coffee."), hub.memories()) == ([], [])


@pytest.mark.parametrize("name", ADMIN_ONLY)
def test_only_the_owner_runs_the_home(client, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Forbidden, match="owner"):
        getattr(client(shared=True), name)(*ADMIN_ONLY[name])


def test_tokens_are_stored_hashed_and_revoked_at_once(hub):
    _, secret = hub.create_token("laptop")
    with hub._engine.database.read() as db:
        assert secret not in str([tuple(row) for row in db.execute("SELECT * FROM tokens")])
    with pytest.raises(InvalidInput, match="exists"):
        hub.create_token("laptop")
    hub.revoke_token("laptop")
    hub.create_token("laptop")
    for bad in (secret, "", None, "mt_sk_\ud800"):
        with pytest.raises(Unauthorized):
            hub.authenticate(bad)
    assert hub.authenticate(hub.settings.http.access_token).caller.admin


def test_a_private_client_reads_the_shared_memory_and_its_own_reaches_only_its_kind(hub, client, tmp_path):
    hub.configure({"privacy.private_clients": ["ollama"]})
    local, other_local = hub.as_client("ollama", model=False), client(shared=True, private=True)
    shared = hub.remember("The desk is oak", confidence=0.8)
    hub.add_projection(tmp_path / "AGENTS.md")
    local.remember("The desk is pine", confidence=0.8)

    assert len(local.memories()) == len(other_local.memories()) == len(hub.memories()) == 2
    assert hub.as_client("cloud").memories() == [shared]
    assert "pine" not in (tmp_path / "AGENTS.md").read_text(encoding="utf-8")
    with pytest.raises(Forbidden, match="private"):
        local.correct(shared.id, "The desk is pine")


def test_a_model_cannot_overrule_the_user(hub, clock):
    model = hub.as_client("agent")
    desk, lamp = hub.remember("The desk is oak", confidence=0.5), hub.remember("The lamp is brass", pinned=True)
    clock.advance(days=1)
    assert model.remember("The desk is pine", confidence=0.5).disputed
    assert model.correct(lamp.id, "The lamp is tin").id != lamp.id
    assert model.correct(desk.id, desk.content, valid_from="2026-01-01").version == 1
    for call in (model.retire, model.archive, model.erase, lambda id: model.update(id, pinned=False)):
        with pytest.raises(Forbidden):
            call(lamp.id)
    assert [hub.get(each.id).content for each in (desk, lamp)] == [desk.content, lamp.content]
    assert len(hub.conflicts()) == 2


def test_a_model_may_change_its_own_notes_but_not_bring_back_what_was_erased(hub):
    model = hub.as_client("agent")
    note = model.remember("The build is slow")
    assert model.correct(note.id, "The build is fast").version == 2
    hub.erase(hub.remember(SECRET).id)
    with pytest.raises(Forbidden, match="erased"):
        model.remember(SECRET)
    with pytest.raises(Forbidden, match="erased"):
        model.correct(note.id, SECRET)
