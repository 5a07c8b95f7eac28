"""Labels in English and Chinese. The English text is the key of its translation in zh.toml."""

import functools
import re
import tomllib
from importlib.resources import files

from memtether import reasons

LANGUAGES = {"en": "English", "zh": "中文"}

_SENTENCE_END = re.compile(r"(?<=\.) ")
_LONGEST_ERROR = 4000


@functools.cache
def catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    return tomllib.loads((files("memtether.analytics") / f"{language}.toml").read_text(encoding="utf-8"))


def translate(text: str, language: str, /, **values: object) -> str:
    """A label with its `{placeholders}` filled, or one of the engine's reasons. Any other text stays as it is."""
    label = catalogue(language).get(text) or reasons.translate(text, language)
    return label.format(**values) if values else label


def translate_error(message: str, language: str) -> str:
    """An error in a language, sentence by sentence. One that has no translation stays in English."""
    if language == "en":
        return message
    return "".join(_error_sentence(each, language) for each in _SENTENCE_END.split(message[:_LONGEST_ERROR])).strip()


@functools.cache
def error_catalogue(language: str) -> dict[str, str]:
    """`{}` in a sentence stands for any text, and `{0}` in its translation for the first such."""
    return tomllib.loads((files("memtether.analytics") / f"errors.{language}.toml").read_text(encoding="utf-8"))


def _error_sentence(sentence: str, language: str) -> str:
    wordings = error_catalogue(language)
    for english, wording in wordings.items():
        if found := re.fullmatch(re.escape(english).replace(r"\{\}", "(.+?)"), sentence):
            return wording.format(*(wordings.get(part, part) for part in found.groups()))
    return f"{sentence} "


def as_label(name: str) -> str:
    """The English label of an identifier: `cross_encoder` is `Cross encoder`."""
    return name.replace("_", " ").capitalize()
