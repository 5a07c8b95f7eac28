"""Words and sizes of English and Chinese text."""

import math
import re
import unicodedata

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
HAN = re.compile(f"[{_HAN}]")
HAN_RUN = re.compile(f"([{_HAN}]+)")
_LETTER = rf"[^\W_{_HAN}]"
_WORD = re.compile(rf"[{_HAN}]+|{_LETTER}+(?:(?:\+\+|#)(?!{_LETTER}))?")
_PIECE = re.compile(rf"[{_HAN}]+|[^\W{_HAN}]+|\s+|.", re.DOTALL)
_ASCII_TOKEN = re.compile(r"[A-Za-z]{1,4}|[!-~\n]")
_OTHER_SCRIPT = re.compile(rf"[^\x00-\x7f\s{_HAN}]")

_STOP_WORD_LIST = """
a about after again all also am an and any are as at be because been before being both but by can could d did didn do
does doesn doing don each few for from had has have having he her here hers him his how i if in into is isn it its just
ll m many me mine more most much my no nor not now of off on once only or other our ours out over own please re s same
she should so some such t than that the their theirs them then there these they this those through to too under up us ve
very was we were what when where which while who whom why will with would you your yours
的 地 得 了 着 过 是 在 有 和 与 跟 或 及 也 都 就 还 又 很 太 更 最 把 被 给 让 对 从 到 向 为 吗 呢 吧 啊 呀 哦 嘛
哈 嗯 我 你 您 他 她 它 我们 咱们 你们 他们 这 那 这个 那个 这些 那些 这样 那样 一个 一些 一下 个 些 几个 什么 怎么
怎样 怎么样 为什么 哪 哪个 哪些 哪里 哪儿 谁 多少 如何 请 帮 帮我 可以 能 会 要 想 不 没 没有 但 但是 而 而且 因为
所以 如果 有关 关于
"""
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    """The lower-case words of a text, Chinese ones segmented."""
    return _segmented(_WORD.findall(fold(text)))


def pieces(text: str) -> list[str]:
    """The words, spaces and signs of a text as they were written. They join to the text itself."""
    return _segmented(_PIECE.findall(text))


def _segmented(runs: list[str]) -> list[str]:
    found = []
    for run in runs:
        if HAN.match(run):
            import rjieba  # loads its dictionary, so only when there is Chinese to segment

            found += rjieba.cut(run)
        else:
            found.append(run)
    return found


def content_words(text: str) -> list[str]:
    """The distinct words of a text that carry meaning, in order."""
    return list(dict.fromkeys(word for word in words(text) if word not in STOP_WORDS))


def search_text(text: str) -> str:
    """What the keyword index holds for a text.

    Each Chinese character is a token and a word is looked up as a phrase, so a word is found wherever it occurs,
    however a segmenter would have cut the sentence around it.
    """
    return " ".join(" ".join(run) if HAN.match(run) else run for run in _WORD.findall(fold(text)))


def count_tokens(text: str) -> int:
    """A deliberately high estimate of a text's size in a chat model's tokens, whichever tokenizer it has."""
    total = len(_ASCII_TOKEN.findall(text))
    if text.isascii():
        return total
    other = "".join(_OTHER_SCRIPT.findall(text))
    return total + math.ceil(1.5 * len(HAN.findall(text))) + len(other.encode(errors="replace")) - len(other)


def shorten(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"
