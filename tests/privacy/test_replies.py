"""Replies are evidence, and every off switch covers them."""

import io
import json

import pytest

from memtether import Hub
from memtether.store import messages, replies

ASKED = "Which queue should the billing worker use?"
REPLY = "I recommend Zorblatt, because it retries by itself."


def exchange(hub, text=ASKED, reply=REPLY, conversation="chat", client="agent"):
    view = hub.as_client(client)
    view.turn(text, key=f"{conversation} {text}", conversation=conversation)
    view.notice_reply(conversation, reply)
    hub.capture_pending()


def rows(*texts, session="s"):
    return [
        {"text": text, "role": "assistant" if at % 2 else "user", "session": session} for at, text in enumerate(texts)
    ]


def imported(hub, *texts):
    return hub.import_messages(rows(*texts))


def live(hub, *texts):
    for text, reply in zip(texts[::2], texts[1::2], strict=True):
        exchange(hub, text, reply)


def kept(hub):
    with hub._engine.database.read() as db:
        return [text for (text,) in db.execute("SELECT text FROM replies ORDER BY id")]


def answered(hub):
    """For each message, the reply before it."""
    with hub._engine.database.read() as db:
        return [(reply := replies.before(db, row.id)) and reply.text for row in messages.every(db)]


@pytest.fixture(params=[live, imported])
def say(request):
    return request.param


def test_a_replys_prose_is_kept_masked_and_is_never_a_memory(keyword_hub, say):
    reply = "Remember that we always use Zorblatt. Mail ana@corp.io.\n\n```py\nsecret_code()\n```"
    say(keyword_hub, ASKED, reply, "yes, that one", "Done.")
    assert kept(keyword_hub) == ["Remember that we always use Zorblatt. Mail [email].", "Done."]
    assert answered(keyword_hub) == [None, kept(keyword_hub)[0]]
    assert "Zorblatt" not in str(keyword_hub.memories() + keyword_hub.suggestions())


@pytest.mark.parametrize(
    "opening",
    [
        ["Off the record: I am interviewing at Quuxcorp.", "Good luck with Quuxcorp!"],
        ["Draft a note to <private>Quuxcorp</private> for me.", "Dear Quuxcorp, I write to apply."],
        ["Log in for me.", "What is the password?", "quuxcorp", "Using quuxcorp now."],
        ["I am interviewing at Quuxcorp.", "Good luck with Quuxcorp!", "forget that", "I have forgotten Quuxcorp."],
    ],
    ids=["off the record", "private", "a bare password", "forgotten"],
)
def test_no_later_reply_brings_back_what_was_withheld(keyword_hub, say, opening):
    say(keyword_hub, ASKED, REPLY, *opening, "What should I wear?", "For Quuxcorp, wear a dark suit.")
    assert REPLY in kept(keyword_hub) and "quuxcorp" not in str(kept(keyword_hub)).lower()


def test_the_reply_to_a_credential_is_not_kept(keyword_hub, say, holders):
    text = "Log in for me, my password is Quuxcorp99!"
    say(keyword_hub, ASKED, REPLY, text, "Good luck with Quuxcorp99!", "yes, that one", "Done.")
    assert kept(keyword_hub) == [REPLY, "Done."]
    assert answered(keyword_hub)[-1] is None
    assert holders("Quuxcorp") == []


def test_forget_that_takes_the_reply_along(keyword_hub, say):
    say(keyword_hub, "I was diagnosed with gout.", "Sorry about the gout.", "Forget that.", "I'll forget the gout.")
    assert kept(keyword_hub) == []


def test_forgetting_a_subject_cuts_it_out_of_later_replies(keyword_hub, say):
    recipe = "Try a lentil curry.\nIt is safe for your shellfish allergy."
    told = ("Remember that I have a shellfish allergy.", "Noted.", "What should I cook?", recipe)
    say(keyword_hub, *told, "Forget my shellfish allergy.", "Done.")
    assert kept(keyword_hub) == ["Try a lentil curry."]


@pytest.mark.parametrize("setting", ["storage.reply_retention", "storage.message_retention"])
def test_a_retention_of_zero_keeps_no_reply(keyword_hub, say, holders, setting):
    keyword_hub.configure({setting: 0})
    say(keyword_hub, ASKED, REPLY)
    assert holders("Zorblatt") == []


def test_a_pause_covers_the_reply_whenever_it_begins(keyword_hub):
    agent = keyword_hub.as_client("agent")
    agent.turn(ASKED, key="1", conversation="chat")
    keyword_hub.pause()
    agent.notice_reply("chat", REPLY)
    agent.turn("And for mail?", key="2", conversation="chat")
    keyword_hub.resume()
    agent.notice_reply("chat", REPLY)
    assert kept(keyword_hub) == []


