import pytest

BOTH = ["project:shop", "personal"]


def lines(context):
    return sorted(hit.memory.content for hit in context.hits)


def test_one_statement_in_two_namespaces_shows_once_and_is_not_called_left_out(keyword_hub):
    keyword_hub.remember("Always answer in British English", "constraint")
    keyword_hub.remember("always reply in British English please", "constraint", BOTH[0])
    assert len(lines(keyword_hub.context("Explain DNS", BOTH))) == 1
    assert keyword_hub.standing(BOTH).left_out == []


def test_a_twin_is_not_given_on_the_next_turn(keyword_hub):
    keyword_hub.remember("Standup is at 3pm")
    keyword_hub.remember("Standup is at 15:00", namespace=BOTH[0])
    turns = [keyword_hub.turn("When is standup?", key=key, conversation="chat", project=BOTH[0]) for key in "12"]
    assert [len(each.hits) for each in turns] == [1, 0]


@pytest.mark.parametrize(
    "claims",
    [
        ["Lena owes Marco 50 euros", "Marco owes Lena 50 euros"],
        ["Keep logs for 7 days", "Keep logs for 9 days"],
        ["Use tabs", "Use tabs in Makefiles"],
    ],
)
def test_a_line_that_makes_another_claim_is_never_hidden(hub, claims):
    for claim, namespace in zip(claims, BOTH, strict=True):
        hub.remember(claim, "constraint", namespace)
    assert lines(hub.context("Explain DNS", BOTH)) == claims


def test_two_people_who_say_the_same_are_both_given(keyword_hub):
    for owner in ("ana", "ben"):
        keyword_hub.remember("I am allergic to peanuts", "constraint", owner=owner)
    assert len(keyword_hub.context("peanuts").hits) == 2
