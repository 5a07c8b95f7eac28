"""The recall log's waiting room: a read never waits for the write lock just to be logged."""

import secrets
import time
from collections import deque
from dataclasses import dataclass, field

from memtether import reasons
from memtether.models import Answer
from memtether.store import Connection, Database, recalls
from memtether.store.database import Busy
from memtether.store.recalls import Given
from memtether.text import count_tokens

_HELD_AT_MOST = 10_000
STAGES = ("drain", "embed", "search", "rank")


@dataclass(slots=True)
class Trace:
    """One recall's log entry, filled in as it runs."""

    at: int
    values: dict[str, object] = field(default_factory=dict)
    hits: list[Given] = field(default_factory=list)
    messages: list[Given] = field(default_factory=list)
    standing: list[str] = field(default_factory=list)
    id: str = field(init=False)
    _stages: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    _started: float = field(default_factory=time.perf_counter)

    def __post_init__(self) -> None:
        self.id = f"{max(self.at, 0) // 1000:011x}{secrets.token_hex(5)}"

    def finished(self, stage: str) -> None:
        """Charge the time since the last call to a stage."""
        self._stages[stage] += (time.perf_counter() - self._started) * 1000 - sum(self._stages.values())

    def worded(self, answer: Answer) -> None:
        """Hold what the model read, which can leave out a hit or add the other side of its conflict."""
        scores = {hit.id: hit.score for hit in self.hits}
        shown = {each.id: Given(each.id, scores.get(each.id, 0), each.content) for each in answer.memories}
        self.hits = sorted(shown.values(), key=lambda hit: -hit.score)
        self.values |= {"block": answer.text, "tokens": count_tokens(answer.text)}

    def write(self, db: Connection) -> None:
        timings = {f"{stage}_ms": round(ms, 3) for stage, ms in self._stages.items()}
        entry = {"id": self.id, "at": self.at, "total_ms": round(sum(self._stages.values()), 3), **timings}
        returned = len(self.hits) + len(self.messages)
        reason = reasons.say("best_returned", count=returned) if returned else reasons.say("nothing_matched")
        entry |= {"returned": returned, "reason": reason}
        recalls.add(db, entry | self.values, self.hits, self.messages)
        recalls.renew(db, self.standing, self.at)


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: deque[Trace] = deque(maxlen=_HELD_AT_MOST)

    def add(self, trace: Trace) -> None:
        self._held.append(trace)
        self.flush(patience=0)

    def flush(self, patience: float | None = None) -> bool:
        """Write what is held, and say whether the lock could be had. If not, a later call writes it."""
        if not self._held:
            return True
        try:
            with self._database.write(durable=False, patience=patience) as db:
                while self._held:
                    self._held.popleft().write(db)
        except Busy:
            return False
        return True
