"""Taking part in a conversation: giving each turn what is newly relevant, and keeping it for replay."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from memtether import reasons
from memtether.clock import DAY, SECOND
from memtether.hub.capturing import Incoming, debug
from memtether.hub.hearing import Hearing
from memtether.hub.injecting import Injecting, Occasion
from memtether.hub.principal import Principal
from memtether.hub.spooled import Spooled, take_spooled
from memtether.models import Context, Memory, Replay
from memtether.recall.query import follows_up, read_after
from memtether.recall.usage import drew_on
from memtether.store import Connection, Row, memories, messages, registry, sql, turns
from memtether.store.database import Busy
from memtether.store.versions import Writer
from memtether.workspace import is_excluded, project_namespace

_RETRIED_WITHIN = 60 * SECOND
_TURNS_LOOKED_BACK = 3
_NO_WAIT = 0.05
_WRITE_PATIENCE = 0.25  # seconds; the end of a reply waits on these writes


class Conversing(Hearing, Injecting):
    def turn(
        self,
        text: str,
        *,
        key: str,
        conversation: str = "",
        namespace: str | None = None,
        project: str | None = None,
        history: Sequence[str] | None = None,
        replies: Mapping[str, str] | None = None,
        after: str | None = None,
        max_conversation_tokens: int | None = None,
        still_wanted: Callable[[], bool] = lambda: True,
    ) -> Context:
        """Queue a user's message, once for each `key`, and commit and return what is newly relevant to it.

        `history` lists the keys of the earlier turns; without it they are those of `conversation`. `replies` is as in
        `replay`, and `after` is the mark of a reply that `history` carries on from. With a `project` namespace both are
        read, and only what concerns the person goes to `namespace`. `still_wanted` is asked just before the commit:
        if the caller has given up, the turn keeps what an earlier try gave it, or else is given nothing.
        """
        reader = self.as_client()
        personal = self._namespace(namespace)
        scope = reader._scope([personal] if project is None else [project, personal])
        engine, stored_key = self._engine, self._turn_key(key, personal)
        self._prepare()
        incoming = reader._incoming(text, scope.namespaces[0], conversation)
        with reader._embedding_meanwhile(incoming.text):
            with engine.database.read() as db:
                tried = turns.along(db, [stored_key])[0]
                if history is None:
                    earlier = turns.in_conversation(db, self._conversation_key(conversation))
                else:
                    earlier = self._earlier(db, history, personal, replies, after)
                    conversation = conversation or _chat_name(earlier, stored_key)
                earlier = [row for row in earlier if row["key"] != stored_key]
                given = {(row["memory"], row["version"]) for row in turns.given(db, (row["id"] for row in earlier))}
            identity = stored_key
            if tried and history is not None and not earlier and incoming.time - tried["at"] > DAY:
                identity = engine.digest(stored_key, tried["at"])  # no retry, but a new chat that opens alike
            incoming = replace(
                incoming, conversation=conversation, identity=identity, personal_namespace=project and personal
            )
            if history is not None:  # chats that open alike share a name, so each turn is a thread of its own
                follows = self._turn_key(history[-1], personal) if history else earlier[-1]["key"] if earlier else ""
                incoming = replace(incoming, thread=stored_key, follows=follows)
            incoming = reader._as_answer(incoming)  # before it is logged as a query too
            message = reader._hear(incoming, earlier[-1] if earlier else None) or (tried["message"] if tried else None)

        trace = reader._begin("turn", scope, but=message)
        query = reader._query(trace, incoming.text, scope)
        if earlier and follows_up(query.text):
            query = read_after(query, self._said_in(earlier[-_TURNS_LOOKED_BACK:]), engine.embedder)
        left = max_conversation_tokens
        if left is not None:
            left = max(left - sum(row["tokens"] for row in earlier), 0)
        first = not given or any(row["erased"] for row in earlier)
        occasion = Occasion(first, given, message, [tried["asked"]] if tried else (), left)
        context, asked = reader._inject(trace, query, scope, occasion)
        trace.finished("rank")
        trace.values |= {"conversation": incoming.conversation}

        with self._transaction() as writer:
            db = writer.db
            same, wanted = turns.along(db, [stored_key])[0], still_wanted()
            rows = [memories.get(db, hit.memory.id) for hit in context.hits]
            if not wanted or not all(row and row["forgotten_at"] is None for row in rows):
                context, asked = Context("", [], 0, reasons.say("went_on_without")), None
                trace.hits, trace.standing = [], []
                trace.values |= {"block": "", "tokens": 0, "reason": context.reason}
            values = self._turn_values(stored_key, scope.namespaces[0], conversation, earlier, writer.now)
            if same and _is_retry(same, context.text, values, by_history=history is not None):
                sql.update(db, "turns", same["id"], values)
            elif wanted or not same:
                values |= {"block": context.text, "tokens": context.tokens, "message": message, "asked": asked}
                turn = sql.insert(db, "turns", values | {"recall": trace.id})
                for hit in context.hits:
                    memory = hit.memory
                    sql.insert(db, "turn_memories", {"turn": turn, "memory": memory.id, "version": memory.version})
                if asked:
                    sql.update(db, "conflicts", asked, {"asked_at": writer.now})
                trace.write(db)
        debug(f"injected {len(context.hits)} for {self.principal.name}. {context.reason}\n{context.text}".rstrip())
        return context

    def skip_turn(
        self,
        key: str,
        *,
        history: Sequence[str],
        namespace: str | None = None,
        replies: Mapping[str, str] | None = None,
        after: str | None = None,
    ) -> None:
        """Record that a turn went without memory, so that it is never heard and nothing is replayed into it."""
        personal = self._namespace(namespace)
        stored_key = self._turn_key(key, personal)
        with self._transaction() as writer:
            earlier = self._earlier(writer.db, history, personal, replies, after)
            values = self._turn_values(stored_key, personal, _chat_name(earlier, stored_key), earlier, writer.now)
            sql.insert(writer.db, "turns", values | {"block": "", "tokens": 0})

    def replay(
        self, keys: Sequence[str], namespace: str | None = None, replies: Mapping[str, str] | None = None
    ) -> list[Replay]:
        """What each turn of one history was given, to be put back in the same place.

        `replies` gives the mark of the reply that followed a key, which tells apart chats that open alike.
        """
        personal = self._namespace(namespace)
        with self._engine.database.read() as db:
            found = self._along(db, keys, personal, replies)
        return [Replay(row["block"], bool(row["erased"])) if row else Replay("", False) for row in found]

    def recognise(self, keys: Sequence[str], namespace: str | None = None) -> dict[str, int]:
        """Those of these turn keys and reply marks that are on record, each with the number of its newest record."""
        personal = self._namespace(namespace)
        with self._engine.database.read() as db:
            return {key: row["id"] for key, row in zip(keys, self._along(db, keys, personal), strict=True) if row}

    def notice_reply(self, conversation: str, reply: str) -> list[str]:
        """Reward the memories of the conversation's last turn that a reply drew on. None of the reply is stored."""
        take_spooled(self._engine, self._hear_spooled, _NO_WAIT)  # the prompt came before its reply
        self._note_request(self._thread(conversation), reply)
        with self._engine.database.read() as db:
            turn = turns.latest(db, self._conversation_key(conversation))
        return self._reward_use(turn, reply) if turn else []

    def notice_answer(
        self, reply: str, marks: Sequence[str], *, key: str, block: str | None, namespace: str | None = None
    ) -> list[str]:
        """As `notice_reply`, for the turn that went out under `key` with `block`, and tie `marks` to that turn.

        Without a block, `key` is the mark of an earlier reply to the same turn.
        """
        personal = self._namespace(namespace)
        stored_key = self._turn_key(key, personal)
        with self._engine.database.read() as db:
            turn = turns.answered(db, stored_key) if block is None else turns.with_block(db, stored_key, block)
        if turn is None:
            return []
        self._note_request(turn["key"], reply)
        if marks:
            with self._transaction(durable=False, patience=_WRITE_PATIENCE) as writer:
                for mark in marks:
                    turns.add_mark(writer.db, self._turn_key(mark, personal), turn, writer.now)
        return self._reward_use(turn, reply, _WRITE_PATIENCE)

    def forget_given(self, conversation: str) -> None:
        """The client has compacted a conversation, so what it was given may be given again."""
        with self._engine.database.write() as db:
            turns.forget(db, self._conversation_key(conversation))

    def expect_prompt(self, conversation: str, text: str) -> None:
        """A timer will send this text in a conversation, and it is not to be taken for the user's words."""
        self.principal.require_writer()
        said = self._incoming(text, self.default_namespace, conversation)
        with self._transaction() as writer:
            messages.first_sight(writer.db, self._expected(said))

    def _expected(self, said: Incoming) -> str:
        return self._engine.digest("expected", self.principal.name, said.conversation, said.text)

    def _hear(self, incoming: Incoming, previous: Row | None) -> int | None:
        with self._engine.database.read() as db:
            expected = messages.is_seen(db, self._expected(incoming))
        return None if expected else super()._hear(incoming, previous)

    def newly_remembered(self, conversation: str, *, wait: bool = False) -> list[Memory]:
        """What has lately become active from a conversation's messages, each once. `wait` judges those queued first."""
        engine = self._engine
        with engine.database.read() as db:
            last = turns.latest(db, self._conversation_key(conversation))
        if wait and last:
            self._prepare()
            self._drain([last["namespace"]])
        said_in = engine.digest("said in", self.principal.name, conversation)
        with engine.database.read() as db:
            marks = {id: engine.digest("told", id) for id in memories.believed_since(db, said_in, engine.now() - DAY)}
            rows = [memories.require(db, id) for id, mark in marks.items() if not messages.is_seen(db, mark)]
        untold = [self._memory(row) for row in rows if self._may_see(row)]
        if not untold:
            return []
        try:
            with engine.database.write(durable=False, patience=_WRITE_PATIENCE if wait else _NO_WAIT) as db:
                return [memory for memory in untold if messages.first_sight(db, marks[memory.id])]
        except Busy:  # the next call tells of them
            return []

    def _prepare(self, *, vectors: bool = False) -> None:
        super()._prepare(vectors=vectors)
        take_spooled(self._engine, self._hear_spooled, _NO_WAIT)

    def _writing(self) -> AbstractContextManager[Writer]:  # type: ignore[override]
        take_spooled(self._engine, self._hear_spooled, None)  # or an erase could miss what waits there
        return super()._writing()

    def _hear_spooled(self, said: Spooled) -> None:
        """Hear a prompt as its hook would have, whoever this view acts for."""
        engine, excluded = self._engine, self.settings.privacy.excluded_folders
        with engine.database.read() as db:
            revoked = registry.is_revoked(db, said.client)
        if revoked or any(is_excluded(folder, excluded) for folder in said.folders):
            return
        hook = self._as(Principal()).as_client(said.client)
        personal, conversation = hook.default_namespace, f"{said.client}:{said.session}"
        project = project_namespace(said.folders[0]) if said.folders else None
        key = hook._turn_key(said.key, personal)
        incoming = hook._incoming(said.text, project or personal, conversation)
        time = min(said.time, incoming.time)
        with engine.database.read() as db:
            last = turns.latest(db, hook._conversation_key(conversation))
        previous = last if last and last["at"] <= time and last["key"] != key else None
        hook._hear(replace(incoming, time=time, identity=key, personal_namespace=project and personal), previous)
        with self._transaction() as writer:  # synced, since the spool's copy goes next
            turns.forget_turn(writer.db, key)  # the hook gave up, so any block that it was sent never arrived

    def _along(
        self, db: Connection, keys: Sequence[str], namespace: str, replies: Mapping[str, str] | None = None
    ) -> list[Row | None]:
        def mark_of(position: int) -> str | None:
            mark = replies.get(keys[position]) if replies else None
            return mark and self._turn_key(mark, namespace)

        return turns.along(db, self._turn_keys(keys, namespace), mark_of)

    def _earlier(
        self, db: Connection, keys: Sequence[str], namespace: str, replies: Mapping[str, str] | None, after: str | None
    ) -> list[Row]:
        last = turns.answered(db, self._turn_key(after, namespace)) if after else None
        held_upstream = turns.leading_to(db, last["id"]) if last else []
        return held_upstream + [row for row in self._along(db, keys, namespace, replies) if row]

    def _turn_values(
        self, key: str, namespace: str, conversation: str, earlier: Sequence[Row], now: int
    ) -> dict[str, object]:
        values = {"key": key, "parent": earlier[-1]["id"] if earlier else None, "at": now, "forgotten": False}
        place = {"namespace": namespace, "client": self.principal.name}
        return {**values, **place, "conversation": self._conversation_key(conversation)}

    def _reward_use(self, turn: Row, reply: str, patience: float | None = None) -> list[str]:
        engine = self._engine
        with engine.database.read() as db:
            given = [row["memory"] for row in turns.given(db, [turn["id"]]) if not row["rewarded"]]
            if not given or not reply or self.principal.read_only:
                return []
            rows = [memories.require(db, id) for id in given]
            said = " ".join(self._said_in(turns.leading_to(db, turn["id"], _TURNS_LOOKED_BACK)))
        used = [
            row["id"]
            for row in rows
            if drew_on(reply, engine.masked(row["content"]), user_said=said, block=turn["block"])
        ]
        if used:
            with self._transaction(durable=False, patience=patience) as writer:
                for id in used:
                    if turns.mark_rewarded(writer.db, turn["id"], id):
                        self._reward(writer, memories.require(writer.db, id), 1, "used", turn["recall"])
        return used

    def _turn_key(self, key: str, namespace: str) -> str:
        return self._turn_keys([key], namespace)[0]

    def _turn_keys(self, keys: Sequence[str], namespace: str) -> list[str]:
        salt = self._engine.digest("turn", self.principal.name, namespace).encode()
        return [hashlib.blake2b(key.encode(errors="replace"), key=salt, digest_size=12).hexdigest() for key in keys]

    def _conversation_key(self, conversation: str) -> str:
        return self._engine.digest("conversation", self.principal.name, conversation)

    def _said_in(self, earlier: Sequence[Row]) -> list[str]:
        with self._engine.database.read() as db:
            kept = messages.by_ids(db, (row["message"] for row in earlier))
        return [self._engine.masked(kept[row["message"]]["text"]) for row in earlier if row["message"] in kept]


def _chat_name(earlier: Sequence[Row], key: str) -> str:
    """A name for a conversation that its client does not name."""
    return f"chat-{(earlier[0]['key'] if earlier else key)[:12]}"


def _is_retry(stored: Row, block: str, values: Mapping[str, Any], *, by_history: bool) -> bool:
    """Whether a stored turn is this very one. A key made from history recurs whenever two chats open alike."""
    alike = (stored["block"], stored["parent"]) == (block, values["parent"]) and not stored["erased"]
    return alike and (not by_history or values["at"] - stored["at"] < _RETRIED_WITHIN)
