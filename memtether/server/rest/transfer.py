"""Bringing history in, taking it out, and erasing it."""

import io
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from memtether.models import Erasure, Forgotten, Import, ImportSummary
from memtether.server.auth import Caller, HeaderNamespace
from memtether.server.rest.common import Arguments, QueryArguments, example, new_router
from memtether.server.uploads import received

router = new_router("Import, export and erase")

UPLOAD_PATH = "/import/file"

_ANY_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_MEDIA_TYPES = {"jsonl": "application/jsonl", "markdown": "text/markdown", "csv": "text/csv"}


class MessageImport(Arguments):
    model_config = example(messages=[{"text": "I moved to Leeds.", "session": "s1", "time": "2026-03-02T09:00:00Z"}])
    messages: list[dict[str, Any]] = Field(
        description="Each has `text`, and may have `id`, `session`, `role`, `speaker` and `time`."
    )
    namespace: str | None = None


class Upload(QueryArguments):
    name: str = Field(
        description="The file's name, such as `conversations.json`.",
        pattern=r"^[^/\\:\x00-\x1f]*[^/\\:\x00-\x1f.]$",
        max_length=60,
    )
    namespace: str | None = None
    day_first: bool | None = Field(None, description="How to read 04/03/2026.")
    encoding: str | None = Field(None, description="Such as gb18030, if the file is misread.")


class ExportQuery(QueryArguments):
    format: Literal["jsonl", "markdown", "csv"] = "jsonl"
    namespace: str | None = None


class MemoryIds(Arguments):
    ids: list[str] = Field(min_length=1)


class MessageIds(Arguments):
    ids: list[int] = Field(min_length=1)


class AnyNamespace(QueryArguments):
    namespace: str | None = None


class Conversation(Arguments):
    conversation: str
    namespace: str | None = None


class Namespace(Arguments):
    namespace: str


@router.post("/import")
def import_messages(body: MessageImport, hub: Caller, namespace: HeaderNamespace) -> ImportSummary:
    """Import chat messages with their own dates. Importing twice adds nothing, and a malformed one stops it all."""
    return hub.import_messages(**body.given(namespace))


@router.post(UPLOAD_PATH, openapi_extra={"requestBody": {"required": True, "content": _ANY_FILE}})
async def import_file(
    query: Annotated[Upload, Query()], request: Request, hub: Caller, namespace: HeaderNamespace
) -> ImportSummary:
    """Import a file or a zip of any known format, sent as the body. A damaged one changes nothing."""
    hub.caller.require_writer()
    options = query.given(namespace)
    async with received(request, hub.home, options.pop("name")) as path:
        return await run_in_threadpool(hub.import_upload, path, **options)


@router.get("/imports")
def list_imports(hub: Caller) -> list[Import]:
    """The imports on record, latest first. Admin or joined device."""
    return hub.imports()


@router.delete("/imports/{id}")
def undo_import(id: str, hub: Caller) -> Erasure:
    """Remove what an import added, and bring back what it replaced. Admin or joined device."""
    return hub.undo_import(id)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export(query: Annotated[ExportQuery, Query()], hub: Caller, namespace: HeaderNamespace) -> StreamingResponse:
    """Every namespace, or one. The JSONL restores everything into an empty home. Admin or joined device."""

    headers = {}

    def chunks() -> Iterator[bytes]:
        # By way of a file, so that a slow reader holds no transaction open and a large home fills no memory.
        with tempfile.TemporaryFile(dir=hub.home) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
            headers["X-MemTether-Memories"] = str(hub.export(text, **query.given(namespace)))
            text.seek(0)
            yield b""
            yield from iter(lambda: file.read(2**16), b"")

    next(body := chunks())  # any refusal comes before the response starts
    return StreamingResponse(body, headers=headers, media_type=_MEDIA_TYPES[query.format])


@router.post("/erase")
def erase_memories(body: MemoryIds, hub: Caller) -> Erasure:
    """Destroy several memories, all or none."""
    return hub.erase(body.ids)


@router.post("/erase/messages")
def erase_messages(body: MessageIds, hub: Caller) -> Erasure:
    """Destroy messages, all or none. A memory that they stated stays, and is named."""
    return hub.erase_messages(body.ids)


@router.get("/forgotten")
def forgotten(query: Annotated[AnyNamespace, Query()], hub: Caller, namespace: HeaderNamespace) -> Forgotten:
    """What users have asked to have forgotten and nobody has erased. Admin or joined device."""
    return hub.forgotten(**query.given(namespace))


@router.post("/erase/forgotten")
def erase_forgotten(hub: Caller, namespace: HeaderNamespace, body: AnyNamespace | None = None) -> Erasure:
    """Destroy all that was forgotten. Admin or joined device."""
    return hub.erase_forgotten(**(body or AnyNamespace()).given(namespace))


@router.post("/erase/conversation")
def erase_conversation(body: Conversation, hub: Caller, namespace: HeaderNamespace) -> Erasure:
    """Destroy a conversation's messages, and the memories that were said nowhere else. Admin or joined device."""
    return hub.erase_conversation(**body.given(namespace))


@router.post("/erase/namespace")
def erase_namespace(body: Namespace, hub: Caller) -> Erasure:
    """Destroy everything in a namespace. Admin or joined device."""
    return hub.erase_namespace(body.namespace)
