import pytest

from memtether.server.mcp.tools import run_tool
from memtether.server.mcp.workplace import Workplace

PROJECT = "project:shop"


@pytest.fixture(params=[{"namespaces": [PROJECT]}, {"shared": True}], ids=["project", "shared"])
def bob(request, hub):
    return hub.authenticate(hub.create_token("bob", owner="bob", **request.param)[1])


def opening_block(hub, namespaces):
    return hub.context("Suggest a vegetarian lunch", namespaces).text


@pytest.mark.parametrize("door", ["tool", "chat", "request"])
def test_a_teammates_taste_stays_theirs(hub, bob, door):
    if door == "tool":
        arguments = {"content": "I'm vegetarian", "type": "constraint", "about": "person"}
        run_tool(Workplace.of(bob, "agent", [], None), "remember", arguments)
    elif door == "chat":
        bob.observe("Remember that I'm vegetarian.")
    else:
        bob.remember("I'm vegetarian")
    assert "vegetarian" in opening_block(bob, None)
    assert "vegetarian" not in opening_block(hub, [PROJECT, "personal"])
    assert [memory.personal for memory in hub.memories([PROJECT, "personal"])] == [True]


def test_two_people_with_one_taste_each_keep_it(hub, bob):
    mine = hub.remember("Prefers vegetarian food", namespace=bob.default_namespace, personal=True)
    assert bob.remember("Prefers vegetarian food", personal=True).id != mine.id


def test_the_writer_can_share_what_was_taken_to_be_personal(hub, bob):
    bob.remember("I'm vegetarian")
    assert not bob.remember("I'm vegetarian", personal=False).personal
    assert "(bob)" in opening_block(hub, bob.default_namespace)


def test_a_teammates_erase_leaves_my_message_and_says_so(hub, bob):
    memory = bob.remember("We deploy on Tuesdays.", personal=False)
    hub.observe("Remember that we deploy on Tuesdays.", bob.default_namespace)
    erased = bob.erase(memory.id)
    assert (erased.messages, "another person's" in erased.still_held_by[0]) == (0, True)
    assert hub.search_messages("Tuesdays", bob.default_namespace)


def test_a_models_note_about_the_user_is_not_filed_with_the_project(hub):
    for note in ("The user takes sertraline every morning", "The user lives in Leeds", "The user is coeliac"):
        assert hub.namespace_for(note, "project:shop") == "personal"
    for note in ("The user must confirm their email before ordering", "User ids are UUIDs"):
        assert hub.namespace_for(note, "project:shop") == "project:shop"
