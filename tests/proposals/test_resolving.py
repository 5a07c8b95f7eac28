"""None of these conversations is among the training examples."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtether import proposals, reasons
from memtether.episodes.replies import as_evidence, with_code
from memtether.proposals import Exchange

ASKED = "How should we store article tags?"
OPTIONS = """There are two ways to model this.

### Option A: An array column
Tags live in a `text[]` on each article.

### Option B: A join table
Each tag is a row. It is easier to rename than in Option A.

```sql
CREATE TABLE article_tags (article_id bigint, tag_id bigint);
```

I recommend B. Which do you prefer?"""
ASKED_ZH = "文章标签怎么存？"
OPTIONS_ZH = """有两种做法：

**方案一：数组字段**，标签直接存在文章表里。

**方案二：关联表**，每个标签一行。

| 字段 | 类型 |
|---|---|
| tag_id | bigint |

我推荐方案二。你选哪个？"""
PROPOSAL = "I recommend keeping audit events in an append-only table, partitioned by month. Want me to set that up?"
FINISHED = "I moved tags to a join table, and I'd keep it that way. All tests pass. Want me to commit?"


def resolve(reply, answer, embedder, asked=""):
    return proposals.resolve(answer, [Exchange(asked, with_code(reply) or as_evidence(reply))], embedder)


@pytest.fixture(params=["embedder", "words alone"])
def model(request):
    return request.getfixturevalue("embedder") if request.param == "embedder" else None


@pytest.mark.parametrize(
    "answer", ["B", "b.", "yes, do B", "Option B please", "the second one", "2", "the join table", "sounds good", "Ｂ"]
)
def test_a_pick_keeps_the_question_and_the_option_with_its_code(answer, model):
    found = resolve(OPTIONS, answer, model, asked=ASKED)
    assert found.text == (
        "How should we store article tags?\nDecided: A join table\nEach tag is a row.\n"
        "```sql\nCREATE TABLE article_tags (article_id bigint, tag_id bigint);\n```"
    )
    assert found.type == "decision"


@pytest.mark.parametrize("answer", ["方案二", "用第二个", "就按你说的来", "关联表吧", "选2", "后者"])
def test_a_chinese_pick_keeps_its_table(answer, model):
    assert resolve(OPTIONS_ZH, answer, model, asked=ASKED_ZH).text == (
        "文章标签怎么存？\n决定：关联表，每个标签一行。\n| 字段 | 类型 |\n|---|---|\n| tag_id | bigint |"
    )


@pytest.mark.parametrize(
    ("reply", "answer", "asked"),
    [
        (OPTIONS, "yes, do B", ASKED),
        (OPTIONS_ZH, "方案二", ASKED_ZH),
        (PROPOSAL, "yes please", "Where do audit logs go?"),
    ],
)
def test_a_plain_acceptance_of_a_design_is_active(reply, answer, asked, embedder):
    assert resolve(reply, answer, embedder, asked=asked).confidence >= 0.75


@pytest.mark.parametrize(
    "answer",
    [
        "A",
        "not B, go with A",
        "no, the first one",
        "A, but B later if it gets slow",
        "actually A",
        "B is worse, do A",
        "skip option B, use option A",
        "A instead of B",
    ],
)
def test_the_users_pick_outranks_the_recommendation(answer, model):
    text = resolve(OPTIONS, answer, model, asked=ASKED).text
    assert "array column" in text
    assert "join table" not in text


@pytest.mark.parametrize(
    "advice", ["I don't recommend A.", "I'd avoid A.", "I recommend against A.", "You proposed A.", "不建议方案A。"]
)
def test_advice_against_an_option_is_not_a_recommendation(advice):
    assert resolve(OPTIONS.replace("I recommend B.", advice), "sounds good", None, asked=ASKED) is None


def test_an_amendment_is_kept(model):
    assert resolve(OPTIONS, "B, but keep the index", model, asked=ASKED).text.endswith("change: keep the index")
    assert resolve(OPTIONS, "B with a unique key", model, asked=ASKED).text.endswith("change: with a unique key")
    assert resolve(OPTIONS_ZH, "方案二，不过要加唯一索引", model, asked=ASKED_ZH).text.endswith("调整：要加唯一索引")


def test_a_pick_with_a_question_is_only_suggested(embedder):
    assert 0.35 <= resolve(OPTIONS, "B. Will that be slow?", embedder, asked=ASKED).confidence < 0.75


def test_the_subject_does_not_name_the_rejected_option(embedder):
    reply = "1. **MySQL**: the team knows it\n2. **DynamoDB**: no servers to run\n\nWhich one?"
    text = resolve(reply, "1", embedder, asked="MySQL or DynamoDB for the ledger?").text
    assert "ledger" in text
    assert "DynamoDB" not in text


@pytest.mark.parametrize(
    "reply",
    [
        "Option A: a column on each article. Option B: a join table. Which do you want?",
        "There are two designs: A) a column on each article, B) a join table. I recommend B.",
        "有两种：方案A是 a column；方案B是 a join table。你选哪个？",
        "| Option | Design |\n|---|---|\n| A | a column |\n| B | a join table |",
    ],
)
def test_options_are_found_within_a_line_or_a_table(reply, model):
    assert resolve(reply, "B", model, asked=ASKED).text.rstrip(".。") == f"{ASKED}\nDecided: a join table"


def test_a_design_shown_without_a_question_needs_more_than_ok(model):
    reply = "发票表可以这样设计：\n\n```sql\nCREATE TABLE invoices (id bigint, tax_no text);\n```"
    assert "tax_no" in resolve(reply, "可以,就按你说的来", model, asked="发票表怎么设计").text
    assert resolve(reply, "好", model, asked="发票表怎么设计") is None


def test_a_recommendation_that_points_back_brings_what_it_points_at(embedder):
    reply = (
        "Keep one lockfile at the workspace root.\n\nThat is the simplest design for a small team. Shall I set it up?"
    )
    assert "one lockfile" in resolve(reply, "yes", embedder, asked="How do we pin dependencies?").text


def test_labels_count_in_a_reply_whose_start_was_clipped(model):
    assert "join table" in resolve(OPTIONS[OPTIONS.index("### Option B") :], "B", model, asked=ASKED).text


def test_numbered_answers_are_joined_to_their_questions(embedder):
    reply = (
        "1. Should thumbnails be AVIF or JPEG?\n2. Are albums private by default?\n3. How long do we keep originals?"
    )
    assert resolve(reply, "1. the latter\n2. yes\n3. one year", embedder, asked="design the photo library").text == (
        "design the photo library\nDecided:\n- thumbnails should be JPEG\n- Are albums private by default? → yes\n"
        "- How long do we keep originals? → one year"
    )


@pytest.mark.parametrize(
    "answer", ["perfect, that's our schema. remember this", "Remember that!", "好，记住这个", "记下来"]
)
def test_remember_this_keeps_what_was_shown(answer):
    table = "| column | type |\n|---|---|\n| seat | int |"
    found = resolve(f"Sure.\n\nThe tickets table:\n\n{table}\n\nWant me to add indexes, or stop here?", answer, None)
    assert found.text.endswith(f"The tickets table:\n{table}")
    assert found.confidence >= 0.75


@pytest.mark.parametrize(
    "answer",
    [
        "remember that I use tabs",
        "I use tabs, remember that",
        "我用制表符缩进，记住",
        "don't remember this",
        "do you remember this?",
    ],
)
def test_remembering_something_else_does_not_keep_the_reply(answer, model):
    assert resolve("The tickets table has a seat column.", answer, model) is None


@pytest.mark.parametrize(
    "answer",
    [
        *["yes, commit", "continue", "run the tests", "ok commit and push", "继续", "好的，提交吧", "跑一下测试"],
        *[
            "no",
            "neither",
            "not B",
            "what about B?",
            "no thanks",
            "let me think",
            "不要",
            "先不用",
            "option D",
            "thanks",
        ],
        *["B is wrong", "I hate option A", "B太复杂了", "both A and B", "B sounds pricey", "compare A with ours"],
    ],
)
def test_a_go_ahead_or_a_refusal_is_nothing(answer, model):
    assert [resolve(reply, answer, model, asked=ASKED) for reply in (OPTIONS, PROPOSAL, FINISHED)] == [None] * 3


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (FINISHED, "yes please"),
        ("I recommend UUID keys.\n\nAll tests pass. Want me to commit?", "yes please"),
        ("Next:\n\n1. Run the linter\n2. Push the branch\n\nWhich first?", "2"),
        ("已经改好了。需要我重新构建一下吗？", "好的"),
    ],
)
def test_agreeing_to_a_next_step_is_nothing(reply, answer, model):
    assert resolve(reply, answer, model) is None


def test_a_label_may_be_from_a_few_replies_back(model):
    before = [Exchange("how long would that take?", "About an hour. Shall I start?"), Exchange(ASKED, OPTIONS)]
    found = proposals.resolve("good, option B then", before, model)
    assert found.text.startswith(f"{ASKED}\nDecided: A join table")
    assert found.confidence < 0.75


def test_where_the_layout_says_nothing_the_answers_words_find_the_passage(embedder):
    reply = "Uploads go through the API today.\n\nWith presigned URLs, browsers write to the bucket directly.\n\nDone."
    found = resolve(reply, "ok, let's use presigned URLs", embedder, asked="why are uploads slow?")
    assert "browsers write to the bucket" in found.text
    assert found.confidence < 0.75


def test_long_code_is_cut_at_a_line_and_its_fence_closed():
    code = "\n".join(f"a_column_with_a_very_long_name_{number} integer," for number in range(110))
    text = resolve(f"The schema:\n\n```sql\n{code}\n```", "remember this", None).text
    assert len(text) <= 4000
    assert text.endswith("integer,\n…\n```")


def test_windows_line_ends_change_nothing():
    assert resolve(OPTIONS.replace("\n", "\r\n"), "B", None) == resolve(OPTIONS, "B", None)


@pytest.mark.parametrize("answer", ["B", "sounds good", "B. remember this"])
def test_the_reason_can_be_translated(answer):
    reason = resolve(OPTIONS, answer, None, asked=ASKED).reason
    assert reasons.translate(reason, "zh") != reason


class Unusable:
    def __init__(self, name):
        self.name = name

    def embed(self, texts):
        raise AssertionError("nothing should be embedded")


def test_an_ordinary_message_is_not_embedded(embedder):
    message = "The footer overlaps the cookie banner on small screens whenever the keyboard is open."
    assert resolve(OPTIONS, message, Unusable(embedder.name)) is None


def test_another_model_is_not_used_with_these_weights():
    assert resolve(OPTIONS, "B", Unusable("another"), asked=ASKED) == resolve(OPTIONS, "B", None, asked=ASKED)


PIECES = [
    "\n",
    "\n\n",
    "1. ",
    "2. ",
    "- ",
    "  ",
    "# ",
    "**",
    "```",
    "|",
    "|---|\n",
    "Option A",
    "Option B:",
    "方案一",
    "?",
]
PIECES += [" or ", "还是", "I recommend ", "(a)", "(b)", "which", "Redis", ":", "。", "Want me to ", "> ", "Pros:"]
ANSWERS = ["yes", "B", "1", "the last one", "Redis", "remember this", "1. yes 2. a", "1. , 2. ?", "好", "!", "ok, but"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(ANSWERS))
def test_any_markdown_gives_a_bounded_result(reply, answer):
    found = resolve(reply, answer, None, asked=reply)
    assert found is None or (0 < len(found.text) <= 4000 and 0.35 <= found.confidence <= 1)
