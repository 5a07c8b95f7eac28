"""Salted fingerprints, for recognising something without keeping it."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

from memtether.store import Database, meta, projects
from memtether.store.sql import as_json
from memtether.text import words

_BYTES = 12


def salted(salt: bytes, *parts: object) -> str:
    return _digest(as_json(parts), salt)


def tombstone_parts(namespace: str, stored: str) -> tuple[object, ...]:
    """What the digest of an erased text is made of. Case and punctuation do not count."""
    return "erased", namespace, words(stored) or stored


def _digest(text: str, salt: bytes) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), key=salt, digest_size=_BYTES).hexdigest()


class Digests:
    """Stored digests are made of these very words and parts, so none of them may change."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, *parts: object) -> str:
        return salted(self._salt, *parts)

    def tombstones(self, namespace: str, stored: str) -> list[str]:
        """What a text has left if it was erased there, or in a project that has since been linked to it."""
        with self._database.read() as db:
            return [self.of(*tombstone_parts(each, stored)) for each in projects.with_linked(db, namespace)]

    def conversation(self, client: str, name: str) -> str:
        """What a conversation's turns are filed under."""
        return self.of("conversation", client, name)

    def said_in(self, client: str, name: str) -> str:
        """What a memory keeps of the conversation that stated it."""
        return self.of("said in", client, name)

    def thread(self, client: str, name: str) -> str:
        """What a conversation's last message is noted under."""
        return self.of("thread", client, name)

    def turn(self, client: str, namespace: str, key: str) -> str:
        return self.turns(client, namespace, [key])[0]

    def turns(self, client: str, namespace: str, keys: Sequence[str]) -> list[str]:
        salt = self.of("turn", client, namespace).encode()
        return [_digest(key, salt) for key in keys]

    def reset(self) -> None:
        vars(self).pop("_salt", None)

    @cached_property
    def _salt(self) -> bytes:
        with self._database.read() as db:
            return meta.salt(db)
