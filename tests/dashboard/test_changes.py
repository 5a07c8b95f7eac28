import json
import shutil
import threading
from pathlib import Path

import pytest

from memtether import Hub
from memtether.analytics import Audit
from memtether.demo import demo_home

THRESHOLD = "memory.confidence_threshold"


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def imports_running():
    return [thread for thread in threading.enumerate() if thread.name == "import"]


def finish_import(app, label="Import"):
    click(app, label)
    for thread in imports_running():
        thread.join()
    app.run()


def logged(hub, query):
    with Audit(hub.home) as audit:
        return audit.sql(query)


def test_adding_a_memory_and_being_refused_an_empty_one(visit, owner):
    app = visit("memories")
    click(app, "Remember")
    assert "empty" in app.error[0].value
    app.text_area(key="new_content").set_value("我对花生过敏。")
    app.selectbox(key="new_type").set_value("constraint")
    click(app, "Remember")
    assert [(each.content, each.type) for each in owner.memories()] == [("我对花生过敏。", "constraint")]


def test_acting_on_all_that_one_client_wrote(visit, owner):
    own, codex = owner.remember("I live in Leeds."), owner.as_client("codex", model=False)
    ids = [codex.remember(text).id for text in ("Builds run nightly.", "Billing runs on Postgres.")]
    owner.remember("Reviews need two approvals.", namespace="work")
    app = visit("memories", source="codex")
    next(box for box in app.checkbox if box.label == "Select all 2").check().run()
    click(app, "Pin")
    app.text_input(key="new_tag").set_value("agent")
    click(app, "Add")
    app.selectbox(key="move_to").set_value("work")
    click(app, "Move")
    assert [(m.pinned, m.tags, m.namespace) for m in map(owner.get, ids)] == [(True, ["agent"], "work")] * 2
    click(app, "Erase 2 for good")
    assert owner.get(own.id) == own
    assert len(owner.memories("work")) == 1


def test_the_drawer_shows_the_source_and_edits(visit, owner):
    (memory,) = owner.observe("Remember that I am allergic to peanuts. What is for dinner?")
    app = visit("memories", memory=memory.id)
    assert app.text[0].value.endswith("What is for dinner?")
    next(area for area in app.text_area if area.value == memory.content).set_value("I am allergic to cashews.")
    click(app, "Save")
    assert owner.get(memory.id).content == "I am allergic to cashews."
    click(app, "Retire")
    assert owner.memories() == []
    click(app, "Restore")
    assert len(owner.memories()) == 1


def test_an_edit_does_not_overwrite_a_change_made_meanwhile(visit, owner):
    memory = owner.remember("I live in Leeds.")
    app = visit("memories", memory=memory.id)
    owner.correct(memory.id, "I live in York.")
    next(area for area in app.text_area if area.value == memory.content).set_value("I live in Hull.")
    click(app, "Save")
    assert "version 2" in app.error[0].value
    assert owner.get(memory.id).content == "I live in York."


def test_a_link_to_an_unknown_memory_says_so(visit):
    assert "There is no memory" in visit(memory="![x](y)").error[0].value


@pytest.mark.parametrize(
    ("label", "left"),
    [("Keep newer", ["Fridays"]), ("Keep older", ["Tuesdays"]), ("Keep both", ["Fridays", "Tuesdays"])],
)
def test_resolving_and_undoing(visit, owner, conflict, label, left):
    app = visit("conflicts")
    click(app, label)
    assert [each.content for each in owner.memories()] == [f"We deploy on {day}." for day in left]
    assert owner.conflicts() == []
    click(app, "Undo the last decision")
    assert [each.id for each in owner.conflicts()] == [conflict.id]


def test_merging(visit, owner, conflict):
    app = visit("conflicts")
    app.text_area[0].set_value("We deploy on Tuesdays and Fridays.")
    click(app, "Merge")
    assert [each.content for each in owner.memories()] == ["We deploy on Tuesdays and Fridays."]


def test_a_recall_shows_its_block_and_takes_feedback(visit, owner, press):
    memory = owner.remember("Never suggest peanuts.", "constraint")
    given = owner.context("Suggest a snack")
    app = visit("recalls")
    assert app.code[0].value == given.text
    press(app, "candidates", "useful", id=memory.id, recall=logged(owner, "FROM recall_log")["id"][0])
    assert owner.get(memory.id).q_value == pytest.approx(0.55)
    assert len(logged(owner, "FROM q_log q JOIN recall_log r ON r.id = q.recall")) == 1


def test_the_playground_and_search_leave_no_trace(visit, owner):
    memory = owner.remember("Never suggest peanuts.", "constraint")
    assert memory.content in visit("recalls", **{"mode": "Playground", "try": "Suggest a snack"}).code[0].value
    assert len(visit("memories", q="peanuts").dataframe[0].value) == 1
    assert logged(owner, "SELECT id FROM recall_log UNION ALL SELECT id::TEXT FROM messages").empty


