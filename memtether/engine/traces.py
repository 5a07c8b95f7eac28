"""Finding and deleting the traces of a text in one database: the live one, or a copy that missed an erase."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memtether.engine.digests import salted, tombstone_parts
from memtether.engine.echoes import EchoCutter
from memtether.errors import StorageError
from memtether.privacy.quotes import QUOTE_WORDS, Quotes
from memtether.store import Connection, Database, backend, erasure, erasure_log, memories, meta, replies
from memtether.store.erasure import Living, Quoting
from memtether.store.records import (
    MemoryRecord,
    MessageRecord,
)
from memtether.text import search_text

Text = tuple[str, str]  # a namespace, and a text as it is stored there


@dataclass
class Traces:
    """`may_use` says whose logs may be touched, by namespace."""

    db: Connection
    masked: Callable[[str], str]
    may_use: Callable[[str], bool] = bool

    def tombstone(self, namespace: str, stored: str) -> str:
        return salted(self._salt, *tombstone_parts(namespace, stored))

    def message_mark(self, message: MessageRecord) -> str:
        return salted(self._salt, "message", message.id, message.created_at)

    def reply_mark(self, id: int, created_at: int) -> str:
        return salted(self._salt, "reply", id, created_at)

    def place_mark(self, namespace: str, conversation: str | None = None) -> str:
        return salted(self._salt, "place", namespace, conversation)

    def wordings(self, ids: Sequence[str]) -> list[Text]:
        return [(row.namespace, row.text) for row in erasure.wordings(self.db, ids)]

    def memories_holding(self, text: str) -> list[MemoryRecord]:
        """The index is masked, so one phone number finds all, and the rows decide."""
        phrase = search_text(self.masked(text))
        return [row for row in erasure.memories_with(self.db, phrase) if _holds(row.content, text)] if phrase else []

    def messages_holding(self, text: str) -> list[MessageRecord]:
        phrase = search_text(self.masked(text))
        return [row for row in erasure.messages_with(self.db, phrase) if _holds(row.text, text)] if phrase else []

    def memories_repeating(self, texts: Iterable[Text]) -> list[MemoryRecord]:
        """Those that say one of these texts again in its namespace."""
        telling = self.telling(texts)
        return [row for namespace, text in telling for row in self.memories_holding(text) if row.namespace == namespace]

    def messages_repeating(self, texts: Iterable[Text]) -> list[MessageRecord]:
        telling = self.telling(texts)
        return [row for namespace, text in telling for row in self.messages_holding(text) if row.namespace == namespace]

    def telling(self, texts: Iterable[Text]) -> list[Text]:
        """The texts that are too long to turn up in another by chance."""
        return [each for each in texts if len(search_text(self.masked(each[1])).split()) >= QUOTE_WORDS]

    def destroy(
        self, ids: Sequence[str], said: Sequence[int], told: Sequence[int] = (), also: Iterable[Text] = ()
    ) -> list[Text]:
        """Delete memories, messages and replies, and return the users' texts. Logs that quote those, or `also`, go."""
        texts = [*self.wordings(ids), *((row.namespace, row.text) for row in erasure.said(self.db, said)), *also]
        echoes = EchoCutter(self.db, self.masked, ids, said, told)
        replies.delete(self.db, told)
        erasure.delete(self.db, ids, said)
        echoes.cut()
        if texts:
            erasure.delete_quotes(self.db, self.quoting(text for _, text in texts))
        return texts

    def quoting(self, texts: Iterable[str]) -> Quoting:
        quotes = Quotes(map(self.masked, texts))
        return lambda namespace, text: bool(text and self.may_use(namespace) and quotes.are_in(text))

    def catch_up(
        self, entries: list[erasure_log.LoggedErasure], living: Living | None, texts: Sequence[Text] = ()
    ) -> bool:
        """Carry out in a copy the erases that it has missed, and say whether that deleted anything.

        `texts` are those of an erase that has just happened. `living` is None if the live file cannot be read.
        """
        db, missed, changes = self.db, erasure_log.missed_by(self.db, entries), self.db.total_changes
        ids, said, told = self._recorded(missed)
        buried = {tombstone for entry in missed for tombstone in entry.tombstones}
        if living and living.salt == meta.salt(db):
            buried = living.tombstones - erasure.tombstones(db)  # the user may have stored some again since
            ids |= self._worded_alike(buried, living)
            said |= self._said_alike(buried, [*texts, *self.wordings(list(ids))], living)
        sources = erasure.said(db, erasure.source_messages(db, list(ids)))
        said.update(row.id for row in sources if not (living and living.has(row)))
        ids.update(erasure.unbelieved_from(db, list(said)))
        self.destroy(list(ids), list(said), list(told), texts)
        deleted = db.total_changes != changes
        erasure.bury(db, buried)
        if missed:
            erasure_log.note_carried_out(db, missed[-1])
        return deleted

    def _recorded(self, entries: list[erasure_log.LoggedErasure]) -> tuple[set[str], set[int], set[int]]:
        db, marks = self.db, {mark for entry in entries for mark in entry.marks}
        ids = {id for entry in entries for id in entry.memories}
        if not marks:
            return ids, set(), set()
        said = {row.id for row in erasure.every_message(db) if self.message_mark(row) in marks}
        told = {id for id, created_at in replies.identities(db) if self.reply_mark(id, created_at) in marks}
        for namespace, conversation in erasure.places(db):
            if self.place_mark(namespace, conversation) in marks:
                found = erasure.clear_place(db, namespace, conversation)
                ids.update(found[0] if conversation is None else ())  # a conversation's were recorded one by one
                said.update(found[1])
                told.update(erasure.replies_in_place(db, namespace, conversation))
        return ids, said, told

    def _worded_alike(self, buried: set[str], living: Living) -> set[str]:
        """The memories in erased words that only the copy has, as it may once a restore has replaced them."""
        gone = set(memories.every_id(self.db)) - living.memories if buried else set()
        wordings = erasure.wordings(self.db, list(gone))
        return {row.id for row in wordings if self.tombstone(row.namespace, row.text) in buried}

    def _said_alike(self, buried: set[str], texts: list[Text], living: Living) -> set[int]:
        """The messages that hold erased words and that only the copy has, such as those past their retention."""
        repeats = {row.id for row in self.messages_repeating(texts)}
        gone = [row for row in erasure.every_message(self.db) if not living.has(row)] if buried or repeats else []
        return {row.id for row in gone if row.id in repeats or self.tombstone(row.namespace, row.text) in buried}

    @cached_property
    def _salt(self) -> bytes:
        return meta.salt(self.db)


def _holds(whole: str, part: str) -> bool:
    return f" {search_text(part)} " in f" {search_text(whole)} "


def clean_own_backups(
    database: Database, masked: Callable[[str], str], texts: Sequence[Text] = ()
) -> dict[Path, StorageError | None]:
    """Bring each backup that MemTether took by itself up to date with every erase, or say what prevented that."""
    outcomes: dict[Path, StorageError | None] = {}
    paths = backend.own_backups(database.path)
    entries = database.erasures() if paths else []
    if not entries:
        return outcomes
    with database.read() as live:
        living = erasure.living(live)
        for path in paths:
            try:
                backend.clean_own_backup(path, live, lambda db: Traces(db, masked).catch_up(entries, living, texts))
                outcomes[path] = None
            except StorageError as error:
                outcomes[path] = error
    return outcomes
