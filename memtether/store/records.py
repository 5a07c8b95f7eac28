"""The rows of the store. Fields are named as their columns, which the migrations explain. Times are microseconds."""

from typing import Literal, NamedTuple, TypedDict

from memtether.clock import FOREVER
from memtether.models import MemoryType, Resolution, StandingReason, Status

Names = tuple[str, ...]
Attributes = dict[str, str]
StandingMark = StandingReason | Literal["cleared"] | None
MarkKind = Literal["remote", "root_commit", "checkout", "folder", "parted", "former_name"]


class Segment(NamedTuple):
    """A content that holds from `start` until just before `end`."""

    content: str
    start: int
    end: int = FOREVER


class MemoryRecord(NamedTuple):
    """A memory's present state, or with `recorded_to` one of its versions."""

    key: int
    id: str
    version: int
    namespace: str
    type: MemoryType
    content: str
    attributes: Attributes
    tags: Names
    owner: str | None
    source: str
    speaker: str | None
    confidence: float
    q_value: float
    pinned: bool
    disputed: bool
    challenged: bool
    private: bool
    personal: bool
    by_model: bool
    standing: bool
    standing_reason: StandingMark
    status: Status
    superseded_by: str | None
    valid_from: int
    valid_to: int | None
    recorded_from: int
    stated_at: int
    renewed_at: int
    forgotten_at: int | None
    conversation: str | None
    import_id: str | None
    search_text: str | None
    recorded_to: int | None = None

    @property
    def segment(self) -> Segment:
        return Segment(self.content, self.valid_from, FOREVER if self.valid_to is None else self.valid_to)


class MemoryFields(TypedDict, total=False):
    """The columns of a memory that a write may set. Those of its content and valid time come from its timeline."""

    namespace: str
    type: MemoryType
    attributes: Attributes
    tags: Names
    owner: str | None
    source: str
    speaker: str | None
    confidence: float
    q_value: float
    pinned: bool
    private: bool
    personal: bool
    by_model: bool
    standing: bool
    standing_reason: StandingMark
    status: Status
    superseded_by: str | None
    version: int
    recorded_from: int
    stated_at: int
    renewed_at: int
    due_at: int | None
    forgotten_at: int | None
    conversation: str | None
    import_id: str | None
    search_text: str


class MessageRecord(NamedTuple):
    """`id` is 0 until it is stored. A forgotten message, and one in a backup of format 1, lacks `at_work`."""

    id: int
    ref: str | None
    namespace: str
    source: str
    owner: str | None
    conversation: str
    speaker: str | None
    text: str
    time: int
    created_at: int
    private: bool
    import_id: str | None
    at_work: bool = False

    @property
    def thread(self) -> "Thread":
        return Thread(self.namespace, self.source, self.owner, self.conversation, self.private)


class ReplyRecord(NamedTuple):
    episode: int
    message: int | None
    text: str
    time: int
    created_at: int
    import_id: str | None = None
    with_code: str | None = None  # held only until the answer to it is judged
    id: int = 0


class Thread(NamedTuple):
    """What the turns of one episode have in common."""

    namespace: str
    source: str
    owner: str | None
    conversation: str
    private: bool


class EpisodeRecord(NamedTuple):
    id: int
    namespace: str
    source: str
    owner: str | None
    conversation: str
    private: bool
    started: int
    ended: int
    title: str
    text: str
    edited_title: str | None
    edited_text: str | None
    by_llm: bool
    slight: bool
    words: int
    version: int
    written_version: int
    removals: int

    @property
    def thread(self) -> Thread:
        return Thread(self.namespace, self.source, self.owner, self.conversation, self.private)

    @property
    def is_written(self) -> bool:
        return self.written_version == self.version


class GivenEpisode(NamedTuple):
    """An episode that a recall gave, with its `removals` at that moment."""

    id: int
    score: float
    removals: int


class QueueRecord(NamedTuple):
    """A message's place in capture's queue, with the rights of the client that sent it."""

    message: int
    live: bool
    personal_namespace: str | None
    tags: Names
    types: Names
    queued_at: int
    leased_until: int = 0
    attempts: int = 0
    awaits_model: bool = False
    named_project: str | None = None
    age_unknown: bool = False


