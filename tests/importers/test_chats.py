import json
import zipfile
from datetime import UTC, datetime

import pytest

from memtether.formats import open_export, preview, reasons
from memtether.models import ImportedMessage

BRANCHED = [
    ("a", "root", "user", "I live in Leeds"),
    ("b", "a", "assistant", "Noted"),
    ("kept", "b", "user", "我对花生过敏"),
    ("edited", "b", "user", "I like peanuts"),
]


def texts(records):
    return [record.text for record in records]


def test_chatgpt_gives_the_current_branch_with_its_dates(save, kept, chatgpt_chat):
    path = save("anything.txt", [chatgpt_chat("chat", BRANCHED, current="kept")])
    assert kept(path) == [
        ImportedMessage("I live in Leeds", "a", "chat", time=datetime(2026, 1, 1, tzinfo=UTC)),
        ImportedMessage("我对花生过敏", "kept", "chat", time=datetime(2026, 1, 1, 0, 2, tzinfo=UTC)),
    ]
    found = preview(open_export(path))
    assert (found.replies, found.skipped) == (1, {reasons.OTHER_BRANCH.reason: 1})


def test_chatgpt_without_a_current_node_gives_the_newest_branch(save, kept, chatgpt_chat):
    path = save("c.json", [chatgpt_chat("chat", BRANCHED, current="gone")])
    assert texts(kept(path)) == ["I live in Leeds", "I like peanuts"]


def test_chatgpt_survives_a_loop_and_odd_records(save, kept, chatgpt_chat):
    loop = chatgpt_chat("chat", [("a", "b", "user", "one"), ("b", "a", "user", "two")])
    assert texts(kept(save("c.json", [{"title": "no mapping"}, None, 7, loop]))) == ["one", "two"]


def test_chatgpt_voice_and_custom_instructions_count_but_hidden_text_does_not(save, kept, chatgpt_chat):
    voice = {"content_type": "audio_transcription", "text": "spoken"}
    chat = chatgpt_chat("c", [("a", "root", "user", ""), ("b", "a", "user", "hidden"), ("c", "b", "user", voice)])
    chat["mapping"]["a"]["message"]["metadata"] = {"user_context_message_data": {"about_user_message": "I am a vet"}}
    chat["mapping"]["b"]["message"]["metadata"] = {"is_visually_hidden_from_conversation": True}
    assert texts(kept(save("c.json", [chat]))) == ["I am a vet", "spoken"]


@pytest.mark.parametrize("half", ["\ud83d", "\udc00"])
def test_half_an_emoji_costs_nothing_else(save, kept, chatgpt_chat, half):
    path = save("c.json", [chatgpt_chat("c", [("a", "root", "user", f"tea{half}é 😀 \\ud83d")])])
    assert texts(kept(path)) == ["teaé 😀 \\ud83d"]


def test_emoji_survive_wherever_the_file_is_cut_into_chunks(save, kept, chatgpt_chat):
    text = "😀 tea and biscuits" * 45_000
    assert texts(kept(save("c.json", [chatgpt_chat("c", [("a", "root", "user", text)])]))) == [text]


def test_a_zip_gives_every_part_and_no_attachment(tmp_path, kept, chatgpt_chat):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(2):
            chat = chatgpt_chat(f"c{number}", [("a", "root", "user", f"part {number}")])
            archive.writestr(f"export/conversations-00{number}.json", json.dumps([chat]))
        archive.writestr("export/user.json", '{"email": "a@example.com"}')
        archive.writestr("export/upload.md", "- not my words")
        archive.writestr("__MACOSX/export/._conversations-000.json", b"\0\5\26\7")
    assert texts(kept(path)) == ["part 0", "part 1"]
    progress = []
    export = open_export(path)
    list(export.records(lambda done, total: progress.append(done)))
    assert progress == sorted(progress)
    assert progress[-1] == export.total_bytes


def claude_message(uuid, parent, minute, text, sender="human"):
    content = [{"type": "text", "text": text}, {"type": "injected_prompt_block", "text": "injected"}]
    time = f"2026-01-01T00:0{minute}:00Z"
    return {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "created_at": time, "content": content}


