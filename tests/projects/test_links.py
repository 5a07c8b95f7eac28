"""Naming, linking and parting."""

import pytest

from memtether.errors import Forbidden, InvalidInput, NotFound
from memtether.home.identity import identify_project

SHOP, FORK = "git@example.test:acme/shopfront.git", "git@example.test:jo/market.git"


def contents(hub, project):
    return sorted(memory.content for memory in hub.memories(project))


@pytest.fixture
def pair(repository, clone):
    first = repository("code/shop", SHOP)
    return first, clone(first, "code/fork", FORK)


def test_a_link_compares_memories_as_a_write_does_and_parting_undoes_it(hub, clock, pair):
    shop, fork = map(hub.locate, pair)
    ours = ["Releases are cut on Tuesdays", "We use Stripe for payments"]
    theirs = ["Releases are cut on Tuesdays", "The docs are built with Sphinx", "We switched from Stripe to Adyen"]
    for namespace, statements in [(shop, ours), (fork, theirs)]:
        for statement in statements:
            clock.advance(hours=1)
            hub.remember(statement, "decision", namespace)
    hub.observe("Why is the banner blue?", fork)

    linked = hub.link_project("market", "shopfront")
    assert (linked.linked, len(linked.remotes), hub.locate(pair[1])) == ([fork], 2, shop)
    assert contents(hub, "market") == contents(hub, fork) == contents(hub, shop) == theirs
    assert hub.search_messages("banner", shop)

    assert hub.part_project("market").namespace == hub.locate(pair[1]) == fork
    assert (contents(hub, shop), contents(hub, fork)) == (ours, theirs)
    assert (len(hub.search_messages("banner", shop)), len(hub.search_messages("banner", fork))) == (0, 1)
    assert hub.check() == []


def test_what_was_erased_before_a_link_stays_out(keyword_hub, pair):
    hub, said = keyword_hub, "Remember that the launch is on the ninth of May."
    shop, fork = map(hub.locate, pair)
    hub.erase(hub.observe(said, fork)[0].id)
    hub.link_project(fork, shop)
    assert hub.observe(said, shop) == []


def test_a_parted_clone_stays_apart_when_it_moves(keyword_hub, repository, clone, home):
    hub, first = keyword_hub, repository("code/shop", SHOP)
    second = clone(first, "code/experiment", SHOP)
    shop = hub.locate(first)
    parted = hub.part_project(identify_project(second, home), "experiment")
    assert hub.locate(second.rename(second.with_name("moved"))) == parted.namespace != shop
    assert hub.locate(first) == hub.locate(clone(first, "code/third", SHOP)) == shop


def test_a_stray_namespace_can_be_linked_but_not_the_personal_one(keyword_hub, pair):
    hub = keyword_hub
    hub.remember("Payments go through Stripe", namespace="shopfront")
    shop = hub.locate(pair[0])
    hub.link_project("shopfront", shop)
    assert hub.remember("Refunds take a week", namespace="shopfront").namespace == shop
    assert len(hub.memories(shop)) == 2
    with pytest.raises(InvalidInput, match="personal namespace"):
        hub.link_project("personal", shop)
    with pytest.raises(NotFound):
        hub.link_project("nothing", shop)


def test_every_name_leads_to_the_project(keyword_hub, pair):
    hub, shop = keyword_hub, keyword_hub.locate(pair[0])
    hub.rename_project("shopfront", "商店")
    for name in ("商店", "Shopfront", "project:shopfront", "acme/shopfront", "shop", shop):
        assert hub.project(name).namespace == shop
    assert hub.create_token("ci", namespaces=["商店"])[0].namespaces == [shop]
    hub.locate(pair[1])
    with pytest.raises(InvalidInput, match="is called"):
        hub.rename_project("market", "商店")


def test_a_near_miss_is_questioned_and_creates_nothing(keyword_hub, pair):
    hub = keyword_hub
    hub.locate(pair[0])
    for typo in ("shopfrnt", "shop-front", "project:shopfornt"):
        with pytest.raises(InvalidInput, match="Did you mean 'shopfront'"):
            hub.remember("Payments go through Stripe", namespace=typo)
    assert hub.namespaces() == ["personal"]
    assert hub.remember("A note", namespace="shopfront2").namespace == "shopfront2"
    assert hub.create_project("shop-front").namespace == hub.remember("A note", namespace="shop-front").namespace


def test_namesakes_are_questioned(keyword_hub, repository):
    hub = keyword_hub
    first, _ = (hub.locate(repository(f"{team}/api", f"git@example.test:{team}/api")) for team in ("acme", "jo"))
    with pytest.raises(InvalidInput, match=r"2 projects.*example\.test/jo/api"):
        hub.memories("api")
    assert hub.project("acme/api").namespace == first


def test_a_token_learns_nothing_of_a_project_that_it_may_not_use(keyword_hub, pair):
    hub = keyword_hub
    shop, _ = map(hub.locate, pair)
    own = hub.authenticate(hub.create_token("market")[1])
    assert (own.locate(pair[0]), own.projects(), own.remember("A note").namespace) == (None, [], "market")
    with pytest.raises(Forbidden) as refusal:
        own.memories("shopfrnt")
    assert "shopfront" not in str(refusal.value)
    with pytest.raises(Forbidden, match="Only the user"):
        hub.as_client("agent").rename_project(shop, "other")
