"""Limits on a request's size and shape, applied as its body arrives and before any of it is parsed."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memtether import limits
from memtether.errors import TooLarge
from memtether.server.failures import error_response

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_AS_STEPS = bytes.maketrans(b"[{]},", b"\x01\x01\xff\xff\x00")  # changes of depth, as signed bytes
_LEADING = b"\xef\xbb\xbf \t\r\n"


class Shape:
    """Measures a JSON text from chunk to chunk. Of a body that opens with no bracket, only the size counts."""

    def __init__(self) -> None:
        self.size = self.values = self.deepest = 0
        self._depth = 0
        self._opening = b""
        self._in_string = False
        self._escape = b""

    def feed(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._opening = self._opening or chunk.lstrip(_LEADING)[:1]
        if self._opening not in (b"[", b"{"):
            return
        chunk = (self._escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if chunk.endswith(b"\\") else b""
        pieces = chunk.translate(_AS_STEPS, _NOT_STRUCTURE).split(b'"')
        steps = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        self.values += steps.count(0) + steps.count(1)
        if steps:
            depths = self._depth + np.frombuffer(steps, np.int8).cumsum()
            self._depth, self.deepest = int(depths[-1]), max(self.deepest, int(depths.max()))


@dataclass(frozen=True, slots=True)
class Allowance:
    size: int
    values: int | None  # None for a body that is stored as it comes, and not parsed whole

    def refusal(self, shape: Shape, declared_size: int) -> str | None:
        if max(shape.size, declared_size) > self.size:
            return f"The request is over the limit of {self.size // 2**20} MiB. Send less at a time."
        if self.values is None:
            return None
        if shape.deepest > limits.JSON_DEPTH:
            return f"The request's JSON is nested over {limits.JSON_DEPTH} levels deep. Flatten it."
        if shape.values > self.values:
            return f"The request's JSON has over {self.values:,} values. Send less at a time."
        return None


REST = Allowance(limits.REST_BODY_BYTES, limits.REST_JSON_VALUES)
PROXY = Allowance(limits.PROXY_BODY_BYTES, limits.PROXY_JSON_VALUES)
UPLOAD = Allowance(limits.UPLOAD_BYTES, None)


class BodyLimits:
    """Answers 413 for a body past its path's allowance. To the app, the client has then gone away."""

    def __init__(self, app: ASGIApp, allowance_of: Callable[[str], Allowance]) -> None:
        self._app = app
        self._allowance_of = allowance_of

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        allowance, shape, refusal = self._allowance_of(scope["path"]), Shape(), None
        declared_size = int(Headers(scope=scope).get("content-length", 0))

        async def admit(chunk: bytes) -> bool:
            nonlocal refusal
            shape.feed(chunk)
            if refusal := allowance.refusal(shape, declared_size):
                await error_response(TooLarge(refusal))(scope, receive, send)
            return not refusal

        async def receive_within_limits() -> Message:
            if not refusal and await admit((message := await receive()).get("body", b"")):
                return message
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Message) -> None:
            if not refusal:
                await send(message)

        if await admit(b""):
            with contextlib.suppress(ClientDisconnect):  # nobody is left to answer
                await self._app(scope, receive_within_limits, send_unless_refused)
