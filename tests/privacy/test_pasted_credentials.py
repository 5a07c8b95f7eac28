"""Whole messages, as people paste them. Every name and secret in them is made up.

In the files, ⟪⟫ marks a secret, \\n and \\t are a line break and a tab, and ¦ is dropped: it keeps a made-up key from
looking live to a secret scanner.
"""

import re
from pathlib import Path

from memtether.privacy import redact

MARKED = re.compile("⟪(.*?)⟫", re.S)


def read(name):
    lines = (Path(__file__).parent / "messages" / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").replace("\\t", "\t").replace("¦", "") for line in lines]


def leaks(marked):
    """Whether any four characters of a secret are left, that the rest of the message does not have too."""
    stored, rest = redact(MARKED.sub(r"\1", marked)).replace("[redacted]", "\0"), MARKED.sub("\0", marked)
    pieces = {
        secret[start : start + 4] for secret in MARKED.findall(marked) for start in range(max(len(secret) - 3, 1))
    }
    return any(stored.count(piece) > rest.count(piece) for piece in pieces)


def test_pasted_credentials_leave_nothing():
    sentences = {"ok the password is: ⟪we ride at dawn⟫", "密码：⟪春眠不觉晓⟫"}  # they read like talk about a password
    assert set(filter(leaks, read("secret.txt"))) <= sentences


def test_look_alikes_are_left_alone():
    assert [redact(text) for text in read("harmless.txt") if redact(text) != text] == []


def test_redacting_again_changes_nothing():
    once = [redact(MARKED.sub(r"\1", marked)) for marked in read("secret.txt")]
    assert list(map(redact, once)) == once


def test_the_hub_stores_no_byte_of_them(keyword_hub, holders):
    marked = [text for text in read("secret.txt")[:50] if "\n" in text]
    for number, text in enumerate(marked):
        keyword_hub.turn(MARKED.sub(r"\1", text), key=str(number))
    keyword_hub.import_messages([{"text": MARKED.sub(r"\1", text)} for text in marked])
    assert [secret for text in marked for secret in MARKED.findall(text)[-1:] if holders(secret)] == []