def test_marks_bring_a_suggestion_and_a_reject_is_rescued(visit, owner, press):
    kept = ["I am allergic to peanuts.", "I live in Leeds.", "We decided to use Postgres for billing."]
    junk = ["The kettle is boiling right now.", "I am so tired today.", "That looks much better."]
    for text in kept + junk:
        owner.observe(text)
    ids, app = logged(owner, "SELECT id FROM capture_log ORDER BY id")["id"].tolist(), visit("tuning")
    for number, id in enumerate(ids):
        press(app, "statements", "keep" if number < 3 else "junk", capture=id, mark=None, status=None)
    assert any("on 6 marks" in each.value for each in app.caption)
    assert f"Try {app.button(key='try_suggested').click().run().slider(key=THRESHOLD).value:.2f}" in [
        button.label for button in app.button
    ]
    press(app, "statements", "rescue", capture=ids[3])
    assert junk[0] in [each.content for each in owner.memories()]


def test_importing_an_upload_and_undoing_it(visit, owner):
    message = {"id": "1", "role": "user", "text": "I am allergic to peanuts.", "time": "2025-03-01T10:00:00Z"}
    app = visit()
    app.file_uploader[0].upload("broken.json", b'[{"text": ')
    finish_import(app)
    assert "broken" in app.error[0].value
    app.file_uploader[0].upload("chats.jsonl", json.dumps(message).encode())
    finish_import(app)
    assert app.success[0].value.startswith("Messages added: 1. Memories added: 1.")
    click(visit("setup"), "Remove what this import added")
    assert owner.memories() == []


def test_the_first_page_offers_a_history_found_on_this_machine(visit, owner):
    (folder := Path.home() / ".claude/projects/app").mkdir(parents=True)
    line = {"type": "user", "sessionId": "s1", "message": {"content": "I am allergic to peanuts."}}
    (folder / "s1.jsonl").write_text(json.dumps(line))
    app = visit()
    finish_import(app, "Import from Claude Code")
    assert app.success[0].value.startswith("Messages added: 1.")


def test_a_token_is_shown_once_and_can_be_revoked(visit, owner, press):
    app = visit("setup")
    app.text_input(key="token_name").set_value("cherry")
    click(app, "Create")
    click(app, "Create")
    assert owner.authenticate(app.run().code[0].value).caller.name == "cherry"
    click(app, "I have copied it")
    assert not app.code
    press(app, "tokens", "revoke", client="cherry")
    assert owner.tokens()[0].revoked_at


def test_backing_up_and_compacting(visit, owner):
    app = visit("growth")
    click(app, "Back up")
    assert len(list((owner.home / "backups").glob("*.db"))) == 1
    click(app, "Compact")
    assert app.success[0].value.startswith("Compacted")


def said(app):
    return " ".join(each.value for each in (*app.toast, *app.error))


def field(app, label):
    return next(each for each in app.text_input if each.label == label)


def select_all(app):
    next(box for box in app.checkbox if box.label.startswith("Select all")).check().run()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("2012-03-01", "2012-03-01T00:00:00+08:00"), ("2012年3月1日 14:30", "2012-03-01T14:30:00+08:00")],
)
def test_a_date_alone_is_saved_in_the_users_zone(visit, owner, typed, stored):
    owner.configure({"timezone": "Asia/Shanghai"})
    memory = owner.remember("I live in Leeds.")
    app = visit("memories", memory=memory.id)
    field(app, "True since").set_value(typed)
    click(app, "Save")
    assert owner.get(memory.id).valid_from.isoformat() == stored
    field(app, "No longer true since").set_value("2020-01-05")
    click(app, "Retire")
    assert owner.get(memory.id).valid_to.isoformat() == "2020-01-05T00:00:00+08:00"


def test_saved_is_said_only_of_what_was_saved(visit, owner):
    memory = owner.remember("I live in Leeds.")
    app = visit("memories", memory=memory.id)
    click(app, "Save")
    assert said(app) == "Nothing was changed."
    field(app, "True since").set_value("last spring")
    click(app, "Save")
    assert "is not a time" in said(app)
    assert owner.get(memory.id) == memory
    app.text_area(key="new_content").set_value("I live in Leeds.")
    click(app, "Remember")
    assert said(app).startswith("Already known")


def test_select_all_leaves_out_what_only_resembles_the_search(visit, owner):
    for text in ("I am allergic to peanuts.", "I like cashews.", "Builds run nightly."):
        owner.remember(text)
    app = visit("memories", q="peanuts")
    select_all(app)
    click(app, "Erase for good")
    assert len(owner.memories()) == 2


