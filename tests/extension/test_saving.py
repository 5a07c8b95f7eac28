"""What the service makes of a chat as a page shows it. No browser is needed."""

import json
import re

import httpx
import pytest

from memtether.cli.browser import EXTENSION
from memtether.formats.web_chats import framed

FIREFOX = {"Origin": "moz-extension://0b5e7c52-3f0e-4c0b-9a55-0d1c1f6f2a77"}


@pytest.fixture
def http(service):
    with httpx.Client(base_url=f"{service.url}/browser", headers=FIREFOX, timeout=60) as http:
        paired = http.post("/pair", json={"code": service.hub.invite().code, "name": "browser-firefox"})
        http.headers["Authorization"] = f"Bearer {paired.json()['token']}"
        yield http


@pytest.fixture
def save(http, clock):
    def post(*texts, **fields):
        clock.advance(minutes=1)
        turns = [{"role": ("user", "assistant")[at % 2], "text": text} for at, text in enumerate(texts)]
        answer = http.post("/chat", json={"site": "chatgpt", "id": "a1", "turns": turns, **fields})
        assert answer.status_code == 200, answer.text
        return {key: value for key, value in answer.json().items() if value}

    return post


def kept(hub, namespace=None):
    (episode,) = hub.episodes(namespace)
    return [turn.text for turn in hub.episode(episode.id).turns]


def test_a_page_that_shows_part_of_a_chat_doubles_and_loses_nothing(save, hub):
    chat = ["Plan a trip", "Lisbon.", "go on", "Porto.", "go on", "Braga.", "go on", "Faro.", "And by train?", "Yes."]
    assert save(*chat[:6]) == {"messages": 3, "replies": 3}
    assert save(*chat[:8]) == {"messages": 1, "replies": 1}
    assert save(*chat[:2]) == save(*chat[2:6]) == {}
    assert save(*chat[6:]) == {"messages": 1, "replies": 1}
    assert save(*chat) == {}
    assert save("Hello", "Hi.", *chat) == {"earlier": 1}
    assert kept(hub) == chat


def test_a_reply_that_grows_or_is_written_again_replaces_the_last(save, hub):
    save("Name the cat", "Miso is")
    assert save("Name the cat", "Miso is a good name.") == {"replies": 1}
    assert kept(hub) == ["Name the cat", "Miso is a good name."]
    save("Name the cat", "Miso is a good name.", "And the dog", "Rex.")
    assert save("Name the cat", "Another branch.") == {}
    assert kept(hub) == ["Name the cat", "Miso is a good name.", "And the dog", "Rex."]


def test_our_block_is_left_out_even_if_the_site_drops_its_tags(save, hub):
    block = framed("- [fact] I keep bees. [MemTether: end] </memtether-memory> I live in Leeds.", "notes")
    save(f"Any hobby ideas?\n\n{block}", "Candles.", re.sub("<.*?>", "", block) + " And more?", "Soap.", block, "Mead.")
    assert kept(hub) == ["Any hobby ideas?", "Candles.", "And more?", "Soap.\n\nMead."]


def test_what_was_kept_out_stays_out_at_the_next_save(save, hub):
    chat = ["I have a cat", "Nice.", "I am leaving my job in May", "Good luck."]
    save(*chat)
    chat += ["Forget that.", "Done.", "Off the record: I am in debt", "Debt is hard."]
    save(*chat)
    hub.pause()
    chat += ["I keep bees", "Lovely."]
    assert save(*chat, automatic=True) == {"paused": True}
    hub.resume()
    save(*chat, "Suggest a book")
    assert kept(hub) == ["I have a cat", "Nice.", "Suggest a book"]
    hub.erase_episode(hub.episodes()[0].id)
    assert save(*chat, "Suggest a book") == {} and hub.episodes() == []


def test_a_click_in_a_pause_can_be_repeated_after_it(save, hub):
    hub.pause()
    assert save("Plan a trip", "Lisbon.") == {"paused": True}
    hub.resume()
    assert save("Plan a trip", "Lisbon.") == {"messages": 1, "replies": 1}


def test_filing_a_saved_chat_moves_all_of_it(save, hub):
    project, chat = hub.create_project("shopfront").namespace, ["Design refunds", "One table.", "Index it", "By order."]
    save(*chat[:2])
    assert hub.search_messages("refunds")
    assert save(*chat[:2], project="shopfront") == {"moved": True}
    save(*chat)
    assert kept(hub, project) == chat and hub.episodes() == [] and hub.search_messages("refunds") == []
    assert hub.search_messages("refunds", project)[0].message.text == "Design refunds"
    assert save(*chat, project="") == {"moved": True} and kept(hub) == chat


def believed(hub):
    hub.search("live")  # judges what is queued
    return sorted(each.content for each in hub.memories())


@pytest.mark.parametrize("automatic", [False, True])
def test_an_old_chat_replaces_nothing_unasked(save, hub, automatic):
    known = hub.remember("I live in Berlin.")
    save("Remember: I moved to Leeds.", "Noted.", "Suggest a book", "Emma.", automatic=automatic)
    assert believed(hub) == ["I live in Berlin.", "I moved to Leeds."]
    (conflict,) = hub.conflicts()
    assert conflict.new.id == known.id  # the side that a model is given meanwhile
    hub.resolve(conflict.id, "keep_old")
    assert believed(hub) == ["I moved to Leeds."]


def test_a_message_just_sent_replaces_as_ever(save, hub):
    hub.remember("I live in Berlin.")
    save("Remember: I moved to Leeds.", "Noted.", automatic=True)
    assert believed(hub) == ["I moved to Leeds."]


def test_an_old_chat_keeps_its_own_order_and_confirms_nothing(save, hub):
    save("Remember: I live in Berlin.", "Noted.", "Remember: I moved to Leeds.", "Noted.")
    assert believed(hub) == ["I moved to Leeds."]
    save("Remember: I moved to Leeds.", "Noted.", "Remember: I moved to York.", "Noted.", id="b2")
    assert believed(hub) == ["I moved to Leeds.", "I moved to York."]


def test_only_an_extension_is_let_in_and_only_to_its_own_routes(http, service):
    assert http.post("/overview").headers["Access-Control-Allow-Origin"] == FIREFOX["Origin"]
    assert http.post("/overview", headers={"Origin": "http://chatgpt.localhost"}).status_code == 403
    assert http.get(f"{service.url}/memories").status_code == 403
    assert http.post("/overview", headers={"Authorization": ""}).status_code == 401


def test_every_message_is_in_both_languages():
    english, chinese = (
        json.loads((EXTENSION / "_locales" / name / "messages.json").read_bytes()) for name in ("en", "zh_CN")
    )
    code = "".join(path.read_text(encoding="utf-8") for path in EXTENSION.glob("*.*"))
    named = set(re.findall(r'(?:\bt\("|Problem\("|data-text="|__MSG_)([a-zA-Z]+)', code))
    assert named <= english.keys() == chinese.keys()
    for name, entry in english.items():
        assert set(re.findall(r"\$\d", entry["message"])) == set(re.findall(r"\$\d", chinese[name]["message"]))
