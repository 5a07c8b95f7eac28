import io
import json
import tracemalloc
import zipfile

import pytest

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats import open_export, preview


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


WRONG_FILES = {
    "empty.json": ("", "is empty"),
    "list.json": ("[]", "empty list"),
    "paper.json": (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
    "memory.db": (b"SQLite format 3\0", "SQLite database"),
    "program": (b"\x7fELF" + bytes(100), "not a text file"),
    "chat.html": ("<!DOCTYPE html><html>", "web page"),
    "script.py": ("# comment\nprint(1)", "unknown kind"),
    "package.json": ('{"name": "x", "version": "1"}', "keys: name, version"),
    "prices.csv": ("item,price\ntea,2\n", "no column named content"),
    "letter.docx": (zipped("[Content_Types].xml", ""), "office document"),
    "sheet.xlsx": (zipped("xl/workbook.xml", ""), "damaged workbook"),
    "photos.zip": (zipped("a.jpg", "x"), "no file to import"),
    "half.zip": (zipped("conversations.json", "[]")[:40], "cut-off zip"),
    "flipped.zip": (zipped("conversations.json", '[{"text": "abc"}]').replace(b"abc", b"abd"), "damaged in its zip"),
    "half.json": ('[{"text": "one"}, {"text": "tw', "cut off in record 2"),
    "comma.json": ('[{"text": "one"} {"text": "two"}]', "not valid JSON"),
    "deep.json": ("[" * 100_000, "levels deep"),
    "deep.md": ("".join("  " * level + "- item\n" for level in range(40)), "levels deep"),
    "number.json": ('[{"text": 1e99999999999999999999}]', "large number"),
}


@pytest.mark.parametrize("name", WRONG_FILES)
def test_a_wrong_file_gets_its_cause(save, name):
    content, cause = WRONG_FILES[name]
    with pytest.raises(InvalidInput, match=cause):
        preview(open_export(save(name, content)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"Cannot read .*gone\.zip"):
        open_export(tmp_path / "gone.zip")


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("UNPACKED_ARCHIVE_BYTES", "big.zip", zipped("conversations.json", " " * 200)),
        ("IMPORT_RECORD_CHARS", "big.jsonl", [{"text": "x" * 200}]),
        ("IMPORT_RECORD_CHARS", "big.json", [{"text": "x" * 2**21}]),
        ("NOTES_CHARS", "big.md", "x" * 200),
    ],
    ids=["zip", "line", "record", "notes"],
)
def test_limits_refuse(save, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(TooLarge):
        preview(open_export(save(name, content)))


def test_an_overlong_memory_is_counted_and_the_rest_are_kept(save):
    found = preview(open_export(save("m.json", [{"memory": "x" * (limits.CONTENT_CHARS + 1)}, {"memory": "Tea"}])))
    assert (found.samples, found.skipped) == (["Tea"], {"a memory of over 10,000 characters": 1})


def test_a_large_export_is_not_held_in_memory(save, chatgpt_chat):
    chat = json.dumps(chatgpt_chat("c", [("a", "root", "user", "word " * 20_000)]))
    export = open_export(save("conversations.json", f"[{','.join([chat] * 400)}]"))
    tracemalloc.start()
    try:
        assert preview(export).messages == 400
        assert tracemalloc.get_traced_memory()[1] < export.total_bytes / 3
    finally:
        tracemalloc.stop()
