"""Erasing: the only thing that destroys."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtether import limits
from memtether.errors import Forbidden, InvalidInput, NotFound, StorageError
from memtether.hub import checks, disputes
from memtether.hub.engine import CACHE
from memtether.hub.eraser import Eraser, Text, clean_own_backups
from memtether.hub.resolving import Resolving
from memtether.models import UNBELIEVED, Erasure, Forgotten, Repeat
from memtether.store import Connection, Row, erasure, erasure_log, forgetting, memories, registry, sql, upkeep
from memtether.store.database import explained
from memtether.store.migrate import BACKUP_NOTE, BACKUPS
from memtether.text import shorten

_SCORERS = ("embedding-*.npz", "keywords-*.npz")
_MOST_IDS = 1_000_000
_REPEATS_NAMED = 20


class Erasing(Resolving):
    def erase(self, id: str | Sequence[str]) -> Erasure:
        """Destroy a memory, or several, with every version, the messages they came from and all traces in logs."""
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            db, eraser = writer.db, self._eraser(writer.db)
            asked = checks.names(id, "An id", _MOST_IDS)
            ids = {self._not_the_users(self._own_row(writer, each, any_status=True))["id"] for each in asked}
            wordings = eraser.wordings(list(ids))
            sources = erasure.said(db, erasure.source_messages(db, list(ids)))
            said = {row["id"] for row in sources if self.principal.admin or row["owner"] == self.principal.owner}
            said.update(row["id"] for row in eraser.repeating("messages", wordings) if self._may_erase(row))
            repeats = eraser.repeating("memories", wordings)
            ids.update(row["id"] for row in repeats if row["status"] in UNBELIEVED and self._may_change(row))
            texts = self._destroy(db, list(ids), list(said))
            left = self._repeats(eraser, wordings)
        held = _places(left)
        if any(row["id"] not in said for row in sources):
            held.append("A message of another person's that stated it. They or the home's owner can erase that.")
        return Erasure(len(ids), len(said), held + self._clear_files(texts), left)

    def erase_messages(self, id: int | Sequence[int]) -> Erasure:
        """Destroy a message, or several, with what was only suggested from them or has been forgotten.

        A memory that they stated stays, and `still_held_by` names it.
        """
        if self.principal.model:
            raise Forbidden("Messages are the user's own words. Ask them to erase it in the dashboard or the CLI.")
        said = _message_ids(id)
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            db = writer.db
            found = {row["id"] for row in erasure.said(db, said) if self._may_erase(row)}
            if missing := [each for each in said if each not in found]:
                raise NotFound(f"There is no message {missing[0]}. `memtether search --messages` shows their ids.")
            only_here = [memories.require(db, each) for each in erasure.stated_only_in(db, said)]
            ids = [row["id"] for row in only_here if row["status"] in UNBELIEVED or row["forgotten_at"]]
            stated = [memories.get(db, each) for each in forgetting.stated_by(db, said) if each not in ids]
            texts = self._destroy(db, ids, said)
        left = [_memory_named(row, "came from") for row in stated if row and self._may_see(row)]
        return Erasure(len(ids), len(said), _places(left) + self._clear_files(texts), left)

    def forgotten(self, namespace: str | None = None) -> Forgotten:
        """What users have asked to have forgotten and nobody has erased, latest first, in one namespace or in all."""
        self.principal.require_admin()
        name = namespace and self._namespace(namespace)
        self._prepare()
        with self._engine.database.read() as db:
            return Forgotten(
                [self._memory(row) for row in forgetting.forgotten_memories(db, name)],
                [self._message(row) for row in forgetting.forgotten_messages(db, name)],
            )

    def erase_forgotten(self, namespace: str | None = None) -> Erasure:
        """Destroy all that `forgotten` lists."""
        self.principal.require_admin()
        name = namespace and self._namespace(namespace)
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            ids = [row["id"] for row in forgetting.forgotten_memories(writer.db, name)]
            said = [row["id"] for row in forgetting.forgotten_messages(writer.db, name)]
            if not ids and not said:
                return Erasure(0, 0, [])
            texts = self._destroy(writer.db, ids, said)
        return Erasure(len(ids), len(said), self._clear_files(texts))

    def erase_conversation(self, conversation: str, namespace: str | None = None) -> Erasure:
        """Destroy a conversation's messages, and the memories that were said nowhere else."""
        name = checks.text(conversation, "A conversation", limits.CONTENT_CHARS)
        return self._erase_place(self._namespace(namespace), name)

    def erase_namespace(self, namespace: str) -> Erasure:
        """Destroy everything in a namespace."""
        return self._erase_place(self._namespace(checks.name(namespace, "A namespace")), None)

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
            disputes.bring_back_replaced(writer, set(added))
            with self._deleting(db):
                erasure.delete(db, added, said)
            erasure.forget_import(db, id)
        return Erasure(len(added), len(said), self._clear_files())

    def _erase_place(self, namespace: str, conversation: str | None) -> Erasure:
        self.principal.require_admin()
        self._prepare()
        self._engine.journal.flush()
        with self._writing() as writer:
            ids, said = erasure.clear_place(writer.db, namespace, conversation)
            if not ids and not said:
                place = f"namespace {namespace!r}" if conversation is None else f"conversation {conversation!r}"
                raise NotFound(f"There is nothing in the {place}. Check its name.")
            said = list({*said, *erasure.source_messages(writer.db, ids)})
            texts = self._destroy(writer.db, ids, said, self._eraser(writer.db).place_mark(namespace, conversation))
        return Erasure(len(ids), len(said), self._clear_files(texts))

    def _repeats(self, eraser: Eraser, texts: Sequence[Text]) -> list[Repeat]:
        """What still says an erased text, and was not the caller's to destroy unasked."""
        places = []
        for _, text in texts:
            places += [
                _memory_named(row, "repeats") for row in eraser.mentioning("memories", text) if self._may_see(row)
            ]
            places += [_message_named(row) for row in eraser.mentioning("messages", text) if self._may_erase(row)]
        return list(dict.fromkeys(places))

    def _destroy(self, db: Connection, ids: Sequence[str], said: Sequence[int], *places: str) -> list[Text]:
        """Delete for good: the same words are not captured again, and no restore brings them back."""
        eraser = self._eraser(db)
        marks = [*places, *map(eraser.message_mark, erasure.said(db, said))]
        with self._deleting(db):
            texts = eraser.destroy(ids, said)
        tombstones = {eraser.tombstone(*text) for text in texts}
        erasure.bury(db, tombstones)
        erasure_log.append(db, self._engine.database.path, ids, marks, tombstones)
        return texts

    @contextlib.contextmanager
    def _deleting(self, db: Connection) -> Iterator[None]:
        labels = registry.labels_stamp(db)
        yield
        if registry.labels_stamp(db) != labels:  # a scorer that was trained on a label holds its vector
            for scorer in (file for pattern in _SCORERS for file in (self.home / CACHE).glob(pattern)):
                with explained(scorer):
                    scorer.unlink(missing_ok=True)
        upkeep.mark_unscrubbed(db)

    def _clear_files(self, erased: Sequence[Text] = ()) -> list[str]:
        """Clear deleted bytes out of the files, and name each place that may still hold them."""
        database, again = self._engine.database, "run `memtether compact`."
        held = [f"The projection in {path}, which could not be rewritten." for path in self._refresh_projections()]
        own = clean_own_backups(self._engine, erased) if erased else {}
        held += [f"The backup {path}, which could not be cleaned. {error}" for path, error in own.items() if error]
        try:
            if not self._scrub():
                held.append(f"{database.path} and its WAL, which another program is reading. Close it and {again}")
        except StorageError as error:
            held.append(f"The unused space in {database.path}. {error} Then {again}")
        backups = sorted(path for path in (database.path.parent / BACKUPS).rglob("*") if path.is_file())
        with database.read() as db:
            backups += [path for name in sql.meta_under(db, BACKUP_NOTE) if (path := Path(name)).exists()]
        return held + [f"The backup {path}." for path in dict.fromkeys(backups) if path not in own]


def _message_ids(id: int | Sequence[int]) -> list[int]:
    ids = list(id) if isinstance(id, Sequence) else [id]
    if not 0 < len(ids) <= _MOST_IDS:
        raise InvalidInput(f"Name from 1 to {_MOST_IDS:,} messages.")
    return list(dict.fromkeys(checks.count(each, "A message's id", 0, 2**62) for each in ids))


def _places(repeats: list[Repeat]) -> list[str]:
    named = [repeat.place for repeat in repeats[:_REPEATS_NAMED]]
    more = len(repeats) - len(named)
    return named + ([f"{more} more that repeat it. Search for its words."] if more else [])


def _memory_named(row: Row, relation: str) -> Repeat:
    return Repeat(row["id"], f"The memory {row['id']}, which {relation} it. Erase that too.")


def _message_named(row: Row) -> Repeat:
    id = row["id"]
    place = f"in the conversation {shorten(row['conversation'], 60)!r} of the namespace {row['namespace']!r}"
    return Repeat(id, f"The message {id} {place}, which repeats it. `memtether erase --message {id}` erases it.")
