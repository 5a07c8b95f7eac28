"""Real talk: what lasts is said in passing, and much that sounds like a rule is about the moment."""

import pytest

from memtether.capture import Utterance
from memtether.inference.spans import Passage, lay_out
from memtether.settings import ExtractionSettings

SETTINGS = pytest.mark.parametrize("at_work", [False, True], ids=["chat", "work"])


@SETTINGS
@pytest.mark.parametrize(
    "text",
    [
        "we also have merge conflicts",
        "I like Option C",
        "don't write code yet",
        "Review comment:\nThis function should validate its input before it writes to the table.",
        "✓ renders the header (12 ms)\n✕ must keep the session after a reload (48 ms)\nTests: 1 failed, 1 passed",
        "the modal should never close when I click inside it",
        "先别改代码，说说你的思路",
        "周末杭州去哪玩",
    ],
)
def test_working_talk_is_not_kept(reader, text, at_work):
    assert reader.kept(text, at_work=at_work) == []


@SETTINGS
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stop adding comments that just repeat the code", "comments"),
        ("From now on, write commit messages in the imperative.", "imperative"),
        ("tests are vitest, run them with pnpm test:unit", "vitest, run them with pnpm test:unit"),
        ("I've got a bad left knee so no running.", "knee"),
        ("let's go with soft deletes, a deleted_at column on every table", "deleted_at"),
        ("状态字段用字符串枚举,不用数字", "字符串枚举"),
    ],
)
def test_a_casual_rule_or_decision_is_kept(reader, text, words, at_work):
    (kept,) = reader.texts(text, at_work=at_work)
    assert words in kept


@pytest.mark.parametrize("text", ["I am allergic to peanuts.", "I live in Oslo", "我有两个女儿"])
def test_a_remark_about_oneself_is_kept_at_work_too(either_reader, text):
    assert either_reader.texts(text, at_work=True) == [text]


def test_one_of_a_briefs_middling_statements_stands_for_it(reader):
    brief = " ".join(f"Reports should show {what} per region." for what in ("totals", "refunds", "margins", "churn"))
    middling = [each for each in reader.candidates(brief, at_work=True) if 0.39 <= each.confidence < 0.75]
    assert len(middling) <= 1


@SETTINGS
def test_a_finished_upgrade_is_a_fact_and_does_not_expire_as_progress(reader, at_work):
    assert [each.type for each in reader.kept("线上库已经升到 PostgreSQL 16 了", at_work=at_work)] == ["fact"]


def test_a_statement_that_shows_no_type_does_not_expire_as_progress(keyword_reader):
    plain, progress = keyword_reader.extractor.describe(["The kettle is copper", "Login is done, next is billing"])
    assert (plain.type, progress.type) == ("fact", "progress")


