import io
from dataclasses import replace

import pytest

from memtether import Hub
from memtether.capture import Extractor
from memtether.errors import Forbidden, InvalidInput, NotFound, Unavailable
from memtether.inference import slot as model_slot

QUEUE, OTHER_QUEUE, OFFICE = "The job queue is Redis", "The job queue is Kafka", "The main office is Leeds"


@pytest.fixture
def hub(ruled_hub):
    """Whatever is said to it is only suggested."""
    ruled_hub.configure({"memory.confidence_threshold": 1, "memory.suggestion_threshold": 0})
    ruled_hub.configure({"conflicts.confirm_above": 1})
    return ruled_hub


def contents(found):
    return [getattr(each, "memory", each).content for each in found]


def sql(hub, statement):
    with hub._engine.database.write() as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else []


def capture(hub, text, conversation="first"):
    """An active memory that rests on capture's word alone."""
    hub.configure({"memory.confidence_threshold": 0})
    (memory,) = hub.observe(text, conversation=conversation)
    hub.configure({"memory.confidence_threshold": 1})
    return memory


def say_live(hub, *said):
    for conversation, text in said:
        hub.observe(text, conversation=conversation)


def say_in_an_import(hub, *said):
    rows = [{"id": str(number), "session": session, "text": text} for number, (session, text) in enumerate(said)]
    return hub.import_messages(rows)


@pytest.mark.parametrize("say", [say_live, say_in_an_import])
def test_only_a_second_conversation_makes_a_suggestion_active(hub, say):
    say(hub, ("monday", QUEUE), ("monday", OFFICE), ("monday", OFFICE), ("tuesday", QUEUE))
    (memory,) = hub.memories()
    assert (memory.content, memory.version, len(hub.sources(memory.id))) == (QUEUE, 1, 2)
    assert contents(hub.suggestions()) == [OFFICE]
    assert hub.check() == []


def test_a_confirmed_suggestion_keeps_its_id_and_holds_since_it_was_first_said(hub, suggest, clock):
    suggestion = suggest(hub, QUEUE)
    clock.advance(days=3)
    (memory,) = hub.observe(QUEUE, conversation="second")
    assert (memory.id, memory.valid_from, memory.recorded_from) == (suggestion.id, suggestion.valid_from, clock())


def test_a_saved_prompt_sent_again_is_no_second_sighting(hub):
    prompt = f"{QUEUE}. " + "Could you look through the open tickets and tell me which ones are stale? " * 3
    say_live(hub, ("monday", prompt), ("tuesday", prompt))
    assert hub.memories() == []


def test_a_middling_statement_confirms_a_memory_but_never_replaces_one(hub, clock):
    known = hub.remember(QUEUE)
    clock.advance(days=1)
    assert contents(hub.observe(QUEUE)) == [QUEUE]
    assert hub.observe(OTHER_QUEUE) == []
    assert (hub.get(known.id).status, hub.conflicts(), contents(hub.suggestions())) == ("active", [], [OTHER_QUEUE])


def test_an_ignored_suggestion_lapses_and_its_message_stays(hub, suggest, clock):
    suggest(hub, QUEUE)
    clock.advance(days=29)
    assert contents(hub.suggestions()) == [QUEUE]
    clock.advance(days=2)
    assert (hub.suggestions(), hub.search("queue"), hub.check()) == ([], [], [])
    assert hub.search_messages("queue")[0].message.text == QUEUE


def test_a_dismissed_statement_is_not_suggested_again_until_that_is_undone(hub, suggest, clock):
    suggestion = suggest(hub, QUEUE)
    hub.dismiss(suggestion.id)
    clock.advance(days=400)
    say_live(hub, ("second", QUEUE), ("third", QUEUE))
    assert hub.suggestions() == hub.memories() == hub.search("queue") == []
    assert contents(hub.suggestions(dismissed=True)) == [QUEUE]
    assert hub.undo_review(suggestion.id) == hub.suggestions() != []


