import pytest

PROJECT = "project:shop"
BOTH = [PROJECT, "personal"]
KNOWN = [
    "We are switching from pnpm to bun",
    "时间全部存UTC",
    *(f"Queue {n} feeds worker pool {n + 10}" for n in range(8)),
]


def contents(context):
    return [hit.memory.content for hit in context.hits]


@pytest.fixture
def shop(keyword_hub, clock):
    for text in KNOWN:
        keyword_hub.remember(text, "decision", namespace=PROJECT)
        clock.advance(minutes=1)
    return keyword_hub


@pytest.mark.parametrize("request_", ["install zod", "给订单表加一个 paid_at 字段"])
def test_ten_memories_need_no_gate(shop, request_):
    shop.remember("I keep bees", "fact")
    shop.remember("The cart page is half done", "progress", namespace=PROJECT)
    first = shop.turn(request_, key="1", conversation="one", project=PROJECT)
    assert sorted(contents(first)) == sorted(KNOWN)
    assert "briefing gave 10" in first.reason
    assert shop.turn("now the bun lockfile", key="2", conversation="one", project=PROJECT).hits == []


def test_no_request_use_or_new_memory_changes_how_the_block_starts(shop, clock):
    shop.remember("Never deploy on a Friday", "constraint", namespace=PROJECT)
    shop.remember("My bees swarmed in May", "fact")
    opening = shop.context("hello", BOTH).text.rpartition("</")[0]
    assert opening.index("Friday") < opening.index("pnpm") < opening.index("Queue 7")
    shop.feedback(shop.search("Queue 5", PROJECT)[0].memory.id, 1)
    clock.advance(days=1)
    shop.remember("Invoices are numbered by year", "decision", namespace=PROJECT)
    for request in ("Which pool does queue 3 feed?", "Can we deploy on Friday?", "When did my bees swarm?"):
        context = shop.context(request, BOTH)
        assert context.text.startswith(opening)
        assert context.text.count("\n- [") == len(context.hits)
    assert contents(context)[0] == "My bees swarmed in May"


def test_a_doubtful_memory_is_briefed_only_once_it_has_proved_useful(shop):
    doubtful = shop.remember("The banner is green", "fact", namespace=PROJECT, confidence=0.8)
    assert doubtful.content not in contents(shop.context("hello", BOTH))
    shop.feedback(doubtful.id, 1)
    assert doubtful.content in contents(shop.context("hello", BOTH))
    shop.update(doubtful.id, standing=False)
    assert doubtful.content not in contents(shop.context("hello", BOTH))


def test_a_young_project_is_briefed_on_what_is_only_likely(keyword_hub):
    keyword_hub.remember("The banner is green", "fact", namespace=PROJECT, confidence=0.8)
    keyword_hub.remember("The footer may be blue", "fact", namespace=PROJECT, confidence=0.5)
    assert contents(keyword_hub.context("hello", BOTH)) == ["The banner is green"]


def test_the_latest_are_briefed_and_leave_room_for_the_topic(shop):
    shop.configure({"memory.max_inject_tokens": 200})
    context = shop.context("Are we switching from pnpm?", BOTH)
    assert {KNOWN[0], KNOWN[-1]} <= set(contents(context))
    assert KNOWN[2] not in contents(context)
    shop.configure({"recall.briefing_share": 0})
    assert shop.context("hello", BOTH).text == ""


def test_the_overview_shows_what_is_told(shop):
    told = shop.standing_by_namespace()[PROJECT]
    assert [memory.content for memory in told.briefing] == KNOWN[::-1]
    assert (told.given, told.left_out, told.tokens) == ([], [], 0)


def test_it_ends_with_one_line_on_the_last_conversation_until_that_is_erased(shop):
    shop.turn("Move the cart totals into a pricing module", key="1", conversation="old", project=PROJECT)
    first = shop.turn("install zod", key="2", conversation="new", project=PROJECT)
    assert first.text.splitlines()[-2].startswith("- [last conversation here, 2026-09-01")
    assert "cart totals" in first.text
    assert first.episodes == []
    assert shop.turn("and valibot", key="3", conversation="new", project=PROJECT).text == ""
    assert shop.context("install zod").text == ""
    shop.erase_conversation("old", PROJECT)
    assert shop.replay(["2"])[0].erased
