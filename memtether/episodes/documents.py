"""What is indexed for an episode: one keyword document, and one text to embed."""

import re
from collections.abc import Sequence

from memtether.episodes.recap import Recap, unlabelled
from memtether.episodes.turns import Remark
from memtether.text import search_text

DOCUMENT_CHARS = 300_000  # read from one conversation
_TURN_CHARS = 6_000
_EMBEDDED_CHARS = 700
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def searched_texts(turns: Sequence[Remark], budget: int = DOCUMENT_CHARS) -> list[str]:
    """The part of each turn that is searched. Past the budget, the longest give way, so that every turn has a share."""
    limit, left = _TURN_CHARS, budget
    for done, size in enumerate(sorted(min(len(turn.text), _TURN_CHARS) for turn in turns)):
        if size * (len(turns) - done) > left:
            limit = left // (len(turns) - done)
            break
        left -= size
    return [turn.text[:limit] for turn in turns]


def keyword_document(recap: Recap, turns: Sequence[Remark]) -> str:
    """Tokens for the keyword index. Repeats are dropped, and `parseHeader` is also found as "parse header"."""
    chunks = dict.fromkeys(" ".join([recap.title, unlabelled(recap.text), *searched_texts(turns)]).split())
    text = " ".join(chunks)
    humped = " ".join(filter(_HUMP.search, chunks))
    return search_text(f"{text} {_HUMP.sub(' ', humped)}")


def text_to_embed(recap: Recap) -> str:
    return unlabelled(recap.text)[:_EMBEDDED_CHARS] or recap.title
