"""The most useful memories within a budget, and the Markdown files in which they are kept fresh."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtether.engine import checks
from memtether.engine.call import Call, Namespaces
from memtether.engine.caller import HOUSEKEEPER, Caller
from memtether.engine.placement import is_out_of_place
from memtether.engine.problems import Problems
from memtether.errors import NotFound
from memtether.formats import projection
from memtether.formats.exporters import with_every_author
from memtether.models import Memory, Projection
from memtether.namespaces import is_project
from memtether.recall import block
from memtether.store import Database, memories, registry
from memtether.store.records import ProjectionRecord
from memtether.text import count_tokens


@dataclass(frozen=True)
class Projections:
    database: Database
    problems: Problems
    call_by: Callable[[Caller], Call]

    def digest(self, call: Call, namespace: Namespaces, max_tokens: int) -> list[Memory]:
        reader, room = call.by(call.caller.as_client()), checks.size(max_tokens, "max_tokens")
        with self.database.read() as db:
            scope = reader.scope(namespace)
            found = memories.most_useful(db, scope, call.now, room // 10)
            found = [row for row in found if not is_out_of_place(db, reader, scope, row)]
        kept = []
        for memory in map(reader.memory, found):
            size = count_tokens(block.line(memory.type, memory.valid_from, memory.content))
            if size <= room:
                kept.append(memory)
                room -= size
        return kept

    def add(self, call: Call, path: str | os.PathLike[str], namespaces: Namespaces, max_tokens: int) -> None:
        file, names = Path(path).expanduser().absolute(), call.scope(namespaces).namespaces
        max_tokens = checks.count(max_tokens, "max_tokens", 1, 100_000)
        projection.write_block(file, self.for_file(call, names, max_tokens), max_tokens)
        with self.database.write() as db:
            registry.save_projection(db, ProjectionRecord(str(file), names, max_tokens))

    def for_file(self, call: Call, namespaces: Sequence[str], max_tokens: int) -> list[Memory]:
        """A project's file is committed and read by others: it holds nothing personal, and says who said what."""
        found = self.digest(call, namespaces, max_tokens)
        if all(is_project(call.namespace(name)) for name in namespaces):
            found = [memory for memory in found if not memory.personal]
        return with_every_author(found, call.settings.name)

    def listed(self) -> list[Projection]:
        with self.database.read() as db:
            return [Projection(row.path, list(row.namespaces), row.max_tokens) for row in registry.projections(db)]

    def remove(self, path: str | os.PathLike[str]) -> None:
        file = Path(path).expanduser().absolute()
        with self.database.write() as db:
            if not registry.delete_projection(db, str(file)):
                raise NotFound(f"Nothing is projected into {file}.")
            if file.exists():
                projection.remove_block(file)

    def refresh(self) -> list[str]:
        """Rewrite each projected block, and return the files for which that failed."""
        failed = []
        for each in self.listed():
            part = f"projecting to {each.path}"
            with self.problems.reporting(part):
                found = self.for_file(self.call_by(HOUSEKEEPER), each.namespaces, each.max_tokens)
                if Path(each.path).exists():  # a file that its owner has deleted stays deleted
                    projection.write_block(Path(each.path), found, each.max_tokens)
            if part in self.problems:
                failed.append(each.path)
        return failed
