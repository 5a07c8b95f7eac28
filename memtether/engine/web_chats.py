"""Taking in a chat as a page shows it. What is new in it is heard as a hook would have heard it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memtether import limits
from memtether.engine import checks, filing
from memtether.engine.call import Call
from memtether.engine.digests import Digests
from memtether.engine.inbox import Incoming
from memtether.engine.ledger import Ledger
from memtether.engine.live_messages import LiveMessages
from memtether.errors import InvalidInput
from memtether.formats.web_chats import Exchange, ShownTurn, exchanges
from memtether.privacy.abridging import abridged
from memtether.store import Connection, Database, episodes, forgetting, messages, meta


@dataclass
class SavedChat:
    """What a save added. `earlier` counts messages left out since they come before those that were saved already."""

    messages: int = 0
    replies: int = 0
    earlier: int = 0
    moved: bool = False
    paused: bool = False


@dataclass(frozen=True)
class WebChats:
    database: Database
    ledger: Ledger
    digests: Digests
    live_messages: LiveMessages

    def save(self, call: Call, id: str, turns: Sequence[ShownTurn], project: str | None, just_sent: bool) -> SavedChat:
        shown = exchanges(replace(turn, text=checks.text(abridged(turn.text), "A message")) for turn in turns)
        if not shown:
            raise InvalidInput("This chat has no message of yours yet, so there is nothing to save.")
        id = checks.text(id, "A chat's id", limits.NAME_CHARS // 2)
        name = f"{call.caller.name}:{id or self.digests.of('chat', shown[0].message, *shown[0].replies[:1])}"
        saved, personal = SavedChat(paused=call.settings.extraction.paused), call.namespace()
        namespace = self._file(call, name, None if project is None else call.namespace(project or None), saved)
        marks, known = self._recognise(call, name, shown)
        saved.earlier, last_known = min(known, default=0), max(known, default=0)
        for at in range(last_known, len(shown)):
            now = replace(call, now=self.ledger.now())
            incoming = self.live_messages.incoming(now, shown[at].message, namespace, name)
            personal_namespace = None if namespace == personal else personal
            incoming = replace(incoming, identity=marks[at], personal_namespace=personal_namespace)
            incoming = replace(incoming, age_unknown=not (just_sent and at == len(shown) - 1))
            if at not in known:
                saved.messages += self.live_messages.receive(now, incoming) is not None
            saved.replies += self._hear_reply(replace(call, now=self.ledger.now()), incoming, shown[at])
        with self.ledger.transaction(call.caller) as writer:  # synced, which also makes the rest durable
            for each in shown[last_known:]:
                messages.first_sight(writer.db, self._mark(call, name, each.message))
        return saved

    def _mark(self, call: Call, name: str, *parts: object) -> str:
        return self.digests.of("web chat", call.caller.name, name, *parts)

    def _recognise(self, call: Call, name: str, shown: list[Exchange]) -> tuple[list[str], set[int]]:
        """Each message's mark, and the places of those that were heard before.

        A page has no ids to rely on, and may show only part of a long chat. So a message is known by its words and
        those of the one before it, and the first on a page, now or at an earlier save, by its words alone.
        """
        marks, known, before = [], set(), ""
        pairs: Counter[tuple[str, str]] = Counter()
        said: set[str] = set()
        with self.database.read() as db:
            for at, text in enumerate(each.message for each in shown):
                marks.append(self._mark(call, name, before, text, pairs[before, text]))
                alone = self._mark(call, name, "", text, 0) if at else self._mark(call, name, text)
                if messages.is_seen(db, marks[at]) or (text not in said and messages.is_seen(db, alone)):
                    known.add(at)
                pairs[before, text] += 1
                said.add(before := text)
        return marks, known

    def _hear_reply(self, call: Call, asked: Incoming, exchange: Exchange) -> bool:
        """Whether it was kept. One that has grown, or was generated again, takes the place of the earlier."""
        reply = abridged("\n\n".join(exchange.replies))
        mark = self._mark(call, asked.conversation, "reply", asked.text, reply)
        with self.database.read() as db:
            last = forgetting.last_message(db, asked.thread)
            is_new = bool(reply) and not messages.is_seen(db, mark)
            stored = messages.by_ids(db, [last.message]).get(last.message) if last and last.message else None
        if not is_new:
            return False
        self.live_messages.note_reply(call, asked.thread, reply)
        # The page may show another branch of the chat, or its middle.
        answers_last = stored is not None and call.masking.masked(stored.text) == call.masking.masked(asked.text)
        is_kept = answers_last and self.live_messages.keep_reply(call, asked.thread, reply, None, anew=True)
        with self.ledger.transaction(call.caller, durable=False) as writer:
            messages.first_sight(writer.db, mark)
        return is_kept

    def _file(self, call: Call, name: str, wanted: str | None, saved: SavedChat) -> str:
        """The chat's namespace: where it is already, unless another is wanted, to which it then moves."""
        with self.ledger.transaction(call.caller) as writer:
            found = _episodes_of(writer.db, call, name)
            namespace = wanted or next(iter(found), call.namespace())
            for id in (id for place, ids in found.items() if place != namespace for id in ids):
                episodes.move(writer.db, id, namespace, None if namespace == call.namespace() else call.namespace())
                meta.mark_replaced(writer.db)
                saved.moved = True
        return namespace


def _episodes_of(db: Connection, call: Call, name: str) -> dict[str, list[int]]:
    places = [call.namespace(), *(each.namespace for each in call.directory.entries(call.caller))]
    held = (place for place in places if episodes.last_of(db, filing.thread_of(call, place, name)))
    return {place: episodes.named(db, [place], [name], [call.caller.name]) for place in held}
