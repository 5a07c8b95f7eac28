"""Finding and deleting the traces of a text in one database: the live one, or a copy that missed an erase."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from memtether.errors import StorageError
from memtether.hub.engine import Engine, salted
from memtether.privacy.quotes import QUOTE_WORDS, Quotes
from memtether.store import Connection, Row, erasure, erasure_log, own_backups, sql
from memtether.store.erasure import Living, Quoting
from memtether.text import search_text, words

Text = tuple[str, str]  # a namespace, and a text as it is stored there


def tombstone_parts(namespace: str, stored: str) -> tuple[object, ...]:
    """What the digest of an erased text is made of. Case and punctuation do not count."""
    return "erased", namespace, words(stored) or stored


@dataclass
class Eraser:
    db: Connection
    masked: Callable[[str], str]
    may_use: Callable[[str], bool] = bool  # whose logs may be touched, by namespace

    def tombstone(self, namespace: str, stored: str) -> str:
        return salted(self._salt, *tombstone_parts(namespace, stored))

    def message_mark(self, message: Row) -> str:
        return salted(self._salt, "message", message["id"], message["created_at"])

    def place_mark(self, namespace: str, conversation: str | None = None) -> str:
        return salted(self._salt, "place", namespace, conversation)

    def wordings(self, ids: Sequence[str]) -> list[Text]:
        return [(row["namespace"], row["text"]) for row in erasure.wordings(self.db, ids)]

    def mentioning(self, table: Literal["messages", "memories"], text: str) -> list[Row]:
        """The rows that hold a text. The index is masked, so one phone number finds all, and the rows decide."""
        phrase = search_text(self.masked(text))
        found = erasure.with_phrase(self.db, table, phrase) if phrase else []
        wanted, column = f" {search_text(text)} ", "text" if table == "messages" else "content"
        return [row for row in found if wanted in f" {search_text(row[column])} "]

    def repeating(self, table: Literal["messages", "memories"], texts: Iterable[Text]) -> list[Row]:
        """The rows that say one of these texts again in its namespace, where it is too long for that to be chance."""
        return [
            row
            for namespace, text in texts
            if len(search_text(self.masked(text)).split()) >= QUOTE_WORDS
            for row in self.mentioning(table, text)
            if row["namespace"] == namespace
        ]

    def destroy(self, ids: Sequence[str], said: Sequence[int], also: Iterable[Text] = ()) -> list[Text]:
        """Delete memories and messages with the logs that quote them or `also`, and return all those texts."""
        texts = [*self.wordings(ids), *((row["namespace"], row["text"]) for row in erasure.said(self.db, said)), *also]
        erasure.delete(self.db, ids, said)
        if texts:
            erasure.delete_quotes(self.db, self.quoting(text for _, text in texts))
        return texts

    def quoting(self, texts: Iterable[str]) -> Quoting:
        quotes = Quotes(map(self.masked, texts))
        return lambda namespace, text: bool(text and self.may_use(namespace) and quotes.are_in(text))

    def catch_up(self, entries: list[erasure_log.Entry], living: Living | None, texts: Sequence[Text] = ()) -> bool:
        """Carry out in a copy the erases that it has missed, and say whether that deleted anything.

        `texts` are those of an erase that has just happened. `living` is None if the live file cannot be read.
        """
        db, missed, changes = self.db, erasure_log.missed_by(self.db, entries), self.db.total_changes
        ids, said = self._recorded(missed)
        buried = {tombstone for entry in missed for tombstone in entry.tombstones}
        if living and living.salt == sql.meta(db, "salt"):
            buried = living.tombstones - erasure.tombstones(db)  # the user may have stored some again since
            ids |= self._worded_alike(buried, living)
            said |= self._said_alike(buried, [*texts, *self.wordings(list(ids))], living)
        sources = erasure.said(db, erasure.source_messages(db, list(ids)))
        said.update(row["id"] for row in sources if not (living and living.has(row)))
        ids.update(erasure.unbelieved_from(db, list(said)))
        self.destroy(list(ids), list(said), texts)
        deleted = db.total_changes != changes
        erasure.bury(db, buried)
        if missed:
            erasure_log.note_carried_out(db, missed[-1])
        return deleted

    def _recorded(self, entries: list[erasure_log.Entry]) -> tuple[set[str], set[int]]:
        db, marks = self.db, {mark for entry in entries for mark in entry.marks}
        ids = {id for entry in entries for id in entry.memories}
        if not marks:
            return ids, set()
        said = {row["id"] for row in erasure.every_message(db) if self.message_mark(row) in marks}
        for namespace, conversation in erasure.places(db):
            if self.place_mark(namespace, conversation) in marks:
                found = erasure.clear_place(db, namespace, conversation)
                ids.update(found[0] if conversation is None else ())  # a conversation's were recorded one by one
                said.update(found[1])
        return ids, said

    def _worded_alike(self, buried: set[str], living: Living) -> set[str]:
        """The memories in erased words that only the copy has, as it may once a restore has replaced them."""
        gone = erasure.memory_ids(self.db) - living.memories if buried else set()
        wordings = erasure.wordings(self.db, list(gone))
        return {row["id"] for row in wordings if self.tombstone(row["namespace"], row["text"]) in buried}

    def _said_alike(self, buried: set[str], texts: list[Text], living: Living) -> set[int]:
        """The messages that hold erased words and that only the copy has, such as those past their retention."""
        repeats = {row["id"] for row in self.repeating("messages", texts)}
        gone = [row for row in erasure.every_message(self.db) if not living.has(row)] if buried or repeats else []
        return {
            row["id"] for row in gone if row["id"] in repeats or self.tombstone(row["namespace"], row["text"]) in buried
        }

    @cached_property
    def _salt(self) -> bytes:
        return str(sql.meta(self.db, "salt")).encode()


def clean_own_backups(engine: Engine, texts: Sequence[Text] = ()) -> dict[Path, StorageError | None]:
    """Bring each backup that MemTether took by itself up to date with every erase, or say what prevented that."""
    database, outcomes = engine.database, dict[Path, StorageError | None]()
    if not (paths := own_backups.beside(database.path)) or not (entries := erasure_log.read(database.path)):
        return outcomes
    with database.read() as live:
        living = erasure.living(live)
        for path in paths:
            try:
                own_backups.clean(path, live, lambda db: Eraser(db, engine.masked).catch_up(entries, living, texts))
                outcomes[path] = None
            except StorageError as error:
                outcomes[path] = error
    return outcomes