def test_asking_for_a_dismissed_statement_stores_it(hub, suggest):
    hub.dismiss(suggest(hub, QUEUE).id)
    assert hub.remember(QUEUE).status == "active"


@pytest.mark.parametrize("dismissed", [False, True])
def test_only_a_search_of_the_present_gives_a_suggestion_to_a_model(hub, suggest, clock, tmp_path, dismissed):
    hub.remember(OFFICE, pinned=True)
    suggestion = suggest(hub, QUEUE)
    if dismissed:
        hub.dismiss(suggestion.id)
    clock.advance(hours=1)
    hub.add_projection(projection := tmp_path / "AGENTS.md")
    exports = [io.StringIO(), io.StringIO()]
    hub.export(exports[0], "csv")
    hub.export(exports[1], "markdown")
    reads = [
        hub.context(QUEUE).text,
        hub.turn(f"{QUEUE}?", key="1", conversation="later").text,
        projection.read_text(encoding="utf-8"),
        *(file.getvalue() for file in exports),
        *map(repr, [hub.digest(), hub.standing(), hub.memories(include_archived=True), hub.memories(valid_at=clock())]),
        repr(hub.search("queue office", known_at=clock())),
    ]
    assert [read for read in reads if "Redis" in read or "Leeds" not in read] == []
    assert [hit.memory.status for hit in hub.search("Redis")] == ([] if dismissed else ["suggested"])


def test_a_suggestion_is_its_owners_alone(hub, suggest):
    ana, ben = (hub.authenticate(hub.create_token(n, owner=n, namespaces=["team"])[1]) for n in ("ana", "ben"))
    suggestion = suggest(hub, QUEUE, by=ana)
    assert ben.suggestions() == ben.search("queue") == []
    for attempt in (ben.get, ben.approve, ben.dismiss, ben.undo_review, ben.erase, ben.sources):
        with pytest.raises(NotFound):
            attempt(suggestion.id)
    assert ben.observe(QUEUE, conversation="bens") == []  # a teammate's words are no second sighting
    assert hub.approve(suggestion.id).owner == "ana"
    with pytest.raises(Forbidden, match="another person's"):
        ben.dismiss(suggestion.id)


def test_what_is_about_the_person_stays_theirs_once_approved(hub, suggest):
    ana, ben = (hub.authenticate(hub.create_token(n, owner=n, namespaces=["team"])[1]) for n in ("ana", "ben"))
    suggestion = suggest(hub, QUEUE, by=ana)
    sql(hub, "UPDATE memories SET personal = TRUE")
    assert (ana.approve(suggestion.id).personal, ben.memories()) == (True, [])


def test_an_approval_is_compared_like_any_write_and_undone_whole(hub, suggest, clock):
    known = hub.remember(QUEUE)
    clock.advance(days=1)
    suggestion = suggest(hub, OTHER_QUEUE)
    approved = hub.approve(suggestion.id)
    assert (approved.id, approved.confidence, hub.get(known.id).superseded_by) == (suggestion.id, 1, suggestion.id)
    assert hub.undo_review(suggestion.id) == hub.suggestions() == [suggestion]
    assert (contents(hub.memories()), hub.conflicts(), hub.conflicts(resolved=True)) == ([QUEUE], [], [])
    assert (hub.approve(suggestion.id).version, hub.check()) == (1, [])


def test_an_old_suggestion_does_not_replace_what_was_said_since(hub, suggest, clock):
    suggestion = suggest(hub, QUEUE)
    clock.advance(days=1)
    hub.remember(OTHER_QUEUE)
    assert (hub.approve(suggestion.id).status, contents(hub.memories())) == ("superseded", [OTHER_QUEUE])


def test_an_approval_in_other_words_may_merge_into_a_known_memory(hub, suggest):
    known, suggestion = hub.remember(OFFICE), suggest(hub, "The big office is in Leeds now")
    assert hub.approve(suggestion.id, OFFICE).id == known.id
    assert (hub.suggestions(), len(hub.sources(known.id))) == ([], 1)


