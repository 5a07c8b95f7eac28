"""The ways in which private words could join a project's memory after all."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from memtether import Hub

SHOP = "project:shop"
PAY = "Salary is 90k and the raise was refused."


def invited(hub):
    hub.add_person("Bob", SHOP)
    return hub.authenticate(hub.create_token("bobs-laptop", owner="Bob", shared=True)[1])


@pytest.fixture
def bob(hub):
    hub.create_project("shop")
    return invited(hub)


def read_by(reader):
    return [version.content for memory in reader.memories(SHOP) for version in reader.history(memory.id)]


@pytest.mark.parametrize("model", ["hub", "keyword_hub"])
def test_a_remark_that_names_nobody_is_private_and_a_terse_fact_is_not(request, model):
    hub = request.getfixturevalue(model)
    facts = ["Never push to main.", "We switched payments from Stripe to Adyen.", "数据库用 PostgreSQL。"]
    for statement in (
        *facts,
        PAY,
        "I prefer tabs.",
        "周三下午要去医院复查。",
        "We deploy on Mondays, since chemo is on Fridays.",
    ):
        hub.remember(statement, namespace=SHOP)
    assert sorted(read_by(invited(hub))) == facts


def test_a_models_word_does_not_share_a_private_remark(hub, bob):
    hub.as_client().remember(PAY, namespace=SHOP, personal=False)
    assert read_by(bob) == []


def test_an_accepted_proposal_keeps_a_private_reason_to_its_person(hub, bob):
    reply = (
        "Since you have chemo on Thursdays, I recommend cutting releases on Mondays, so that your treatment never "
        "overlaps a rollback. Shall we go with Monday releases from now on?"
    )
    said = [("user", "Which day should we cut releases?"), ("assistant", reply), ("user", "Yes, let's do that.")]
    hub.import_messages([{"role": role, "text": text, "session": "a"} for role, text in said], namespace=SHOP)
    for suggestion in hub.suggestions(SHOP):
        hub.approve(suggestion.id)
    assert "chemo" in str(read_by(hub))
    assert read_by(bob) == []


@pytest.mark.parametrize("by", ["user", "model", "teammate's model"])
def test_a_correction_that_adds_private_words_is_not_shared(hub, bob, by):
    memory = hub.remember("Logs are kept for a week.", namespace=SHOP)
    writers = {"user": (hub, bob), "model": (hub.as_client(), bob), "teammate's model": (bob.as_client(), hub)}
    writer, reader = writers[by]
    writer.correct(memory.id, "Logs are kept for a week. I am being treated for depression and cannot watch them.")
    assert "depression" in str(read_by(writer))
    assert "depression" not in str([read_by(reader), reader.conflicts(SHOP)])


@pytest.mark.parametrize("namespace", [SHOP, "personal"])
def test_sharing_a_reworded_memory_shares_no_earlier_wording(hub, bob, clock, namespace):
    memory = hub.remember("I have diabetes, so the standup is at ten.", namespace=namespace, tags="team")
    clock.advance(days=1)
    hub.correct(memory.id, "The standup is at ten.")
    shared = hub.update(memory.id, personal=False, namespace=SHOP)
    assert (read_by(bob), bob.get(shared.id).tags) == (["The standup is at ten."], ["team"])
    assert bob.memories(SHOP, known_at=memory.recorded_from) == []
    assert [each.id for each in hub.memories([SHOP, "personal"])] == [shared.id]
    assert "diabetes" in hub.history(memory.id)[0].content and hub.check() == []


def test_what_was_taken_back_is_not_shared_by_saying_it_again(hub, bob):
    memory = hub.remember("The staging server is in Frankfurt.", namespace=SHOP)
    hub.update(memory.id, personal=True)
    assert hub.remember(memory.content, namespace=SHOP).id == memory.id
    assert read_by(bob) == []


def test_a_merge_with_a_personal_memory_is_personal(hub, bob):
    hub.remember("We use Stripe for payments", "decision", SHOP, pinned=True, personal=True)
    hub.remember("We switched from Stripe to Adyen for payments", "decision", SHOP, personal=False)
    hub.resolve(hub.conflicts(SHOP)[0].id, "merge", "We use Stripe and Adyen for payments")
    assert "Stripe and Adyen" not in str(read_by(bob))


def test_a_namespace_of_ones_own_is_judged_before_it_is_linked(hub, bob):
    for statement in (PAY, "Logs are kept for a week"):
        hub.remember(statement, namespace="work")
    hub.link_project("work", SHOP)
    assert read_by(bob) == ["Logs are kept for a week"]


@pytest.mark.sqlite_only
def test_a_format_1_project_is_judged_before_it_is_shared(home, embedder):
    home.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "fixtures/format-1.db", home / "memory.db")
    with contextlib.closing(sqlite3.connect(home / "memory.db")) as db, db:
        db.execute("UPDATE memories SET namespace = ? WHERE namespace IN ('work', 'family')", (SHOP,))
    with Hub.open(home, embedder=embedder) as hub:
        assert set(read_by(invited(hub))) == {"The SMS key has expired", "The SMS key is valid"}
        assert "我对花生过敏" in read_by(hub)
        hub.update(next(each.id for each in hub.memories(SHOP) if each.personal), personal=False)
        assert hub.add_person("Eve", SHOP) and not any(each.personal for each in hub.memories(SHOP))
