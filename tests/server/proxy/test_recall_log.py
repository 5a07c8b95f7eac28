"""What the recall log shows is what the client got, whatever has happened to those memories since."""

import pytest

from memtether.analytics import Audit, View, recalls
from memtether.errors import NotFound

BACKUPS, QUESTION = "Our database backups run at 02:00", "When do our database backups run?"
CLOSING = "</memtether-memory>"


@pytest.fixture
def hub(keyword_hub):
    keyword_hub.configure({"recall.relevance_gate": 0.01})
    return keyword_hub


@pytest.fixture
def view(hub):
    with Audit(hub.home) as audit:
        yield View(audit)


@pytest.fixture
def mcp(proxy, mcp_over_http):
    with mcp_over_http(proxy.url, proxy.token) as client:
        yield client


@pytest.fixture(params=["mcp search", "mcp context", "proxy"])
def ask(request, mcp, talk, upstream, clock):
    """Ask through one door, and return what memory gave its model."""

    def ask(question):
        clock.advance(minutes=5)
        if request.param == "proxy":
            talk().say(question)
            sent = upstream.messages[-1]["content"]
            return sent[: sent.index(CLOSING) + len(CLOSING)]
        if request.param == "mcp search":
            return mcp.call("search", query=question)
        return mcp.call("context", message=question)

    return ask


def logged(view):
    return recalls.requests(view)["id"].tolist()[::-1]


def blocks(view):
    return [recalls.request(view, id)["block"][0] for id in logged(view)]


def given(view):
    return [recalls.given(view, id)["content"].tolist() for id in logged(view)]


def test_after_a_correction(hub, view, ask):
    memory = hub.remember(BACKUPS)
    before = ask(QUESTION)
    hub.correct(memory.id, corrected := "Our database backups run at 04:30")
    after = ask(QUESTION)
    assert blocks(view) == [before, after]
    assert given(view) == [[BACKUPS], [corrected]]
    assert recalls.candidates(view, logged(view)[0], hub.settings)["content"].tolist() == [BACKUPS]


def test_after_a_merge(hub, view, ask):
    hub.as_client("codex").correct(hub.remember(BACKUPS).id, "Our database backups run at 14:00")
    before = ask(QUESTION)
    (shown,) = given(view)
    hub.resolve(hub.conflicts()[0].id, "merge", merged := "Our database backups run twice a day")
    after = ask(QUESTION)
    assert blocks(view) == [before, after]
    assert given(view) == [shown, [merged]]
    assert BACKUPS in shown
    assert all(text in before for text in shown)


def test_after_an_erase(hub, view, ask):
    memory = hub.remember(BACKUPS)
    hub.remember("Biscuit purrs loudly")
    other = ask("Biscuit purrs?")
    assert BACKUPS in ask(QUESTION)
    quoting = logged(view)[-1]
    hub.erase(memory.id)
    assert blocks(view) == [other]
    with pytest.raises(NotFound):
        recalls.candidates(view, quoting, hub.settings)
    assert not any(BACKUPS.encode() in path.read_bytes() for path in hub.home.glob("memory.db*"))


@pytest.mark.parametrize("loss", ["erase", "retention"])
def test_a_message_search_is_shown_for_as_long_as_its_messages_are_kept(hub, view, mcp, clock, loss):
    hub.configure({"storage.message_retention": "10d"})
    hub.observe(first := "why is the <zeppelin> build red?", conversation="first")
    clock.advance(days=9)
    hub.observe(second := "can the zeppelin build skip lint?", conversation="second")
    answer = mcp.call("search", query="zeppelin", messages=True)
    assert blocks(view) == [answer]
    assert sorted(given(view)[0]) == [second, first]
    if loss == "erase":
        hub.erase_conversation("first")
    else:
        clock.advance(days=2)
    hub.compact()
    assert (blocks(view), given(view)) == ([""], [[second]])
    assert not any(b"build red" in path.read_bytes() for path in hub.home.glob("memory.db*"))


def test_a_search_of_the_past_is_shown_in_the_words_of_the_past(hub, view, clock):
    memory = hub.remember(BACKUPS)
    then = clock()
    clock.advance(days=3)
    hub.correct(memory.id, "Our database backups run at 04:30", valid_from=clock())
    assert hub.search(QUESTION, valid_at=then)[0].memory.content == BACKUPS
    assert given(view) == [[BACKUPS]]


def test_the_log_holds_no_contact_details(hub, view):
    hub.observe("Remember that invoices go to ada@example.org")
    hub.search("invoices")
    hub.search_messages("invoices")
    assert [len(texts) for texts in given(view)] == [1, 1]
    assert "ada@example.org" not in str(given(view))


def test_a_reply_through_the_proxy_reaches_another_chat_as_a_quotation(hub, talk, upstream, api, stream):
    upstream.reply = lambda body: "Keep a row for each billing period."
    design = talk(api, stream=stream)
    design.say("Design a schema for customer subscriptions")
    design.say("yes, do that")
    talk().say("Where did we leave off?")
    assert "the assistant said, quoted]\n  | Keep a row for each billing period." in upstream.messages[-1]["content"]
    assert len(hub.episode(hub.episodes(about="subscriptions")[-1].id).turns) == 4
