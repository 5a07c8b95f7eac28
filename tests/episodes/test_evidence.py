import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtether.episodes.replies import PASSAGE_CHARS, REPLY_CHARS, as_evidence, passages


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("Use a queue.\n```python\nprint(1)\n```\nIt retries.", "Use a queue.\n\nIt retries."),
        ("Use a queue.\r\n~~~\r\ncode\r\n~~~\r\n", "Use a queue."),
        ("Use a queue.\n```sql\nSELECT 1", "Use a queue."),
        ("````text\n```\ninner\n```\n````\nDone.", "Done."),
        ("```markdown\n# Plan\n```sh\nls\n```\nShip on Friday.\n```", "# Plan\n\nShip on Friday."),
        ("<think>hmm</think>Use a queue.", "Use a queue."),
        ("Use a queue.<memtether-memory>\n- a note\n</memtether-memory>", "Use a queue."),
        ("Let me check the config.\n\nThe port is wrong. Now I'll fix it:", "The port is wrong."),
        ("让我看看配置。\n\n端口写错了。现在我来修改：", "端口写错了。"),
        ("See **[the guide](https://example.org/a)** on `src/**/*.py`.", "See the guide on `src/**/*.py`."),
        ("Edited.\n\n+ a = 1\n+ b = 2\n+ c = 3\n+ d = 4", "Edited."),
    ],
)
def test_only_prose_is_kept(reply, kept):
    assert as_evidence(reply) == kept


@pytest.mark.parametrize(
    "reply",
    [
        "| column | type |\n|---|---|\n| id | uuid |",
        "I'll use Postgres for the ledger.",
        "I'll add a lock because two workers race.",
        "Let me lay out the options:\n\n1. A queue\n2. A cron job",
        "现在已经可以正常登录了。",
    ],
)
def test_substance_is_kept_whole(reply):
    assert as_evidence(reply) == reply


def test_a_long_reply_keeps_its_answer_and_its_outcome():
    kept = as_evidence("The answer is a queue.\n" + "Some detail.\n" * 50_000 + "All tests pass.")
    assert len(kept) <= REPLY_CHARS
    assert kept.startswith("The answer is a queue.")
    assert kept.endswith("All tests pass.")


def test_a_heading_stays_with_its_text():
    assert passages("## A\n\nOne row.\n\n## B\n\nMany rows.") == ["## A\nOne row.", "## B\nMany rows."]


def test_each_part_of_a_table_has_its_header():
    parts = passages("| name | type |\n|---|---|\n" + "".join(f"| column_{n} | integer |\n" for n in range(80)))
    assert len(parts) > 1
    assert all(part.startswith("| name | type |\n| column_") for part in parts)


@given(st.lists(st.sampled_from(["word ", "句子。", "\n", "\n\n", "# ", "| a ", ":", ". ", "x" * 700]), max_size=60))
def test_passages_are_small_and_lose_no_text(pieces):
    text = "".join(pieces)
    found = passages(text)
    assert all(len(each) <= 2 * PASSAGE_CHARS for each in found)
    assert all("".join(found).count(letter) >= text.count(letter) for letter in "w句x")
