"""What all views of one Hub share: the files, the models and the caches."""

import contextlib
import functools
import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memtether.clock import Clock, to_micros
from memtether.config import ConfigFile, database_path
from memtether.embedding import Embedder
from memtether.errors import MemTetherError
from memtether.home import KEY_FILE, synced_folder
from memtether.hub.journal import Journal
from memtether.hub.model_slot import Loading, ModelSlot
from memtether.privacy import SEALED_MARK, Guard
from memtether.recall.index import Index
from memtether.settings import PrivacySettings, Settings
from memtether.store import Database, registry, sql, upkeep
from memtether.text import search_text

if TYPE_CHECKING:
    from memtether.capture import Extractor
    from memtether.conflicts import Judge

log = logging.getLogger(__name__)

CACHE = "cache"
_PROBLEM = "problem:"
_SHORT_TEXT = 4096


def cause_of(error: Exception) -> str:
    """A failure in words that are safe to show anywhere. A bug's own message could quote what the user said."""
    return str(error) if isinstance(error, MemTetherError) else f"{type(error).__name__}; the log has the details."


def salted(salt: bytes, *parts: object) -> str:
    return hashlib.blake2b(sql.as_json(parts).encode(errors="replace"), key=salt, digest_size=12).hexdigest()


class Engine:
    def __init__(self, home: Path, clock: Clock, loading: Loading, embedder: Embedder | None) -> None:
        self.home = home
        self.clock = clock
        self.config = ConfigFile(home)
        storage = self.settings.storage
        self.database = Database(database_path(home, self.settings), storage.busy_timeout_seconds)
        self.index = Index(self.database)
        self.journal = Journal(self.database)
        self.slot = ModelSlot(loading, embedder, self.masked)
        self.problems: dict[str, str] = {}  # by the part that has it
        self.worker: threading.Thread | None = None
        self.closing = threading.Event()
        self.generation: str | None = None
        self.recorded_at = 0
        self._guarded = self._guard_for(self.settings.privacy)
        self._extractor: tuple[object, Extractor] | None = None
        self._judge: tuple[object, Judge] | None = None
        self._building = threading.Lock()
        if folder := synced_folder(self.database.path):
            warning = f"The database is inside {folder}, and syncing a live SQLite file damages it. Move the home out."
            self.report("sync", warning)

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def guard(self) -> Guard:
        return self._guarded[0]

    def follow_privacy(self) -> None:
        if (privacy := self.settings.privacy) != self.guard.settings:
            self._guarded = self._guard_for(privacy)

    def _guard_for(self, privacy: PrivacySettings) -> tuple[Guard, Callable[[str], str]]:
        guard = Guard(privacy, self.home / KEY_FILE)
        if privacy.secret_field_keys and not (self.home / KEY_FILE).exists():
            with self.database.read() as db:
                # Where values are sealed already the key was lost, and a new one would only hide that.
                if not upkeep.holds_mark(db, SEALED_MARK):
                    guard.ensure_key()
        return guard, functools.lru_cache(maxsize=8192)(guard.masked)

    def masked(self, text: str) -> str:
        return self._guarded[1](text) if len(text) <= _SHORT_TEXT else self.guard.masked(text)

    def index_text(self, text: str) -> str:
        return search_text(self.masked(text))

    def now(self) -> int:
        """The clock's time, or the last recorded time if the clock has stepped back behind it."""
        return max(to_micros(self.clock()), self.recorded_at)

    def digest(self, *parts: object) -> str:
        """A salted fingerprint, for recognising something without keeping it."""
        return salted(self._salt, *parts)

    @functools.cached_property
    def _salt(self) -> bytes:
        with self.database.read() as db:
            return str(sql.meta(db, "salt")).encode()

    def reset_caches(self) -> None:
        """For when the file's contents were replaced as a whole."""
        self.index.clear()
        vars(self).pop("_salt", None)

    @property
    def embedder(self) -> Embedder | None:
        return self.slot.get(self.settings.embedding.model)

    @property
    def extractor(self) -> "Extractor":
        from memtether.capture import Example, Extractor

        embedder = self.embedder
        with self._building, self.database.read() as db:
            stamp = embedder, registry.labels_stamp(db)
            if not self._extractor or self._extractor[0] != stamp:
                corrections = [Example(row["text"], row["label"]) for row in registry.labels(db)]
                self._extractor = stamp, Extractor(embedder, self.home / CACHE, corrections)
            return self._extractor[1]

    @property
    def judge(self) -> "Judge":
        from memtether.conflicts import Judge

        embedder = self.embedder
        with self._building:
            if not self._judge or self._judge[0] is not embedder:
                self._judge = embedder, Judge(embedder, self.home / CACHE)
            return self._judge[1]

    def report(self, part: str, problem: str | None) -> None:
        """Log a problem once and show it in this process's health, until None clears it."""
        if problem is None:
            self.problems.pop(part, None)
        elif self.problems.get(part) != problem:
            self.problems[part] = problem
            log.error("%s", problem)

    def publish(self, part: str, problem: str | None) -> None:
        """Report a problem to every process, through the store."""
        self.report(part, problem)
        with self.database.read() as db:
            known = sql.meta(db, _PROBLEM + part)
        if known != problem:
            with self.database.write(durable=False) as db:
                sql.set_meta(db, _PROBLEM + part, problem)

    def published(self) -> list[str]:
        with self.database.read() as db:
            return sql.meta_under(db, _PROBLEM)

    @contextlib.contextmanager
    def reporting(self, part: str) -> Iterator[None]:
        """Run side work whose failure belongs in health, and must not fail the call that it rides on."""
        try:
            yield
        except MemTetherError as error:
            self.report(part, f"{part.capitalize()} failed. {error}")
        else:
            self.report(part, None)

    @contextlib.contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        """Run background work that must outlive even a bug. A failure that repeats is logged once."""
        try:
            yield
        except Exception as error:
            if self.problems.get(part) != (problem := f"{part.capitalize()} failed. {cause_of(error)}"):
                self.problems[part] = problem
                log.error("%s", problem, exc_info=not isinstance(error, MemTetherError))
        else:
            self.report(part, None)
