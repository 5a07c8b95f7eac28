"""Why the engine decided as it did: codes with parameters, worded in reasons.toml.

A reason is stored and returned as its English sentences, so the `sqlite3` shell, an export and an older home all hold
the same thing. A parameter is a number or some clauses, never anyone's words, so `parse` gets the codes back exactly.
"""

import functools
import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

Parameter = float | str | Sequence[str]  # a number, the code of a clause, or the codes of several

_NUMBER = r"-?\d{1,18}(?:,\d{3}){0,6}(?:\.\d+)?"


@dataclass(frozen=True, slots=True)
class Reason:
    """One sentence of a reason."""

    code: str
    parameters: Mapping[str, Parameter]

    def wording(self, language: str) -> str:
        values = {name: _value(parameter, language) for name, parameter in self.parameters.items()}
        return wordings()["sentences"][self.code][language].format(**values)


def say(code: str, /, **parameters: Parameter) -> str:
    """A sentence in English. Join several with a space."""
    return Reason(code, parameters).wording("en")


def parse(text: str) -> list[Reason]:
    """The sentences of a reason, or none if it is worded in a way that this version does not know."""
    sentences = []
    position = 0
    while position < len(text):
        matches = ((code, pattern.match(text, position)) for code, pattern in _sentence_patterns().items())
        found = [(code, match) for code, match in matches if match]
        if not found:
            return []
        code, match = max(found, key=lambda each: each[1].end())
        sentences.append(Reason(code, {name: _parameter(value) for name, value in match.groupdict().items()}))
        position = match.end()
    return sentences


@functools.lru_cache(maxsize=4096)
def translate(text: str, language: str) -> str:
    """A reason in a language. One that cannot be parsed stays as it is."""
    between = wordings()["joints"]["sentences"][language]
    return between.join(sentence.wording(language) for sentence in parse(text)) or text


@functools.cache
def wordings() -> dict[str, dict[str, dict[str, str]]]:
    """The text of each of the `sentences`, `clauses` and `joints`, by code and then by language."""
    return tomllib.loads((files("memtether") / "reasons.toml").read_text(encoding="utf-8"))


def _value(parameter: Parameter, language: str) -> float | str:
    if not isinstance(parameter, Sequence):
        return parameter
    codes = [parameter] if isinstance(parameter, str) else parameter
    between = wordings()["joints"]["clauses"][language]
    return between.join(wordings()["clauses"][code][language] for code in codes)


def _parameter(value: str) -> Parameter:
    if re.fullmatch(_NUMBER, value):
        return float(value) if "." in value else int(value.replace(",", ""))
    return tuple(_clause_codes()[clause] for clause in re.findall(_any_clause(), value))


@functools.cache
def _clause_codes() -> dict[str, str]:
    return {wording["en"]: code for code, wording in wordings()["clauses"].items()}


@functools.cache
def _any_clause() -> str:
    longest_first = sorted(_clause_codes(), key=len, reverse=True)
    return rf"\b(?:{'|'.join(map(re.escape, longest_first))})"


@functools.cache
def _sentence_patterns() -> dict[str, re.Pattern[str]]:
    joint = re.escape(wordings()["joints"]["clauses"]["en"])
    parameter = f"{_NUMBER}|{_any_clause()}(?:{joint}{_any_clause()})*"
    patterns = {}
    for code, wording in wordings()["sentences"].items():
        pieces = string.Formatter().parse(wording["en"])
        body = "".join(re.escape(words) + (f"(?P<{name}>{parameter})" if name else "") for words, name, _, _ in pieces)
        patterns[code] = re.compile(body + "(?: |$)")
    return patterns
