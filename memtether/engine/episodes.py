"""Episodes as people and their clients ask for them: listed, read, edited, and handed over."""

from dataclasses import dataclass, replace

from memtether import limits
from memtether.engine import checks, filing
from memtether.engine.call import Call
from memtether.engine.continuations import Continuation, Continuations
from memtether.engine.journal import Journal, Trace
from memtether.engine.ledger import Ledger
from memtether.engine.recaps import Recaps, turns_of
from memtether.engine.retrieval import Retrieval
from memtether.episodes import quoting
from memtether.episodes.replies import REPLY_CHARS
from memtether.errors import Forbidden, InvalidInput, NotFound
from memtether.models import Episode, EpisodeDetail, EpisodeTurn, GivenBlock
from memtether.privacy import redact
from memtether.store import Database, episodes
from memtether.store.records import EpisodeRecord, GivenEpisode, MessageRecord, ReplyRecord
from memtether.store.sql import NO_LIMIT, new_id

_FILING_SECONDS = 3


@dataclass(frozen=True)
class Episodes:
    database: Database
    ledger: Ledger
    journal: Journal
    retrieval: Retrieval
    recaps: Recaps
    continuations: Continuations

    def listed(self, trace: Trace, about: str | None, limit: int | None, offset: int) -> list[Episode]:
        call, start = trace.call, checks.size(offset, "offset")
        count = NO_LIMIT if limit is None else checks.size(limit, "limit")
        if about:
            rows = [each.episode for each in self._found(trace, about, None)][start : start + count]
        else:
            self.recaps.catch_up(call, trace.scope.namespaces, _FILING_SECONDS)
            with self.database.read() as db:
                rows = episodes.latest(db, trace.scope, count, start)
            rows = [written for row in rows if (written := self._written(call, row))]
        trace.episodes = [GivenEpisode(row.id, 0, row.removals) for row in rows]
        return list(map(call.episode, rows))

    def read(self, trace: Trace, id: int, about: str | None) -> EpisodeDetail:
        call, episode = trace.call, self._current(trace.call, id)
        trace.scope = replace(trace.scope, namespaces=(episode.namespace,))
        found = self._found(trace, about, episode.id) if about else []
        wanted = {passage.place[0] for each in found for passage in each.passages}
        self.journal.flush()
        with self.database.read() as db:
            turns, stated = turns_of(db, episode.id), episodes.memories_of(db, episode.id)
            # A block holds whatever its client could read, which may be more than this caller can.
            told = episodes.recalls_of(db, episode) if call.caller.admin or call.caller.name == episode.source else []
        trace.episodes = [GivenEpisode(episode.id, 0, episode.removals)]
        return EpisodeDetail(
            call.episode(episode),
            [_turn(call, each) for at, each in enumerate(turns) if at in wanted or not about],
            [call.memory(row) for row in stated if call.may_see(row) and row.status != "dismissed"],
            [GivenBlock(row.id, call.time(row.at), row.block, row.reason) for row in told],
        )

    def update(self, call: Call, id: int, title: str | None, text: str | None) -> Episode:
        call.caller.require_user("A recap is the user's to edit. Leave a hand-off instead.")
        with self.ledger.transaction(call.caller) as writer:
            episode = call.readable_episode(writer.db, id)
            if not call.may_erase(episode):
                raise Forbidden("A private client cannot change a shared conversation.")
            edited_title, edited_text = episode.edited_title, episode.edited_text
            if title is not None:
                edited_title = " ".join(_edit(call, title, "The title", limits.NAME_CHARS).split()) or None
            if text is not None:
                edited_text = _edit(call, text, "The recap", limits.CONTENT_CHARS) or None
            episodes.save_edit(writer.db, episode.id, edited_title, edited_text)
        return call.episode(self._current(call, id))

    def handoff(self, trace: Trace, topic: str, id: int | None, max_tokens: int) -> str:
        call, room = trace.call, checks.count(max_tokens, "max_tokens", 100, 100_000)
        if id is not None:
            episode = self._current(call, id)
            trace.scope, id = replace(trace.scope, namespaces=(episode.namespace,)), episode.id
        if not (found := self._found(trace, topic, id)):
            lack = "No conversation is about that" if topic.strip() else "There is no conversation to carry on from"
            raise NotFound(f"{lack} in {', '.join(trace.scope.namespaces[:5])}. Try other words or another namespace.")
        trace.episodes = [GivenEpisode(found[0].episode.id, found[0].score, found[0].episode.removals)]
        return quoting.plain_text(found[0].brief(call), room)

    def leave_handoff(self, call: Call, text: str, title: str, namespace: str | None, conversation: str) -> Episode:
        name = checks.text(conversation, "A conversation", limits.NAME_CHARS) or f"handoff-{new_id()}"
        heading = " ".join(checks.text(title, "The title", limits.NAME_CHARS).split())
        body = checks.text(text, "The hand-off", REPLY_CHARS - limits.NAME_CHARS).strip()
        if call.settings.extraction.paused:
            raise Forbidden("The user has paused memory, so nothing was stored. They can run `memtether resume`.")
        if not call.keeps_replies:
            raise Forbidden("Nothing was stored: storage.reply_retention or storage.message_retention is 0.")
        if not filing.evidence_in(call, body):
            raise InvalidInput("The hand-off holds no prose. Say what the aim is, what is settled and what is next.")
        note = filing.evidence_in(call, f"# {heading}\n\n{body}" if heading else body)
        thread = filing.thread_of(call, call.namespace(namespace), redact(name))
        with self.ledger.transaction(call.caller) as writer:
            id = filing.episode_for(writer.db, thread, call.now)
            filing.file_reply(
                writer.db, ReplyRecord(id, filing.last_message_in(writer.db, id), note, call.now, writer.now)
            )
        return call.episode(self._current(call, id))

    def _found(self, trace: Trace, topic: str, only: int | None) -> list[Continuation]:
        query = self.retrieval.query(trace, topic, "episodes")
        return self.continuations.asked_for(trace.call, trace.scope, query, only)

    def _current(self, call: Call, id: int) -> EpisodeRecord:
        with self.database.read() as db:
            episode = call.readable_episode(db, id)
        return self._written(call, episode) or episode

    def _written(self, call: Call, episode: EpisodeRecord) -> EpisodeRecord | None:
        """The episode with a recap of all its turns. None if it has been erased meanwhile."""
        if episode.is_written:
            return episode
        self.recaps.write(call, episode.id, None)
        with self.database.read() as db:
            return episodes.get(db, episode.id)


def _turn(call: Call, turn: MessageRecord | ReplyRecord) -> EpisodeTurn:
    if isinstance(turn, ReplyRecord):
        return EpisodeTurn(turn.id, "assistant", turn.text, call.time(turn.time))
    message = call.message(turn)
    return EpisodeTurn(message.id, "user", message.text, message.time, message.speaker)


def _edit(call: Call, text: str, what: str, limit: int) -> str:
    """A recap is there for models to read, so it is stored masked."""
    return "\n".join(call.masking.masked(checks.text(text, what, limit)).strip().splitlines())
