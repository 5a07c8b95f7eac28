"""Erasing: the only thing that destroys."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from memtether import limits
from memtether.errors import NotFound, StorageError
from memtether.hub import checks, disputes
from memtether.hub.engine import CACHE
from memtether.hub.resolving import Resolving
from memtether.models import Erasure
from memtether.privacy.quotes import Quotes
from memtether.store import Connection, Row, conflicts, erasure, memories, messages, registry, sql, upkeep
from memtether.store.database import explained
from memtether.store.migrate import BACKUP_NOTE, BACKUPS
from memtether.store.versions import Writer

_QUOTE_WORDS = 3  # a shorter text turns up in others by chance
_SCORERS = ("embedding-*.npz", "keywords-*.npz")


class Erasing(Resolving):
    def erase(self, id: str | Sequence[str]) -> Erasure:
        """Destroy a memory, or several, with every version, the messages they came from and all traces in logs."""
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            db = writer.db
            rows = [
                self._not_the_users(self._own_row(writer, each, any_status=True))
                for each in checks.names(id, "An id", 1_000_000)
            ]
            ids = [row["id"] for row in rows]
            said, wordings = set(erasure.source_messages(db, ids)), erasure.wordings(db, ids)
            for namespace, text in wordings:
                quoting = self._quoting(writer, "messages", text)
                said.update(row["id"] for row in quoting if row["namespace"] == namespace and self._may_erase(row))
            self._destroy(writer, ids, list(said))
            repeats = [place for _, text in wordings for place in self._repeats(writer, text)]
        return Erasure(len(ids), len(said), list(dict.fromkeys(repeats)) + self._clear_files())

    def erase_conversation(self, conversation: str, namespace: str | None = None) -> Erasure:
        """Destroy a conversation's messages, and the memories that were said nowhere else."""
        name = checks.text(conversation, "A conversation", limits.CONTENT_CHARS)
        target = self._namespace(namespace)
        return self._erase_found(lambda db: erasure.in_conversation(db, target, name), f"the conversation {name!r}")

    def erase_namespace(self, namespace: str) -> Erasure:
        """Destroy everything in a namespace."""
        target = self._namespace(checks.name(namespace, "A namespace"))

        def find(db: Connection) -> tuple[list[str], list[int]]:
            erasure.delete_logs_of(db, target)
            return erasure.in_namespace(db, target)

        return self._erase_found(find, f"the namespace {target!r}")

    def undo_import(self, id: str) -> Erasure:
        """Remove what an import added, and bring back what it replaced. It can then be imported again."""
        self.principal.require_admin()
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            db = writer.db
            if id not in {row["id"] for row in registry.imports(db)}:
                raise NotFound(f"There is no import {id!r}. `memtether imports` lists them.")
            added, said = erasure.from_import(db, id)
            _bring_back_replaced(writer, set(added))
            self._delete(writer, added, said)
            erasure.forget_import(db, id)
        return Erasure(len(added), len(said), self._clear_files())

    def _erase_found(self, find: Callable[[Connection], tuple[list[str], list[int]]], what: str) -> Erasure:
        self.principal.require_admin()
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            ids, said = find(writer.db)
            if not ids and not said:
                raise NotFound(f"There is nothing in {what}. Check its name.")
            said = list({*said, *erasure.source_messages(writer.db, ids)})
            self._destroy(writer, ids, said)
        return Erasure(len(ids), len(said), self._clear_files())

    def _may_erase(self, message: Row) -> bool:
        scope = self._message_scope(None)
        if not self.principal.may_use(message["namespace"]) or scope.source not in (None, message["source"]):
            return False
        return self.principal.admin or bool(message["private"]) == self._is_private

    def _quoting(self, writer: Writer, table: Literal["messages", "memories"], text: str) -> list[Row]:
        """The rows that repeat a text. The index is masked, so one phone number finds all, and the rows decide."""
        if len((phrase := writer.index_text(text)).split()) < _QUOTE_WORDS:
            return []
        quote, column = Quotes([text]), "text" if table == "messages" else "content"
        return [row for row in erasure.with_phrase(writer.db, table, phrase) if quote.are_in(row[column])]

    def _repeats(self, writer: Writer, text: str) -> Iterator[str]:
        """What still says an erased text, and was not the caller's to destroy unasked."""
        for row in filter(self._may_see, self._quoting(writer, "memories", text)):
            yield f"The memory {row['id']}, which repeats it. Erase that too."
        for row in filter(self._may_erase, self._quoting(writer, "messages", text)):
            yield f"The conversation {row['conversation']!r} in the namespace {row['namespace']!r}, which repeats it."

    def _destroy(self, writer: Writer, ids: Sequence[str], said: Sequence[int]) -> None:
        db = writer.db
        texts = [(row["namespace"], row["text"]) for row in erasure.wordings(db, ids)]
        texts += [(row["namespace"], row["text"]) for row in messages.by_ids(db, said).values()]
        erasure.bury(db, (self._tombstone(namespace, text) for namespace, text in texts))
        self._delete(writer, ids, said, Quotes(self._engine.masked(text) for _, text in texts))

    def _delete(self, writer: Writer, ids: Sequence[str], said: Sequence[int], quotes: Quotes | None = None) -> None:
        db, may_use = writer.db, self.principal.may_use
        labels = registry.labels_stamp(db)
        erasure.delete(db, ids, said)
        if quotes:
            erasure.delete_quotes(db, lambda namespace, text: bool(text and may_use(namespace) and quotes.are_in(text)))
        if registry.labels_stamp(db) != labels:  # a scorer that was trained on a label holds its vector
            for scorer in (file for pattern in _SCORERS for file in (self.home / CACHE).glob(pattern)):
                with explained(scorer):
                    scorer.unlink(missing_ok=True)
        upkeep.mark_unscrubbed(db)

    def _clear_files(self) -> list[str]:
        """Clear deleted bytes out of the files, and name each place that may still hold them."""
        database, again = self._engine.database, "run `memtether compact`."
        held = [f"The projection in {path}, which could not be rewritten." for path in self._refresh_projections()]
        try:
            if not self._scrub():
                held.append(f"{database.path} and its WAL, which another program is reading. Close it and {again}")
        except StorageError as error:
            held.append(f"The unused space in {database.path}. {error} Then {again}")
        backups = sorted(path for path in (database.path.parent / BACKUPS).rglob("*") if path.is_file())
        with database.read() as db:
            backups += [path for name in sql.meta_under(db, BACKUP_NOTE) if (path := Path(name)).exists()]
        return held + [f"The backup {path}." for path in dict.fromkeys(backups)]


def _bring_back_replaced(writer: Writer, leaving: set[str]) -> None:
    """Restore what these memories replaced, unless a memory that stays has replaced them in turn."""
    db = writer.db
    for id in leaving:
        successor, passed = id, set()
        while successor in leaving and successor not in passed:
            passed.add(successor)
            successor = memories.require(db, successor)["superseded_by"]
        if successor is None:
            for conflict in conflicts.won_by(db, id):
                if conflict["old"] not in leaving and disputes.can_reopen(db, conflict):
                    disputes.reopen(writer, conflict)
                    disputes.requeue(db, conflict)
