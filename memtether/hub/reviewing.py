"""The user's second opinion on capture: labels that the scorer learns from, and rescuing a reject."""

from dataclasses import replace

from memtether.capture import Candidate, Example, retrain
from memtether.clock import from_micros
from memtether.errors import NotFound
from memtether.hub import checks
from memtether.hub.batch import Batch
from memtether.hub.capturing import Capturing
from memtether.hub.engine import CACHE
from memtether.hub.principal import Principal
from memtether.models import Memory
from memtether.recall.associations import find_associations, learn_associations
from memtether.store import Row, memories, messages, registry, sql


class Reviewing(Capturing):
    def label_capture(self, id: int, keep: bool | None) -> None:
        """Mark a logged candidate as worth keeping or as junk; None takes the mark back."""
        logged, _, candidate = self._logged(id)
        with self._transaction() as writer:
            registry.delete_label(writer.db, id)
            if keep is not None:
                entry = {name: logged[name] for name in ("namespace", "message", "confidence")}
                entry |= {"capture": id, "at": writer.now, "text": self._engine.masked(candidate.text)}
                sql.insert(writer.db, "capture_labels", entry | {"label": logged["type"] if keep else "none"})

    def rescue(self, id: int) -> Memory:
        """Store a candidate that capture rejected, and learn from that."""
        logged, message, candidate = self._logged(id)
        author = Principal(message["source"], message["owner"], private=bool(message["private"]))
        draft = self._draft_by(author, message, replace(candidate, confidence=1.0), logged["namespace"])
        batch = Batch(self._engine, [draft])
        with self._writing() as writer:
            (settled,) = batch.store(writer)
            sql.update(writer.db, "capture_log", id, {"memory": settled.id})
            row = memories.require(writer.db, settled.id)
        self.label_capture(id, keep=True)
        return self._memory(row)

    def retrain(self) -> int:
        """Train capture's scorer again, for the present embedder and the user's labels. Returns their number.

        An embedder other than the default also learns recall's associations here.
        """
        self.principal.require_admin()
        with self._engine.database.read() as db:
            corrections = [Example(row["text"], row["label"]) for row in registry.labels(db)]
        embedder, cache = self._engine.embedder, self.home / CACHE
        retrain(embedder, cache, corrections)
        if embedder and not find_associations(embedder.name, cache):
            learn_associations(embedder, cache)
        return len(corrections)

    def _logged(self, id: int) -> tuple[Row, Row, Candidate]:
        """A log entry, its message, and its statement as capture words it."""
        self.principal.require_admin()
        self._prepare()
        with self._engine.database.read() as db:
            if not (logged := registry.capture(db, checks.count(id, "An id", 0, 2**62))):
                raise NotFound(f"The capture {id} is not in the log, or its message is no longer kept.")
            message = messages.by_ids(db, [logged["message"]])[logged["message"]]
        start, end = logged["span_start"], logged["span_end"]
        said = message["text"], from_micros(message["time"]).astimezone(self.settings.zone)
        as_logged = Candidate(message["text"][start:end], start, end, logged["type"], 0, "", None, None, False)
        (found,) = self._engine.extractor.extract([said], self.settings.extraction)
        candidate = next((each for each in found if (each.start, each.end) == (start, end)), as_logged)
        return logged, message, replace(candidate, type=logged["type"])
