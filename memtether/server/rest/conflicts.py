"""The queue of conflicts that a person decides."""

from typing import Annotated, get_args

from fastapi import Query
from pydantic import Field, WithJsonSchema

from memtether.models import Conflict, Resolution
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, example, new_router

router = new_router("Conflicts")

Choice = Annotated[str, WithJsonSchema({"type": "string", "enum": list(get_args(Resolution))})]


class Queue(QueryArguments):
    namespace: list[str] | None = None
    resolved: bool = False
    limit: int | None = None


class Decision(Arguments):
    model_config = example(resolution="keep_new")
    resolution: Choice
    content: str | None = Field(None, description="The merged text, for `merge`.")


class ConflictIds(Arguments):
    ids: list[str]


class BulkDecision(ConflictIds):
    resolution: Choice


@router.get("/conflicts")
def list_conflicts(query: Annotated[Queue, Query()], hub: Caller, namespace: HeaderNamespace) -> list[Conflict]:
    """The pending conflicts, oldest first; or the resolved ones and automatic replacements, latest first."""
    return hub.conflicts(**query.given(namespace))


@router.post("/conflicts/{id}/resolve")
def resolve(id: str, body: Decision, hub: Caller) -> Conflict:
    """Decide a conflict. If it is already decided, the answer is 409."""
    return hub.resolve(id, **body.given())


@router.post("/conflicts/{id}/undo")
def undo(id: str, hub: Caller) -> Conflict:
    """Take back a decision or an automatic replacement. The conflict is pending again."""
    return hub.undo(id)


@router.post("/conflicts/resolve")
def resolve_all(body: BulkDecision, hub: Caller) -> list[Conflict]:
    """Decide several conflicts alike, all or none."""
    return hub.resolve_all(**body.given())


@router.post("/conflicts/undo")
def undo_all(body: ConflictIds, hub: Caller) -> list[Conflict]:
    """Take back several decisions, all or none."""
    return hub.undo_all(**body.given())