def test_an_edit_is_never_dropped_because_the_suggestion_is_already_a_memory(hub, suggest):
    approved = hub.approve(suggest(hub, QUEUE).id, OTHER_QUEUE, type="decision")
    assert (approved.content, approved.type, hub.search("Redis")) == (OTHER_QUEUE, "decision", [])
    assert hub.approve(approved.id) == approved
    with pytest.raises(InvalidInput, match="no suggestion"):
        hub.approve(approved.id, QUEUE)
    hub.correct(approved.id, QUEUE)
    with pytest.raises(InvalidInput, match="changed since"):
        hub.undo_review(approved.id)


def test_a_model_passes_on_a_verdict_but_cannot_overrule_one(hub, suggest):
    model, turned_down = hub.as_client("a-model"), hub.dismiss(suggest(hub, QUEUE).id)[0]
    kept = model.approve(suggest(hub, OFFICE).id)
    for attempt, id in ((model.approve, turned_down.id), (model.undo_review, turned_down.id), (model.dismiss, kept.id)):
        with pytest.raises(Forbidden):
            attempt(id)


@pytest.mark.parametrize(("verdict", "sign"), [("approve", 1), ("dismiss", -1)])
def test_a_verdict_teaches_the_scorer_and_undoing_it_takes_the_lesson_back(hub, suggest, verdict, sign):
    text = "The export job is probably the slow one"
    first = suggest(hub, text)
    getattr(hub, verdict)(first.id)
    assert sign * (suggest(hub, text, "taught").confidence - first.confidence) > 0
    hub.undo_review(first.id)
    assert suggest(hub, text, "untaught").confidence == first.confidence


def test_judging_again_lists_only_what_rests_on_capture_alone(hub, suggest):
    doubted, pinned, edited = (capture(hub, f"The {name} is oak") for name in ("desk", "shelf", "door"))
    hub.update(pinned.id, pinned=True)
    hub.correct(edited.id, "The door is pine")
    say_live(hub, ("monday", QUEUE), ("tuesday", QUEUE))
    hub.remember(OFFICE)
    before = hub.memories()
    assert [doubt.memory for doubt in hub.rejudge()] == [doubted]
    assert hub.memories() == before
    hub.configure({"memory.confidence_threshold": 0})
    assert hub.rejudge() == []


def test_the_last_dismissal_of_memories_is_undone_in_one_go(hub, suggest, clock):
    earlier, *later = (capture(hub, f"The {name} is oak") for name in ("desk", "shelf", "door"))
    for ids in (earlier.id, [each.id for each in later], suggest(hub, QUEUE).id):
        clock.advance(minutes=1)
        hub.dismiss(ids)
    assert hub.memories() == hub.memories(valid_at=clock()) == []
    assert hub.undo_rejudge() == hub.memories() == later[::-1]
    assert (hub.undo_rejudge(), hub.undo_rejudge(), hub.suggestions()) == ([earlier], [], [])


def test_dismissing_a_memory_brings_back_what_it_replaced_until_that_is_undone(hub, clock):
    true = capture(hub, QUEUE)
    clock.advance(days=1)
    junk = capture(hub, OTHER_QUEUE)
    assert hub.get(true.id).status == "superseded"
    hub.dismiss(junk.id)
    assert contents(hub.memories()) == [QUEUE]
    hub.undo_review(junk.id)
    assert contents(hub.memories()) == [OTHER_QUEUE]


def test_erasing_a_suggestion_takes_its_message_and_keeps_it_out(hub, suggest):
    suggestion = suggest(hub, QUEUE)
    hub.dismiss(suggestion.id)
    erased = hub.erase(suggestion.id)
    hub.observe(QUEUE, conversation="second")
    assert (erased.memories, erased.messages, hub.suggestions(), hub.suggestions(dismissed=True)) == (1, 1, [], [])
    assert [path for path in hub.home.glob("memory.db*") if b"Redis" in path.read_bytes()] == []


