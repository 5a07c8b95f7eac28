"""Storing, listing and changing memories."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from memtether.models import Erasure, Memory, Message
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, Time, Type, example, new_router

router = new_router("Memories")

Attributes = dict[str, str | int | float | bool]
ExpectedVersion = Annotated[int | None, Field(description="If the memory is at another version, the answer is 409.")]


class NewMemory(Arguments):
    model_config = example(content="We deploy on Tuesdays.", type="decision")
    content: str
    type: Type | None = Field(None, description="Left out, it is inferred.")
    namespace: str | None = None
    confidence: float = 1.0
    valid_from: Time | None = None
    valid_to: Time | None = None
    tags: str | list[str] | None = None
    attributes: Attributes | None = None
    owner: str | None = None
    pinned: bool = False
    personal: bool | None = Field(None, description="Whether teammates are kept from it. Left out, it is inferred.")
    standing: bool | None = Field(None, description="Left out, a constraint or a rule is standing.")


class ChatMessage(Arguments):
    model_config = example(text="I'm allergic to peanuts.")
    text: str
    namespace: str | None = None
    conversation: str = ""
    speaker: str | None = None
    project: str | None = Field(None, description="Where it is said. What concerns the person goes to `namespace`.")


class MemoryQuery(QueryArguments):
    namespace: list[str] | None = None
    limit: int | None = None
    offset: int = 0
    include_archived: bool = False
    valid_at: Time | None = None
    known_at: Time | None = None
    types: list[Type] | None = None
    tags: list[str] | None = None
    owner: str | None = None


class Update(Arguments):
    model_config = example(pinned=True)
    type: Type | None = None
    tags: str | list[str] | None = None
    attributes: Attributes | None = None
    pinned: bool | None = None
    namespace: str | None = None
    confidence: float | None = None
    standing: bool | None = None
    personal: bool | None = None


class Correction(Arguments):
    model_config = example(content="We deploy on Thursdays.", expected_version=1)
    content: str
    valid_from: Time | None = None
    expected_version: ExpectedVersion = None


class Retirement(Arguments):
    model_config = example(expected_version=1)
    at: Time | None = None
    expected_version: ExpectedVersion = None


class Feedback(Arguments):
    model_config = example(reward=1)
    reward: float
    recall: str | None = None


@router.post("/memories")
def remember(body: NewMemory, hub: Caller, namespace: HeaderNamespace) -> Memory:
    """Store a statement. The answer is the new memory, or the known one that it merged into."""
    return hub.remember(**body.given(namespace))


@router.post("/observe")
def observe(body: ChatMessage, hub: Caller, namespace: HeaderNamespace) -> list[Memory]:
    """Judge one chat message now. The answer lists the memories that it stored or confirmed."""
    return hub.observe(**body.given(namespace))


@router.get("/memories")
def list_memories(query: Annotated[MemoryQuery, Query()], hub: Caller, namespace: HeaderNamespace) -> list[Memory]:
    """The active memories, newest first; or, given a time, the versions that held then."""
    return hub.memories(**query.given(namespace))


@router.get("/memories/{id}")
def get_memory(id: str, hub: Caller) -> Memory:
    """A memory's present state, whatever its status."""
    return hub.get(id)


@router.patch("/memories/{id}")
def update(id: str, body: Update, hub: Caller) -> Memory:
    """Retype, tag, pin or move a memory, or set whether it is standing. None of this raises its version."""
    return hub.update(id, **body.given())


@router.delete("/memories/{id}")
def erase(id: str, hub: Caller) -> Erasure:
    """Destroy a memory with every version, the messages it came from and all traces in logs."""
    return hub.erase(id)


@router.get("/memories/{id}/history")
def history(id: str, hub: Caller) -> list[Memory]:
    """Every version, oldest first, each with its valid and its recorded interval."""
    return hub.history(id)


@router.get("/memories/{id}/sources")
def sources(id: str, hub: Caller) -> list[Message]:
    """The messages that a memory came from."""
    return hub.sources(id)


@router.post("/memories/{id}/correct")
def correct(id: str, body: Correction, hub: Caller) -> Memory:
    """Change what a memory says: from `valid_from` on, or without it all along."""
    return hub.correct(id, **body.given())


@router.post("/memories/{id}/retire")
def retire(id: str, hub: Caller, body: Retirement | None = None) -> Memory:
    """End a memory's validity, now or at another time. Its history stays."""
    return hub.retire(id, **(body.given() if body else {}))


@router.post("/memories/{id}/archive")
def archive(id: str, hub: Caller) -> Memory:
    """Take a memory out of search, as its TTL would."""
    return hub.archive(id)


@router.post("/memories/{id}/restore")
def restore(id: str, hub: Caller) -> Memory:
    """Make an archived, retired or superseded memory active again."""
    return hub.restore(id)


@router.post("/memories/{id}/feedback")
def feedback(id: str, body: Feedback, hub: Caller) -> Memory:
    """Say how useful a memory was, from 0 to 1."""
    return hub.feedback(id, **body.given())


@router.get("/namespaces")
def namespaces(hub: Caller) -> list[str]:
    """The namespaces in use that the token may read, its default first."""
    return hub.namespaces()
