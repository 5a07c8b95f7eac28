"""Whether a text speaks of a project: by its name, or as "this project"."""

import functools
import re
from typing import NamedTuple

from memtether.text import HAN

_KIND = r"(?:project|repo|repository|codebase|code\sbase|monorepo)"
_KIND_ZH = r"(?:项目|項目|專案|工程|仓库|倉庫|代码库)"
_THIS_PROJECT = re.compile(
    rf"""\bthis\ (?:{_KIND}|app|service)\b | ^\W*(?:the|our)\ {_KIND}\s
    | (?:这个|這個|这|本|当前|當前|该|該){_KIND_ZH}""",
    re.I | re.X,
)
# What any folder is called, and people say of anything. These are a name only beside a word such as "repo".
_EVERYDAY_LIST = """
    admin android api app apps backend blog bot build cli client code common config core dashboard data demo
    design desktop dev docs dotfiles example examples frontend game home infra ios lib library main misc
    mobile monorepo new notes old personal play playground private production project projects public repo
    research sandbox school scratch scripts sdk server service services shared site src staging stuff test
    tests tools ui untitled utils web website work workspace 代码 项目 工作 学习 测试 笔记 前端 后端 博客
"""
_EVERYDAY = frozenset(_EVERYDAY_LIST.split())
_SHORTEST, _SHORTEST_ZH = 3, 2


class Patterns(NamedTuple):
    mention: re.Pattern[str]
    subject: re.Pattern[str]


def is_about_this_project(text: str) -> bool:
    return _THIS_PROJECT.search(text) is not None


def mentions(text: str, name: str) -> bool:
    """Whether a text may mean the project. That is enough to look in it."""
    return _may_hold(text, name) and _patterns(name).mention.search(text) is not None


def is_about(text: str, name: str) -> bool:
    """Whether a text uses the name as only a project's is used: as a place, an owner or a subject."""
    return _may_hold(text, name) and _patterns(name).subject.search(text) is not None


def _may_hold(text: str, name: str) -> bool:
    return re.split("[-_ ]", name.lower())[0] in text.lower()


@functools.lru_cache(1024)
def _patterns(name: str) -> Patterns:
    spelt = "[-_ ]".join(map(re.escape, re.split("[-_ ]", name)))
    word = rf"(?<![a-z0-9_-])[`'\"“「]?{spelt}[`\"”」]?(?![a-z0-9_]|[-.][a-z0-9])"
    labelled = rf"{word}\s*(?:{_KIND}\b|(?:这个|的)?{_KIND_ZH})|(?:\b{_KIND}|{_KIND_ZH})\s*{word}"
    if name.lower() in _EVERYDAY or len(name) < (_SHORTEST_ZH if HAN.search(name) else _SHORTEST):
        return Patterns(re.compile(labelled, re.I), re.compile(labelled, re.I))
    # Any noun follows "for" or "of", as in "MongoDB for invoices", so a name that is one word needs "in".
    before = "in|within" if name.isalpha() else "in|within|for|on|of|about|regarding"
    placed = rf"\b(?:{before})\s+{word}|(?:在|关于|關於)\s*{word}"
    owning = rf"{word}(?:['’]s\b|\s*[的里裡中])"
    opening = rf"(?:^|[.!?:。！？：，]\s*|\b(?:that|remember)\s+)(?:(?:for|on|about|regarding)\s+)?{word}"
    return Patterns(re.compile(word, re.I), re.compile("|".join((labelled, placed, owning, opening)), re.I | re.M))
