"""Which encoding a text file is in."""

import json
from typing import IO

from memtether.formats.choices import Ambiguous
from memtether.text import shorten

# The code pages that Excel and Notepad save in. Those of this product's two languages are the likeliest.
_LIKELY = ("cp1252", "gb18030")
_OTHERS = ("big5", "cp932", "cp949", "cp1250", "cp1251")
_BLOCK = 2**18
_CLOSE_CALL = 0.8
_NOISE = 0.01  # of the detector's confidence


def encoding_of(raw: IO[bytes], name: str) -> str:
    """Raises Ambiguous if two encodings are about as likely and give different texts."""
    block = raw.read(_BLOCK)
    if (unicode := json.detect_encoding(block)) != "utf-8":
        return unicode
    while block and block.isascii():
        block = raw.read(_BLOCK)
    words = b" ".join(word for word in block.split() if not word.isascii())  # the rest would outvote these
    return "utf-8" if _is_mostly_utf8(words) else _code_page(words, name)


def _is_mostly_utf8(words: bytes) -> bool:
    """A damaged byte must get an error, and not turn the whole file into another alphabet."""
    lost = len(words) - len(words.decode(errors="ignore").encode())
    return lost * 8 <= sum(byte > 127 for byte in words)


def _code_page(words: bytes, name: str) -> str:
    import chardet

    guesses = chardet.detect_all(
        words, ignore_threshold=True, include_encodings=_LIKELY + _OTHERS, compat_names=False, prefer_superset=True
    )
    odds = {
        encoding: (guess["confidence"] + _NOISE) * (2 if encoding in _LIKELY else 1)
        for guess in guesses
        if (encoding := guess["encoding"])
    }
    ranked = sorted(odds, key=odds.__getitem__, reverse=True)
    texts = {each: words.decode(each, "replace") for each in ranked if odds[each] >= odds[ranked[0]] * _CLOSE_CALL}
    if len(set(texts.values())) == 1:
        return ranked[0]
    readings = {encoding: shorten(text, 40) for encoding, text in texts.items()}
    offers = " or ".join(f"--encoding {encoding} ({text})" for encoding, text in readings.items())
    raise Ambiguous(f"{name} is not UTF-8, and reads more than one way. Pass {offers}.", "encoding", readings)
