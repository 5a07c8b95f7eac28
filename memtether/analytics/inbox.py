"""A statement in the message that it came from."""

import re

from memtether.analytics.differences import Runs


def in_message(statement: str, message: str, margin: int) -> Runs:
    """Up to `margin` characters either side of a statement, which is marked. Reworded since, it is not found."""
    found = re.search(r"\s+".join(map(re.escape, statement.split())), message)
    start, end = found.span() if found else (0, 0)
    before = message[:start] if start <= margin else "…" + message[start - margin : start].lstrip()
    after = message[end:] if len(message) - end <= margin else message[end : end + margin].rstrip() + "…"
    runs = [(_compact(before), False), (message[start:end], True), (_compact(after), False)]
    return [run for run in runs if run[0]]


def _compact(text: str) -> str:
    return re.sub(r"\s+", " ", text)