def test_a_bulk_change_gives_the_true_count(visit, owner):
    ids = [owner.remember(text).id for text in ("I live in Leeds.", "Builds run nightly.", "我养了一只猫。")]
    owner.archive(ids[0])
    app = visit("memories", status="All")
    select_all(app)
    click(app, "Restore")
    assert said(app) == "Memories changed: 1 of 3."
    click(app, "Make standing")
    assert [owner.get(id).standing_reason for id in ids] == ["user"] * 3
    click(visit("memories", memory=ids[0]), "Clear standing")
    assert len(visit("memories", status="Standing").dataframe[0].value) == 2


def test_a_message_is_found_and_erased(visit, owner):
    owner.observe("Can you check the weather in Porto?")
    owner.observe("What rhymes with orange?")
    app = visit("memories", layout="Messages", q="porto weather")
    select_all(app)
    click(app, "Erase for good")
    assert logged(owner, "SELECT text FROM messages")["text"].tolist() == ["What rhymes with orange?"]


def test_what_was_forgotten_is_offered_for_erasing(visit, owner):
    owner.observe("Remember that I am allergic to peanuts.", conversation="chat")
    owner.observe("forget that", conversation="chat")
    assert "Forgotten but not yet erased" in visit("memories").info[0].value
    app = visit("memories", layout="Forgotten")
    next(button for button in app.button if button.label.endswith("for good")).click().run()
    assert logged(owner, "FROM memories").empty
    assert not owner.forgotten().messages


def test_every_unused_memory_can_be_acted_on(visit, owner):
    used, idle = owner.remember("I live in Leeds."), owner.remember("Builds run nightly.")
    owner.search("Leeds", top_k=1)
    app = visit("q_values")
    select_all(app)
    click(app, "Archive")
    assert (owner.get(used.id).status, owner.get(idle.id).status) == ("active", "archived")


def test_a_conflict_that_was_settled_elsewhere_says_so(visit, owner, conflict):
    app = visit("conflicts")
    owner.resolve(conflict.id, "keep_old")
    click(app, "Keep newer")
    assert "already settled elsewhere" in said(app)
    assert owner.get(conflict.old.id).status == "active"
    assert "Decided by you, in python" in visit("conflicts", state="Decided").main.html[-1].value


def challenged(owner, count):
    for number in range(count):
        memory = owner.remember("We deploy on Tuesdays.", namespace=f"team-{number}")
        owner.as_client("codex").correct(memory.id, "We deploy on Fridays.")


def test_deciding_stays_on_its_page(visit, owner):
    challenged(owner, 10)
    app = visit("conflicts")
    app.session_state["pending_page"] = 2
    click(app.run(), "Keep older")
    assert (len(owner.conflicts(owner.namespaces())), app.session_state["pending_page"]) == (9, 2)


def test_only_ticked_conflicts_are_decided_together_and_a_models_word_starts_unticked(visit, owner):
    challenged(owner, 3)
    app = visit("conflicts")
    assert [box.value for box in app.checkbox] == [False] * 3
    app.checkbox[1].check().run()
    click(app, "Keep every newer one")
    assert len(owner.conflicts(owner.namespaces())) == 2


def test_pausing_beside_the_demo_pauses_ones_own_home(visit, owner, built_demo):
    shutil.copytree(built_demo, demo_home(owner.home))
    app = visit("setup", demo="true")
    click(app, "Pause capture")
    assert owner.settings.extraction.paused
    assert str(owner.home) in said(app).replace("\\", "").replace("\u2060", "")


def test_an_import_goes_on_when_the_page_is_left(visit, owner, monkeypatch):
    left, import_file = threading.Event(), Hub.import_file

    def after_leaving(*arguments, **options):
        left.wait()
        return import_file(*arguments, **options)

    monkeypatch.setattr(Hub, "import_file", after_leaving)
    app = visit("setup")
    app.file_uploader[0].upload("notes.md", b"- I live in Leeds.")
    click(app, "Import")
    assert visit("overview").get("progress")
    (running,) = imports_running()
    left.set()
    running.join()
    assert "Memories added: 1." in visit("overview").success[0].value


def test_a_file_that_reads_two_ways_offers_the_choice(visit, owner):
    app = visit("setup")
    app.file_uploader[0].upload("notes.csv", b"content,date\nI live in Leeds.,03/04/2025\n")
    finish_import(app)
    assert [each.value for each in app.text] == ["2025-04-03", "2025-03-04"]
    finish_import(app, "Day first")
    assert owner.memories()[0].valid_from.month == 4


def test_a_message_that_repeats_an_erased_memory_is_shown_and_can_be_erased(visit, owner):
    memory = owner.remember("I am allergic to peanuts.")
    owner.observe("Could you translate 'I am allergic to peanuts' into Thai?", namespace="work")
    app = visit("memories", memory=memory.id)
    click(app, "Erase for good")
    assert app.text[0].value.endswith("into Thai?")
    click(app, "Erase this message")
    assert logged(owner, "FROM messages").empty
    assert not app.warning
