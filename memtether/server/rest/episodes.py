"""Conversations, their recaps, and handing one over to another chat."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from memtether.models import Episode, EpisodeDetail, Erasure
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, example, new_router

router = new_router("Episodes")


class EpisodeListing(QueryArguments):
    namespace: list[str] | None = None
    limit: int | None = None
    offset: int = 0


class EpisodeSearch(Arguments):
    model_config = example(about="the subscriptions schema")
    about: str
    namespace: str | list[str] | None = None
    limit: int | None = None
    offset: int = 0


class RecapEdit(Arguments):
    model_config = example(title="Subscriptions schema")
    title: str | None = None
    text: str | None = Field(None, description="An empty one brings back the written recap.")


class HandoffQuery(Arguments):
    model_config = example(topic="the subscriptions schema")
    topic: str = ""
    namespace: str | list[str] | None = None
    episode: int | None = None
    max_tokens: int | None = None


class NewHandoff(Arguments):
    model_config = example(title="Subscriptions schema", text="We chose one row a period. Next is the migration.")
    text: str
    title: str = ""
    namespace: str | None = None
    conversation: str = ""


class ReplyIds(Arguments):
    ids: list[int] = Field(min_length=1)


@router.get("/episodes")
def episodes(query: Annotated[EpisodeListing, Query()], hub: Caller, namespace: HeaderNamespace) -> list[Episode]:
    """The caller's conversations with their recaps, latest first."""
    return hub.episodes(**query.given(namespace))


@router.post("/episodes/search")
def search_episodes(body: EpisodeSearch, hub: Caller, namespace: HeaderNamespace) -> list[Episode]:
    """The few conversations that are most about a topic, best first."""
    return hub.episodes(**body.given(namespace))


@router.post("/episodes")
def leave_handoff(body: NewHandoff, hub: Caller, namespace: HeaderNamespace) -> Episode:
    """Keep an assistant's account of where a conversation stands."""
    return hub.leave_handoff(**body.given(namespace))


@router.get("/episodes/{id}")
def episode(id: int, hub: Caller) -> EpisodeDetail:
    """An episode with its turns, the memories that came from it and the blocks that it was given."""
    return hub.episode(id)


@router.patch("/episodes/{id}")
def update_episode(id: int, body: RecapEdit, hub: Caller) -> Episode:
    """Give an episode a title or a recap of your own, which later turns leave alone."""
    return hub.update_episode(id, **body.given())


@router.delete("/episodes/{id}")
def erase_episode(id: int, hub: Caller) -> Erasure:
    """Destroy an episode's recap, messages and replies, and the memories that were said nowhere else."""
    return hub.erase_episode(id)


@router.post("/erase/replies")
def erase_replies(body: ReplyIds, hub: Caller) -> Erasure:
    """Destroy replies, all or none."""
    return hub.erase_replies(body.ids)


@router.post("/handoff")
def handoff(body: HandoffQuery, hub: Caller, namespace: HeaderNamespace) -> str:
    """Text to paste into any chat: one episode, the best on a topic, or the latest."""
    return hub.handoff(**body.given(namespace))
