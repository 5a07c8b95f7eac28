from memtether.episodes.documents import DOCUMENT_CHARS, keyword_document, searched_texts
from memtether.episodes.passages import closing_passages
from memtether.episodes.recap import Recap, write_recap
from memtether.privacy.authorship import approved_plan


def test_a_recap_says_who_said_what(talk):
    turns = talk(
        "hi",
        "Hello!",
        "Can you design a table for partial refunds?",
        "Use one row for each refund.",
        "ok",
        "I've added the refunds table and its migration.\n\nNext step: handle the provider's callback.",
    )
    assert write_recap(turns, ["Refunds get a row each."]) == Recap(
        "Design a table for partial refunds",
        "Aim (user): Can you design a table for partial refunds?\n"
        "Settled (remembered): Refunds get a row each.\n"
        "Stopped at (assistant): I've added the refunds table and its migration.\n"
        "Next (assistant): Next step: handle the provider's callback.",
    )


def test_a_chinese_conversation_gets_a_chinese_recap(talk):
    recap = write_recap(
        talk("帮我设计支持部分退款的退款表。", "已经创建了退款表和迁移脚本。下一步是对接支付渠道的回调。")
    )
    assert recap.title == "设计支持部分退款的退款表"
    assert recap.text.splitlines()[1:] == [
        "停在 (助手): 已经创建了退款表和迁移脚本。",
        "下一步 (助手): 下一步是对接支付渠道的回调。",
    ]


def test_the_reply_names_the_subject_of_a_bare_request(talk):
    recap = write_recap(talk("fix this\n```\nKeyError: 'zone'\n```", "The settings loader ignored the timezone key."))
    assert recap == Recap(
        "The settings loader ignored the timezone key", "Aim (assistant): The settings loader ignored the timezone key."
    )


def test_an_approved_plan_is_the_assistants_and_names_the_aim(talk):
    plan = approved_plan("Implement the following plan:\n\n# Rotate signing keys\n\nUser feedback on this plan: go")
    assert write_recap(talk("", plan, "commit this")[1:]).text == "Aim (assistant): Rotate signing keys"
    assert approved_plan("My plan: rotate the keys") == ""


def test_an_agents_report_is_taken_and_not_its_steps(talk):
    work = "I see the parser drops a row.\nI'll look.\n\nI've fixed the reader's handling of a final row."
    done = "Looking at the staged files, two are unrelated.\n\nCommitted as 1b3df75 with every hook passing."
    assert write_recap(talk("Tune src/app/importer/csv/reader.py for speed", work, "next", done)).text.split("\n") == [
        "Aim (user): Tune csv/reader.py for speed",
        "Done (assistant): I've fixed the reader's handling of a final row.",
        "Stopped at (assistant): Committed as 1b3df75 with every hook passing.",
    ]


def test_an_offer_that_was_answered_is_not_next(talk):
    turns = talk("Speed up the nightly export job", "Want me to add a covering index?", "no")
    assert "Next" not in write_recap(turns).text


def test_nothing_said_gives_an_empty_recap():
    assert write_recap([]) == Recap("", "")


def test_a_long_conversation_is_sampled_but_indexed_throughout(talk):
    class Counted(list):
        read = 0

        def __getitem__(self, at):
            found = super().__getitem__(at)
            self.read += len(found) if isinstance(at, slice) else 1
            return found

    turns = Counted(talk(*(f"Tune widget{n} for the dashboard layout. " + "More detail. " * 30 for n in range(2000))))
    recap = write_recap(turns)
    assert turns.read < 60
    assert len(recap.text) < 2_000
    assert "widget0 " in recap.title
    assert "widget1998" in recap.text
    assert sum(map(len, searched_texts(turns))) <= DOCUMENT_CHARS
    assert "widget1001" in keyword_document(recap, turns).split()


def test_an_identifier_is_found_by_its_words(talk):
    turns = talk("parseHeader is slow")
    assert "parse header" in keyword_document(write_recap(turns), turns)


def test_a_closing_commit_is_not_where_the_work_stopped(talk):
    done = "I've added the toggle that hides embedding models."
    turns = talk("Add a toggle for hidden models", done, "commit and push", "Origin main is already up to date now.")
    assert write_recap(turns).text.endswith(f"Stopped at (assistant): {done}")
    assert closing_passages(turns, str)[0].text == done


def test_what_is_settled_is_the_choice_and_not_the_question_or_its_table(talk):
    aim, long = "Design a table for partial refunds.", "Should we " + "really " * 20 + "keep them?"
    memories = [aim, f"{aim}\nDecided: a refunds table:\n| column |\n| amount |", f"{long}\nDecided: for seven years."]
    settled = write_recap(talk(aim, "OK."), memories).text.splitlines()[1]
    assert settled.startswith("Settled (remembered): Decided: a refunds table / Should we really")
    assert settled.endswith("… Decided: for seven years.")
