from memtether import Hub


def test_while_paused_nothing_is_stored_and_recall_goes_on(keyword_hub, home, clock, holders):
    known = keyword_hub.remember("The parrot likes millet", pinned=True)
    with Hub.open(home, clock=clock) as other_process:
        other_process.pause()
    assert keyword_hub.turn("Remember that my parrot is Quetzalcoatl.", key="1", conversation="chat").hits
    assert keyword_hub.observe("Remember that my parrot is Quetzalcoatl.") == []
    assert keyword_hub.health().paused

    keyword_hub.resume()
    keyword_hub.capture_pending()
    assert (keyword_hub.memories(), holders("Quetzalcoatl")) == ([known], [])
    assert keyword_hub.observe("Remember that I play the oboe.")


def test_a_turn_from_a_pause_is_not_stored_when_it_is_resent(keyword_hub, holders):
    for switch in (keyword_hub.pause, keyword_hub.resume):
        switch()
        keyword_hub.turn("Remember that my parrot is Quetzalcoatl.", key="1", conversation="chat")
    assert holders("Quetzalcoatl") == []


def test_with_no_retention_a_message_is_gone_once_judged(keyword_hub, holders):
    keyword_hub.configure({"storage.message_retention": 0})
    keyword_hub.turn("Is Xochimilco far? Remember that I play the oboe.", key="1", conversation="chat")
    assert keyword_hub.search("oboe")
    assert keyword_hub.search_messages("oboe") == []
    keyword_hub.close()
    assert holders("Xochimilco") == []
