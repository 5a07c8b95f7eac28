"""Hearing a live message: it may answer a question or ask to forget, and otherwise goes to capture."""

from dataclasses import replace

from memtether import limits
from memtether.authorship import human_text
from memtether.capture import asks_to_forget
from memtether.clock import DAY
from memtether.conflicts import read_reply
from memtether.hub import checks
from memtether.hub.capturing import Incoming
from memtether.hub.searching import Searching
from memtether.models import UNBELIEVED, Memory
from memtether.store import Row, conflicts, memories, messages
from memtether.store.versions import Writer

_FORGET_RELEVANCE = 0.8
_JUST_SAID = DAY // 24
_QUEUE_LOOKED_AT = 1_000


class Hearing(Searching):
    def observe(
        self, text: str, namespace: str | None = None, *, conversation: str = "", speaker: str | None = None
    ) -> list[Memory]:
        """Judge one chat message now, and return the memories that became active or were confirmed."""
        self.principal.require_writer()
        self._prepare(vectors=True)
        incoming = self._incoming(text, self._namespace(namespace), conversation)
        if speaker is not None:
            incoming = replace(incoming, speaker=checks.name(speaker, "A speaker"))
        if (id := self._hear(incoming, None)) is None:
            return []
        settled = self._capture([id], lease=False).get(id, [])
        with self._engine.database.read() as db:
            rows = [memories.get(db, each) for each in dict.fromkeys(each.id for each in settled)]
            rows = rows or [*memories.from_message(db, id)]
            return [self._memory(row) for row in rows if row and row["status"] not in UNBELIEVED]

    def concerns_person(self, text: str) -> bool:
        """Whether a statement is about the user, and so belongs in their own namespace and not in a project's."""
        return self._engine.extractor.describe([checks.content(text)])[0].personal

    def _incoming(self, text: str, namespace: str, conversation: str) -> Incoming:
        stored = self._engine.guard.admit(human_text(checks.text(text, "The message")).strip())[0]
        return Incoming(
            stored, namespace, checks.text(conversation, "A conversation", limits.NAME_CHARS), self._engine.now()
        )

    def _hear(self, incoming: Incoming, previous: Row | None) -> int | None:
        """Act on a message that answers a question or asks to forget. Queue any other, and return its id."""
        if not incoming.text or self.principal.read_only:
            return None
        with self._engine.database.read() as db:
            if incoming.identity and messages.is_seen(db, incoming.identity):
                return None
        subject = asks_to_forget(incoming.text)
        withdrawn = subject is not None and self._withdraw(subject, incoming)
        unwanted = [] if subject is None or (withdrawn and not subject) else self._to_forget(subject, incoming)
        with self._transaction(durable=incoming.identity is None) as writer:
            for id in unwanted:
                if (row := memories.get(writer.db, id)) and self._may_change(row):
                    self._retire(writer, row, writer.now)
            answered = (
                previous is not None and previous["asked"] and self._answer(writer, previous["asked"], incoming.text)
            )
            if not (withdrawn or unwanted or answered or self.settings.extraction.paused):
                return self._take(writer, incoming)
            if incoming.identity:
                messages.first_sight(writer.db, incoming.identity)
        self._refresh_projections()
        return None

    def _answer(self, writer: Writer, conflict_id: str, reply: str) -> bool:
        conflict = conflicts.get(writer.db, conflict_id)
        if not conflict or conflict["resolution"]:
            return False
        old, new = (memories.require(writer.db, conflict[side]) for side in ("old", "new"))
        if not (self._may_change(old) and self._may_change(new)):
            return False
        if resolution := read_reply(reply, old["content"], new["content"]):
            self._resolve(writer, conflict, resolution, None)
        return resolution is not None

    def _withdraw(self, subject: str, incoming: Incoming) -> bool:
        """Drop what a request to forget points at that is still queued, as it is when a hook runs with no model."""
        self._drain([incoming.namespace, *filter(None, [incoming.personal_namespace])])
        scope = replace(self._message_scope(incoming.namespace), source=self.principal.name)
        with self._engine.database.write() as db:
            last = messages.last_in(db, scope, incoming.conversation, incoming.time - _JUST_SAID)
            waiting = messages.waiting_live(db, [incoming.namespace], _QUEUE_LOOKED_AT)
            ids = [
                row["id"]
                for row in messages.queued(db, [each["message"] for each in waiting])
                if (row["source"], row["conversation"]) == (self.principal.name, incoming.conversation)
                and (subject.casefold() in row["text"].casefold() if subject else row["id"] == last)
            ]
            return bool(messages.delete(db, ids))

    def _to_forget(self, subject: str, incoming: Incoming) -> list[str]:
        """The ids of what "forget that" points at: the best match for its subject, else what was last stored."""
        namespaces = [incoming.namespace, *filter(None, [incoming.personal_namespace])]
        if subject:
            hits = self.search(subject, namespaces, top_k=1, record=False)
            return [hit.memory.id for hit in hits if hit.relevance >= _FORGET_RELEVANCE]
        scope = replace(self._message_scope(incoming.namespace), source=self.principal.name)
        with self._engine.database.read() as db:
            last = messages.last_in(db, scope, incoming.conversation, incoming.time - _JUST_SAID)
            if last is not None:
                rows = memories.from_message(db, last)
            else:
                own = replace(self._scope(namespaces), source=self.principal.name)
                rows = memories.last_written(db, own, incoming.time - _JUST_SAID)
        return [row["id"] for row in rows if row["status"] == "active"]
