"""The SQLite file: connections, transactions, and what its failures mean."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from memtether.errors import StorageError
from memtether.store.sql import Connection, scalar
from memtether.store.sqlite import migrate

_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is working and has free space, and try again.",
    sqlite3.SQLITE_READONLY: "Make the file and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "Check that its folder exists and is writable.",
    sqlite3.SQLITE_PERM: "Make the file and its folder writable.",
    sqlite3.SQLITE_CORRUPT: "The file is damaged. Bring back a backup with `memtether restore FILE`.",
    sqlite3.SQLITE_NOTADB: "The file is damaged. Bring back a backup with `memtether restore FILE`.",
    sqlite3.SQLITE_BUSY: "Another program has held it too long. Close that, or raise storage.busy_timeout_seconds.",
}


class Busy(StorageError):
    """Another writer held the lock for longer than the caller would wait."""


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure of the file or the disk into an error that names the remedy."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code not in _REMEDIES:
            raise
        kind = Busy if code == sqlite3.SQLITE_BUSY else StorageError
        raise kind(f"Cannot use {path}: {error}. {_REMEDIES[code]}") from error
    except BrokenPipeError:
        raise  # whoever was reading an export has stopped; the file is fine
    except OSError as error:
        raise StorageError(
            f"Cannot use {error.filename or path}: {error.strerror}. Mend that and try again."
        ) from error


class Database:
    """One file, shared by any number of threads and processes.

    A transaction opened inside another on the same thread joins it. The live file is never opened but through
    SQLite, because closing any other handle on it would drop this process's locks.
    """

    def __init__(self, path: Path, busy_timeout: float) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise StorageError(f"SQLite {sqlite3.sqlite_version} is too old. Use a Python built with 3.35 or later.")
        self.path = path
        self._timeout = busy_timeout
        self._idle: list[Connection] = []
        self._thread = threading.local()
        self._writer = threading.Lock()  # threads wait their turn here; SQLite's own wait is a sleeping poll
        self._closed = False
        with explained(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)
        try:
            with self.connection() as db:
                migrate.upgrade(db, path)
        except StorageError:
            self.close()
            raise

    @contextlib.contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection outside any transaction."""
        if self._closed:
            raise StorageError("This Hub is closed. Open another with Hub.open().")
        with explained(self.path):
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                if db.in_transaction:
                    db.rollback()
                self._idle.append(db)
                if self._closed:
                    self.close()

    @contextlib.contextmanager
    def committed(self) -> Iterator[Connection]:
        """A snapshot of what has been committed, even on a thread that is in the middle of a write."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextlib.contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot. It never waits for a writer."""
        if joined := getattr(self._thread, "writing", None) or getattr(self._thread, "reading", None):
            yield joined
            return
        with self.committed() as db:
            self._thread.reading = db
            try:
                yield db
            finally:
                self._thread.reading = None

    @contextlib.contextmanager
    def write(self, *, durable: bool = True, patience: float | None = None) -> Iterator[Connection]:
        """A transaction that holds the write lock and commits at the end.

        One that is not `durable` outlives a crash of the process but maybe not a power cut, which suits logs.
        `patience` is how many seconds to wait for the lock before raising Busy.
        """
        if joined := getattr(self._thread, "writing", None):
            yield joined
            return
        patience = self._timeout if patience is None else max(patience, 0)
        if not self._writer.acquire(timeout=patience):
            raise Busy(f"Cannot use {self.path}: it is busy. {_REMEDIES[sqlite3.SQLITE_BUSY]}")
        try:
            with self.connection() as db:
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                with self.waiting(db, patience):
                    db.execute("BEGIN IMMEDIATE")
                migrate.refuse_newer(scalar(db, "PRAGMA user_version"), self.path)  # upgraded since it was opened
                self._thread.writing = db
                yield db
                db.commit()
        finally:
            self._thread.writing = None
            self._writer.release()

    @contextlib.contextmanager
    def waiting(self, db: Connection, seconds: float) -> Iterator[None]:
        """Wait this long for locks, in place of the configured time."""
        db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        try:
            yield
        finally:
            db.execute(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")

    def close(self) -> None:
        self._closed = True
        idle, self._idle = self._idle, []
        for db in idle:
            db.close()

    def _connect(self) -> Connection:
        db = sqlite3.connect(self.path, self._timeout, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA journal_size_limit = 16777216")
        return db
