import pytest

from memtether.errors import Forbidden, NotFound
from memtether.models import Forgotten

PEANUTS = "Remember that I am allergic to peanuts."
DIAGNOSIS = "Remember that I was diagnosed with narcolepsy last year."


@pytest.fixture
def say(keyword_hub, clock):
    """Types messages into one conversation, a minute apart, and returns the last block."""
    chat, said = keyword_hub.as_client("chat"), []

    def type_in(*texts, conversation="chat"):
        for text in texts:
            clock.advance(minutes=1)
            said.append(text)
            block = chat.turn(text, key=str(len(said)), conversation=conversation).text
            keyword_hub.capture_pending()
        return block

    return type_in


def contents(hub):
    return [memory.content for memory in hub.memories()]


def within_reach(hub, query, then):
    """All that a model can get on a query."""
    model = hub.as_client("another")
    searches = [model.search(query, include_archived=True), model.search(query, valid_at=then, known_at=then)]
    searches += [model.search_messages(query), model.evidence(query), model.memories(valid_at=then), model.digest()]
    blocks = [model.context(text).text for text in (query, "continue where we left off")]
    return str([*searches, *blocks, model.suggestions(), model.conflicts(resolved=True)])


@pytest.mark.parametrize(
    ("said", "forget", "word"),
    [
        (DIAGNOSIS, "forget that", "narcolepsy"),
        (DIAGNOSIS, "Forget that I was diagnosed with narcolepsy", "narcolepsy"),
        (DIAGNOSIS, "forget my narcolepsy diagnosis", "narcolepsy"),
        ("Can I drive with narcolepsy?", "don't remember that", "narcolepsy"),
        ("记住，我有发作性睡病。", "忘掉", "睡病"),
        (DIAGNOSIS, "wait, don't save that", "narcolepsy"),
        (DIAGNOSIS, "scratch that from memory", "narcolepsy"),
        ("记住，我有发作性睡病。", "撤回刚才那句话", "睡病"),
    ],
)
def test_forgotten_words_are_out_of_every_models_reach(keyword_hub, say, clock, said, forget, word):
    say(PEANUTS, said)
    then = clock.now
    assert word in within_reach(keyword_hub, word, then)
    say(word, "continue where we left off", conversation="given it")
    keyword_hub.erase_messages(
        [hit.message.id for hit in keyword_hub.search_messages(word) if hit.message.text == word]
    )
    assert word not in say(forget)

    assert word not in within_reach(keyword_hub, word, then)
    assert word not in str(keyword_hub.as_client("chat").replay(["3", "4"]))
    assert contents(keyword_hub) == ["I am allergic to peanuts."]
    forgotten = keyword_hub.forgotten()
    assert [message.text for message in forgotten.messages] == [said]
    for memory in forgotten.memories:
        with pytest.raises(NotFound):
            keyword_hub.as_client().history(memory.id)
        assert keyword_hub.history(memory.id)

    keyword_hub.erase_forgotten()
    assert (keyword_hub.forgotten(), keyword_hub.check()) == (Forgotten([], []), [])


@pytest.mark.parametrize(
    "between", ["Off the record: I hate my boss.", "<private>I hate my boss</private>", "What time is it?"]
)
def test_it_never_reaches_past_the_last_message(keyword_hub, say, between):
    say(PEANUTS, between, "forget that", "forget that")
    assert contents(keyword_hub) == ["I am allergic to peanuts."]


def test_it_never_reaches_past_a_pause_or_into_another_conversation(keyword_hub, say):
    say(PEANUTS)
    keyword_hub.as_client("chat").remember("The kettle is copper")
    say("forget that", conversation="another")
    keyword_hub.as_client("second").observe("forget that", conversation="chat")
    keyword_hub.pause()
    say("I hate my boss", "forget that")
    assert len(contents(keyword_hub)) == 2


def test_chats_that_open_alike_do_not_forget_for_each_other(keyword_hub):
    keyword_hub.turn("hi", key="hi", history=[])
    keyword_hub.turn("Is it raining?", key="rain", history=["hi"])
    keyword_hub.turn(PEANUTS, key="peanuts", history=["hi"])
    keyword_hub.turn("forget that", key="forget", history=["hi", "rain"])
    keyword_hub.turn("forget that", key="again", history=["hi", "peanuts", "never seen"])
    assert [message.text for message in keyword_hub.forgotten().messages] == ["Is it raining?"]
    assert contents(keyword_hub) == ["I am allergic to peanuts."]


