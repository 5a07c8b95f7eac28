"""One small adapter for each chat API, and which of them a request speaks."""

from collections.abc import Mapping

from memtether.server.proxy.protocols import gemini
from memtether.server.proxy.protocols.adapter import Adapter, Json, Reply, Slot
from memtether.server.proxy.protocols.anthropic import Messages
from memtether.server.proxy.protocols.ollama import OllamaChat
from memtether.server.proxy.protocols.openai import ChatCompletions, Responses

__all__ = ["Adapter", "Json", "Reply", "Slot", "adapter_for"]


def adapter_for(path: str, headers: Mapping[str, str]) -> Adapter:
    names_action = (route := gemini.ROUTE.fullmatch(path)) and route["action"]
    if path.startswith(gemini.VERSIONS) or names_action or "x-goog-api-key" in headers:
        return gemini.GenerateContent()
    if path.startswith("/api/"):
        return OllamaChat()
    if path.startswith("/v1/responses"):
        return Responses()
    if path.startswith("/v1/messages") or ("anthropic-version" in headers and not path.startswith("/v1/chat/")):
        return Messages()
    return ChatCompletions()
