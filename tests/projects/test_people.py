"""Two people in one project."""

import io

import pytest

from memtether.errors import Forbidden, NotFound, Unauthorized

SHOP = "git@example.test:acme/shopfront.git"
RULE = "From now on, always run the linter before committing."


@pytest.fixture
def shop(hub, repository):
    hub.configure({"name": "Ann"})
    folder = repository("ann/shop", SHOP)
    hub.locate(folder)
    return folder


@pytest.fixture
def bob(hub, shop):
    hub.add_person("Bob", "shopfront")
    return hub.authenticate(hub.create_token("bobs-laptop", owner="Bob", shared=True)[1])


@pytest.fixture
def bobs_shop(shop, clone):
    return clone(shop, "bob/store", "https://example.test/acme/shopfront")


@pytest.fixture
def say(hub, prompt):
    def send(person, folder, text):
        block = prompt(person, folder, text)
        hub.capture_pending()
        return block

    return send


def everything_read_by(reader, words):
    places = reader.namespaces()
    found = [reader.memories(places), reader.suggestions(places), reader.conflicts(places), reader.digest(places)]
    found += [reader.search(words, places), reader.search_messages(words, places), reader.context(words, places)]
    return str(found + [reader.sources(memory.id) for memory in reader.memories(places)])


def test_a_projects_memories_are_shared_with_their_author(hub, bob, shop, bobs_shop, say, tmp_path):
    say(bob, bobs_shop, "Remember that payments go through Stripe.")
    say(hub, shop, "Remember that releases are cut on Tuesdays.")
    assert "Stripe. (Bob)" in say(hub, shop, "What do payments go through?")
    assert "Tuesdays. (Ann)" in say(bob, bobs_shop, "When are releases cut?")
    hub.add_projection(tmp_path / "AGENTS.md", "shopfront")
    assert all(line in (tmp_path / "AGENTS.md").read_text() for line in ("Stripe. (Bob)", "Tuesdays. (Ann)"))


@pytest.mark.parametrize("writer", ["owner", "teammate"])
def test_nothing_personal_that_is_said_in_a_project_reaches_the_other(hub, bob, shop, bobs_shop, say, writer):
    author, reader, folder = (hub, bob, shop) if writer == "owner" else (bob, hub, bobs_shop)
    remarks = {
        "insulin": "Remember that payments go through Stripe. I have to take insulin before lunch.",
        "Neovim": "Remember that I prefer Neovim.",
        "divorce": "Sorry for the delay, the divorce hearing ran late. Why is the banner blue?",
        "花生": "记住我对花生过敏。",
        "interview": "Remember that my interview at another company is on Friday.",
    }
    for said in remarks.values():
        say(author, folder, said)
    say(author, folder, "Forget that.")
    hub.export(exported := io.StringIO(), "markdown")
    for word in remarks:
        seen = everything_read_by(reader, word)
        seen += f"{hub.forgotten()}{exported.getvalue()}" if reader is hub else ""
        assert "Stripe" in seen
        assert word not in seen
    assert "Neovim" in everything_read_by(author, "Neovim")


def test_a_teammates_rule_is_mine_only_once_i_adopt_it_and_until_they_reword_it(hub, bob, shop, say):
    rule = bob.remember(RULE, "constraint", "shopfront")
    assert (rule.standing, hub.get(rule.id).standing) == (True, False)
    assert "linter" not in say(hub, shop, "Hello")
    hub.update(rule.id, standing=True)
    assert "linter" in say(hub, shop, "Hello")
    bob.correct(rule.id, "From now on, never run the linter.")
    assert "linter" not in say(hub, shop, "Hello")


def test_one_person_never_replaces_what_another_said(hub, bob, clock):
    mine = hub.remember("We use Stripe for payments", "decision", "shopfront")
    clock.advance(days=1)
    bob.remember("We switched from Stripe to Adyen for payments", "decision", "shopfront")
    (conflict,) = bob.conflicts("shopfront")
    assert len(hub.memories("shopfront")) == 2
    for change in (bob.retire, bob.erase, bob.archive, lambda _: bob.resolve(conflict.id, "keep_new")):
        with pytest.raises(Forbidden, match="Ann"):
            change(mine.id)
    hub.resolve(conflict.id, "keep_new")
    assert [memory.author for memory in hub.memories("shopfront")] == ["Bob"]


def test_a_project_that_is_not_shared_is_not_there_for_a_teammate(hub, bob, repository, clone, say):
    secret = repository("ann/payroll", "git@example.test:acme/payroll")
    hub.remember("Salaries are paid through Gusto", namespace=hub.locate(secret))
    his = clone(secret, "bob/payroll", "git@example.test:acme/payroll")
    assert "Gusto" not in say(bob, his, "Remember that salaries in payroll are paid monthly.")
    assert bob.locate(his) != hub.locate(secret)
    assert "monthly" in everything_read_by(bob, "salaries")
    assert "monthly" not in everything_read_by(hub, "salaries")


def test_unsharing_and_removing_take_effect_on_an_open_connection(hub, bob):
    memory = hub.remember("Payments go through Stripe", namespace="shopfront")
    assert bob.get(memory.id).author == "Ann"
    hub.unshare("Bob", "shopfront")
    with pytest.raises(NotFound):
        bob.get(memory.id)
    hub.remove_person("Bob")
    with pytest.raises(Unauthorized):
        bob.memories()
    assert hub.tokens()[0].revoked_at