def test_without_a_conversation_it_must_have_been_just_said(keyword_hub, clock):
    keyword_hub.observe(PEANUTS)
    keyword_hub.observe("forget that", "elsewhere")
    keyword_hub.observe(DIAGNOSIS)
    clock.advance(hours=2)
    keyword_hub.observe("forget that")
    assert len(contents(keyword_hub)) == 2


def test_a_named_subject_spares_what_is_only_like_it(hub):
    known = ["My sister is allergic to shellfish.", "I am allergic to peanuts.", "我妹妹对海鲜过敏", "I live in Bergen"]
    for content in known:
        hub.remember(content)
    for request in ("forget my shellfish allergy", "忘掉我的海鲜过敏", "forget that I live in Oslo"):
        hub.observe(request)
    assert sorted(contents(hub)) == sorted(known)


def test_what_the_forgotten_statement_replaced_holds_again(keyword_hub, say):
    say("Remember that the staging port is 8080.", "Remember that the staging port is 9090.")
    keyword_hub.resolve_all([conflict.id for conflict in keyword_hub.conflicts()], "keep_new")
    assert contents(keyword_hub) == ["the staging port is 9090."]
    say("forget that")
    assert (contents(keyword_hub), keyword_hub.conflicts()) == (["the staging port is 8080."], [])


def test_a_models_note_of_the_message_and_a_suggestion_go_too(keyword_hub, say, clock):
    keyword_hub.configure({"memory.confidence_threshold": 1, "memory.suggestion_threshold": 0.01})
    say("I was diagnosed with narcolepsy last year.")
    assert keyword_hub.suggestions()
    model = keyword_hub.as_client("tools")
    model.remember("User has narcolepsy")
    model.remember("The kettle is copper")
    then = clock.now
    say("forget that")
    assert (contents(keyword_hub), keyword_hub.suggestions()) == (["The kettle is copper"], [])
    assert "narcolepsy" not in within_reach(keyword_hub, "narcolepsy", then)


def test_it_works_where_no_message_is_kept(keyword_hub, say):
    keyword_hub.configure({"storage.message_retention": 0})
    say(PEANUTS, DIAGNOSIS, "forget that")
    assert contents(keyword_hub) == ["I am allergic to peanuts."]


def test_a_teammates_memory_is_not_mine_to_forget(keyword_hub):
    ann = keyword_hub.authenticate(keyword_hub.create_token("ann", shared=True, owner="ann")[1])
    keyword_hub.remember("We deploy on Tuesdays")
    for text in ("Remember that we deploy on Tuesdays", "forget that", "forget that we deploy on Tuesdays"):
        ann.observe(text, conversation="chat")
    assert contents(keyword_hub) == ["We deploy on Tuesdays"]
    with pytest.raises(Forbidden):
        ann.forgotten()


def test_the_owner_can_revive_or_erase_it(keyword_hub, say, holders):
    say(PEANUTS, "forget that", DIAGNOSIS, "forget my narcolepsy diagnosis")
    diagnosis, allergy = keyword_hub.forgotten().memories
    keyword_hub.restore(allergy.id)
    assert keyword_hub.erase(diagnosis.id).messages == 1
    assert keyword_hub.as_client().search("peanuts")
    assert (keyword_hub.forgotten().memories, holders("narcolepsy")) == ([], [])


def test_an_import_leaves_out_what_was_taken_back(keyword_hub, holders):
    said = [PEANUTS, "Off the record: I hate my boss", "forget that", DIAGNOSIS, "forget that", "forget that"]
    said += ["I live in Xochimilco.", "What time is it?", "Forget that I live in Xochimilco"]
    messages = [{"text": text, "session": "chat"} for text in said] + [{"text": "forget that", "session": "another"}]
    assert keyword_hub.import_messages(messages).messages == 2
    assert contents(keyword_hub) == ["I am allergic to peanuts."]
    assert (holders("narcolepsy"), holders("Xochimilco")) == ([], [])


def test_a_request_can_open_a_longer_message(keyword_hub, say):
    say(DIAGNOSIS, "Forget what I just said. " + PEANUTS, "Forget that. Use a list instead.")
    assert contents(keyword_hub) == ["I am allergic to peanuts."]
    assert [message.text for message in keyword_hub.forgotten().messages] == [DIAGNOSIS]


def test_a_subject_takes_what_states_it_and_not_its_neighbour_in_meaning(hub):
    for said in ("I have asthma", "我有高血压", "I play the violin", "I work as a vet", "I am vegan"):
        hub.remember(said)
    for subject in ("my epilepsy", "my guitar", "my allergies", "my job"):
        hub.observe(f"forget {subject}")
    hub.observe("忘掉我的抑郁症")
    assert [memory.content for memory in hub.forgotten().memories] == ["I work as a vet"]
