"""How many pasted credentials are wholly removed, and how many harmless messages are changed.

    python benchmarks/credentials.py benchmarks/data/credentials-held-out.jsonl [MORE.jsonl ...]

Each line has a "text", in which ⟪⟫ marks any secret. ¦ is dropped: it hides a made-up key from secret scanners.
"""

import argparse
import json
import re
from pathlib import Path

from memtether.privacy import redact

MARKED = re.compile("⟪(.*?)⟫", re.S)


def is_removed(marked: str) -> bool:
    """Whether no four characters of a secret are left, but those that the rest of the message has too."""
    stored, rest = redact(MARKED.sub(r"\1", marked)).replace("[redacted]", "\0"), MARKED.sub("\0", marked)
    pieces = {secret[at : at + 4] for secret in MARKED.findall(marked) for at in range(max(len(secret) - 3, 1))}
    return all(stored.count(piece) <= rest.count(piece) for piece in pieces)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    rows = [json.loads(line) for path in parser.parse_args().files for line in path.read_bytes().splitlines()]
    texts = [row["text"].replace("¦", "") for row in rows if "text" in row and row.get("role", "user") == "user"]
    secret, harmless = list(filter(MARKED.search, texts)), [text for text in texts if not MARKED.search(text)]
    print(f"Secrets wholly removed: {sum(map(is_removed, secret))}/{len(secret)}")
    print(f"Harmless messages changed: {sum(redact(text) != text for text in harmless)}/{len(harmless)}")


if __name__ == "__main__":
    main()
