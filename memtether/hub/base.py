"""What every part of Hub stands on: opening, the caller's rights, transactions and turning rows into values."""

import contextlib
import copy
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from memtether import limits
from memtether.clock import Clock, from_micros, system_clock
from memtether.embedding import Embedder
from memtether.errors import NotFound, StaleVersion, Unavailable
from memtether.home import find_home
from memtether.hub import checks, standing
from memtether.hub.engine import Engine
from memtether.hub.model_slot import Loading
from memtether.hub.principal import Principal
from memtether.models import UNBELIEVED, Memory, Message
from memtether.privacy import SEALED_MARK
from memtether.settings import Settings
from memtether.store import Connection, Row, memories, sql
from memtether.store.scope import Reader, Scope
from memtether.store.versions import Writer

Namespaces = str | Sequence[str] | None


class Base:
    def __init__(self, engine: Engine, principal: Principal) -> None:
        self._engine = engine
        self.principal = principal

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        clock: Clock | None = None,
        *,
        client: str = "python",
        model: Loading = "wait",
        embedder: Embedder | None = None,
    ) -> Self:
        """Open a home as its owner, creating it if it is new.

        `client` is stamped as the source of what is written. The model is loaded when first needed: calls `wait` for
        it, or work on keywords while it loads in the `background`, or leave it `off`. An `embedder` replaces it.
        """
        return cls(Engine(find_home(home), clock or system_clock, model, embedder), Principal(client))

    def close(self) -> None:
        """Close this Hub and every view of it."""
        engine = self._engine
        if engine.closing.is_set():
            return
        engine.closing.set()
        if engine.worker:
            engine.worker.join()
        with engine.reporting("logging"):
            engine.journal.flush()
        engine.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        return self._engine.home

    @property
    def settings(self) -> Settings:
        """The settings in force, which follow edits of config.yaml."""
        return self._engine.settings

    @property
    def default_namespace(self) -> str:
        own = self.principal.namespaces
        return own[0] if own else self.settings.memory.default_namespace

    def as_client(self, name: str | None = None, *, model: bool = True) -> Self:
        """A view for an AI client: a model reads masked text, and cannot overrule the user.

        `name` is stamped as the source, unless a token has already named the caller.
        """
        principal = self.principal
        if name is not None and principal.namespaces is None:
            principal = replace(principal, name=checks.name(name, "A client's name"))
        return self._as(replace(principal, model=model or principal.model, admin=False))

    def _as(self, principal: Principal) -> Self:
        view = copy.copy(self)
        view.principal = principal
        return view

    @property
    def _is_private(self) -> bool:
        return self.principal.private or self.principal.name in self.settings.privacy.private_clients

    def _namespace(self, namespace: str | None) -> str:
        name = self.default_namespace if namespace is None else checks.name(namespace, "A namespace")
        self.principal.require_namespace(name)
        return name

    def _scope(
        self,
        namespace: Namespaces,
        types: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        owner: str | None = None,
    ) -> Scope:
        """What the caller asks for, within what it may see."""
        principal = self.principal
        asked = () if namespace is None else checks.names(namespace, "A namespace", limits.NAMESPACES)
        kinds = tuple(checks.memory_type(each) for each in checks.names(types or (), "A type", limits.TAGS))
        for kind in kinds:
            principal.require_type(kind)
        return Scope(
            tuple(map(self._namespace, asked)) or (self.default_namespace,),
            private=principal.admin or self._is_private,
            types=kinds or principal.types or None,
            tag_sets=tuple(each for each in (principal.tags, checks.tags(tags or ())) if each),
            owner=None if owner is None else checks.name(owner, "An owner"),
            reader=None if principal.admin else Reader(principal.owner),
        )

    def _message_scope(self, namespace: Namespaces) -> Scope:
        """Messages are their author's. They have no type or tag, so a caller limited by those sees only its own."""
        source = self.principal.name if self.principal.tags or self.principal.types else None
        return replace(self._scope(namespace), types=None, tag_sets=(), source=source, of_messages=True)

    def _may_read(self, message: Row) -> bool:
        principal = self.principal
        return principal.admin or (
            principal.may_use(message["namespace"])
            and message["owner"] == principal.owner
            and (not message["private"] or self._is_private)
            and (not (principal.tags or principal.types) or message["source"] == principal.name)
        )

    def _may_see(self, row: Row) -> bool:
        principal = self.principal
        owners_alone = row["personal"] or row["status"] in UNBELIEVED
        return principal.admin or (
            principal.may_use(row["namespace"])
            and row["forgotten_at"] is None
            and (not owners_alone or row["owner"] == principal.owner)
            and (not row["private"] or self._is_private)
            and (not principal.types or row["type"] in principal.types)
            and (not principal.tags or not set(principal.tags).isdisjoint(json.loads(row["tags"])))
        )

    def _row(self, db: Connection, id: str, expected_version: int | None = None) -> Row:
        """A memory that the caller may see. A hidden one looks just like one that does not exist."""
        row = memories.get(db, checks.text(id, "An id", limits.NAME_CHARS))
        if row is None or not self._may_see(row):
            raise NotFound(f"There is no memory {id!r}. Search or list the memories to find its id.")
        if expected_version not in (None, row["version"]):
            raise StaleVersion(
                f"The memory {id} is at version {row['version']}, not {expected_version}. Read it again, then retry."
            )
        return row

    @contextlib.contextmanager
    def _transaction(self, *, durable: bool = True, patience: float | None = None) -> Iterator[Writer]:
        engine = self._engine
        with engine.database.write(durable=durable, patience=patience) as db:
            now = engine.recorded_at = max(engine.now(), int(sql.meta(db, "recorded_at") or 0))
            sql.set_meta(db, "recorded_at", now)
            yield Writer(db, now, self.principal.name, self.principal.model, engine.index_text)

    def _shown(self, stored: str) -> str:
        """A stored text as this caller may read it."""
        engine = self._engine
        if self.principal.model or (SEALED_MARK in stored and not self.principal.admin):
            return engine.masked(stored)
        return engine.guard.reveal(stored)

    def _memory(self, row: Row) -> Memory:
        try:
            content = self._shown(row["content"])
            attributes = {name: self._shown(str(value)) for name, value in json.loads(row["attributes"]).items()}
        except Unavailable as error:
            raise Unavailable(f"{error} If it is lost for good, erase the memory {row['id']}.") from error
        zone = self.settings.zone
        return Memory(
            **{name: row[name] for name in ("id", "version", "namespace", "type", "owner", "source", "status")},
            pinned=bool(row["pinned"]),
            disputed=bool(row["disputed"]),
            challenged=bool(row["challenged"]),
            private=bool(row["private"]),
            personal=bool(row["personal"]),
            content=content,
            attributes=attributes,
            tags=json.loads(row["tags"]),
            confidence=row["confidence"],
            q_value=row["q_value"],
            superseded_by=row["superseded_by"],
            valid_from=from_micros(row["valid_from"], zone),
            valid_to=from_micros(row["valid_to"], zone),
            recorded_from=from_micros(row["recorded_from"], zone),
            recorded_to=from_micros(row["recorded_to"], zone),
            standing=standing.reason_of(row) is not None,
            standing_reason=standing.reason_of(row),
        )

    def _message(self, row: Row) -> Message:
        named = {name: row[name] for name in ("id", "ref", "namespace", "source", "conversation")}
        speaker = row["speaker"] and self._shown(row["speaker"])  # some chats name people by their address
        time = from_micros(row["time"], self.settings.zone)
        return Message(**named, speaker=speaker, text=self._shown(row["text"]), time=time)
