import pytest

from memtether.errors import Forbidden, InvalidInput


@pytest.fixture
def hub(ruled_hub):
    return ruled_hub


@pytest.fixture
def model(hub):
    return hub.as_client("agent")


@pytest.fixture
def user_types(hub, clock):
    def type_in(client="agent"):
        clock.advance(minutes=1)
        hub.as_client(client).turn("go ahead", key=str(clock.now))
        clock.advance(minutes=1)

    return type_in


def active(hub):
    return sorted(memory.content for memory in hub.memories())


@pytest.mark.parametrize(
    ("resolution", "text"), [("keep_new", None), ("keep_both", None), ("merge", "The desk is tin")]
)
def test_a_model_cannot_confirm_its_own_correction_until_the_user_has_spoken_to_it(
    hub, model, user_types, resolution, text
):
    user_types()
    model.correct(hub.remember("The desk is oak").id, "The desk is pine")
    (conflict,) = hub.conflicts()
    user_types("another client")
    with pytest.raises(Forbidden, match="said nothing since"):
        model.resolve(conflict.id, resolution, text)
    user_types()
    assert model.resolve(conflict.id, resolution, text).decided_by == "model"


def test_a_model_may_withdraw_its_own_correction(hub, model):
    model.correct(hub.remember("The desk is oak").id, "The desk is pine")
    model.resolve_all([hub.conflicts()[0].id], "keep_old")
    assert active(hub) == ["The desk is oak"]


def test_a_client_whose_turns_are_not_heard_may_choose_only_between_the_users_own_words(hub, model):
    hub.remember("The desk is oak")
    hub.remember("The desk is pine")
    (conflict,) = hub.conflicts()
    with pytest.raises(Forbidden, match="cannot hear"):
        model.resolve(conflict.id, "merge", "The desk is tin")
    assert model.resolve(conflict.id, "keep_new").decided_by == "model"


def test_a_correction_that_the_user_accepts_is_their_word_until_that_is_undone(hub, model):
    proposed = model.correct(hub.remember("The desk is oak").id, "The desk is pine")
    decided = hub.resolve(hub.conflicts()[0].id, "keep_new")
    assert decided.decided_by == "user"
    with pytest.raises(Forbidden, match="own word"):
        model.archive(proposed.id)
    with pytest.raises(Forbidden, match="take back"):
        model.undo(decided.id)
    assert hub.undo(decided.id).new.challenged


@pytest.mark.parametrize(("resolution", "status"), [("keep_new", "retired"), ("keep_old", "active")])
def test_a_request_to_retire_waits_once_and_its_answer_can_be_undone(hub, model, clock, resolution, status):
    desk = hub.remember("The desk is oak")
    clock.advance(days=1)
    assert [model.retire(desk.id).status for _ in range(2)] == ["active", "active"]
    (request,) = hub.conflicts()
    assert (request.retire_at, hub.context("desk").hits[0].memory.id) == (clock.now, desk.id)
    with pytest.raises(InvalidInput, match="request to retire"):
        hub.resolve(request.id, "merge", "The desk is tin")
    assert hub.resolve(request.id, resolution).old.status == status
    assert hub.undo(request.id).old.status == "active"


def test_saying_it_again_answers_a_request_to_retire(hub, model):
    model.retire(hub.remember("The desk is oak").id)
    assert not hub.remember("The desk is oak").disputed


def test_a_model_cannot_bring_back_or_backdate_what_the_user_ended(hub, model):
    desk = hub.retire(hub.remember("The desk is oak", valid_from="2026-01-01").id)
    for call in (model.restore, lambda id: model.retire(id, "2026-02-01")):
        with pytest.raises(Forbidden, match="own word"):
            call(desk.id)