def test_claude_ai_gives_the_newest_branch(save, kept):
    messages = [
        claude_message("a", "0", 0, "first"),
        claude_message("b", "a", 1, "reply", "assistant"),
        claude_message("d", "b", 3, "after the edit"),
        claude_message("c", "b", 2, "before the edit"),
    ]
    assert texts(kept(save("c.json", {"uuid": "chat", "chat_messages": messages}))) == ["first", "after the edit"]


def test_an_older_claude_ai_export_gives_flat_text_and_its_memory(save, kept):
    save("conversations.json", [{"uuid": "chat", "chat_messages": [{"sender": "human", "text": "flat"}]}])
    path = save("memories.json", [{"conversations_memory": "**Work context**\n\nWorks as a vet."}])
    message, memory = kept(path.parent)
    assert (message.text, memory.content, memory.tags) == ("flat", "Work context: Works as a vet.", ("Work context",))


def code_line(content, **fields):
    return {"type": "user", "sessionId": "s", "uuid": "u", "cwd": "/repo", "message": {"content": content}} | fields


def test_claude_code_gives_only_what_was_typed(save):
    reminder = {"type": "text", "text": "<system-reminder>Remember BANANA</system-reminder>"}
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Use pnpm"}
    lines = [
        {"type": "file-history-snapshot"},
        code_line([reminder, {"type": "text", "text": "We deploy on Tuesdays"}]),
        code_line([{"type": "tool_result", "content": "Remember BANANA"}]),
        code_line("a subagent's task", isSidechain=True),
        code_line("a skill's text", isMeta=True),
        code_line("a summary", isCompactSummary=True),
        code_line("<command-name>/clear</command-name>"),
        {"type": "attachment", "sessionId": "s", "cwd": "/repo", "attachment": queued},
    ]
    path = save("project/s.jsonl", "".join(json.dumps(line) + "\n" for line in lines) + '{"type": "user", "mess')
    export = open_export(path.parent.parent)
    messages = [record for record in export.records() if isinstance(record, ImportedMessage)]
    assert [(message.text, message.folder) for message in messages] == [
        ("We deploy on Tuesdays", "/repo"),
        ("Use pnpm", "/repo"),
    ]
    assert (export.source, preview(export).skipped[reasons.DAMAGED_LINE.reason]) == ("claude-code", 1)


@pytest.mark.parametrize(
    ("fields", "typed"),
    [
        ({"promptSource": "sdk"}, False),
        ({"entrypoint": "sdk-py"}, False),
        ({"promptSource": "system"}, False),
        ({"origin": {"kind": "peer"}}, False),
        ({"promptSource": "sdk", "origin": {"kind": "human"}}, True),
        ({"promptSource": "sdk", "entrypoint": "claude-desktop"}, True),
    ],
)
def test_claude_code_tells_a_person_from_a_script(save, kept, fields, typed):
    assert bool(kept(save("s.jsonl", [code_line("Always answer in JSON", **fields)]))) == typed


def item(role, text):
    return {"type": "response_item", "payload": {"role": role, "content": [{"type": "input_text", "text": text}]}}


def event(**payload):
    return {"type": "event_msg", "payload": payload}


def test_codex_gives_each_turn_once(save, kept):
    lines = [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/repo"}},
        item("user", "<environment_context>/repo</environment_context>"),
        item("user", "old form"),
        event(type="user_message", message="old form"),
        {"type": "response_item", "payload": {"type": "function_call"}},
        item("user", "Warning: injected during a tool loop"),
        item("assistant", "done"),
        event(type="item_completed", item={"type": "UserMessage", "content": [{"type": "Text", "text": "new form"}]}),
        item("user", "new form"),
        item("assistant", "done"),
        item("user", "no event"),
    ]
    messages = kept(save("rollout.jsonl", lines))
    assert texts(messages) == ["old form", "new form", "no event"]
    assert {(message.conversation, message.folder) for message in messages} == {("s", "/repo")}


@pytest.mark.parametrize(
    "marks", [{"source": {"subagent": "review"}}, {"source": "exec"}, {"originator": "codex_exec"}]
)
def test_codex_subagents_and_scripts_are_not_the_user(save, kept, marks):
    meta = {"type": "session_meta", "payload": {"id": "s"} | marks}
    assert kept(save("rollout.jsonl", [meta, event(type="user_message", message="Review this")])) == []
