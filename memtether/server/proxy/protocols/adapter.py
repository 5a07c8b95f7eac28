"""What the proxy needs to know of a chat API. Bodies stay plain JSON, so unknown fields pass through."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

Json = dict[str, Any]


class Slot(NamedTuple):
    """Where one text stands in a request."""

    holder: Json
    name: str

    @property
    def text(self) -> str:
        return str(self.holder[self.name])


@dataclass(slots=True)
class Reply:
    """What has been seen of a model's reply."""

    pieces: list[str] = field(default_factory=list)
    call_ids: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)  # of its thinking
    handle: str | None = None  # by which a later request can carry on from it
    finished: bool = False


class Adapter(ABC):
    protocol: ClassVar[str]  # as in `upstreams`
    chat_path: ClassVar[str]
    count_path: ClassVar[str | None] = None  # takes the same prompt and only counts its tokens

    def is_chat(self, route: str) -> bool:
        return route == self.chat_path

    def is_count(self, route: str) -> bool:
        return route == self.count_path

    def streams(self, route: str, body: Json) -> bool:
        return bool(body.get("stream"))

    def model(self, route: str, body: Json) -> str | None:
        if route.startswith("/v1/models/"):
            return route.removeprefix("/v1/models/")
        return body["model"] if isinstance(body.get("model"), str) else None

    def messages(self, body: Json) -> list[Json]:
        return objects(body.get("messages"))

    def slots(self, message: Json) -> list[Slot]:
        """A message's own texts: not those inside tool results, documents or thinking."""
        if isinstance(message.get("content"), str):
            return [Slot(message, "content")]
        return [
            Slot(part, "text")
            for part in objects(message.get("content"))
            if part.get("type") in ("text", "input_text", "output_text") and isinstance(part.get("text"), str)
        ]

    def system(self, body: Json) -> str:
        """The system prompt, if it stands outside the messages."""
        return ""

    def call_ids(self, message: Json) -> list[str]:
        return strings(objects(message.get("tool_calls")), "id")

    def continues(self, body: Json) -> str | None:
        """The handle of a history that the upstream holds, and that this request carries on."""
        return None

    def signatures(self, message: Json) -> list[str]:
        """The signatures of a message's thinking, which hold only while everything before it stays the same."""
        return []

    def keep_thinking(self, body: Json, message: Json, keep: Callable[[str], bool]) -> None:  # noqa: B027 - optional
        """Remove from a message the thinking whose signature is not to be kept."""

    @abstractmethod
    def read(self, event: object, reply: Reply) -> None:
        """Take in a whole response, or one event of a stream."""

    @abstractmethod
    def error(self, status: int, message: str) -> Json: ...

    @abstractmethod
    def stream_error(self, status: int, message: str) -> str:
        """The event that ends a stream which has already begun."""


def objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def strings(holders: list[Json], name: str) -> list[str]:
    return [each[name] for each in holders if isinstance(each.get(name), str)]


def server_event(data: Json, name: str | None = None) -> str:
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"
