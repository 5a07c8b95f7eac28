"""What the routes share: their kind of router, and the fields that recur in requests."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, JsonValue, WithJsonSchema, model_validator

from memtether.models import MEMORY_TYPES
from memtether.server.auth import TokenFirstRoute

Type = Annotated[str, WithJsonSchema({"type": "string", "enum": list(MEMORY_TYPES)})]
Time = Annotated[str, Field(description="ISO 8601, as in 2026-09-16T14:30+08:00. Without a zone it is the user's.")]


class Problem(BaseModel):
    type: str = Field(description="The name of a class in `memtether.errors`.", examples=["StaleVersion"])
    message: str = Field(description="The cause and the remedy.")


class Failure(BaseModel):
    error: Problem


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag],
        route_class=TokenFirstRoute,
        generate_unique_id_function=lambda route: route.name.rstrip("_"),
        responses={
            "4XX": {"model": Failure, "description": "Refused. Nothing was changed."},
            503: {"model": Failure, "description": "The file, a key or a model is out of reach."},
        },
    )


def example(**values: JsonValue) -> ConfigDict:
    """A request for the docs page to offer. Its own would fill in every field, with values that do not fit together."""
    return ConfigDict(json_schema_extra={"examples": [values]})


class Arguments(BaseModel):
    """The arguments of one Hub method, under the same names. A misspelt one is refused."""

    model_config = ConfigDict(extra="forbid")

    def given(self, namespace: str | None = None) -> dict[str, Any]:
        """As keywords. `namespace` is the header's, which counts only if the request names none."""
        return ({"namespace": namespace} if namespace else {}) | {key: v for key, v in self if v is not None}


class QueryArguments(Arguments):
    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, values: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in values.items() if value not in ("", [""], [])}
