"""Labels in English and Chinese. The English text is the key of its translation in zh.toml."""

import functools
import tomllib
from importlib.resources import files

from memtether import reasons

LANGUAGES = {"en": "English", "zh": "中文"}


@functools.cache
def catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    return tomllib.loads((files("memtether.analytics") / f"{language}.toml").read_text(encoding="utf-8"))


def translate(text: str, language: str, /, **values: object) -> str:
    """A label with its `{placeholders}` filled, or one of the engine's reasons. Any other text stays as it is."""
    label = catalogue(language).get(text) or reasons.translate(text, language)
    return label.format(**values) if values else label


def as_label(name: str) -> str:
    """The English label of an identifier: `cross_encoder` is `Cross encoder`."""
    return name.replace("_", " ").capitalize()
