"""Files in and out: other tools' exports, and our own."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, get_args

from memtether.errors import InvalidInput, StorageError
from memtether.home import CONFIG_FILE, KEY_FILE
from memtether.hub.importing import Importing
from memtether.models import UNBELIEVED, USER_ID, ImportedMemory, ImportRecord, ImportSummary, Memory, Status
from memtether.store import dump, memories, sql
from memtether.store.migrate import BACKUP_NOTE

if TYPE_CHECKING:
    from memtether.importers import Export, Progress

EXPORT_FORMATS = ("jsonl", "markdown", "csv")


class Transfer(Importing):
    def import_file(
        self,
        path: str | os.PathLike[str],
        namespace: str | None = None,
        *,
        day_first: bool | None = None,
        encoding: str | None = None,
        on_progress: "Progress | None" = None,
    ) -> ImportSummary:
        """Import a file, folder or zip of any known format. A damaged one changes nothing.

        Our own JSONL is restored into an empty home; that cannot be undone, so its summary has no id.
        A file that reads two ways raises `memtether.importers.Ambiguous`, which holds the choices.
        `on_progress` is told how much is done and of how much, once the file has been checked.
        """
        from memtether.importers import open_export, preview

        self.principal.require_admin()  # it reads this machine's files
        self._namespace(namespace)
        zone, excluded = self.settings.zone, self.settings.privacy.excluded_folders
        export = open_export(path, day_first=day_first, encoding=encoding, zone=zone, excluded_folders=excluded)
        if export.is_backup:
            return self._restore_dump(export, namespace, on_progress)
        found = preview(export)  # so that a fault near the end is met before the first write
        if not found.messages + found.memories:
            return ImportSummary("", skipped=found.skipped, warnings=found.warnings)
        total = found.messages + found.memories + sum(found.skipped.values())

        def records() -> Iterator[ImportRecord]:
            for done, record in enumerate(export.records()):
                if on_progress:
                    on_progress(done, total)
                yield _placed(record, namespace, has_several_users=len(found.users) > 1)

        summary = self.import_records(records(), namespace, source=export.source, label=export.path.resolve().name)
        summary.warnings += found.warnings
        if on_progress:
            on_progress(total, total)
        return summary

    def export(self, file: str | os.PathLike[str] | TextIO, format: str = "jsonl", namespace: str | None = None) -> int:
        """Write every namespace, or one, to a path or an open text file. Returns the number of memories written."""
        self.principal.require_admin()
        if format not in EXPORT_FORMATS:
            raise InvalidInput(f"{format!r} is not an export format. Use one of: {', '.join(EXPORT_FORMATS)}.")
        if namespace is not None and (namespace := self._namespace(namespace)) not in self.namespaces():
            raise InvalidInput(f"There is no namespace {namespace!r}. There are: {', '.join(self.namespaces())}.")
        self._prepare()
        if not isinstance(file, str | os.PathLike):
            return self._write(file, format, namespace)
        target = self._export_target(file)
        with _replacing(target) as draft:
            count = self._write(draft, format, namespace)
        with self._engine.reporting("noting the export"), self._engine.database.write() as db:
            sql.set_meta(db, f"{BACKUP_NOTE}{target}", target)  # so that an erase can name it
        return count

    def _export_target(self, file: str | os.PathLike[str]) -> Path:
        target, database = Path(file).expanduser().resolve(), self._engine.database.path.resolve()
        own = [
            self.home / CONFIG_FILE,
            self.home / KEY_FILE,
            database,
            Path(f"{database}-wal"),
            Path(f"{database}-shm"),
        ]
        if target in map(Path.resolve, own):
            raise InvalidInput(f"{target} is one of MemTether's own files. Name another.")
        if target.exists() and not target.is_file():
            raise InvalidInput(f"{target} is a folder or a device. Name a file.")
        return target

    def _write(self, file: TextIO, format: str, namespace: str | None) -> int:
        from memtether import exporters

        self._engine.journal.flush()
        with self._engine.database.read() as db:
            if format == "jsonl":
                file.writelines(f"{line}\n" for line in dump.lines(db, namespace))
                return dump.count_memories(db, namespace)
            found = self._every_memory([namespace] if namespace else self.namespaces())
            return exporters.write_csv(found, file) if format == "csv" else exporters.write_markdown(found, file)

    def _every_memory(self, namespaces: list[str]) -> Iterator[Memory]:
        believed = [status for status in get_args(Status) if status not in UNBELIEVED]
        for namespace in namespaces:
            with self._engine.database.read() as db:
                found = memories.listed(db, self._scope(namespace), believed, None)
            yield from map(self._memory, reversed(found))

    def _restore_dump(self, export: "Export", namespace: str | None, on_progress: "Progress | None") -> ImportSummary:
        from memtether.importers.backup import dump_lines

        (file,) = export.files
        if namespace is not None:
            raise InvalidInput(
                f"{file.name} is a backup, which keeps its own namespaces. Import it without naming one."
            )
        self._engine.journal.flush()
        with self._engine.database.write() as db:
            if not dump.is_empty(db):
                raise InvalidInput(
                    f"{file.name} is a backup, and {self.home} is already in use. Set MEMTETHER_HOME to a new folder "
                    "and import it there. To add its memories to this home, export them from there as CSV."
                )
            try:
                counts = dump.restore(db, dump_lines(file, on_progress))
            except InvalidInput as error:
                raise type(error)(f"Cannot restore {file.name}: {error} Nothing was changed.") from None
            sql.set_meta(db, "generation", sql.new_id())  # other processes drop their caches
        self._prepare(vectors=True)
        if on_progress:
            on_progress(file.size, file.size)
        return ImportSummary("", counts["messages"], counts["memories"])


def _placed(record: ImportRecord, namespace: str | None, *, has_several_users: bool) -> ImportRecord:
    """A namespace that the caller names overrides the file's. A file's only user is the one who imports it."""
    if not isinstance(record, ImportedMemory):
        return record
    owner = record.attributes.get(USER_ID) if has_several_users else record.owner
    return replace(record, namespace=None if namespace else record.namespace, owner=owner)


@contextlib.contextmanager
def _replacing(target: Path) -> Iterator[TextIO]:
    """An owner-only file that takes the target's place only once it is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".memtether-") as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise StorageError(f"Cannot write {target}: {error.strerror}. Mend that, or name another file.") from error
