import ast
import re
import string
from pathlib import Path

import pytest

from memtether import reasons
from memtether.analytics.labels import LANGUAGES, translate

WORDINGS = reasons.wordings()
CHINESE = re.compile("[一-鿿]")


def fields(wording):
    return {name: spec for _, name, spec, _ in string.Formatter().parse(wording) if name}


def test_every_wording_has_chinese_with_the_same_parameters():
    for code, wording in [*WORDINGS["sentences"].items(), *WORDINGS["clauses"].items()]:
        assert wording.keys() == LANGUAGES.keys(), code
        assert CHINESE.search(wording["zh"]), code
        assert fields(wording["zh"]) == fields(wording["en"]), code


def test_the_engine_says_only_what_has_a_wording():
    calls = [
        node
        for source in Path(reasons.__file__).parent.rglob("*.py")
        if re.search(r"reasons(\.| import )say", text := source.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("reasons.say", "say")
        if isinstance(node.args[0], ast.Constant)
    ]
    assert calls
    for call in calls:
        wording = WORDINGS["sentences"][call.args[0].value]
        assert fields(wording["en"]).keys() == {keyword.arg for keyword in call.keywords}


@pytest.mark.parametrize("value", [3, ("fact",), tuple(WORDINGS["clauses"])], ids=["number", "clause", "clauses"])
def test_codes_and_parameters_come_back_from_the_english(value):
    said = [
        reasons.Reason(
            code, {name: {".2f": 0.25, ",": 12_000}.get(spec, value) for name, spec in fields(wording["en"]).items()}
        )
        for code, wording in WORDINGS["sentences"].items()
    ]
    assert [reasons.parse(reason.wording("en")) for reason in said] == [[reason] for reason in said]


def test_a_stored_reason_of_several_sentences_is_translated():
    stored = "2 passed the relevance gate of 0.40. 1 of 9 standing memories did not fit their share of the budget."
    assert translate(stored, "zh") == "2 条达到相关度门槛 0.40。9 条常驻记忆中有 1 条超出其预算份额。"
    assert translate(stored, "en") == stored


@pytest.mark.parametrize("text", ["", "Once worded so.", "No memory matched. {Or} so it seemed.", "1" * 5000])
def test_any_other_text_is_shown_as_it_is(text):
    assert reasons.parse(text) == []
    assert translate(text, "zh") == text


def test_the_judge_words_no_reason_of_its_own():
    def sentences(node):
        if isinstance(node, ast.Expr | ast.Raise):  # docstrings, printing and errors
            return []
        if isinstance(node, ast.Constant) and re.fullmatch(r"[A-Z]\w* .+\.", str(node.value)):
            return [node.value]
        return [text for child in ast.iter_child_nodes(node) for text in sentences(child)]

    sources = (Path(reasons.__file__).parent / "conflicts").glob("*.py")
    assert [text for source in sources for text in sentences(ast.parse(source.read_text(encoding="utf-8")))] == []
