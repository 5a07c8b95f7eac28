from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtether.errors import InvalidInput
from memtether.formats.cells import as_cell, from_cell, join_tags, split_tags
from memtether.models import ImportedMemory


def contents(records):
    return [record.content for record in records]


def test_mcp_observations_name_their_subject(save, kept):
    lines = [
        {"type": "entity", "name": "Ada_L", "entityType": "person", "observations": ["Likes tea", "Ada L cycles"]},
        {"type": "relation", "from": "Ada_L", "to": "Acme", "relationType": "works_at"},
    ]
    assert contents(kept(save("memory.jsonl", lines))) == ["Ada L: Likes tea", "Ada L cycles", "Ada L works at Acme"]


@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: {"count": 2, "results": items}])
def test_mem0_keeps_dates_and_categories(save, kept, wrap):
    items = [
        {"memory": "Likes tea", "created_at": "2026-01-01T00:00:00-08:00", "categories": ["food"], "user_id": "me"},
        {"content": "Likes coffee", "state": "deleted"},
    ]
    time = datetime(2026, 1, 1, 8, tzinfo=UTC)
    assert kept(save("m.json", wrap(items))) == [
        ImportedMemory("Likes tea", time=time, tags=("food",), attributes={"user_id": "me"})
    ]


CLEAN = 'content,type,tags,valid_from\n"Leeds, UK",fact,home,2026-01-25\n我对花生过敏,constraint,,2026-03-04\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").replace("\t UK", ", UK").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("; UK", ", UK"),
        "Notes\n\n" + CLEAN + ",,,\nTotal,,,\n",
        CLEAN.replace("content,type,tags,valid_from", " Memory , TYPE,Tags,Valid From").replace("fact", "Fact"),
        CLEAN.replace("2026-01-25", "25/01/2026").replace("2026-03-04", "04/03/2026"),
        CLEAN.replace("2026-01-25", "1/25/26").replace("2026-03-04", "3/4/26"),
        CLEAN.replace("2026-01-25", "2026年1月25日").replace("2026-03-04", "4 March 2026"),
    ],
)
def test_csv_reads_the_same_however_it_was_saved(save, kept, saved):
    assert kept(save("m.csv", saved)) == [
        ImportedMemory("Leeds, UK", "fact", datetime(2026, 1, 25, tzinfo=UTC), tags=("home",)),
        ImportedMemory("我对花生过敏", "constraint", datetime(2026, 3, 4, tzinfo=UTC)),
    ]


def test_an_ambiguous_date_asks(save, kept):
    path = save("m.csv", "content,date\nMoved,04/03/2026\n")
    with pytest.raises(InvalidInput, match=r"line 2.*04/03/2026.*--day-first"):
        kept(path)
    assert [kept(path, day_first=order)[0].time.month for order in (True, False)] == [3, 4]


@pytest.mark.parametrize("rows", ["Leeds, UK,fact\n", '"Leeds,fact\nYork,fact\n'])
def test_a_broken_row_is_named(save, kept, rows):
    with pytest.raises(InvalidInput, match=r"line 3.*quote"):
        kept(save("m.csv", f"content,type\nFine,fact\n{rows}"))


def test_csv_with_roles_is_a_chat(save, kept):
    (message,) = kept(save("chat.csv", "role,text\nuser,Hello\nassistant,Hi\n"))
    assert message.text == "Hello"


@given(st.text("'=+-@ \ta"))
def test_a_cell_is_never_a_formula_and_comes_back(text):
    assert not as_cell(text).lstrip().startswith(("=", "+", "-", "@"))
    assert from_cell(as_cell(text)) == text


@given(st.lists(st.text('[],;"a标', min_size=1), unique=True))
def test_tags_come_back(tags):
    assert list(split_tags(join_tags(tags))) == tags
