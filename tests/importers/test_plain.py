from datetime import UTC, datetime

import pytest

from memtether import limits
from memtether.errors import InvalidInput
from memtether.formats import plain_message
from memtether.models import ImportedMessage, Skipped

MORNING = datetime(2026, 1, 25, 2, tzinfo=UTC)


def test_only_text_is_needed_and_only_the_user_is_kept():
    assert plain_message({"text": "Hello"}) == ImportedMessage("Hello")
    assert plain_message({"text": "Hi", "id": 0, "session": 1, "speaker": "A"}) == ImportedMessage("Hi", "0", "1", "A")
    assert isinstance(plain_message({"role": "Assistant", "text": None}), Skipped)


@pytest.mark.parametrize(
    "time",
    [
        "2026-01-25T02:00:00Z",
        "2026-01-25 10:00+08:00",
        "2026/1/25 2:00",
        "Jan 25, 2026 10:00 GMT+8",
        "2026年1月25日 上午2:00",
        MORNING,
        MORNING.timestamp(),
        int(MORNING.timestamp() * 1000),
    ],
)
def test_spellings_of_a_time(time):
    assert plain_message({"text": "Hello", "time": time}).time == MORNING


@pytest.mark.parametrize("time", ["soon", "March", "25 January", "2026-13-01", 7, True, [], "25 Jan 2026 9:00 CST"])
def test_a_time_is_never_guessed(time):
    with pytest.raises(InvalidInput, match="is not a time"):
        plain_message({"text": "Hello", "time": time})


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Hello", "must be an object"),
        ({"id": "1"}, 'needs "text"'),
        ({"text": "Hello", "session": {}}, '"session" must be'),
        ({"text": "Hello", "role": "Ada"}, "not a role"),
        ({"text": "x" * (limits.MESSAGE_CHARS + 1)}, "Split it"),
    ],
)
def test_a_malformed_message_is_refused(message, cause):
    with pytest.raises(InvalidInput, match=cause):
        plain_message(message)


def test_a_file_names_the_malformed_line(save, kept):
    with pytest.raises(InvalidInput, match=r"m\.jsonl, line 2"):
        kept(save("m.jsonl", [{"text": "Hello"}, {"text": 5}]))


def test_lists_of_messages_keep_their_ids_apart(save, kept):
    lists = [{"id": name, "messages": [{"id": "0", "session": "0", "text": name}]} for name in "ab"]
    assert [(message.conversation, message.ref) for message in kept(save("m.jsonl", lists))] == [
        ("a/0", "0"),
        ("b/0", "0"),
    ]


def test_a_message_keeps_the_folder_that_it_was_typed_in():
    folder = "/home/mei/" + "deep/" * 60 + "shop"
    assert plain_message({"text": "We deploy on Fridays", "folder": folder}).folder == folder
    assert plain_message({"text": "We deploy on Fridays", "folder": ""}).folder is None


def test_other_lines_prove_the_order_of_a_date(save, kept):
    lines = [{"text": "Hello", "time": time} for time in ("04/03/2026", "25/03/2026")]
    assert [message.time.day for message in kept(save("m.jsonl", lines))] == [4, 25]


def test_files_that_reuse_ids_are_each_imported_once(keyword_hub, tmp_path):
    for text, added in (("I keep bees", 1), ("I keep hens", 1), ("I keep bees", 0)):
        (path := tmp_path / "messages.jsonl").write_text(f'{{"id": 1, "text": "{text}"}}')
        assert keyword_hub.import_file(path).messages == added
