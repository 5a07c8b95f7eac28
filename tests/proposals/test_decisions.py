"""An accepted proposal, from the conversation to the next client's block and to its erasure."""

import pytest

PROJECT = "project:shop"
BOTH = [PROJECT, "personal"]
ASKED = "How should we model the subscriptions schema?"
DESIGNS = """**Design A: one table**
A status column on each customer.

**Design B: an event log**
Every change of plan is a row, and the state is derived.

```sql
CREATE TABLE subscription_events (customer_id bigint, quuxkind text);
```

Which do you prefer?"""
SCHEMA = "Here is the schema:\n\n```sql\nCREATE TABLE bookings (id bigint, quuxseat int);\n```"
REFUNDS = "退款表可以这样设计：\n\n| 字段 | 类型 |\n|---|---|\n| order_id | bigint |\n| amount | numeric |"


def live(hub, *texts, chat="chat"):
    agent = hub.as_client("claude-code")
    for place, text in enumerate(texts):
        if place % 2:
            agent.notice_reply(chat, text)
        else:
            agent.turn(text, key=f"{chat} {place}", conversation=chat, project=PROJECT)
    hub.capture_pending()


def imported(hub, *texts, chat="chat"):
    roles = ("user", "assistant")
    hub.import_messages(
        [{"text": text, "role": roles[n % 2], "session": chat} for n, text in enumerate(texts)], PROJECT
    )


@pytest.fixture(params=[live, imported])
def say(request):
    return request.param


def known(hub):
    return hub.memories(BOTH) + hub.suggestions(BOTH)


def test_the_design_chosen_in_one_client_arrives_in_another(hub, say):
    say(hub, ASKED, DESIGNS, "yes, do B")
    (decision,) = known(hub)
    assert (decision.status, decision.type, decision.standing) == ("active", "decision", False)
    assert "subscription_events" in decision.content
    assert "status column" not in decision.content
    assert [(each.role, each.text[:9]) for each in hub.sources(decision.id)] == [
        ("assistant", "Design A:"),
        ("user", "yes, do B"),
    ]
    given = hub.as_client("codex").context("what did we decide about the subscriptions schema?", BOTH)
    assert [hit.memory.id for hit in given.hits] == [decision.id]
    assert "an assistant's proposal, accepted by the user" in given.text
    assert hub.rejudge(PROJECT) == []


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (("Draft the bookings table", SCHEMA, "perfect, that's our schema. remember this"), "quuxseat"),
        (("退款表怎么设计？", REFUNDS, "可以,就按你说的来"), "order_id"),
    ],
)
def test_pointing_back_keeps_what_is_pointed_at_and_not_the_pointer(hub, say, texts, wanted):
    say(hub, *texts)
    (memory,) = known(hub)
    assert memory.status == "active"
    assert wanted in memory.content


def test_choosing_otherwise_on_the_same_question_leaves_one_answer(hub, say, clock):
    say(hub, ASKED, DESIGNS, "yes, do B")
    clock.advance(days=1)
    say(hub, ASKED, DESIGNS, "A", chat="later")
    (given,) = hub.context("install zod", BOTH).hits
    assert "Decided: one table" in given.memory.content


def test_an_assistants_always_makes_no_rule_even_when_approved(hub):
    reply = "I recommend that we always pin dependencies to exact versions from now on. Agreed?"
    hub.configure({"memory.confidence_threshold": 1})
    live(hub, "How do we manage dependencies?", reply, "agreed")
    (suggestion,) = hub.suggestions(BOTH)
    approved = hub.approve(suggestion.id)
    assert (approved.standing, approved.attributes) == (False, {"proposed_by": "assistant"})


def test_code_that_nobody_accepts_is_not_kept(keyword_hub, say, clock, holders):
    say(keyword_hub, ASKED, DESIGNS, "neither, let me think")
    say(keyword_hub, "Draft the bookings table", SCHEMA, chat="unanswered")
    keyword_hub.compact()
    assert holders("quuxkind") == []
    clock.advance(days=4)
    keyword_hub.memories()
    keyword_hub.compact()
    assert holders("quuxseat") == []


def test_erasing_a_decision_takes_its_lines_out_of_the_reply_and_silences_no_later_yes(keyword_hub, say, holders):
    say(keyword_hub, ASKED, DESIGNS, "yes, do B")
    keyword_hub.erase([each.id for each in known(keyword_hub)])
    assert holders("state is derived") == holders("quuxkind") == []
    queues = "Option A: Redis lists\n\nOption B: a jobs table in Postgres\n\nWhich one?"
    say(keyword_hub, "What should back the job queue?", queues, "yes, do B", chat="later")
    assert ["jobs table" in each.content for each in known(keyword_hub)] == [True]


def test_a_secret_in_the_code_is_not_kept(keyword_hub, say, holders):
    config = "Use this:\n\n```yaml\nregion: eu-west-1\ndb_password: Xq7!quuxword9\n```"
    say(keyword_hub, "Write the config", config, "remember this")
    assert "eu-west-1" in known(keyword_hub)[0].content
    assert holders("quuxword") == []


def test_erasing_the_question_takes_a_suggestion_made_of_its_reply(keyword_hub, holders):
    keyword_hub.configure({"memory.confidence_threshold": 1})
    live(keyword_hub, ASKED, DESIGNS, "yes, do B")
    (suggestion,) = keyword_hub.suggestions(BOTH)
    assert keyword_hub.erase_messages(keyword_hub.sources(suggestion.id)[0].id).memories == 1
    assert holders("state is derived") == []
