"""Gemini's generateContent, which names the model and the action in the path."""

import re
from itertools import groupby

from memtether.server.proxy.protocols.adapter import Adapter, Json, Reply, Slot, objects, server_event, strings

VERSIONS = ("/v1beta", "/v1alpha")  # it also has /v1, as the other APIs do
ROUTE = re.compile(r"/v1(?:beta|alpha)?/(?:models|tunedModels)/(?P<model>[^/:]+)(?::(?P<action>[a-z]+[A-Z]\w+))?")

_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 504: "DEADLINE_EXCEEDED"}


class GenerateContent(Adapter):
    protocol = "gemini"

    def is_chat(self, route: str) -> bool:
        return route.endswith((":generateContent", ":streamGenerateContent"))

    def is_count(self, route: str) -> bool:
        return route.endswith(":countTokens")

    def streams(self, route: str, body: Json) -> bool:
        return route.endswith(":streamGenerateContent")

    def model(self, route: str, body: Json) -> str | None:
        return found["model"] if (found := ROUTE.fullmatch(route)) else None

    def messages(self, body: Json) -> list[Json]:
        """The SDK keeps each chunk of a streamed reply as a content of its own, so those are joined."""
        messages: list[Json] = []
        for role, contents in groupby(_listed(_prompt(body).get("contents")), _role):
            parts = [_listed(content.get("parts")) for content in contents]
            joined = [[part for each in parts for part in each]] if role == "assistant" else parts
            messages += ({"role": role, "parts": each} for each in joined)
        return messages

    def slots(self, message: Json) -> list[Slot]:
        parts = _listed(message.get("parts"))
        return [Slot(part, "text") for part in parts if isinstance(part.get("text"), str) and not part.get("thought")]

    def system(self, body: Json) -> str:
        instructions = _listed(_field(_prompt(body), "systemInstruction"))
        return "\n".join(slot.text for content in instructions for slot in self.slots(content))

    def call_ids(self, message: Json) -> list[str]:
        """A call may have no id until its client gives it one, so its name stands in."""
        calls = [_field(part, "functionCall") for part in _listed(message.get("parts"))]
        return strings(objects(calls), "name")

    def read(self, event: object, reply: Reply) -> None:
        for chunk in _listed(event):  # without `alt=sse`, a stream is one JSON list
            for candidate in objects(chunk.get("candidates")):
                if not candidate.get("index"):
                    for content in _listed(candidate.get("content")):
                        reply.pieces += (slot.text for slot in self.slots(content))
                        reply.call_ids += self.call_ids(content)
                    reply.finished = bool(candidate.get("finishReason"))

    def error(self, status: int, message: str) -> Json:
        name = _STATUSES.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": name}}

    def stream_error(self, status: int, message: str) -> str:
        return server_event(self.error(status, message))


def _prompt(body: Json) -> Json:
    wrapped = _field(body, "generateContentRequest")
    return wrapped if isinstance(wrapped, dict) else body


def _role(content: Json) -> str:
    if content.get("role") == "model":
        return "assistant"
    is_result = any(_field(part, "functionResponse") for part in _listed(content.get("parts")))
    return "tool" if is_result else str(content.get("role") or "user")


def _field(holder: Json, name: str) -> object:
    """The API takes a field in camel case or in snake case."""
    return holder.get(name) or holder.get(re.sub("(?=[A-Z])", "_", name).lower())


def _listed(value: object) -> list[Json]:
    """The API takes one object in place of a list of one."""
    return [value] if isinstance(value, dict) else objects(value)
