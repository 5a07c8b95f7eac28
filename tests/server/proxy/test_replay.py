"""What went upstream on one turn goes there again, in the same place."""

import threading

import anthropic
import pytest

from memtether import Hub
from memtether.errors import StorageError
from memtether.text import count_tokens

TAG = "<memtether-memory>"
THINKING = {"type": "adaptive"}


def signatures(upstream):
    blocks = [block for each in upstream.messages if each["role"] == "assistant" for block in each["content"]]
    return [block["signature"] for block in blocks if "signature" in block]


def test_each_request_is_a_prefix_of_the_next(talk, upstream, facts, api, stream):
    chat, before = talk(api, stream=stream), []
    for fact in facts:
        chat.say(fact.question)
        assert upstream.messages[: len(before)] == before
        assert fact.text in upstream.messages[-1]["content"]
        before = upstream.messages
    chat.say(facts[0].question)
    assert upstream.heard.count(facts[0].text) == 1


def test_replay_survives_a_restart_and_the_logs_expiring(hub, home, clock, serve, talk, upstream, facts):
    chat = talk()
    chat.say(facts[0].question)
    before = upstream.messages
    clock.advance(days=200)
    with Hub.open(home, clock=clock) as reopened, serve(reopened, upstream=upstream.url) as restarted:
        reopened.compact()
        resumed = talk(url=restarted.url)
        resumed.history = chat.history
        resumed.say("Thanks.")
    assert TAG in before[0]["content"]
    assert upstream.messages[:1] == before


def test_replay_ignores_cache_markers_the_system_prompt_and_the_form_of_content(post, upstream, facts):
    block = {"type": "text", "text": facts[0].question, "cache_control": {"type": "ephemeral"}}
    post([{"role": "user", "content": [block]}], "/v1/messages", system="It is 09:00.")
    (sent,) = upstream.messages[0]["content"]
    assert sent == block | {"text": sent["text"]}
    assert TAG in sent["text"]
    history = [{"role": "user", "content": facts[0].question}, {"role": "assistant", "content": "At two."}]
    post([*history, {"role": "user", "content": "Thanks."}], "/v1/messages", system="It is 09:01.")
    assert upstream.messages[0]["content"] == sent["text"]


def test_words_typed_during_a_tool_loop_get_their_block_after_the_results(post, upstream, facts):
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "done"}
    called = {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "ls", "input": {}}]}
    typed = {"role": "user", "content": [result, {"type": "text", "text": facts[0].question}]}
    post([{"role": "user", "content": facts[1].question}, called, typed], "/v1/messages")
    assert upstream.messages[0]["content"] == facts[1].question  # an old turn is never added to
    assert upstream.messages[2]["content"][0] == result
    assert facts[0].text in upstream.messages[2]["content"][1]["text"]


def test_chats_that_open_alike_each_keep_their_own_block(hub, talk, upstream, facts, api, stream):
    upstream.reply = lambda body: f"Reply number {len(upstream.requests)}."
    chats = [talk(api, stream=stream), talk(api, stream=stream)]
    chats.append(talk(api, stream=stream, headers={"X-MemTether-Memory": "off"}))
    openings = []
    for hour, chat in enumerate(chats, 3):
        chat.say(facts[0].question)
        openings.append(upstream.messages[0])
        hub.correct(facts[0].id, f"Our database backups run at 0{hour}:00")
    assert len({each["content"] for each in openings}) == 3
    for _ in range(2):
        for chat, opening in zip(chats, openings, strict=True):
            chat.say("Thanks.")
            assert upstream.messages[0] == opening


def test_an_erased_memory_is_never_replayed(hub, talk, upstream, facts, api):
    chat = talk(api)
    chat.say(facts[0].question)
    chat.say(facts[1].question)
    hub.erase(facts[0].id)
    chat.say("Thanks.")
    assert facts[0].text not in upstream.heard
    assert facts[1].text in upstream.heard


def test_thinking_signed_over_an_erased_block_stays_out_and_later_thinking_stays_in(hub, talk, upstream, facts, stream):
    chat = talk("messages", stream=stream)
    for fact in facts:
        chat.say(fact.question, thinking=THINKING)
    assert signatures(upstream) == ["signed-1", "signed-2"]
    hub.erase(facts[1].id)
    chat.say("Thanks.", thinking=THINKING)
    assert signatures(upstream) == ["signed-1"]
    before = upstream.messages
    chat.say("Thanks again.", thinking=THINKING)
    assert signatures(upstream) == ["signed-1", "signed-4"]
    assert upstream.messages[: len(before)] == before
    hub.erase(facts[2].id)
    chat.say("Goodbye.", thinking=THINKING)
    assert signatures(upstream) == ["signed-1"]


