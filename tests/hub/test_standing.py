import pytest

from memtether.errors import Forbidden
from memtether.models import ImportedMemory

RULE, UNRELATED = "The commit style is imperative", "Explain DNS"


@pytest.fixture
def hub(ruled_hub):
    ruled_hub.configure({"memory.confidence_threshold": 0.7, "memory.suggestion_threshold": 0.3})
    return ruled_hub


def reasons(hub, *conversations):
    return [each.standing_reason for name in conversations for each in hub.observe(RULE, conversation=name)]


def test_one_sighting_is_enough_only_for_a_plain_rule_with_a_high_score(hub, scores):
    for namespace, confidence, rule in (("sure", 0.99, 1), ("unsure", 0.75, 1), ("no rule", 0.99, 0)):
        scores(confidence=confidence, rule=rule)
        hub.observe(RULE, namespace)
        assert (RULE in hub.context(UNRELATED, namespace).text) == (namespace == "sure")
    assert hub.memories("sure")[0].standing_reason == "wording"


def test_a_rule_earns_it_by_being_said_in_another_conversation(hub, scores):
    scores(confidence=0.75, rule=1)
    assert reasons(hub, "monday", "monday", "tuesday") == [None, None, "repeated"]


def test_a_fact_does_not_however_often_it_is_said(hub, scores):
    scores(confidence=0.99, rule=0)
    assert reasons(hub, "monday", "tuesday", "wednesday") == [None] * 3


def test_once_cleared_only_the_user_puts_it_back(hub, scores):
    scores(confidence=0.99, rule=1)
    (memory,) = hub.observe(RULE)
    hub.update(memory.id, standing=False)
    assert reasons(hub, "tuesday", "wednesday") == [None, None]
    hub.import_records([ImportedMemory(RULE, standing=True)])
    assert hub.context(UNRELATED).text == ""
    assert hub.remember(RULE, standing=True).standing_reason == "user"
    assert not hub.remember(RULE, standing=False).standing


def test_declining_it_on_the_way_in_lasts_too(hub, scores):
    scores(confidence=0.5, rule=1)
    hub.observe(RULE)
    assert not hub.approve(hub.suggestions()[0].id, standing=False).standing
    assert reasons(hub, "tuesday", "wednesday") == [None, None]


def test_an_approved_rule_is_standing_and_an_approved_fact_is_not(hub, scores):
    for namespace, rule, reason in (("rules", 1, "approved"), ("facts", 0, None)):
        scores(confidence=0.5, rule=rule)
        hub.observe(RULE, namespace)
        assert hub.approve(hub.suggestions(namespace)[0].id).standing_reason == reason


def test_a_pin_makes_it_standing_unless_that_is_cleared(hub):
    memory = hub.remember(RULE, "fact", pinned=True)
    cleared = hub.update(memory.id, standing=False)
    assert (memory.standing, cleared.standing, cleared.pinned, hub.standing().given) == (True, False, True, [])
    assert hub.update(memory.id, pinned=True).standing_reason == "pinned"


def test_it_is_stored_and_follows_no_later_change_of_type_or_wording(hub):
    memory = hub.remember(RULE, "constraint")
    hub.update(memory.id, type="fact")
    assert hub.correct(memory.id, "The commit style is terse").standing_reason == "constraint"


def test_a_model_neither_sets_nor_clears_it(hub):
    model, memory = hub.as_client("a-model"), hub.remember(RULE, "constraint")
    with pytest.raises(Forbidden):
        model.remember("The sky is green", standing=True)
    with pytest.raises(Forbidden):
        model.update(memory.id, standing=False)
    assert model.remember(RULE, standing=False).standing


def test_a_rule_file_keeps_its_order_and_the_block_says_what_did_not_fit(hub):
    rules = [f"Rule number {number} is followed by everyone here" for number in range(10, 40)]
    hub.import_records([ImportedMemory(rule, standing=True) for rule in rules])
    hub.configure({"memory.max_inject_tokens": 600})
    told, block = hub.standing(), hub.context(UNRELATED).text
    assert told.given and told.left_out
    assert [each.content for each in told.given + told.left_out] == rules
    assert [line.partition("] ")[2] for line in block.splitlines() if line.startswith("- ")] == rules[: len(told.given)]
    assert f"{len(told.left_out)} more standing rules did not fit" in block
    assert told.tokens <= told.budget


def test_a_project_shares_its_budget_with_the_person(hub):
    own = hub.remember(RULE, "constraint")
    projects = hub.remember("The test runner is vitest", "constraint", "project:shop")
    hub.remember("The logo is teal", "fact", "notes", standing=False)
    found = {name: {each.id for each in told.given} for name, told in hub.standing_by_namespace().items()}
    assert found == {"personal": {own.id}, "project:shop": {own.id, projects.id}}
