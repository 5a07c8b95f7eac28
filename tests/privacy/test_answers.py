import json

import pytest

from memtether.privacy.answers import asks_for_secret, redact_answer

ASKED = "The connection was refused. What is the password?"


@pytest.mark.parametrize(
    ("reply", "asks"),
    [
        (ASKED, True),
        ("Please paste your **API key** here.", True),
        ("I need the sudo password to go on.", True),
        ("Could you tell me the passphrase for that key?", True),
        ("Which password did you set?", True),
        ("Do you have the admin password?", True),
        ("Password:", True),
        ("数据库密码是多少？", True),
        ("请把服务器的密码发给我。", True),
        ("Should I hash the password?", False),
        ("What is the password policy?", False),
        ("I added the password field. Which database do you use?", False),
        ("密码已经改用哈希存储，还要改别的吗？", False),
    ],
)
def test_a_reply_that_asks_for_a_secret(reply, asks):
    assert asks_for_secret(reply) is asks


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("swordfish", "[redacted]"),
        ("4821", "[redacted]"),
        ("!swordfish.2", "[redacted]"),
        ("it's correct horse battery staple", "it's [redacted]"),
        ("sure, swordfish. then run the migration", "sure, [redacted]. then run the migration"),
        ("I changed it last week and now it is Tulip2030 as far as I know", None),
        ("是 zhima123，连上后看下日志", "是 [redacted]，连上后看下日志"),
        ("芝麻开门", "[redacted]"),
        ("I don't know", "I don't know"),
        ("it's in the env file", "it's in the env file"),
        ("skip", "skip"),
        ("yes", "yes"),
        ("我不知道", "我不知道"),
    ],
)
def test_an_answer_loses_its_secret_and_a_refusal_stays(answer, kept):
    assert redact_answer(answer) == (kept or answer.replace("Tulip2030", "[redacted]"))
    assert redact_answer(redact_answer(answer)) == redact_answer(answer)


def test_a_live_answer_is_in_no_byte_even_when_it_is_sent_again(keyword_hub, holders):
    keyword_hub.turn("Connect to the database", key="1", conversation="chat")
    keyword_hub.notice_reply("chat", ASKED)
    keyword_hub.turn("Xochimilco", key="elsewhere", conversation="another")
    keyword_hub.turn("swordfish", key="2", conversation="chat")
    keyword_hub.remember("The kettle is copper", pinned=True)
    keyword_hub.turn("swordfish", key="2", conversation="chat")
    keyword_hub.turn("Popocatepetl", key="3", conversation="chat")
    assert [bool(holders(word)) for word in ("swordfish", "Xochimilco", "Popocatepetl")] == [False, True, True]


def test_an_answer_to_a_reply_held_upstream(keyword_hub, holders):
    keyword_hub.turn("Connect to the database", key="1", history=[])
    keyword_hub.notice_answer(ASKED, ["handle"], key="1", block="")
    keyword_hub.turn("swordfish", key="2", history=[], after="handle")
    assert holders("swordfish") == []


def chatgpt(turns):
    nodes = {
        str(n): {"parent": str(n - 1), "message": {"author": {"role": role}, "content": {"parts": [text]}}}
        for n, (role, text) in enumerate(turns)
    }
    return [{"title": "Chat", "mapping": nodes, "current_node": str(len(turns) - 1)}]


def claude_ai(turns):
    said = [{"uuid": str(len(text)), "sender": role.replace("user", "human"), "text": text} for role, text in turns]
    return [{"uuid": "chat", "chat_messages": said}]


def claude_code(turns):
    return [
        {"type": role, "sessionId": "chat", "message": {"content": [{"type": "text", "text": text}]}}
        for role, text in turns
    ]


def codex(turns):
    kinds = {"user": "input_text", "assistant": "output_text"}
    items = [
        {"type": "message", "role": role, "content": [{"type": kinds[role], "text": text}]} for role, text in turns
    ]
    return [{"type": "response_item", "payload": item} for item in items]


def plain(turns):
    return [{"role": role, "text": text} for role, text in turns]


@pytest.mark.parametrize("written_as", [chatgpt, claude_ai, claude_code, codex, plain])
def test_an_imported_answer_is_in_no_byte(keyword_hub, tmp_path, holders, written_as):
    said = ["Connect to the database", ASKED, "swordfish", "Connected. Which table?", "Xochimilco"]
    turns = [("assistant" if number % 2 else "user", text) for number, text in enumerate(said)]
    (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, written_as(turns))), encoding="utf-8")
    assert keyword_hub.import_file(path).messages == 3
    assert (holders("swordfish"), bool(holders("Xochimilco"))) == ([], True)
