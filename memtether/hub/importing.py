"""Bringing existing history in, batch by batch, so that an interrupted import can resume."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from memtether import limits
from memtether.capture import statements_to_score
from memtether.clock import from_micros, to_micros
from memtether.errors import InvalidInput
from memtether.hub import checks, standing
from memtether.hub.batch import Batch
from memtether.hub.capturing import Capturing, Incoming
from memtether.hub.listing import Listing
from memtether.hub.model_slot import embedded_ahead
from memtether.hub.settling import Draft, Settled
from memtether.models import USER_ID, Import, ImportedMemory, ImportedMessage, ImportRecord, ImportSummary, Skipped
from memtether.privacy import WITHHELD, redact, storable
from memtether.store import erasure, messages, registry, sql

_BATCH = 64
_CONFIDENCE = 0.85  # of a ready-made memory: the user's next word on the matter replaces it unasked


class _Admitted(NamedTuple):
    incoming: list[Incoming]
    ready_made: list[tuple[str, Draft, bool]]


class Importing(Capturing):
    def import_messages(self, messages: Iterable[Mapping[str, object]], namespace: str | None = None) -> ImportSummary:
        """Import chat messages in the plain format, with their own dates. A malformed one stops it before it starts."""
        from memtether.importers import plain_message

        zone = self.settings.zone
        return self.import_records([plain_message(message, zone=zone) for message in messages], namespace)

    def import_records(
        self,
        records: Iterable[ImportRecord],
        namespace: str | None = None,
        *,
        source: str = "import",
        label: str = "messages",
    ) -> ImportSummary:
        """Import what a reader yields. Whatever was imported before is left out.

        Unless a namespace is named, what was said in a git repository goes to that project's, as it does from a hook.
        """
        from memtether.importers.discretion import without_answers_to_secrets, without_forgotten
        from memtether.importers.folders import placer
        from memtether.importers.typed import as_typed

        self.principal.require_writer()
        target, source = self._namespace(namespace), checks.name(source, "A source")
        label = redact(checks.text(label, "A label", limits.CONTENT_CHARS))
        self._prepare(vectors=True)
        importer = self if self.principal.namespaces is not None else self._as(replace(self.principal, name=source))
        source = importer.principal.name
        with self._engine.database.read() as db:
            resumed = registry.unfinished_import(db, label, target, source)
            listed = registry.ready_made_by(db, resumed["id"]) if resumed else []
        summary = ImportSummary(resumed["id"] if resumed else sql.new_id())
        listing = Listing(resumed["started_at"] if resumed else self._engine.now(), set(listed))
        entry = {"id": summary.id, "label": label, "namespace": target, "source": source, "started_at": listing.began}
        by_project = namespace is None and self.principal.namespaces is None
        place = placer(self.settings.privacy.excluded_folders, by_project=by_project)
        remaining = without_forgotten(without_answers_to_secrets(map(as_typed, records)))
        chunks = iter(lambda: list(itertools.islice(remaining, _BATCH)), [])
        batches = (importer._admit(chunk, target, summary, listing, place) for chunk in chunks)
        with closing(embedded_ahead(batches, self._engine.embedder, self._texts_to_embed)) as ready:
            for batch in ready:
                with self._transaction(durable=False) as writer:
                    registry.open_import(writer.db, entry)
                importer._import_batch(batch, summary)
        while left := self._left_queued(summary.id):
            _count(summary, itertools.chain(*importer._capture(left, llm=self._llm, lease=False).values()))
        with self._transaction() as writer:
            registry.close_import(writer.db, summary.id, writer.now)
            sql.set_meta(writer.db, "tidied_at", None)  # imported progress may already be past its TTL
        return summary

    def imports(self) -> list[Import]:
        """The imports on record, latest first."""
        self.principal.require_admin()
        zone = self.settings.zone
        with self._engine.database.read() as db:
            return [
                Import(**{**row, **{name: from_micros(row[name], zone) for name in ("started_at", "finished_at")}})
                for row in registry.imports(db)
            ]

    def _left_queued(self, import_id: str) -> list[int]:
        with self._engine.database.read() as db:
            return messages.queued_by_import(db, import_id, _BATCH)

    def _admit(
        self,
        records: list[ImportRecord],
        namespace: str,
        summary: ImportSummary,
        listing: Listing,
        place: Callable[[str], str | Skipped | None],
    ) -> _Admitted:
        """Check and redact some records. Nothing is stored yet."""
        batch = _Admitted([], [])
        for record in records:
            try:
                if isinstance(record, Skipped):
                    _skip(summary, record)
                elif isinstance(project := place(record.folder or ""), Skipped):
                    _skip(summary, project)
                elif isinstance(record, ImportedMemory):
                    _note_project(summary, project)
                    batch.ready_made.append(self._imported_memory(record, project or namespace, summary.id, listing))
                else:
                    _note_project(summary, project)
                    said = replace(self._imported_message(record, namespace, summary.id), at_work=bool(record.folder))
                    batch.incoming.append(
                        replace(said, namespace=project, personal_namespace=namespace) if project else said
                    )
            except InvalidInput as error:
                _skip(summary, Skipped(str(error)))
        return batch

    def _texts_to_embed(self, batch: _Admitted) -> list[str]:
        with self._engine.database.read() as db:
            said = [each.text for each in batch.incoming if not messages.is_seen(db, each.identity or "")]
            listed = [draft.content for identity, draft, _ in batch.ready_made if not messages.is_seen(db, identity)]
        return [*said, *listed, *statements_to_score(said, self.settings.extraction)]

    def _import_batch(self, batch: _Admitted, summary: ImportSummary) -> None:
        incoming, ready_made = batch
        if incoming:
            with self._transaction(durable=False) as writer:
                taken = [id for each in incoming if (id := self._take(writer, each)) is not None]
                registry.count_imported(writer.db, summary.id, len(taken), 0)
            summary.messages += len(taken)
            summary.already_known += len(incoming) - len(taken)
            _count(summary, itertools.chain(*self._capture(taken, llm=self._llm).values()))
        if ready_made:
            self._store_ready_made(ready_made, summary)

    def _imported_message(self, record: ImportedMessage, namespace: str, import_id: str) -> Incoming:
        engine = self._engine
        text = checks.text(record.text, "A message").strip()
        if not text:
            raise InvalidInput("A message is empty.")
        if storable(text) == WITHHELD:
            raise InvalidInput("off the record")
        ref, conversation, speaker = (
            value and checks.text(value, "A message's id, session or speaker", limits.CONTENT_CHARS)
            for value in (record.ref, record.conversation, record.speaker)
        )
        said_at, written = to_micros(record.time, self.settings.zone), _as_written(record.time)
        identity = engine.digest("import", namespace, self.principal.name, conversation, ref or (text, written))
        said_at = engine.now() if said_at is None else min(said_at, engine.now())
        stored = engine.guard.admit(text)[0]
        conversation, speaker = (value and redact(value) for value in (conversation, speaker))  # a title is text too
        return Incoming(stored, namespace, conversation or "", said_at, identity, ref, speaker, import_id=import_id)

    def _imported_memory(
        self, record: ImportedMemory, namespace: str, import_id: str, listing: Listing
    ) -> tuple[str, Draft, bool]:
        """Its identity, its draft, and whether its type is still to be picked."""
        engine = self._engine
        content, zone = checks.content(record.content), self.settings.zone
        start, end = to_micros(record.time, zone), to_micros(record.valid_to, zone)
        author = self._author(record.owner)
        namespace = self._namespace(record.namespace or namespace)
        whose = [record.owner] if record.owner else []
        identity = engine.digest("import", namespace, self.principal.name, content, _as_written(record.time), *whose)
        if start is None:
            start = listing.start(end)
        if end is not None and end <= start:
            raise InvalidInput("A memory ends before it starts.")
        stored, attributes = engine.guard.admit(content, checks.attributes(record.attributes))
        draft = Draft(stored, checks.memory_type(record.type or "fact"), namespace, _CONFIDENCE, start, start, author)
        draft.valid_to, draft.attributes, draft.import_id = end, attributes, import_id
        draft.tags, draft.listing, draft.settled = self._stamped(record.tags), listing, record.settled
        if record.owner and USER_ID in record.attributes:  # "Lives in Porto" is about them, like their own words
            draft.speaker = redact(record.owner)
        draft.standing = "rule_file" if record.standing else None
        return identity, draft, record.type is None

    def _store_ready_made(self, ready_made: list[tuple[str, Draft, bool]], summary: ImportSummary) -> None:
        engine = self._engine
        with engine.database.read() as db:
            fresh = {
                identity: (draft, untyped)
                for identity, draft, untyped in ready_made
                if not messages.is_seen(db, identity)
                and not erasure.is_buried(db, self._tombstone(draft.namespace, draft.content))
            }
        summary.already_known += len(ready_made) - len(fresh)
        described = engine.extractor.describe([draft.content for draft, _ in fresh.values()])
        for (draft, untyped), traits in zip(fresh.values(), described, strict=True):
            draft.standing = draft.standing or standing.on_request(traits, None if untyped else draft.type)
            if untyped:
                draft.type = "fact" if draft.standing and traits.type == "progress" else traits.type
            self.principal.require_type(draft.type)
        batch = Batch(engine, [draft for draft, _ in fresh.values()])
        with self._writing() as writer:
            for identity in fresh:
                messages.first_sight(writer.db, identity, summary.id)
            settled = batch.store(writer)
            registry.count_imported(writer.db, summary.id, 0, sum(each.created for each in settled))
        summary.already_known += sum(not each.created for each in settled)
        _count(summary, settled)


def _as_written(time: datetime | None) -> int | None:
    """What identifies a record's time. One on the wall clock is the same record in whatever zone it is imported."""
    on_wall_clock = isinstance(time, datetime) and isinstance(time.tzinfo, ZoneInfo)
    return to_micros(time.replace(tzinfo=None) if time and on_wall_clock else time, UTC)


def _note_project(summary: ImportSummary, project: str | None) -> None:
    if project and project not in summary.projects:
        summary.projects.append(project)


def _skip(summary: ImportSummary, skipped: Skipped) -> None:
    summary.skipped[skipped.reason] = summary.skipped.get(skipped.reason, 0) + 1


def _count(summary: ImportSummary, settled: Iterable[Settled]) -> None:
    for each in settled:
        summary.memories += each.created
        summary.replacements += each.replacements