def test_undoing_an_import_takes_its_suggestions_and_leaves_what_was_approved(hub):
    summary = say_in_an_import(hub, ("monday", QUEUE), ("monday", OFFICE))
    assert summary.memories == 0
    hub.approve(next(each.id for each in hub.suggestions() if each.content == OFFICE))
    hub.undo_import(summary.id)
    assert (hub.suggestions(), contents(hub.memories()), hub.check()) == ([], [OFFICE], [])


def test_a_jsonl_export_carries_suggestions_and_dismissals(hub, suggest, clock, tmp_path):
    suggest(hub, QUEUE)
    hub.dismiss(suggest(hub, OFFICE).id)
    hub.export(dump := tmp_path / "all.jsonl")
    with Hub.open(tmp_path / "other", clock=clock, model="off") as other:
        other.import_file(dump)
        assert other.suggestions() == hub.suggestions()
        assert other.suggestions(dismissed=True) == hub.suggestions(dismissed=True)
        assert (other.memories(), other.check()) == ([], [])


@pytest.mark.parametrize("dismissed", [False, True])
def test_the_shell_can_reword_and_approve_a_suggestion(hub, suggest, dismissed):
    suggestion = suggest(hub, QUEUE)
    if dismissed:
        hub.dismiss(suggestion.id)
    sql(hub, f"UPDATE memories SET content = '{OFFICE}'")
    assert (hub.memories(), hub.history(suggestion.id)) == ([], [])
    sql(hub, "UPDATE memories SET status = 'active'")
    assert contents(hub.history(suggestion.id)) == contents(hub.search("office")) == [OFFICE]
    assert hub.check() == []


def test_a_memory_that_the_shell_demotes_can_be_approved_again(hub, clock):
    memory = hub.remember(QUEUE)
    sql(hub, "UPDATE memories SET status = 'suggested'")
    assert hub.memories() == hub.memories(valid_at=clock()) == []
    assert hub.approve(memory.id).status == "active"


@pytest.mark.parametrize("worker", [False, True])
@pytest.mark.parametrize("say", [say_live, say_in_an_import])
def test_what_was_judged_without_the_model_is_judged_again_with_it(
    home, clock, embedder, monkeypatch, eventually, say, worker
):
    kept, missed, doubted, junk = "My dog is called Biscuit", "I am allergic to peanuts", OFFICE, "The build looks slow"
    confidences, extract = {kept: 0.99, missed: 0, doubted: 0.5, junk: 0.5}, Extractor.extract

    def scored(*arguments):
        return [[replace(each, confidence=confidences[each.text]) for each in said] for said in extract(*arguments)]

    def offline(name):
        raise Unavailable(f"The model {name} could not be fetched.")

    monkeypatch.setattr(Extractor, "extract", scored)
    with monkeypatch.context() as patch, Hub.open(home, clock=clock) as hub:
        patch.setattr(model_slot, "load_embedder", offline)
        hub.configure({"memory.confidence_threshold": 0.8, "memory.suggestion_threshold": 0.3})
        hub.configure({"extraction.batch_window_seconds": 0.01, "extraction.drain_budget_seconds": 60})
        say(hub, *(("monday", text) for text in confidences))
        assert (contents(hub.search("Biscuit peanuts")), hub.health().queued_messages) == ([kept], 0)
        with pytest.raises(Unavailable, match="needs the model"):
            hub.rejudge()

    confidences |= {missed: 0.99, junk: 0}
    with Hub.open(home, clock=clock) as hub:
        if worker:
            hub.start_worker()
            eventually(lambda: len(hub.memories()) == 2)
        else:
            hub.search("peanuts")
        assert (contents(hub.memories()), contents(hub.suggestions())) == ([missed, kept], [doubted])
        assert sql(hub, "SELECT (SELECT count(*) FROM capture_log), (SELECT count(*) FROM capture_queue)") == [(4, 0)]
