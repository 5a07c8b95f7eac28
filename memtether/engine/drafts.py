"""A statement on its way to becoming a memory, and which known ones it is judged against."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memtether.clock import FOREVER
from memtether.engine import standing
from memtether.engine.caller import Caller
from memtether.models import UNBELIEVED, USER_ID, MemoryType
from memtether.store.records import (
    MemoryFields,
    MemoryRecord,
    Segment,
    StandingMark,
)
from memtether.text import words


@dataclass(frozen=True, slots=True)
class Listing:
    """The ready-made memories that one import lists as true together. Undated ones start at `began`, when it did."""

    began: int
    ids: set[str]

    def start(self, end: int | None) -> int:
        """When a memory without a date of its own starts."""
        return self.began if end is None else min(self.began, end - 1)

    def dates_differ(self, stated_at: int, end: int | None, row: MemoryRecord) -> bool:
        """Whether the file itself says which of a statement and a listed memory came later."""
        undated = stated_at == self.start(end) or row.stated_at == self.start(row.valid_to)
        return not undated and stated_at != row.stated_at


@dataclass(slots=True)
class Draft:
    """A statement on its way to becoming a memory. `content` is in its stored form."""

    content: str
    type: MemoryType
    namespace: str
    confidence: float
    valid_from: int
    stated_at: int  # the latest time at which it is said to hold
    author: Caller
    valid_to: int | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    speaker: str | None = None
    pinned: bool = False
    message: int | None = None
    import_id: str | None = None
    listing: Listing | None = None  # for a ready-made memory
    settled: bool = False  # already judged against the rest of its listing
    dated: bool = True  # False if `valid_from` is only the time of the call
    age_unknown: bool = False  # it may have been said long before `stated_at`
    suggested: bool = False  # too doubtful to be a memory on this sighting alone
    standing: StandingMark = None
    rule: float = 0.0  # the chance that it is meant for every conversation from now on
    conversation: str | None = None  # a digest of the one it was said in
    suggestion: str | None = None  # the id of the suggestion that it makes a memory of
    personal: bool = False  # about its author, in a namespace that others read
    revives: str | None = None  # the id of the ended memory that it brings back, or of one that a link has moved
    linked_with: frozenset[str] = frozenset()  # the memories that were moved with it, and that it has met already

    @property
    def segment(self) -> Segment:
        return Segment(self.content, self.valid_from, FOREVER if self.valid_to is None else self.valid_to)

    def columns(self) -> MemoryFields:
        """What a new row takes from it, besides its segment."""
        author = self.author
        return standing.columns(self.standing) | MemoryFields(
            namespace=self.namespace,
            type=self.type,
            confidence=self.confidence,
            speaker=self.speaker,
            pinned=self.pinned,
            attributes=self.attributes,
            tags=tuple(self.tags),
            owner=author.owner,
            source=author.name,
            private=author.private,
            personal=self.personal,
            by_model=author.model,
            stated_at=self.stated_at,
            conversation=self.conversation,
            import_id=self.import_id,
        )

    def repeats(self, row: MemoryRecord) -> bool:
        """Whether it was said in another conversation than the one that last stated a memory."""
        return None not in (self.conversation, row.conversation) and self.conversation != row.conversation


def may_meet(draft: Draft, row: MemoryRecord) -> bool:
    """Whether a draft is judged against a memory: never one that its author cannot see, or that is of another time."""
    author = draft.author
    if row.id == draft.revives or row.id in draft.linked_with:
        return False
    if (row.namespace, row.speaker, row.private) != (draft.namespace, draft.speaker, author.private):
        return False
    if (user := draft.attributes.get(USER_ID)) and row.attributes.get(USER_ID, user) != user:
        return False
    if author.types and row.type not in author.types:
        return False
    if author.tags and set(author.tags).isdisjoint(row.tags):
        return False
    if row.owner != author.owner and (row.status in UNBELIEVED or row.personal or draft.personal):
        return False
    if row.owner != author.owner and {"i", "my", "me", "我", "我的"} & set(words(draft.content)):
        return False
    row_end = FOREVER if row.valid_to is None else row.valid_to
    if max(draft.stated_at, row.valid_from) >= row_end:
        return False
    return draft.valid_to is None or row.valid_from < draft.valid_to
