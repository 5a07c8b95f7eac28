"""What a writer keeps off the record: a whole message, by saying so, or a part, between <private> tags."""

import re

_TAG = re.compile(r"(?<!`)<private\s*+>|<private\s*+>(?!`)|(</private\s*+>)", re.I)
_CUE = re.compile(
    r"remember|memor|record|between|save|store|keep|note|log|forget|write|not for|[记記存]|私下|[没沒][说說]"
)


def without_private_spans(text: str) -> str:
    """The text less what stands between <private> tags. One that is never closed runs to the end."""
    kept, position, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if tag[1] and not depth:
            continue
        if not depth:
            kept.append(text[position : tag.start()])
        depth += -1 if tag[1] else 1
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def off_the_record(text: str) -> bool:
    """Whether a message asks, in its writer's own words, not to be remembered."""
    if not _CUE.search(text.lower()):
        return False
    from memtether.privacy.confidence import asks_for_confidence  # its patterns are slow to compile

    return asks_for_confidence(text)
