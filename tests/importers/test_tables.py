import io
from datetime import UTC, date, datetime

import openpyxl
import pytest

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats import Ambiguous, open_export, preview
from memtether.models import ImportedMemory


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "我对花生过敏"),
        ("gb18030", "We use 飞书 for docs"),
        ("big5", "我對花生過敏"),
        ("cp1252", "I live in Zürich"),
        ("cp1252", "José doesn’t pay the 900 € rent"),
        ("cp1251", "Я живу в Москве и люблю чай"),
        ("cp1250", "Mieszkam w Łodzi i lubię żurek"),
    ],
)
def test_a_windows_code_page_reads_as_the_clean_file(save, kept, encoding, text):
    path = save("m.csv", ("content\r\n" + "We deploy on Thursdays\r\n" * 12_000 + text).encode(encoding))
    assert kept(path)[-1].content == text


def test_an_encoding_in_doubt_is_offered_as_a_choice(save, kept):
    path = save("m.csv", "content\nrésumé £50 20°C 20°C\n".encode("cp1252"))
    with pytest.raises(Ambiguous, match="--encoding") as raised:
        kept(path)
    assert raised.value.option == "encoding"
    for encoding, reading in raised.value.readings.items():
        assert kept(path, encoding=encoding)[0].content == reading


def test_a_damaged_byte_does_not_turn_utf8_into_another_alphabet(save, kept):
    with pytest.raises(InvalidInput, match="not UTF-8 text throughout"):
        kept(save("m.csv", "content\n我对花生过敏\n".encode() + b"caf\xe9 au lait\n"))


def test_a_date_in_doubt_is_offered_as_a_choice(keyword_hub, save):
    with pytest.raises(Ambiguous, match="line 2") as raised:
        keyword_hub.import_file(save("m.csv", "content,date\nMoved,04/03/2026\n"))
    assert (raised.value.option, raised.value.readings) == ("day_first", {True: "2026-03-04", False: "2026-04-03"})


def test_a_workbook_reads_as_its_csv_would(save, kept):
    first = [["My notes"], [], ["内容", "日期", "状态"], ["我住在杭州", date(2026, 3, 4)], ["旧的", None, "已删除"]]
    path = save("m.xlsx", workbook(first, [["price"], [2]], [["Content"], ["Leeds, UK"]]))
    expected = [ImportedMemory("我住在杭州", time=datetime(2026, 3, 4, tzinfo=UTC)), ImportedMemory("Leeds, UK")]
    assert kept(path) == kept(path.parent) == expected


def test_a_huge_workbook_is_refused(save, kept, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100)
    with pytest.raises(TooLarge, match="CSV"):
        kept(save("m.xlsx", workbook([["content"], ["Tea"]])))


@pytest.mark.parametrize(
    ("column", "current", "ended"),
    [
        ("状态", "有效", "已删除"),
        ("狀態", "", "已歸檔"),
        ("Status", "Active", "Expired ❌"),
        ("is_deleted", "FALSE", "TRUE"),
        ("deleted_at", "", "2026-01-01"),
        ("是否有效", "是", "否"),
    ],
)
def test_rows_that_are_no_longer_current_stay_out(save, column, current, ended):
    found = preview(open_export(save("m.csv", f"content,{column}\nTea,{current}\nCoffee,{ended}\n")))
    assert (found.samples, found.warnings) == (["Tea"], [])


def test_an_unknown_status_is_named(save):
    found = preview(open_export(save("m.csv", "content,status\nTea,weg\n")))
    assert found.samples == ["Tea"] and "'weg'" in found.warnings[0]


@pytest.mark.parametrize("cell", ["N/A", "-", "未知", "#VALUE!", "0000-00-00", "9999-12-31"])
def test_a_date_cell_without_a_date_counts_as_empty(save, kept, cell):
    path = save("m.csv", f"content,date,expires\nTea,{cell},{cell}\n")
    assert kept(path) == [ImportedMemory("Tea")]
    assert repr(cell) in preview(open_export(path)).warnings[0]


def test_job_titles_are_no_chat_roles(save, kept):
    path = save("m.csv", "note,role\nAda leads billing,Developer\nBo books travel,Assistant\nCy hires,经理\n")
    assert kept(path) == [ImportedMemory(text) for text in ("Ada leads billing", "Bo books travel", "Cy hires")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "content,date\nI like tea,2026-03-04 07:00\n"),
        ("m.csv", "content,date\nI like tea,4 March 2026 7am\n"),
        ("m.csv", "content,date\nI like tea,46085.2916666667\n"),
        ("m.csv", "content,date\nI like tea,2026-03-03T23:00Z\n"),
        ("m.xlsx", workbook([["content", "date"], ["I like tea", datetime.fromisoformat("2026-03-04T07:00")]])),
        ("m.json", [{"memory": "I like tea", "created_at": "2026-03-04T07:00:00"}]),
        ("m.jsonl", [{"text": "Remember: I like tea", "time": "2026-03-04 07:00"}]),
    ],
    ids=range(7),
)
def test_a_time_without_a_zone_is_the_users_and_a_new_zone_doubles_nothing(keyword_hub, save, name, content):
    config, path = keyword_hub.home / "config.yaml", save(name, content)
    config.write_text("embedding: {model: null}\ntimezone: Asia/Shanghai\n")
    keyword_hub.import_file(path)
    assert [each.valid_from.isoformat() for each in keyword_hub.memories()] == ["2026-03-04T07:00:00+08:00"]
    config.write_text("embedding: {model: null}\ntimezone: UTC\n")
    again = keyword_hub.import_file(path)
    assert (again.messages, again.memories, again.already_known) == (0, 0, 1)