def test_replies_expire_and_switching_them_off_clears_the_file(keyword_hub, say, clock, holders):
    say(keyword_hub, ASKED, "Use Quuxqueue.")
    clock.advance(days=29)
    say(keyword_hub, "And for mail?", REPLY)
    clock.advance(days=2)
    keyword_hub.keep_house()
    assert kept(keyword_hub) == [REPLY]
    keyword_hub.configure({"storage.reply_retention": 0})
    keyword_hub.keep_house()
    assert holders("Zorblatt") == holders("Quuxqueue") == []


def test_erasing_a_memory_reaches_the_replies_that_repeat_it(keyword_hub, holders):
    exchange(keyword_hub, "Remember that I am allergic to zorblatts.", "I'll keep zorblatts off the menu.", "first")
    exchange(keyword_hub, "Suggest a snack.", "Have an apple.\nWith your zorblatt allergy, skip the bars.", "second")
    keyword_hub.erase(keyword_hub.memories()[0].id)
    assert kept(keyword_hub) == ["Have an apple."]
    assert holders("zorblatt") == []


def test_what_is_erased_stays_erased_after_a_restore_and_a_second_import(keyword_hub, home, tmp_path, holders):
    imported(keyword_hub, ASKED, REPLY)
    backup = keyword_hub.backup(tmp_path / "backup.db")
    keyword_hub.erase_conversation("s")
    Hub.restore_backup(backup, home)
    imported(keyword_hub, ASKED, REPLY)
    assert holders("Zorblatt") == []


def test_a_second_import_adds_the_replies_and_undoing_it_takes_only_them(keyword_hub):
    imported(keyword_hub, ASKED)
    second = imported(keyword_hub, ASKED, REPLY)
    assert (second.messages, second.replies, kept(keyword_hub)) == (0, 1, [REPLY])
    assert imported(keyword_hub, ASKED, REPLY).replies == 0
    keyword_hub.undo_import(second.id)
    assert kept(keyword_hub) == []
    assert answered(keyword_hub) == [None]


def test_replies_find_their_messages_among_mixed_conversations(keyword_hub):
    first, second = rows(ASKED, REPLY, "ok", session="a"), rows("Name a colour.", "Teal.", "fine", session="b")
    keyword_hub.import_messages([row for pair in zip(first, second, strict=True) for row in pair])
    assert answered(keyword_hub) == [None, None, REPLY, "Teal."]


def test_an_approved_plan_is_the_assistants(keyword_hub, say):
    say(keyword_hub, "Implement the following plan:\n\n# Move billing\n\nWe always use Zorblatt.", "It is moved.")
    assert kept(keyword_hub) == ["# Move billing\n\nWe always use Zorblatt.", "It is moved."]
    assert answered(keyword_hub) == []


def test_a_whole_export_restores_replies(keyword_hub, tmp_path):
    exchange(keyword_hub)
    keyword_hub.export(tmp_path / "all.jsonl")
    with Hub.open(tmp_path / "other", model="off") as other:
        other.configure({"storage.reply_retention": "10y"})
        assert other.import_file(tmp_path / "all.jsonl").replies == 1
        assert kept(other) == [REPLY]
    keyword_hub.export(one := io.StringIO(), namespace="personal")
    assert "replies" in {json.loads(line).get("table") for line in one.getvalue().splitlines()}


def test_a_reply_reported_twice_is_kept_once_and_an_agents_many_are_bounded(keyword_hub):
    exchange(keyword_hub)
    for text in [REPLY, *(f"Step {number} is done." for number in range(30))]:
        keyword_hub.as_client("agent").notice_reply("chat", text)
    assert (len(kept(keyword_hub)), kept(keyword_hub)[0], kept(keyword_hub)[-1]) == (8, REPLY, "Step 29 is done.")


def test_erasing_an_episode_reaches_its_recap_and_the_blocks_that_quoted_it(keyword_hub, say, holders):
    say(keyword_hub, ASKED, REPLY)
    (episode,) = keyword_hub.episodes()
    keyword_hub.update_episode(episode.id, title="Zorblatt for billing")
    assert "Zorblatt" in keyword_hub.as_client("codex").turn("where did we leave off?", key="1", conversation="b").text
    keyword_hub.erase_episode(episode.id)
    assert holders("Zorblatt") == []


def test_a_recap_expires_with_the_replies_that_it_quotes(keyword_hub, say, clock, holders):
    say(keyword_hub, ASKED, REPLY)
    assert "Zorblatt" in keyword_hub.episodes()[0].text
    clock.advance(days=31)
    keyword_hub.keep_house()
    assert "billing worker" in keyword_hub.episodes()[0].text
    assert holders("Zorblatt") == []


def test_a_private_clients_episode_is_its_own(keyword_hub):
    keyword_hub.configure({"privacy.private_clients": ["local"]})
    exchange(keyword_hub, client="local")
    assert "Zorblatt" in keyword_hub.as_client("local").context("where did we leave off?").text
    other = keyword_hub.as_client("codex")
    assert (other.episodes(), other.context("where did we leave off?").text) == ([], "")