class ConflictRecord(NamedTuple):
    id: str
    namespace: str
    old: str
    new: str
    score: float
    reason: str
    created_at: int
    asked_at: int | None = None
    resolution: Resolution | None = None
    resolved_by: str | None = None
    resolved_at: int | None = None
    undo: str | None = None
    doubtful: bool = False
    by_model: bool = False
    retire_at: int | None = None


class TurnRecord(NamedTuple):
    key: str
    parent: int | None
    conversation: str
    namespace: str
    client: str
    at: int
    block: str = ""
    tokens: int = 0
    message: int | None = None
    recall: str | None = None
    asked: str | None = None
    erased: bool = False
    id: int = 0


class GivenRecord(NamedTuple):
    """A version of a memory that a turn was given."""

    turn: int
    memory: str
    version: int
    rewarded: bool = False


class LastMessageRecord(NamedTuple):
    at: int
    message: int | None
    secret_asked: bool = False
    answer: str | None = None
    episode: int | None = None
    keeps_reply: bool = False
    reply: int | None = None
    confidence: str | None = None
    withheld: bool = False


class CaptureRecord(NamedTuple):
    at: int
    namespace: str
    client: str
    message: int
    span_start: int
    span_end: int
    type: MemoryType
    confidence: float
    veto: str | None
    reason: str
    outcome: str
    memory: str | None
    config_version: str
    id: int = 0


class LabelRecord(NamedTuple):
    capture: int
    at: int
    namespace: str
    message: int
    text: str
    confidence: float
    label: MemoryType | Literal["none"]


class ComparisonRecord(NamedTuple):
    at: int
    namespace: str
    old: str
    new: str
    same: float
    replaces: float
    old_confidence: float
    new_confidence: float
    imported: bool
    protected: bool
    announced: bool
    outcome: str
    reason: str
    config_version: str


class RecallRecord(NamedTuple):
    id: str
    at: int
    namespace: str
    client: str
    kind: str
    conversation: str | None
    config_version: str
    store_size: int
    total_ms: float
    drain_ms: float
    embed_ms: float
    search_ms: float
    rank_ms: float
    returned: int
    max_tokens: int | None
    tokens: int
    reason: str
    query: str | None
    block: str
    candidates: tuple[object, ...]
    owner: str | None = None
    reserved_tokens: int = 0


class Returned(NamedTuple):
    """A memory or a message that a recall gave, in the masked words that it had then."""

    id: str | int
    score: float
    content: str


class RewardRecord(NamedTuple):
    at: int
    memory: str
    client: str
    cause: str
    reward: float
    q_before: float
    q_after: float
    recall: str | None


class EditRecord(NamedTuple):
    at: int
    memory: str
    client: str
    by_model: bool
    action: str


class ConfigRecord(NamedTuple):
    at: int
    client: str
    changes: dict[str, object]
    previous: dict[str, object]
    config_version: str


class TokenRecord(NamedTuple):
    name: str
    digest: str
    owner: str | None
    namespaces: Names
    tags: Names
    types: Names
    read_only: bool
    private: bool
    created_at: int
    revoked_at: int | None = None
    kind: Literal["client", "device", "invitation"] = "client"
    expires_at: int | None = None
    used_at: int | None = None


class ImportLogRecord(NamedTuple):
    id: str
    label: str
    namespace: str
    source: str
    started_at: int
    finished_at: int | None = None
    messages: int = 0
    memories: int = 0
    owner: str | None = None


class ProjectionRecord(NamedTuple):
    path: str
    namespaces: Names
    max_tokens: int


class Wording(NamedTuple):
    """A text that a memory has or once had."""

    id: str
    namespace: str
    text: str


class ProjectRecord(NamedTuple):
    namespace: str
    name: str
    linked_to: str | None = None


class MarkRecord(NamedTuple):
    """Something that a project is recognised by."""

    kind: MarkKind
    value: str
    person: str
    namespace: str


class PersonRecord(NamedTuple):
    name: str
    added_at: int
    removed_at: int | None = None


class MemberRecord(NamedTuple):
    person: str
    namespace: str


class Activity(NamedTuple):
    """How many active memories a namespace or a person has, and when the last was stated."""

    name: str
    memories: int = 0
    stated_at: int | None = None
