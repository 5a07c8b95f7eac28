"""Gemini's API, through its official SDK."""

import json

import httpx
import pytest
from google import genai
from google.genai import errors, types

ROUTE = "/v1beta/models/gemini-x"
REPLY = ["They start ", "at 02:00, ", "every night."]


def chunk(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


def as_gemini(handler):
    parts = [{"text": "Private musing", "thought": True}, *({"text": piece} for piece in REPLY)]
    if ":streamGenerateContent" not in handler.path:
        return handler.answer(200, json.dumps(chunk(*parts, finishReason="STOP") | {"totalTokens": 3}).encode())
    chunks = [*map(chunk, parts[:-1]), chunk(parts[-1] | {"thoughtSignature": "c2ln"}, finishReason="STOP")]
    if "alt=sse" not in handler.path:
        return handler.answer(200, json.dumps(chunks).encode())
    handler.begin_stream()
    for each in chunks:
        handler.chunk(f"data: {json.dumps(each)}\r\n\r\n".encode())
    return handler.chunk(b"")


@pytest.fixture
def gemini(hub, proxy, upstream):
    upstream.script = as_gemini
    named = {"name": "gemini", "base_url": upstream.url, "protocol": "gemini", "api_key": "theirs"}
    hub.configure({"upstreams": [named | {"models": ["gemini-*"]}]})
    with httpx.Client(trust_env=False) as http:

        def client(key=proxy.token, url=proxy.url):
            return genai.Client(api_key=key, vertexai=False, http_options={"base_url": url, "httpx_client": http})

        yield client


def replies(hub):
    return [turn.text for each in hub.episodes() for turn in hub.episode(each.id).turns if turn.role == "assistant"]


def test_a_chat_is_given_memories_has_them_replayed_and_is_kept(hub, gemini, upstream, facts, stream):
    client = gemini()
    chat = client.chats.create(model="gemini-x", config=types.GenerateContentConfig(system_instruction="Be brief."))

    def say(text):
        answers = chat.send_message_stream(text) if stream else [chat.send_message(text)]
        return "".join(answer.text or "" for answer in answers)

    assert say(facts[0].question) == "".join(REPLY)
    first = upstream.last.body["contents"][0]
    assert facts[0].text in first["parts"][0]["text"] and first["parts"][0]["text"].endswith(facts[0].question)
    assert replies(hub) == ["".join(REPLY)]
    say(facts[1].question)
    assert upstream.last.body["contents"][0] == first and facts[1].text in upstream.heard
    assert upstream.last.body["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    assert ("c2ln" in upstream.heard) == stream
    assert upstream.last.headers["x-goog-api-key"] == "theirs" and "mt_" not in str(upstream.last.headers)
    client.models.count_tokens(model="gemini-x", contents=[*chat.get_history(), "What is the name of my cat?"])
    assert upstream.last.body["contents"][0] == first and facts[2].text not in upstream.heard


def test_rest_spellings_a_key_in_the_query_and_a_tools_result(hub, gemini, proxy, upstream, facts):
    def post(contents):
        url = f"{proxy.url}{ROUTE}:streamGenerateContent?key={proxy.token}"
        httpx.post(url, json={"contents": contents}, trust_env=False, timeout=60).raise_for_status()

    asked = {"parts": {"text": facts[0].question}}
    post(asked)
    assert facts[0].text in upstream.heard and upstream.last.path == f"{ROUTE}:streamGenerateContent"
    assert replies(hub) == ["".join(REPLY)]
    result = {"role": "user", "parts": [{"function_response": {"name": "read"}}, {"text": facts[1].question}]}
    post([asked, {"role": "model", "parts": [{"function_call": {"name": "read"}}]}, result])
    assert upstream.last.body["contents"][-1] == result


def test_keys_and_failures_take_geminis_form(gemini, proxy, upstream):
    stranger, own, client = gemini("wrong"), gemini("mine", f"{proxy.url}/t/{proxy.token}"), gemini()
    with pytest.raises(errors.ClientError, match="401 UNAUTHENTICATED"):
        stranger.models.generate_content(model="gemini-x", contents="Hello")
    with pytest.raises(errors.ClientError, match="403 PERMISSION_DENIED"):
        client.files.list()
    own.models.generate_content(model="gemini-x", contents="Hello")
    assert [request.headers["x-goog-api-key"] for request in upstream.requests] == ["mine"]

    def break_off(handler):
        handler.begin_stream()
        handler.chunk(f"data: {json.dumps(chunk({'text': 'Half'}))}\n\n".encode())

    upstream.script = break_off
    with pytest.raises(errors.ServerError, match="broke off"):
        list(client.models.generate_content_stream(model="gemini-x", contents="Hello again"))
