"""Searching, and building what a model is given."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from memtether.models import Context, Evidence, Hit, Memory, MessageHit, Standing
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, Time, Type, example, new_router

router = new_router("Recall")


class MessageSearch(Arguments):
    model_config = example(query="When do we deploy?", top_k=5)
    query: str
    namespace: str | list[str] | None = None
    top_k: int | None = None
    deep: bool = Field(False, description="Have a cross-encoder read each candidate, which is slower.")


class Search(MessageSearch):
    valid_at: Time | None = None
    known_at: Time | None = None
    include_archived: bool = False
    types: Type | list[Type] | None = None
    tags: str | list[str] | None = None
    owner: str | None = None


class FirstMessage(Arguments):
    model_config = example(text="Suggest a snack.")
    text: str
    namespace: str | list[str] | None = None
    record: bool = Field(True, description="Whether it is logged as a recall.")


class InNamespaces(QueryArguments):
    namespace: list[str] | None = None


class Digest(InNamespaces):
    max_tokens: int = Field(1600, ge=0, le=100_000)
    for_file: bool = Field(False, description="As a projection holds them: a project's has nothing personal.")


class NewTurn(Arguments):
    model_config = example(text="Suggest a snack.", key="message-1", conversation="chat-1")
    text: str
    key: str = Field(description="Names this turn. A message sent again under the same key is captured once.")
    conversation: str = ""
    namespace: str | None = None


class NewReply(Arguments):
    conversation: str
    reply: str


@router.post("/search")
def search(body: Search, hub: Caller, namespace: HeaderNamespace) -> list[Hit]:
    """The memories that best match any text: now, as they were at `valid_at`, or as believed at `known_at`."""
    return hub.search(**body.given(namespace))


@router.post("/messages/search")
def search_messages(body: MessageSearch, hub: Caller, namespace: HeaderNamespace) -> list[MessageHit]:
    """The user's own messages that best match any text."""
    return hub.search_messages(**body.given(namespace))


@router.post("/evidence")
def evidence(body: MessageSearch, hub: Caller, namespace: HeaderNamespace) -> list[Evidence]:
    """The best messages grouped by conversation, each group under a short summary."""
    return hub.evidence(**body.given(namespace))


@router.post("/context")
def context(body: FirstMessage, hub: Caller, namespace: HeaderNamespace) -> Context:
    """What a conversation's first message would be given: the standing memories and those that bear on it."""
    return hub.context(**body.given(namespace))


@router.get("/standing")
def standing(query: Annotated[InNamespaces, Query()], hub: Caller, namespace: HeaderNamespace) -> Standing:
    """What every new conversation is told, and the standing memories for which the budget has no room."""
    return hub.standing(**query.given(namespace))


@router.get("/standing/namespaces")
def standing_by_namespace(
    query: Annotated[InNamespaces, Query()], hub: Caller, namespace: HeaderNamespace
) -> dict[str, Standing]:
    """The same for each namespace that has any standing memory."""
    return hub.standing_by_namespace(**query.given(namespace))


@router.get("/digest")
def digest(query: Annotated[Digest, Query()], hub: Caller, namespace: HeaderNamespace) -> list[Memory]:
    """The current, most useful memories that fit in a budget, masked as for a model."""
    return hub.digest(**query.given(namespace))


@router.post("/turns")
def turn(body: NewTurn, hub: Caller, namespace: HeaderNamespace) -> Context:
    """Queue a user's message for capture. The answer holds what is relevant and new to its conversation."""
    return hub.turn(**body.given(namespace))


@router.post("/turns/reply")
def notice_reply(body: NewReply, hub: Caller) -> list[str]:
    """Keep the prose of a model's reply to the last message, and reward the memories that it drew on."""
    return hub.notice_reply(**body.given())
