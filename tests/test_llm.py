import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memtether.engine.llm import PROMPT_CHARS, Llm
from memtether.errors import Unavailable
from memtether.settings import LlmSettings

NOW = datetime(2026, 9, 16, 9, tzinfo=UTC)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        if self.server.body is None:
            self.rfile.read()  # silent until the client hangs up
        elif self.server.body:
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


class Endpoint(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.status, self.body = [], 200, b""

    def say(self, content, finish_reason="stop"):
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
        self.body = json.dumps({"choices": [choice]}).encode()

    def llm(self, **settings):
        return Llm(LlmSettings(base_url=f"http://127.0.0.1:{self.server_port}/v1", model="small", **settings))


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_extract(endpoint, monkeypatch):
    monkeypatch.setenv("TEST_LLM_KEY", "fake-key")
    memory = {"text": "我昨天搬到了杭州", "quote": "昨天搬到杭州", "type": "Fact", "confidence": 0.9, "personal": True}
    endpoint.say(f"```json\n{json.dumps({'memories': [memory]})}\n```")
    [found] = endpoint.llm(api_key_env="TEST_LLM_KEY").extract("对了，昨天搬到杭州了", NOW)
    assert (found.text, found.type, found.confidence, found.personal) == ("我昨天搬到了杭州", "fact", 0.9, True)
    assert (found.start, found.end, found.valid_from) == (3, 9, datetime(2026, 9, 15, tzinfo=UTC))
    [(path, authorization, body)] = endpoint.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer fake-key", "small")
    assert json.loads(body["messages"][1]["content"]) == {"message": "对了，昨天搬到杭州了"}


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        ('Notes {draft}: {"facts":["likes tea"]}', ["likes tea"]),
        ('<think>{"memories": ["a draft"]}</think>{"memories": [{"text": "likes tea"}]} Enjoy!', ["likes tea"]),
        ('{"memories": []}', []),
    ],
)
def test_json_is_read_amid_chatter(endpoint, reply, texts):
    endpoint.say(reply)
    assert [found.text for found in endpoint.llm().extract("I like tea", NOW)] == texts


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('{"memories": [{"text": "likes tea"}, {"te', "cut off"),
        ('{"facts": ["likes tea"]', "cut off"),
        ('{"facts": ' + "[" * 100_000, "malformed"),
        ('{"memories": [{"text": "likes tea", "confidence": 7}]}', "wrong field"),
        ("Nothing to note.", "no JSON"),
        (" ", "empty"),
        (None, "not a chat completion"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_answer_is_not_taken_for_no_memories(endpoint, reply, cause):
    endpoint.say(reply)
    with pytest.raises(Unavailable, match=cause):
        endpoint.llm().extract("I like tea", NOW)


def test_a_refusal_names_the_remedy_and_does_not_repeat_the_body(endpoint):
    endpoint.status, endpoint.body = 401, b'{"error": "bad key fake-key"}'
    with pytest.raises(Unavailable, match=r"401.*api_key_env") as raised:
        endpoint.llm().extract("I like tea", NOW)
    assert "fake-key" not in str(raised.value)


@pytest.mark.parametrize(("body", "timeout", "cause"), [(b"", 60, "cannot be reached"), (None, 0.1, "timeout_seconds")])
def test_no_answer(endpoint, body, timeout, cause):
    endpoint.body = body
    with pytest.raises(Unavailable, match=cause):
        endpoint.llm(timeout_seconds=timeout).summarise(["I like tea"])


def test_what_is_never_sent(endpoint, monkeypatch):
    monkeypatch.delenv("TEST_LLM_KEY", raising=False)
    with pytest.raises(Unavailable, match="TEST_LLM_KEY"):
        endpoint.llm(api_key_env="TEST_LLM_KEY").extract("I like tea", NOW)
    with pytest.raises(Unavailable, match="characters"):
        endpoint.llm().extract("x" * PROMPT_CHARS, NOW)
    with pytest.raises(Unavailable, match="base_url"):
        Llm(LlmSettings()).extract("I like tea", NOW)
    assert endpoint.llm().extract("Off the record, I like tea", NOW) == []
    assert endpoint.llm().judge([]) == []
    assert endpoint.requests == []


def test_judge(endpoint):
    relations = [{"relation": name, "confidence": 0.9} for name in ("same", "Replaces", "coexists")]
    endpoint.say(json.dumps({"verdicts": relations}))
    verdicts = endpoint.llm().judge([("a", "b")] * 3)
    assert [(verdict.same, verdict.replaces) for verdict in verdicts] == [(0.9, 0), (0, 0.9), (0, 0)]
    with pytest.raises(Unavailable, match="3 verdicts for 2 pairs"):
        endpoint.llm().judge([("a", "b")] * 2)


def test_summarise(endpoint):
    endpoint.say("<think>hm</think>\nThey chose Redis.")
    assert endpoint.llm().summarise(["Use Redis"]) == "They chose Redis."
    endpoint.say("They chose", finish_reason="length")
    with pytest.raises(Unavailable, match="cut off"):
        endpoint.llm().summarise(["Use Redis"])


def test_a_quiet_conversations_recap_is_rewritten_and_a_failure_keeps_the_built_in_one(endpoint, keyword_hub, clock):
    hub, url = keyword_hub, f"http://127.0.0.1:{endpoint.server_port}/v1"
    hub.configure({"llm.base_url": url, "llm.model": "small", "llm.extract": False, "llm.judge": False})

    def discuss(subject):
        hub.import_messages([{"session": subject, "text": f"Compare {subject} vendors for ana@corp.io"}])
        clock.advance(minutes=6)
        hub._engine.recaps.work(hub._engine.unprepared_call(hub.caller))
        return hub.episodes()[0]

    endpoint.say(json.dumps({"recaps": [{"title": "Queue vendors", "text": "Three were compared."}]}))
    rewritten = discuss("queue")
    assert (rewritten.title, rewritten.text) == ("Queue vendors", "Summary (by a language model): Three were compared.")
    assert "ana@" not in str(endpoint.requests)
    endpoint.say("I cannot.")
    assert discuss("cache").text == "Aim (user): Compare cache vendors for [email]"
    assert "built-in one stays" in str(hub.health())
    hub._engine.recaps._llm_rests_until = 0
    hub._engine.recaps.work(hub._engine.unprepared_call(hub.caller))
    assert len(endpoint.requests) == 2
