"""Writing memories: each change closes version rows in recorded time and adds new ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from memtether.clock import FOREVER
from memtether.models import UNBELIEVED
from memtether.store import memories, sql, timeline
from memtether.store.sql import EACH, Connection, Row
from memtether.store.timeline import Segment, Timeline

# Set with a new content, or the trigger would take it for an edit from outside and index that content unmasked.
_UNINDEXED = " "


def _segment(row: Row) -> Segment:
    return Segment(row["content"], row["valid_from"], FOREVER if row["valid_to"] is None else row["valid_to"])


def _columns(segment: Segment) -> dict[str, object]:
    end = None if segment.end == FOREVER else segment.end
    return {"content": segment.content, "valid_from": segment.start, "valid_to": end}


def believed(db: Connection, id: str) -> dict[int, Segment]:
    """The version rows that the store believes now, by key, in valid-time order."""
    statement = "SELECT * FROM memory_versions WHERE memory = ? AND recorded_to IS NULL ORDER BY valid_from"
    return {row["key"]: _segment(row) for row in sql.rows(db, statement, id)}


def timeline_of(db: Connection, id: str) -> Timeline:
    return list(believed(db, id).values())


def last_timeline(db: Connection, row: Row) -> Timeline:
    """A memory that was ended at its very start has no rows left, and keeps only that instant."""
    return timeline_of(db, row["id"]) or [Segment(row["content"], row["valid_from"], row["valid_from"])]


def timeline_from(db: Connection, version_keys: Iterable[int]) -> Timeline:
    statement = f"SELECT * FROM memory_versions WHERE key IN {EACH} ORDER BY valid_from"
    return [_segment(row) for row in sql.rows(db, statement, sql.as_list(version_keys))]


def was_believed(db: Connection, id: str) -> bool:
    """False for what has only ever been a suggestion."""
    return sql.one(db, "SELECT 1 FROM memory_versions WHERE memory = ?", id) is not None


@dataclass(frozen=True, slots=True)
class Writer:
    """One transaction's changes to memories, stamped with its time and its author."""

    db: Connection
    now: int
    client: str
    by_model: bool
    index_text: Callable[[str], str]

    def create(self, segment: Segment, values: Mapping[str, object]) -> Row:
        status = "active" if segment.end > self.now else "retired"
        id = self._insert(segment, {"status": status, "due_at": timeline.next_change([segment], self.now), **values})
        self._add_version(id, 1, segment)
        self.log(id, "created")
        return memories.require(self.db, id)

    def suggest(self, segment: Segment, values: Mapping[str, object]) -> Row:
        """Add a memory that the store does not believe, and that so has no version."""
        id = self._insert(segment, {**values, "status": "suggested", "renewed_at": self.now})
        self.log(id, "suggested")
        return memories.require(self.db, id)

    def suggest_again(self, id: str, values: Mapping[str, object]) -> Row:
        """Make an approved suggestion what it was before: a statement with no version."""
        self.db.execute("DELETE FROM memory_versions WHERE memory = ?", (id,))
        unset = dict.fromkeys(("superseded_by", "valid_to", "due_at", "standing_reason"))
        state = {"status": "suggested", "version": 1, "standing": False, "renewed_at": self.now}
        return self.change(id, "suggested", **unset, **state, **values)

    def _insert(self, segment: Segment, values: Mapping[str, object]) -> str:
        id = sql.new_id()
        times = dict.fromkeys(("recorded_from", "created_at", "renewed_at"), self.now)
        state = {"id": id, "search_text": self.index_text(segment.content), **times}
        sql.insert(self.db, "memories", {**state, **_columns(segment), **values})
        return id

    def revise(self, row: Row, segments: Timeline, action: str | None, **values: object) -> Row:
        """Make `segments` what is believed of a memory. If they are all past, it has ended."""
        id, before = row["id"], believed(self.db, row["id"])
        if segments != list(before.values()):
            version = row["version"] + bool(before or was_believed(self.db, id))
            closed = [key for key, segment in before.items() if segment not in segments]
            statement = f"UPDATE memory_versions SET recorded_to = ? WHERE key IN {EACH}"
            self.db.execute(statement, (self.now, sql.as_list(closed)))
            for segment in segments:
                if segment not in before.values():
                    self._add_version(id, version, segment)
            values |= {"version": version, "recorded_from": self.now}
        never_held = Segment(row["content"], row["valid_from"], row["valid_from"])
        present = timeline.present(segments, self.now) if segments else never_held
        has_ended = not segments or segments[-1].end <= self.now
        if has_ended and values.get("status", row["status"]) in ("active", "archived"):
            values["status"] = "superseded" if values.get("superseded_by", row["superseded_by"]) else "retired"
        values |= _columns(present) | {"due_at": timeline.next_change(segments, self.now)}
        if reworded := present.content != row["content"] or row["search_text"] is None:
            values["search_text"] = _UNINDEXED
        sql.update(self.db, "memories", id, values)
        if reworded:
            self.reindex(id, present.content)
        if action:
            self.log(id, action)
        return memories.require(self.db, id)

    def change(self, id: str, action: str | None, **values: object) -> Row:
        """Set columns that are not versioned."""
        sql.update(self.db, "memories", id, values)
        if action:
            self.log(id, action)
        return memories.require(self.db, id)

    def adopt(self, row: Row) -> None:
        """Give a row that was inserted or reworded from outside its versions and its search text."""
        segments, edited = timeline_of(self.db, row["id"]), _segment(row)
        if segments and edited.content != (present := timeline.present(segments, self.now)).content:
            segments[segments.index(present)] = Segment(edited.content, present.start, present.end)
        if row["status"] in UNBELIEVED:
            self.reindex(row["id"], edited.content)
        elif was_believed(self.db, row["id"]):
            self.revise(row, segments, "corrected")
        elif row["type"] == "constraint" and row["standing_reason"] is None:
            self.revise(row, [edited], "created", standing=True, standing_reason="constraint")
        else:
            self.revise(row, [edited], "created")

    def rewrite(self, id: str, rewritten: Callable[[str], str]) -> bool:
        """Change the stored form of a memory's every wording, with no new version, and say whether any changed."""
        changed = False
        for key, before in sql.rows(self.db, "SELECT key, content FROM memory_versions WHERE memory = ?", id):
            if (content := rewritten(before)) != before:
                self.db.execute("UPDATE memory_versions SET content = ? WHERE key = ?", (content, key))
                changed = True
        before = memories.require(self.db, id)["content"]
        if (content := rewritten(before)) != before:
            sql.update(self.db, "memories", id, {"content": content, "search_text": _UNINDEXED})
        self.reindex(id, content)
        return changed

    def reindex(self, id: str, content: str) -> None:
        """Index a memory's present content, and each other wording of it apart."""
        sql.update(self.db, "memories", id, {"search_text": self.index_text(content)})
        for version in sql.rows(self.db, "SELECT key, content FROM memory_versions WHERE memory = ?", id):
            text = None if version["content"] == content else self.index_text(version["content"])
            self.db.execute("UPDATE memory_versions SET search_text = ? WHERE key = ?", (text, version["key"]))

    def log(self, id: str, action: str) -> None:
        entry = {"at": self.now, "memory": id, "client": self.client, "by_model": self.by_model, "action": action}
        sql.insert(self.db, "edit_log", entry)

    def _add_version(self, id: str, version: int, segment: Segment) -> None:
        present = sql.scalar(self.db, "SELECT content FROM memories WHERE id = ?", id)
        other_wording = None if segment.content == present else self.index_text(segment.content)
        values = {"memory": id, "version": version, "recorded_from": self.now, "search_text": other_wording}
        sql.insert(self.db, "memory_versions", values | _columns(segment))
