"""Hearing a live message: it may answer a question or ask to forget, and otherwise goes to capture."""

from dataclasses import replace

from memtether import limits
from memtether.authorship import human_text
from memtether.clock import DAY
from memtether.conflicts import is_only_an_answer, read_reply
from memtether.hub import checks
from memtether.hub.capturing import Incoming
from memtether.hub.forgetting import Forgetter
from memtether.hub.searching import Searching
from memtether.models import UNBELIEVED, Memory
from memtether.privacy import WITHHELD
from memtether.privacy.answers import asks_for_secret, redact_answer
from memtether.privacy.discretion import off_the_record
from memtether.privacy.forget_requests import Request, read_request
from memtether.store import Connection, Row, conflicts, forgetting, memories, messages
from memtether.store.versions import Writer

_JUST_SAID = DAY // 24  # where messages name no conversation, one older than this is of another
_HITS_LOOKED_AT, _MESSAGES_LOOKED_AT = 20, 200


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
        typed = human_text(checks.text(text, "The message")).strip()
        stored = self._engine.guard.admit(typed)[0].strip() or (typed and WITHHELD)
        conversation = checks.text(conversation, "A conversation", limits.NAME_CHARS)
        thread = self._thread(conversation)
        return Incoming(stored, namespace, conversation, self._engine.now(), thread=thread, follows=thread)

    def _thread(self, conversation: str) -> str:
        return self._engine.digest("thread", self.principal.name, conversation)

    def _as_answer(self, incoming: Incoming) -> Incoming:
        """The message without the secret that it gives, if the reply before it asked for one."""
        with self._engine.database.read() as db:
            last = _last_words(db, incoming)
        is_resent = last and incoming.identity and last["answer"] == incoming.identity
        if last and (last["secret_asked"] or is_resent):
            return replace(incoming, text=redact_answer(incoming.text), gives_secret=True)
        return incoming

    def _note_request(self, thread: str, reply: str) -> None:
        if asks_for_secret(reply):
            with self._transaction(durable=False) as writer:
                forgetting.note_secret_asked(writer.db, thread, writer.now)

    def _hear(self, incoming: Incoming, previous: Row | None) -> int | None:
        """Act on a message that answers a question or asks to forget. Queue any other, and return its id."""
        if not incoming.text or self.principal.read_only:
            return None
        with self._engine.database.read() as db:
            if incoming.identity and messages.is_seen(db, incoming.identity):
                return None
        if request := read_request(incoming.text):
            self._forget(request, incoming)
            rest = request.rest if not off_the_record(incoming.text) else ""
            incoming = replace(incoming, text=rest or WITHHELD)  # the request may well repeat the words
            previous = None
        incoming = self._as_answer(incoming)
        with self._transaction(durable=incoming.identity is None) as writer:
            answered = (
                previous is not None and previous["asked"] and self._answer(writer, previous["asked"], incoming.text)
            )
            id = None if answered or self.settings.extraction.paused else self._take(writer, incoming)
            _note_heard(writer, incoming, id)
        if previous is not None and previous["asked"]:
            self._refresh_projections()
        return id

    def _answer(self, writer: Writer, conflict_id: str, reply: str) -> bool:
        """Settle the conflict that was asked about, and say whether the reply held nothing else."""
        conflict = conflicts.get(writer.db, conflict_id)
        if not conflict or conflict["resolution"]:
            return False
        old, new = (memories.require(writer.db, conflict[side]) for side in ("old", "new"))
        if not (self._may_change(old) and self._may_change(new)):
            return False
        if resolution := read_reply(reply, old["content"], new["content"]):
            self._resolve(writer, conflict, resolution, None)
        return resolution is not None and is_only_an_answer(reply, old["content"], new["content"])

    def _forget(self, request: Request, incoming: Incoming) -> None:
        subject = request.subject
        namespaces = [incoming.namespace, *filter(None, [incoming.personal_namespace])]
        self._drain(namespaces)
        hits = self.search(subject, namespaces, _HITS_LOOKED_AT, include_archived=True, record=False) if subject else []
        self._engine.journal.flush()

        def is_own(row: Row) -> bool:
            same_person = (row["owner"], row["speaker"]) == (self.principal.owner, incoming.speaker)
            return same_person and bool(incoming.conversation or row["namespace"] in namespaces)

        with self._transaction() as writer:
            forgetter = Forgetter(
                writer,
                self._eraser(writer.db),
                owns_memory=lambda row: is_own(row) and self._may_change(row),
                owns_message=lambda row: is_own(row) and self._may_erase(row),
            )
            if subject:
                scope = replace(self._message_scope(incoming.namespace), source=self.principal.name)
                recent = messages.last_in(writer.db, scope, incoming.conversation, _MESSAGES_LOOKED_AT)
                forgetter.named(subject, hits, recent, everything=request.everything)
            elif (last := _last_words(writer.db, incoming)) and last["message"] is not None:
                forgetter.last_said(last["message"], namespaces)
        self._refresh_projections()


def _last_words(db: Connection, incoming: Incoming) -> Row | None:
    last = forgetting.last_words(db, incoming.follows)
    return last if last and (incoming.conversation or incoming.time - last["at"] <= _JUST_SAID) else None


def _note_heard(writer: Writer, incoming: Incoming, message: int | None) -> None:
    if incoming.identity:
        messages.first_sight(writer.db, incoming.identity)
    answer = incoming.identity if incoming.gives_secret else None
    forgetting.note_last_words(writer.db, incoming.thread, message, answer, writer.now)
