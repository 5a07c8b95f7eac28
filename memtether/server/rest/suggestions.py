"""Reviewing what capture was unsure of, and what it kept long ago."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from memtether.models import Doubt, Memory
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, Type, example, new_router

router = new_router("Suggestions")


class SuggestionListing(QueryArguments):
    namespace: list[str] | None = None
    limit: int | None = None
    offset: int = 0
    dismissed: bool = Field(False, description="List what was turned down instead, latest first.")


class Approval(Arguments):
    model_config = example(standing=False)
    content: str | None = Field(None, description="Other words for it.")
    type: Type | None = None
    standing: bool | None = Field(None, description="Left out, it follows the wording.")


class Reviewed(Arguments):
    ids: list[str]


class Rejudging(Arguments):
    model_config = example(namespace="personal")
    namespace: str | list[str] | None = Field(None, description="Left out, every namespace.")


@router.get("/suggestions")
def suggestions(query: Annotated[SuggestionListing, Query()], hub: Caller, namespace: HeaderNamespace) -> list[Memory]:
    """The caller's own statements that may be worth keeping, best first."""
    return hub.suggestions(**query.given(namespace))


@router.post("/suggestions/{id}/approve")
def approve(id: str, hub: Caller, body: Approval | None = None) -> Memory:
    """Make a suggestion a memory. The answer is that memory, or the known one that it merged into."""
    return hub.approve(id, **(body.given() if body else {}))


@router.post("/suggestions/dismiss")
def dismiss(body: Reviewed, hub: Caller) -> list[Memory]:
    """Turn down suggestions, or memories that should never have been kept."""
    return hub.dismiss(body.ids)


@router.post("/suggestions/undo")
def undo_review(body: Reviewed, hub: Caller) -> list[Memory]:
    """Take back approvals and dismissals."""
    return hub.undo_review(body.ids)


@router.post("/rejudge")
def rejudge(hub: Caller, namespace: HeaderNamespace, body: Rejudging | None = None) -> list[Doubt]:
    """List the captured memories that would not be kept today. None is changed. It needs the admin token."""
    return hub.rejudge(**(body or Rejudging()).given(namespace))


@router.post("/rejudge/undo")
def undo_rejudge(hub: Caller, namespace: HeaderNamespace, body: Rejudging | None = None) -> list[Memory]:
    """Bring back the memories that were last dismissed in one go. It needs the admin token."""
    return hub.undo_rejudge(**(body or Rejudging()).given(namespace))
