"""Sorting the files of a folder or zip into the export itself and what merely came with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from memtether.errors import InvalidInput
from memtether.formats import formats, parts, workbooks
from memtether.formats.choices import Ambiguous
from memtether.formats.containers import Unpacker
from memtether.formats.files import File
from memtether.formats.formats import Format
from memtether.models import Skipped
from memtether.reasons import say

_DEEPEST_ZIP = 3
_OTHER_FILE = Skipped(say("other_file"))


@dataclass(slots=True)
class Survey:
    """`loose` files lie in the folder or zip itself, and `packed` ones in zips inside it."""

    unpacker: Unpacker = field(default_factory=Unpacker)
    loose: dict[Format, list[File]] = field(default_factory=dict)
    packed: dict[Format, list[File]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    manifests: list[parts.Manifest] = field(default_factory=list)
    failures: list[InvalidInput] = field(default_factory=list)
    others: int = 0

    def add(self, files: Iterable[File], depth: int = 0) -> None:
        for file in files:
            name = PurePath(file.name).name
            self.names.add(name)
            try:
                self._sort(file, depth)
            except parts.Manifest as manifest:
                self.manifests.append(manifest)
            except formats.UnknownKind:
                self.others += 1
            except InvalidInput as error:
                is_notes = file.suffix in (".md", ".txt")
                if name.lower().startswith("conversations") and not is_notes:  # the export, and not an attachment
                    raise
                self.failures.append(error)

    def _sort(self, file: File, depth: int) -> None:
        if not formats.may_hold_records(file):
            self.others += 1
        elif file.suffix in workbooks.SUFFIXES:
            self.add(self.unpacker.members(file), depth)
        elif file.suffix == ".zip" and depth < _DEEPEST_ZIP:
            self.add(self.unpacker.members(file), depth + 1)
        else:
            (self.packed if depth else self.loose).setdefault(formats.recognise(file), []).append(file)

    def choose(self, path: Path) -> tuple[Format, list[File], list[Skipped]]:
        """The export's format, its files, and a reason for each other file."""
        found = self._candidates()
        kind = next((kind for kind in formats.FORMATS if kind in found), None)
        undownloaded = [manifest for manifest in self.manifests if manifest.has_links]
        if undownloaded and kind in (None, *formats.GENERIC):
            raise undownloaded[0]
        if kind is None:
            raise self._why_empty(path)
        if kind is formats.BACKUP:
            raise InvalidInput(f"{path} holds a MemTether backup. Import {found[kind][0].name} itself, unzipped.")
        left_out = [_OTHER_FILE] * self.others + [Skipped(str(error)) for error in self.failures]
        for other, files in (*self.loose.items(), *self.packed.items()):
            if other is not kind:
                left_out += [Skipped(f"a file in another format ({other.label}): import it on its own")] * len(files)
        unused = len(self.loose.get(kind, [])) + len(self.packed.get(kind, [])) - len(found[kind])
        return kind, found[kind], left_out + [Skipped(say("nested_zip"))] * unused

    def _candidates(self) -> dict[Format, list[File]]:
        """Any zip may hold notes or a table, so beside loose files only the formats of other programs count."""
        found = dict(self.loose)
        for kind, files in self.packed.items():
            if kind not in formats.GENERIC or not self.loose:
                found[kind] = [*found.get(kind, []), *files]
        return found

    def _why_empty(self, path: Path) -> InvalidInput:
        answerable = [failure for failure in self.failures if isinstance(failure, Ambiguous)]
        nothing = InvalidInput(f"{path} holds no file to import. {formats.SUPPORTED}")
        return [*answerable, *self.failures, *self.manifests, nothing][0]