def test_a_message_of_nothing_but_unbound_thinking_is_dropped(hub, post, upstream, facts):
    asked = {"role": "user", "content": facts[0].question}
    post([asked], "/v1/messages")
    hub.erase(facts[0].id)
    thought = {"role": "assistant", "content": [{"type": "redacted_thinking", "data": "opaque"}]}
    post([asked, thought, {"role": "user", "content": "Go on."}], "/v1/messages")
    assert [each["role"] for each in upstream.messages] == ["user", "user"]


@pytest.mark.parametrize("api", ["messages", "responses"])
def test_counting_tokens_replays_and_captures_nothing(hub, talk, upstream, facts, api):
    chat = talk(api)
    chat.say(facts[0].question)
    before = upstream.messages
    messages = [*chat.history, {"role": "user", "content": "Remember that my cat is allergic to peanuts."}]
    if api == "messages":
        counted = chat.client.messages.count_tokens(model="m", messages=messages)
    else:
        counted = chat.client.responses.input_tokens.count(model="m", input=messages)
    assert counted.input_tokens == len(upstream.last.raw)
    assert upstream.messages == before + messages[1:]
    assert not any("peanuts" in hit.message.text for hit in hub.search_messages("peanuts"))


@pytest.mark.parametrize("by", ["previous_response_id", "conversation"])
def test_a_history_held_upstream_is_not_given_a_memory_twice(hub, talk, upstream, facts, by, stream):
    responses, link = talk("responses").client.responses, {by: "conv_1"} if by == "conversation" else {}

    def say(items):
        answer = responses.create(model="m", input=items, stream=stream, **link)
        if by == "previous_response_id":
            link[by] = (list(answer)[-1].response if stream else answer).id
        elif stream:
            list(answer)
        return upstream.last.body["input"]

    assert facts[0].text in say(facts[0].question)
    output = [{"type": "function_call_output", "call_id": "1", "output": "done"}]
    assert say(output) == output
    assert facts[1].text in say(facts[1].question)
    assert say(facts[0].question) == facts[0].question
    assert [hit.message.text for hit in hub.search_messages("backups")].count(facts[0].question) == 2


def test_an_ollama_chat_accumulates_no_more_than_its_cap(hub, talk, upstream, facts):
    one_block = hub.context(facts[0].question).tokens
    hub.configure({"proxy.ollama_conversation_tokens": one_block + 10})
    chat = talk("ollama")
    for fact in facts:
        chat.say(fact.question)
    added = [each["content"].rpartition("\n\n")[0] for each in upstream.messages]
    assert 0 < sum(map(count_tokens, added)) <= one_block + 10


def test_a_slow_recall_is_left_behind_and_never_replayed(hub, talk, upstream, facts, monkeypatch):
    chat = talk()
    chat.say(facts[0].question)
    release, finished, turn = threading.Event(), threading.Event(), Hub.turn

    def slow(*arguments, **options):
        release.wait(60)
        try:
            return turn(*arguments, **options)
        finally:
            finished.set()

    with monkeypatch.context() as patch:
        patch.setattr(Hub, "turn", slow)
        hub.configure({"proxy.recall_timeout_seconds": 0.05})
        chat.say(facts[1].question)
        before = upstream.messages
        assert facts[0].text in upstream.heard
        assert facts[1].text not in upstream.heard
        assert "Recall took over" in hub.health().problems[0]
        release.set()
        assert finished.wait(60)
    hub.configure({"proxy.recall_timeout_seconds": 120})
    chat.say(facts[1].question)
    assert upstream.messages[:3] == before
    assert facts[1].text in upstream.messages[-1]["content"]
    assert facts[1].question in [hit.message.text for hit in hub.search_messages("staging port")]
    assert hub.health().ok


def fail(*_):
    raise StorageError("The disk is full.")


def test_a_block_that_cannot_be_committed_is_not_sent(hub, talk, upstream, facts, monkeypatch):
    chat = talk()
    chat.say(facts[0].question)
    monkeypatch.setattr("memtether.engine.journal.Trace.write", fail)
    chat.say(facts[1].question)
    assert facts[0].text in upstream.heard
    assert facts[1].text not in upstream.heard
    assert hub.health().problems == ["Recall is failing, so chats go on without new memories. The disk is full."]


def test_without_replay_a_chat_goes_on_unless_that_would_spoil_signed_thinking(hub, talk, upstream, facts, monkeypatch):
    plain, thinking = talk(), talk("messages")
    plain.say(facts[0].question)
    thinking.say(facts[1].question, thinking=THINKING)
    with monkeypatch.context() as patch:
        patch.setattr("memtether.store.turns.along", fail)
        assert plain.say(facts[2].question) == "All right."
        assert TAG not in upstream.heard
        assert "Replay cannot be read" in hub.health().problems[0]
        with pytest.raises(anthropic.APIStatusError, match="memtether doctor") as refused:
            thinking.say("Thanks.", thinking=THINKING)
        assert refused.value.status_code == 503
    thinking.say("Thanks.", thinking=THINKING)
    assert facts[1].text in upstream.heard
    assert hub.health().ok
