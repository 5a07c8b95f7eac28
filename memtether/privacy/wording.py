"""Credentials in prose: those that a label introduces, and what looks like one and stands near a word for one."""

import re
from collections.abc import Iterator

from memtether.privacy.passwords import CLOSING, LABEL, labelled_credentials
from memtether.privacy.spans import TOKEN, Span, windows
from memtether.privacy.values import (
    PASSWORD_LABEL,
    is_ordinary,
    is_placeholder,
    looks_made_up,
    looks_strong,
)

_SIGNING_IN = re.compile(
    r"log(?:ged|ging)?[ -]?(?:in|on)|sign[ -]?in|cred(?:ential)?s|account|user(?:name)?|\bpass(?:words)?\b|sudo"
    r"|ssh|rdp|vpn|wi-?fi|\b(?:root|admin(?:istrator)?)\b|[账帐賬][号户號]|用户|登[录陆錄不入进]|测试号|后台|控制台",
    re.I,
)
_PAIR = re.compile(
    r"(?<![\w./:@-])(?P<user>[A-Za-z][\w.@+-]{1,60}+|\d{6,20}+(?:@[\w.]{1,40}+)?)"
    r"(?: ?/ ?|:|(?<=root) |(?<=admin) | and (?=\S{0,40}\d))"
    r"(?P<value>[!#-&(-.0-_a-~]{4,100}+)(?!/)",
    re.ASCII,
)
_PAIR_NAMED = re.compile(
    r"(?:cred(?:ential)?s|login|pass(?:word)?|pwd?|密[码碼]|[账帐][号密])(?: (?:for|to)(?: \w+){1,3})?"
    r"(?: is| are|[:：]|都?[是为][:：]?|(?<=[码密])) ?$",
    re.I,
)
_USUAL_USER = re.compile(r"root|admin|administrator|sa|guest", re.I)
_NAMES_IT_AFTER = re.compile(
    rf"""["'`”]? ?(?:(?:is|was|as|for) (?:the|my|our|its|a)?(?: ?\w+){{0,2}}? ?|[就才]?(?:是|作为|当)\w{{0,6}}?)"""
    rf"(?:{PASSWORD_LABEL})(?![a-z]| (?!for|to|on|of|and|btw)[a-z])",
    re.I,
)
_NEAR, _LONGEST_LABEL = 70, 16


def worded_credentials(text: str, cues: list[Span]) -> Iterator[Span]:
    """`cues` are the places where a word for a secret may stand, which spares a search of all the text."""
    around = windows(text, cues, _LONGEST_LABEL)
    labels = [label for window in around for label in LABEL.finditer(text, *window)]
    signing_in = [found.span() for window in around for found in _SIGNING_IN.finditer(text, *window)]
    yield from labelled_credentials(text, labels)
    yield from _nearby(text, labels, signing_in)


def _nearby(text: str, labels: list[re.Match[str]], signing_in: list[Span]) -> Iterator[Span]:
    """What looks like a secret and stands near a word for one. The less it looks it, the more the wording must say."""
    passwords = [label.span() for label in labels if label["password"]]
    signing_in = sorted([*passwords, *signing_in])
    for start, value in _tokens_near(text, signing_in):
        if looks_strong(value) or (
            _could_be_meant(text, start, value) and _NAMES_IT_AFTER.match(text, start + len(value))
        ):
            yield start, start + len(value)
    for window in windows(text, signing_in, _NEAR):
        yield from filter(None, map(_paired_span, _PAIR.finditer(text, *window)))


def _tokens_near(text: str, cues: list[Span]) -> Iterator[tuple[int, str]]:
    for start, end in windows(text, cues, _NEAR):
        for token in TOKEN.finditer(text, start, end):
            is_cut = token.start() == start > 0 and TOKEN.match(text, start - 1, start)
            if not is_cut:
                yield token.start(), token[0].rstrip(CLOSING)


def _could_be_meant(text: str, start: int, value: str) -> bool:
    is_offered = not is_ordinary(value) and text[max(start - 4, 0) : start].lower() in ("use ", "try ")
    return len(value) >= 5 and (looks_made_up(value) or value.isdecimal() or (is_offered and value.isalpha()))


def _paired_span(pair: re.Match[str]) -> Span | None:
    """The second half of `admin / hunter2`."""
    value, start = pair["value"].rstrip(CLOSING), pair.start("value")
    if is_placeholder(value) or is_ordinary(value) or LABEL.search(pair["user"]):
        return None
    announced = _PAIR_NAMED.search(pair.string, max(pair.start() - 60, 0), pair.start())
    usual = _USUAL_USER.fullmatch(pair["user"])
    is_slashed = " / " in pair[0] or (" " not in pair[0] and not value.islower())
    is_word = value.isalpha() and " " not in pair[0].replace(" / ", "/")
    sure = (
        (looks_made_up(value) and bool(announced or usual or is_slashed))
        or (bool(announced or usual) and value.isdecimal() and len(value) > 5)
        or (bool(announced) and is_word and not is_ordinary(pair["user"]))
    )
    return (start, start + len(value)) if sure else None
