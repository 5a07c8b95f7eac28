import pytest

DIALOGUE = [
    ("spring", "Ada", "2026-03-02", "Good to see you again, Ben!"),
    ("spring", "Ben", "2026-03-02", "Likewise. What instrument did you pick up in the end?"),
    ("spring", "Ada", "2026-03-02", "The cello, and my arms ache."),
    ("spring", "Ben", "2026-03-02", "Ada, I adopted a dog last week."),
    ("summer", "Ben", "2026-07-05", "The garden is full of tomatoes."),
    ("summer", "Ada", "2026-07-05", "Ben, I adopted a cat from the shelter."),
    ("summer", "Ben", "2026-07-05", "Send me a photo."),
]


@pytest.fixture
def chats(hub):
    keys = ("session", "speaker", "time", "text")
    hub.import_messages([dict(zip(keys, turn, strict=True), id=str(n)) for n, turn in enumerate(DIALOGUE)])
    return hub


def refs(hits):
    return [hit.message.ref for hit in hits]


def test_a_name_means_the_speaker_and_not_the_listener(chats):
    assert refs(chats.search_messages("What pet did Ada adopt?"))[0] == "5"
    assert refs(chats.search_messages("What pet did Ben adopt?"))[0] == "3"


def test_an_answer_is_found_by_its_question(chats):
    best = chats.search_messages("Which instrument did Ada pick up?")[0]
    assert best.message.ref == "2"
    assert best.parts["question"] > 0


def test_a_date_in_the_query_counts(chats):
    assert refs(chats.search_messages("Which pet was adopted in March 2026?"))[0] == "3"
    assert refs(chats.search_messages("Which pet was adopted in July?"))[0] == "5"


def test_evidence_is_grouped_by_conversation_in_the_order_said(chats):
    groups = chats.evidence("which pets were adopted", top_k=4)
    assert {group.conversation for group in groups} == {"spring", "summer"}
    for group in groups:
        assert "adopted" in group.summary
        assert refs(group.hits) == sorted(refs(group.hits))


def test_several_namespaces_are_searched_as_one(chats):
    chats.import_messages(
        [{"id": "w", "session": "spring", "speaker": "Ada", "text": "I chair the budget review"}], "work"
    )
    assert refs(chats.search_messages("What does Ada chair?", ["personal", "work"]))[0] == "w"
    assert refs(chats.search_messages("Which instrument did Ada pick up?", ["work", "personal"]))[0] == "2"


def test_deep_mode_adds_the_cross_encoder_as_a_part(chats):
    hits = chats.search_messages("What is growing in the garden?", top_k=2, deep=True)
    assert refs(hits)[0] == "4"
    assert hits[0].parts["cross_encoder"] > hits[1].parts["cross_encoder"]
    best = chats.search("Who has a cat?", deep=True)[0]
    assert best.score == pytest.approx(sum(best.parts.values()))
    assert "cross_encoder" in best.parts
