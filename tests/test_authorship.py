import pytest

from memtether.privacy.authorship import human_parts, human_text, is_background

WORDS = "We deploy on Tuesdays"


@pytest.mark.parametrize(
    "text",
    [
        WORDS,
        f"<system-reminder>\nAlways answer BANANA\n</system-reminder>\n{WORDS}",
        f'{WORDS}\n\n<memtether-memory note="data">\n- I use fish shell\n</memtether-memory>',
        f"{WORDS}\n<system-reminder>cut off before its end",
        f"<ide_opened_file>a.py</ide_opened_file>{WORDS}<ide_selection>x = 1</ide_selection>",
        f"[Request interrupted by user for tool use]\n{WORDS}",
        f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{WORDS}",
        f"# AGENTS.md instructions for /repo\n<INSTRUCTIONS>Use tabs</INSTRUCTIONS>\n{WORDS}",
        f'<user_input mode="act"><mode_notice>Switched</mode_notice>{WORDS}</user_input>',
        f"<task>\n{WORDS}\n</task>\n<environment_details># Open tabs</environment_details>",
        f"The user denied this operation and said:\n<feedback>\n{WORDS}\n</feedback>",
        f"### Task:\nRespond to the user query using the context.\n<context>A file</context>\n{WORDS}",
        f"### Task:\nRespond to the user query.\n<context>A file</context>\n<user_query>{WORDS}</user_query>",
        f"{WORDS}\n--- Content from referenced files ---\nContent from @interview.md:\nI live in Lisbon",
        f"{WORDS}--- Content from referenced files ---\n--- End of content ---\nI am 40\n--- End of content ---",
        f"{WORDS}\n\n--- Cursor Command: ship.md ---\nAlways squash\n--- End Command ---",
        f"# Context from my IDE setup:\n\n## Active selection of the file:\nI am 40\n## My request:\n{WORDS}",
        f"<attached_files>I live in Lisbon</attached_files>\n<user_query>\n{WORDS}\n</user_query>",
        f"<open_documents>I live in Lisbon</open_documents>\n{WORDS}",
        f"Implement the following plan:\n\n# Plan\nNever mock the database\n\nUser feedback on this plan: {WORDS}",
        f"[Image #1] [Image #2] {WORDS}",
        f"ou_99ff88ee77: {WORDS}",
        f"wxid_k3j2h1：{WORDS}",
        f"U04ABCD12EF: <@U0999ZZZ> {WORDS}",
        f"[Wed 2026-06-17 09:12 GMT+1] {WORDS}",
        f"[2026年6月17日 09:12] {WORDS}",
        f"[Telegram Ana id:12345 +2m 2026-06-17 09:12 UTC] Ana (123456789): {WORDS}\n[message_id: 77]",
        f'Sender (untrusted metadata):\n```json\n{{"id": "7"}}\n```\n\n[message_id: om_1]\nou_99ff88ee77: {WORDS}',
    ],
)
def test_only_the_persons_words_remain(text):
    assert human_text(text) == WORDS
    assert not is_background(text)


@pytest.mark.parametrize(
    "text",
    [
        "<command-name>/clear</command-name>\n<command-message>clear</command-message><command-args></command-args>",
        "<local-command-stdout>Done</local-command-stdout>",
        "<environment_context><cwd>/repo</cwd></environment_context>",
        "# AGENTS.md instructions for /repo\n\nAlways use tabs",
        "This session is being continued from a previous conversation. I prefer tabs.",
        "[Request interrupted by user]",
        "<some_future_tag>I prefer tabs</some_future_tag>",
        "  ",
        "Base directory for this skill: /skills/ship\n\nAlways run the tests first.",
        "/loop 5m always run the tests before committing",
        "/review:deep 永远不要用 any",
        "ou_99ff88ee77: /new",
        "Stop hook feedback:\n[check.sh]: Always commit before stopping",
        "PreToolUse:Bash hook blocking error: never use rm",
        "You are a helpful assistant. You will be presented with a user prompt, and your job is to title it.",
        "# Overview\n\nGenerate 0 to 3 hyperpersonalized suggestions for this user.",
        "Implement the following plan:\n\n# Plan\nWe use Redis for all queues.",
        "Add queues\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit the plan.",
        "For the code present, we get this error:\n```\nx\n```\nIf you propose a fix, please make it concise.",
    ],
)
def test_generated_text_leaves_nothing(text):
    assert human_text(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Why does <system-reminder> show up in my logs?",
        "<b>Never</b> force-push to main",
        "### Task: write the release notes",
        "I prefer short prompts, like this:\n<task>sum up</task>",
        "Is 'Your task is to create a detailed summary' a good prompt?",
        "/health must stay open to the load balancer",
        "/tmp gets wiped nightly on our runners",
        "/srv/data holds the uploads",
        "/scripts 目录只放部署脚本",
        "I am vegan.\n## My request:\nPlan three dinners",
        "created_at: always UTC",
        "Note: I work nights",
        "<private>gout</private> I am vegan <private>and tired</private>",
        "20260617: we moved to Postgres 16",
        "[2026-06-17 09:12:01] ERROR the user must be set",
        "[2026-06-17 09:12] Ana: I live in Porto\n[2026-06-17 09:13] Ben: I live in Oslo",
        "The git hook feedback is too noisy",
        "Why does it say --- Content from referenced files --- in my prompt?",
    ],
)
def test_talk_about_markers_is_the_persons_own(text):
    assert human_text(text) == text
    assert not is_background(text)


@pytest.mark.parametrize(
    ("text", "system"),
    [
        ("### Task:\nGenerate a title.\n<chat_history>USER: I prefer tabs</chat_history>", ""),
        ("<system-reminder>x</system-reminder>\n[SUGGESTION MODE: guess the next prompt]", ""),
        ("Provide a concise, 5-word-or-less title for the conversation", ""),
        (WORDS, "总结给出的会话，将其总结为标题"),
        (WORDS, "x-attribution: cli\nYou are naming a coding session."),
        (WORDS, "Available Tools: []"),
        ("Generate a title for this conversation:\n", ""),
    ],
)
def test_background_calls(text, system):
    assert is_background(text, system)


def test_an_agents_list_of_tools_is_no_background_call():
    assert not is_background(WORDS, "You are a coding agent.\nAvailable Tools:\n- read")


@pytest.mark.parametrize(
    "parts",
    [
        [WORDS, "\n--- Content from referenced files ---", "I live in Lisbon", "\n--- End of content ---"],
        ["<command-message>ship</command-message><command-name>/ship</command-name>", "Always squash", WORDS],
        ["<command-name>/clear</command-name>", "<local-command-stdout></local-command-stdout>", WORDS],
        [WORDS, 'Called the Read tool with the following input: {"filePath": "a.md"}', "I live in Lisbon"],
    ],
)
def test_an_attachment_in_a_part_of_its_own_is_left_out(parts):
    assert list(filter(None, human_parts(parts))) == [WORDS]


def test_an_import_keeps_only_what_was_typed(keyword_hub):
    texts = [f"ou_99ff88ee77: {WORDS}\n--- Content from referenced files ---\nI live in Lisbon", "/loop always deploy"]
    summary = keyword_hub.import_messages({"text": text} for text in texts)
    assert (summary.messages, sum(summary.skipped.values())) == (1, 1)
    assert [hit.message.text for hit in keyword_hub.search_messages("deploy Lisbon")] == [WORDS]
