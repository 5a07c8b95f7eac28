"""Cutting what is erased or forgotten out of the replies and edited recaps that say it again."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from memtether.capture.forgetting import restates
from memtether.clock import FOREVER
from memtether.episodes.echoes import Echoes
from memtether.episodes.recap import unlabelled
from memtether.models import PROPOSED_BY
from memtether.store import Connection, episodes, erasure, memories, replies
from memtether.store.records import EpisodeRecord, MemoryRecord
from memtether.text import content_words, search_text

_WORDS_LOOKED_UP = 2
_UNWRITTEN = 1_000


class EchoCutter:
    """Make it before the deletion, while the rows still say where to look, and `cut` after."""

    def __init__(
        self, db: Connection, masked: Callable[[str], str], ids: Sequence[str], said: Sequence[int], told: Sequence[int]
    ) -> None:
        """`ids`, `said` and `told` are the memories, messages and replies that are about to go."""
        self._db = db
        self._statements: dict[int, list[str]] = defaultdict(list)  # each by episode
        self._messages: dict[int, list[str]] = defaultdict(list)
        self._replies: dict[int, list[str]] = defaultdict(list)
        self._stating: set[int] = set()  # their recaps may list the memories
        if not episodes.any_exists(db):  # nor then, in a backup of an earlier format, their index
            return
        self._stating.update(episodes.of_messages(db, erasure.source_messages(db, ids)).values())
        replies.drop_code(db, FOREVER)  # no index says whose code repeats the words
        for wording in erasure.wordings(db, ids):
            text = masked(wording.text)
            memory = memories.require(db, wording.id)
            for episode in self._places_of(memory, text):
                self._statements[episode].append(text)
            if PROPOSED_BY in memory.attributes:  # it is lines of a reply
                for episode in episodes.of_messages(db, erasure.source_messages(db, [memory.id])).values():
                    self._statements[episode] += text.splitlines()
        filed = episodes.of_messages(db, said)
        for message in erasure.said(db, list(filed)):
            self._messages[filed[message.id]].append(masked(message.text))
        for reply in (*replies.following(db, said), *replies.by_ids(db, told)):
            self._replies[reply.episode].append(reply.text)

    def cut(self) -> None:
        for episode in episodes.by_ids(self._db, {*self._statements, *self._messages, *self._replies}).values():
            echoes = Echoes(self._statements[episode.id], self._messages[episode.id])
            changes = self._cut_edit(episode, echoes), self._cut_replies(episode.id, echoes)
            if any(changes) or episode.id in self._stating or any(map(echoes.are_in, episode.text.split("\n"))):
                episodes.note_removal(self._db, [episode.id])

    def _places_of(self, memory: MemoryRecord, text: str) -> set[int]:
        """The episodes that stated a memory or were given it, and its owner's that may hold its words."""
        db, words = self._db, sorted(content_words(text), key=len)[-_WORDS_LOOKED_UP:]
        stating = episodes.of_messages(db, erasure.source_messages(db, [memory.id])).values()
        found = {*stating, *episodes.given_memory(db, memory.id)}
        if len(words) < _WORDS_LOOKED_UP:
            return found
        possible = set.intersection(*(set(db.keys_with("episodes", search_text(word))) for word in words))
        possible.update(episodes.unwritten(db, [memory.namespace], FOREVER, _UNWRITTEN))
        rows = episodes.by_ids(db, possible).values()
        return found | {row.id for row in rows if (row.namespace, row.owner) == (memory.namespace, memory.owner)}

    def _cut_replies(self, episode: int, echoes: Echoes) -> bool:
        left = [(row, echoes.cut_from(row.text)) for row in replies.in_episode(self._db, episode)]
        changed = [(row.id, text) for row, text in left if text != row.text]
        for id, text in changed:
            replies.reword(self._db, id, text)
        replies.delete(self._db, [id for id, text in changed if not text])
        return bool(changed)

    def _cut_edit(self, episode: EpisodeRecord, echoes: Echoes) -> bool:
        """An edit starts from the written recap, so its lines may be pieces of any turn."""
        gone = [*self._messages[episode.id], *self._replies[episode.id]]

        def is_kept(line: str) -> bool:
            pieces = unlabelled(line).split(" / ")
            return not echoes.are_in(line) and not any(restates(piece, text) for piece in pieces for text in gone)

        before = episode.edited_title, episode.edited_text
        title, text = ("\n".join(filter(is_kept, each.split("\n"))) or None if each else None for each in before)
        if (title, text) != before:
            episodes.save_edit(self._db, episode.id, title, text)
        return (title, text) != before