def test_a_proposal_put_as_a_question_is_at_most_suggested(reader):
    (candidate,) = reader.candidates("can we use pnpm instead of npm everywhere in this repo?", at_work=True)
    assert candidate.veto is None
    assert 0.2 < candidate.confidence < 0.75


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "Remember this schema for bookings:\n```sql\nCREATE TABLE b (\n  id int -- key\n);\n```\nNow fix the bug",
            "this schema for bookings:\n```sql\nCREATE TABLE b (\n  id int -- key\n);\n```",
        ),
        (
            "Remember: the waitlist lives in reservations.\r\n- status is waiting\r\n- it expires\r\n\r\nthanks",
            "the waitlist lives in reservations.\r\n- status is waiting\r\n- it expires",
        ),
        ("Remember this:\n\n```\nmake test", "```\nmake test"),
        ("ok. remember this for later:\nhost alpha\nport 81", "host alpha\nport 81"),
        ("记住：\n1. 先跑测试\n2. 再提交", "1. 先跑测试\n2. 再提交"),
        ("记住这张表\n| 字段 | 类型 |\n|---|---|\n| id | int |", "这张表\n| 字段 | 类型 |\n|---|---|\n| id | int |"),
        ("```\nmake deploy\n```\nRemember this.", "```\nmake deploy\n```"),
        ("```\nmake deploy\n```\n记住这个命令", "```\nmake deploy\n```\n记住这个命令"),
        ("Our release steps:\r\n- bump\r\n- tag\r\n\r\nok, remember that", "Our release steps:\r\n- bump\r\n- tag"),
        ("This is how we release, remember it:\n- bump\n- tag", "This is how we release, remember it:\n- bump\n- tag"),
        ("ok, remember this:\n- bump\n- tag", "- bump\n- tag"),
        ("fix the bug, and remember this:\n- bump\n- tag", "- bump\n- tag"),
        ("Remember this command:\nmake release", "this command:\nmake release"),
        ("Remember this:\n$ make release", "$ make release"),
        ("Remember this:\n~~~\nup\n~~~\nand this:\n~~~\ndown\n~~~", "~~~\nup\n~~~\nand this:\n~~~\ndown\n~~~"),
        ("Remember this:\n~~~\nup\n~~~\nand fix this:\n~~~\ndown\n~~~", "~~~\nup\n~~~"),
        ("```\nnpm: not found\n```\nRemember this repo uses pnpm", "this repo uses pnpm"),
        ("```\nnpm: not found\n```\n记住这个项目不用npm", "这个项目不用npm"),
    ],
)
def test_what_the_user_asks_to_have_remembered_is_kept_whole(either_reader, text, kept):
    assert either_reader.texts(text, at_work=True) == [kept]


@pytest.mark.parametrize("text", ["Remember this command", "remember these steps for next time", "记住这个部署流程"])
def test_a_thing_that_is_named_but_not_given_is_no_memory(keyword_reader, text):
    (candidate,) = keyword_reader.candidates(text)
    assert "does not hold it" in candidate.veto


def test_code_reaches_a_model_with_its_lines(keyword_hub):
    keyword_hub.observe("Remember this schema for bookings:\n```sql\n-- one row a stay\nCREATE TABLE bookings ();\n```")
    assert "\n  | -- one row a stay\n  | CREATE TABLE bookings ();\n" in keyword_hub.context("bookings schema").text


@pytest.mark.parametrize(
    ("text", "is_rule"),
    [
        ("Always answer in British English", True),
        ("I'm colour-blind, so don't use red and green in charts", True),
        ("以后回答都用中文", True),
        ("我对花生过敏", True),
        ("I don't use my bike in winter", False),
        ("My sister is allergic to cats", False),
        ("We deploy on Tuesdays", False),
    ],
)
def test_a_rule_is_told_from_a_fact(reader, text, is_rule):
    (traits,) = reader.extractor.describe([text])
    assert (traits.rule >= 0.5) == is_rule


def test_a_message_scores_the_same_alone_and_in_a_batch(reader, clock):
    extraction = ExtractionSettings()
    texts = ["no, we never mock the db here. redo it", "continue", "I live in Oslo. Fix the failing test."]
    messages = [Utterance(text, clock(), at_work=True) for text in texts]
    together = reader.extractor.extract(messages, extraction)
    assert together == [reader.extractor.extract([message], extraction)[0] for message in messages]


def test_each_span_keeps_its_own_tokens_across_windows():
    def tokenise(texts):
        return {"input_ids": [0, *map(int, texts[0].split()), 2]}

    sentences = [" ".join([str(number)] * 50) + " " for number in range(10, 16)]
    spans = [(150 * place, 150 * (place + 1)) for place in range(6)]
    layout = lay_out(Passage("".join(sentences), [*spans, (150, 450)]), tokenise)
    tokens = [token for window in layout.windows for token in window["input_ids"]]
    assert len(layout.windows) == 3
    assert [{tokens[at] for at in own} for own in layout.places] == [{10}, {11}, {12}, {13}, {14}, {15}, {11, 12}]
