import shutil
from datetime import UTC, datetime

import pytest

from memtether import Hub
from memtether.home.projects import path_namespace
from memtether.models import ImportedMemory, ImportedMessage

MARCH, MAY = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 5, 1, tzinfo=UTC)
FILLER = [ImportedMemory(f"shelf {number} is full", "fact") for number in range(130)]


def listed(hub, namespace=None):
    return {memory.content for memory in hub.memories(namespace) if not memory.content.startswith("shelf")}


def ticking(clock, records):
    for record in records:
        clock.advance(seconds=1)
        yield record


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (None, None, {"red", "blue"}),
        (MARCH, None, {"red", "blue"}),
        (None, MARCH, {"red", "blue"}),
        (MARCH, MARCH, {"red", "blue"}),
        (MARCH, MAY, {"blue"}),
        (MAY, MARCH, {"red"}),
    ],
)
@pytest.mark.parametrize("between", [[], FILLER], ids=["one batch", "far apart"])
def test_only_their_own_dates_let_listed_memories_replace_each_other(ruled_hub, clock, first, second, kept, between):
    records = [ImportedMemory("car is red", "fact", first), *between, ImportedMemory("car is blue", "fact", second)]
    ruled_hub.import_records(ticking(clock, records))
    assert listed(ruled_hub) == {f"car is {colour}" for colour in kept}


def test_listed_memories_coexist_across_an_interruption(ruled_hub, clock):
    records = [ImportedMemory("car is red", "fact"), *FILLER, ImportedMemory("car is blue", "fact")]

    def interrupted():
        yield from records[:-1]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ruled_hub.import_records(interrupted())
    assert listed(ruled_hub) == {"car is red"}
    ruled_hub.import_records(ticking(clock, records))
    assert listed(ruled_hub) == {"car is red", "car is blue"}


def test_a_listed_memory_replaces_a_known_one_unless_the_file_lists_that_too(ruled_hub, clock):
    for content in ("car is red", "bike is green"):
        ruled_hub.remember(content, confidence=0.8)
    clock.advance(days=1)
    ruled_hub.import_records(ImportedMemory(text, "fact") for text in ("car is red", "car is blue", "bike is black"))
    assert listed(ruled_hub) == {"car is red", "car is blue", "bike is black"}


def test_our_own_csv_comes_back_whole(ruled_hub, clock, tmp_path):
    for content in ("car is red", "car is blue"):  # both confident, so both stay until a person decides
        ruled_hub.remember(content)
        clock.advance(days=1)
    ruled_hub.export(tmp_path / "all.csv", "csv")
    with Hub.open(tmp_path / "new-home", clock=clock, model="off") as new:
        new.import_file(tmp_path / "all.csv")
        assert listed(new) == {"car is red", "car is blue"}


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    return tmp_path / "shop"


DECISION, PERSONAL = "We decided to use PostgreSQL for the orders service.", "I am allergic to peanuts."


def test_what_was_said_in_a_repository_goes_to_its_project_and_the_personal_part_does_not(hub, repository):
    records = [ImportedMessage(text, folder=str(repository / "src")) for text in (DECISION, PERSONAL)]
    hub.import_records(records)
    assert (listed(hub, path_namespace(repository / ".git")), listed(hub, "personal")) == ({DECISION}, {PERSONAL})
    shutil.rmtree(repository)
    assert hub.import_records(records).already_known == 2


def test_a_named_namespace_overrides_the_project(hub, repository):
    hub.import_records([ImportedMessage(text, folder=str(repository)) for text in (DECISION, PERSONAL)], "work")
    assert listed(hub, "work") == {DECISION, PERSONAL}


@pytest.mark.parametrize("folder", ["{top}/deleted", r"C:\Users\mei\shop", "src", "/bad\0name"])
def test_a_folder_that_is_no_repository_here_gives_the_default_namespace(hub, repository, monkeypatch, folder):
    monkeypatch.chdir(repository)
    hub.import_records([ImportedMessage(DECISION, folder=folder.format(top=repository.parent))])
    assert listed(hub, "personal") == {DECISION}


@pytest.mark.parametrize("namespace", [None, "work"])
def test_messages_from_an_excluded_folder_are_skipped(keyword_hub, repository, namespace):
    keyword_hub.configure({"privacy.excluded_folders": [str(repository)]})
    records = [ImportedMessage(DECISION, folder=str(repository / "src")), ImportedMessage(PERSONAL)]
    summary = keyword_hub.import_records(records, namespace)
    assert (summary.messages, summary.skipped) == (1, {"said in a folder that privacy.excluded_folders names": 1})


def test_an_import_embeds_each_text_once_and_a_repeat_embeds_nothing(home, clock, embedder):
    embedded = []

    class Recorder:
        name = embedder.name

        def embed(self, texts):
            embedded.extend(texts)
            return embedder.embed(texts)

    records = [ImportedMessage(f"Thanks for hint {number}. Is it late?") for number in range(70)]
    with Hub.open(home, clock=clock, embedder=Recorder()) as hub:
        assert hub.import_records(records).messages == 70
    assert len(embedded) == len(set(embedded)) >= 140
    embedded.clear()
    with Hub.open(home, clock=clock, embedder=Recorder()) as hub:
        assert hub.import_records(records).already_known == 70
    assert embedded == []


def test_undoing_an_import_spares_what_the_user_has_made_their_own(keyword_hub):
    hub = keyword_hub
    texts = [
        "I live in Leeds.",
        "Builds run nightly.",
        "我养了一只猫。",
        "Tea beats coffee.",
        "Invoices go out monthly.",
    ]
    summary = hub.import_records([ImportedMemory(text, "fact") for text in texts])
    ids = {each.content: each.id for each in hub.memories()}
    hub.correct(ids[texts[0]], "I live in York.")
    hub.correct(ids[texts[1]], texts[1], valid_from="2012-03-01")
    hub.update(ids[texts[2]], pinned=True)
    hub.remember(texts[3])
    assert hub.undo_import(summary.id).memories == 1
    assert {each.content for each in hub.memories()} == {"I live in York.", *texts[1:4]}
