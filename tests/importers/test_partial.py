import io
import json
import zipfile

import pytest

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats import open_export, preview


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def lives(user, city, day):
    return {"memory": f"Lives in {city}", "user_id": user, "created_at": f"2026-03-0{day}T00:00:00Z"}


MANIFEST = {
    "files": [
        {"filename": f"{part}-000.zip", "url": f"https://example.com/{part}?signature=SECRET"}
        for part in ("conversations", "memories", "projects")
    ]
}


@pytest.fixture
def chats(chatgpt_chat):
    return json.dumps([chatgpt_chat("c", [("a", "root", "user", "I keep bees")])])


def test_each_user_of_a_file_owns_their_memories(hub, save):
    hub.remember("Lives in Leeds", valid_from="2026-01-01")
    hub.import_file(save("m.json", [lives("ana", "Porto", 1), lives("ben", "Oslo", 2), lives("cy", "Oslo", 2)]))
    found = {memory.owner: memory.content for memory in hub.memories()}
    assert found == {None: "Lives in Leeds", "ana": "Lives in Porto", "ben": "Lives in Oslo", "cy": "Lives in Oslo"}
    assert hub.conflicts() == []


def test_a_files_only_user_is_you_and_another_files_user_replaces_nothing(hub, save):
    hub.import_file(save("ana.json", [lives("ana", "Porto", 1)]))
    hub.import_file(save("ben.json", [lives("ben", "Oslo", 2)]))
    assert [memory.owner for memory in hub.memories()] == [None, None]


def test_a_table_has_users_too_and_our_csv_keeps_its_owners(keyword_hub, save, kept, tmp_path):
    keyword_hub.import_file(save("m.csv", "User,Note\nana,Likes tea\nben,Likes tea\n"))
    keyword_hub.export(tmp_path / "out.csv", "csv")
    assert sorted(memory.owner for memory in kept(tmp_path / "out.csv")) == ["ana", "ben"]


def test_one_page_of_mem0_gets_a_warning_and_all_pages_get_none(keyword_hub, save):
    first = save("1.json", {"count": 2, "results": [lives("ana", "Porto", 1)]})
    assert "only 1 of the 2" in keyword_hub.import_file(first).warnings[0]
    save("2.json", {"count": 2, "results": [{"memory": "Likes tea"}]})
    assert preview(open_export(first.parent)).warnings == []


@pytest.mark.parametrize("unpacked", [False, True])
def test_chats_are_found_in_a_zip_inside_beside_a_readme(save, kept, chats, unpacked):
    files = {
        "README.md": "- This archive holds your data",
        "Activity/Conversations_1.zip": zipped({"conversations.json": chats}),
        "Activity/Files_1.zip": b"PK\x03\x04 cut off",
    }
    if unpacked:
        path = [save(name, content) for name, content in files.items()][0].parent  # noqa: RUF015
    else:
        path = save("all.zip", zipped(files))
    assert [message.text for message in kept(path)] == ["I keep bees"]


def test_a_damaged_inner_export_is_not_passed_over_for_its_readme(save):
    with pytest.raises(InvalidInput, match="cut-off zip"):
        open_export(save("all.zip", zipped({"README.md": "- Hello", "Conversations_1.zip": b"PK\x03\x04"})))


def test_notes_in_a_zip_beside_notes_are_left_out(save, kept):
    save("vendor/library.zip", zipped({"README.md": "- Theirs"}))
    assert [memory.content for memory in kept(save("mine.md", "- Mine").parent)] == ["Mine"]


def test_zips_inside_share_the_limit(save, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_ARCHIVE_BYTES", 10_000)
    inner = zipped({"a.txt": "x" * 6000})
    with pytest.raises(TooLarge):
        open_export(save("all.zip", zipped({"conversations-000.zip": inner, "conversations-001.zip": inner})))


def test_a_manifest_of_links_says_what_to_download(save):
    manifest = save("manifest-1.json", MANIFEST)
    save("README.md", "- Hello")
    for path in (manifest, manifest.parent):
        with pytest.raises(InvalidInput, match=r"download conversations-000\.zip, memories-000\.zip") as raised:
            open_export(path)
        assert "SECRET" not in str(raised.value)


def test_missing_parts_are_named(save, chats):
    save("manifest-1.json", MANIFEST)
    folder = save("conversations-000.zip", zipped({"conversations.json": chats})).parent
    assert preview(open_export(folder)).warnings == ["Part of the export is not here: memories-000. Import that too."]
    assert "conversations-000" in preview(open_export(save("conversations-001.json", chats))).warnings[0]
