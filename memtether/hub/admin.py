"""Running a home: the worker, health, settings, projections, backups and compaction."""

import json
import os
import threading
from collections.abc import Mapping
from pathlib import Path

from memtether import spool
from memtether.clock import DAY, from_micros, to_micros
from memtether.config import ConfigFile, database_path, describe_settings
from memtether.errors import InvalidInput, NotFound, StorageError
from memtether.home import KEY_FILE, find_home
from memtether.hub import checks
from memtether.hub.base import Namespaces
from memtether.hub.eraser import Eraser
from memtether.hub.forgetting import Forgetter
from memtether.hub.injecting import Injecting
from memtether.models import Health, Projection
from memtether.privacy import Guard
from memtether.store import Connection, erasure_log, messages, migrate, registry, sql, upkeep
from memtether.store.database import explained
from memtether.store.erasure import Living
from memtether.store.restoring import restore
from memtether.store.versions import Writer
from memtether.text import search_text

_STALE_QUEUE = DAY // 24
_CLOCK_TOLERANCE = DAY // 288
_SHORTEST_PAUSE = 0.05
_SECRET_SETTINGS = ("http.access_token", "upstreams")


class Admin(Injecting):
    def warm_up(self) -> None:
        """Load the model, capture's scorer and the default namespace now, and not during the first request."""
        engine = self._engine
        if model := engine.slot.start(self.settings.embedding.model):
            self._prepare()
            engine.index.scan("memories", [self.default_namespace], model, None, ())  # while the model loads
        self.context("hello 你好", record=False)
        if not engine.slot.is_coming(self.settings.embedding.model):
            engine.extractor  # noqa: B018 - it is built on first use
            # Only a write needs the judge, so the service does not wait for it.
            # An exit does, since ending a thread inside ONNX Runtime aborts the process.
            threading.Thread(target=engine.judge.load, name="load judge", daemon=False).start()

    def start_worker(self) -> None:
        """Capture, index and keep house in a background thread until the Hub is closed."""
        if not self._engine.worker:
            self._engine.worker = threading.Thread(target=self._work, name="worker", daemon=True)
            self._engine.worker.start()

    def _work(self) -> None:
        engine, projected = self._engine, None
        while not engine.closing.wait(max(self.settings.extraction.batch_window_seconds, _SHORTEST_PAUSE)):
            with engine.surviving("housekeeping"):
                self._do_chores()
                engine.journal.flush()
            while not engine.closing.is_set() and self._work_once():
                pass
            if engine.recorded_at != projected:
                with engine.surviving("projecting"):
                    self._refresh_projections()
                    projected = engine.recorded_at

    def _work_once(self) -> bool:
        """Whether there was anything to do. Capture comes first, and its failure does not hold up indexing."""
        with self._engine.surviving("capture"):
            if self.capture_pending():
                return True
        with self._engine.surviving("indexing"):
            return bool(self.catch_up(seconds=1))
        return False

    def report_problem(self, part: str, problem: str | None) -> None:
        """Show a door's problem in health until None clears it."""
        self._engine.report(part, problem)

    def health(self) -> Health:
        """Whether memory works. It never waits for the model, and holds nothing that the user said."""
        engine, settings = self._engine, self.settings
        problems = [each for each in (engine.config.error, engine.slot.error) if each]
        queued = unindexed = pending = 0
        try:
            with engine.database.read() as db:
                backlog, (unindexed, pending) = messages.backlog(db), upkeep.counts(db)
                problems += engine.published() if settings.llm.base_url else []
                recorded_at = int(sql.meta(db, "recorded_at") or 0)
            if recorded_at - to_micros(engine.clock()) > _CLOCK_TOLERANCE:
                problems.append(
                    f"The clock is behind the last write, at {from_micros(recorded_at, self.settings.zone):%F %R}. "
                    "New writes are stamped with that time until it catches up. Check the clock."
                )
            queued = backlog["size"]
            if backlog["error"]:
                problems.append(f"Capture is failing, and {queued} messages are kept for later: {backlog['error']}")
            elif queued and engine.now() - backlog["oldest"] > _STALE_QUEUE:
                problems.append(f"{queued} messages are waiting to be captured. Start the service: `memtether serve`.")
        except StorageError as error:
            problems.append(str(error))
        problems = list(dict.fromkeys([*problems, *engine.problems.copy().values()]))
        embedder = engine.slot.get(settings.embedding.model, load=False)
        return Health(
            ok=not problems,
            problems=problems,
            config_version=settings.version,
            model=embedder.name if embedder else None,
            paused=settings.extraction.paused,
            queued_messages=queued + len(spool.waiting(self.home)),
            unindexed=unindexed if engine.slot.name(settings.embedding.model) else 0,
            pending_conflicts=pending,
        )

    def check(self) -> list[str]:
        """Read the whole file and list what is wrong with it or its indexes. It also proves that it can be written."""
        self.principal.require_admin()
        self._prepare()
        with self._transaction() as writer:
            return upkeep.faults(writer.db)

    def config_diff(self, changes: Mapping[str, object]) -> str:
        """What `configure` would do to config.yaml, as a unified diff."""
        self.principal.require_admin()
        return self._engine.config.diff(dict(changes))

    def configure(self, changes: Mapping[str, object]) -> None:
        """Set dotted keys in config.yaml, keeping its comments. Every running process follows."""
        self.principal.require_admin()
        before = describe_settings(self.settings)
        self._engine.config.apply(dict(changes))
        # Keys and tokens stay out of the log.
        logged = {key: value for key, value in changes.items() if key in before and key not in _SECRET_SETTINGS}
        if logged:
            entry = {"changes": sql.as_json(logged), "previous": sql.as_json({key: before[key][0] for key in logged})}
            with self._transaction() as writer:
                stamp = {"at": writer.now, "client": writer.client, "config_version": self.settings.version}
                sql.insert(writer.db, "config_log", {**entry, **stamp})

    def revert_config(self, id: int | None = None) -> dict[str, object]:
        """Put back the values that a logged change replaced, by default the last one's, and return them."""
        self.principal.require_admin()
        with self._engine.database.read() as db:
            if not (row := registry.config_change(db, id and checks.count(id, "An id", 0, 2**62))):
                raise NotFound("No such change of settings is on record, so there is nothing to revert.")
        previous: dict[str, object] = json.loads(row["previous"])
        self.configure(previous)
        return previous

    def pause(self) -> None:
        """Store nothing from chats until `resume`. Recall goes on."""
        self._prepare()  # what a hook left in the spool was said before the pause
        self.configure({"extraction.paused": True})

    def resume(self) -> None:
        self.configure({"extraction.paused": False})

    def add_projection(
        self, path: str | os.PathLike[str], namespaces: Namespaces = None, max_tokens: int = 1600
    ) -> None:
        """Write the most useful memories into a marked block of a Markdown file, and keep it fresh."""
        from memtether import projection

        self.principal.require_admin()
        file, names = Path(path).expanduser().absolute(), self._scope(namespaces).namespaces
        max_tokens = checks.count(max_tokens, "max_tokens", 1, 100_000)
        projection.write_block(file, self.digest(names, max_tokens), max_tokens)
        with self._transaction() as writer:
            registry.save_projection(writer.db, str(file), names, max_tokens)

    def projections(self) -> list[Projection]:
        self.principal.require_admin()
        with self._engine.database.read() as db:
            return [Projection(path, json.loads(names), size) for path, names, size in registry.projections(db)]

    def remove_projection(self, path: str | os.PathLike[str]) -> None:
        """Take the block out of a file, and stop keeping it fresh."""
        from memtether import projection

        self.principal.require_admin()
        file = Path(path).expanduser().absolute()
        with self._transaction() as writer:
            if not registry.delete_projection(writer.db, str(file)):
                raise NotFound(f"Nothing is projected into {file}.")
            if file.exists():
                projection.remove_block(file)

    def backup(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Copy the database while it is in use, by default into the `backups` folder beside it."""
        self.principal.require_admin()
        database = self._engine.database
        name = f"{database.path.stem}-{self._engine.clock():%Y%m%d-%H%M%S}-{sql.new_id()[:4]}.db"
        target = Path(path or database.path.parent / migrate.BACKUPS / name).expanduser().absolute()
        if target.is_dir():
            target /= name
        if target.exists():
            raise InvalidInput(f"{target} exists already. Name a new file.")
        self._engine.journal.flush()
        with database.connection() as db, explained(target):
            migrate.copy_to(db, target)
        with self._engine.reporting("noting the backup"), database.write() as db:
            sql.set_meta(db, f"{migrate.BACKUP_NOTE}{target}", target)  # so that an erase can name it
        return target

    @staticmethod
    def restore_backup(path: str | os.PathLike[str], home: str | os.PathLike[str] | None = None) -> Path | None:
        """Replace a home's database with a backup, in use or damaged, and return where its former contents went.

        What has been erased since the backup stays erased, and what has been forgotten stays forgotten.
        """
        folder = find_home(home)
        settings = ConfigFile(folder).settings
        target, guard = database_path(folder, settings), Guard(settings.privacy, folder / KEY_FILE)

        def erase_again(db: Connection, living: Living | None) -> bool:
            eraser = Eraser(db, guard.masked)
            erased = eraser.catch_up(erasure_log.read(target), living)
            if living:
                now = int(sql.meta(db, "recorded_at") or 0)
                writer = Writer(db, now, "restore", False, lambda text: search_text(guard.masked(text)))
                Forgetter(writer, eraser, owns_memory=bool, owns_message=lambda row: not living.has(row)).again(living)
            return erased

        return restore(Path(path).expanduser(), target, settings.storage.busy_timeout_seconds, erase_again)

    def keep_house(self) -> None:
        """Do any housekeeping that is due, as it is after a change of settings, without waiting for the worker."""
        self.principal.require_admin()
        self._do_chores()

    def compact(self) -> int:
        """Do the housekeeping now and give free space back. Returns the bytes saved."""
        self.principal.require_admin()
        with self._engine.database.read() as db:
            before = upkeep.size(db)[0]
        self._prepare()
        self._tidy(chores=True, patience=None)
        self._scrub_backups()
        self._scrub()
        with self._transaction() as writer:
            upkeep.log_size(writer.db, writer.now)
            return max(before - upkeep.size(writer.db)[0], 0)
