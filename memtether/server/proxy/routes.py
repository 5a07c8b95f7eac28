"""The proxy's URLs: everything under `/v1`, `/api` and Gemini's versions, with or without `/t/TOKEN` in front."""

import contextlib
from collections.abc import AsyncIterator

from fastapi import APIRouter, FastAPI, Request, Response, WebSocket
from fastapi.responses import JSONResponse, PlainTextResponse

from memtether.server.proxy.calling import Connections
from memtether.server.proxy.exchange import Exchange
from memtether.server.proxy.protocols.gemini import VERSIONS

_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.connections = Connections()
    try:
        yield
    finally:
        await app.state.connections.close()


async def _proxy(request: Request) -> Response:
    if "websocket" in request.headers.get("upgrade", "").lower():
        return _no_websocket()
    path: str = request.scope["raw_path"].decode("latin-1")
    if "token" in request.path_params:
        path = "/" + path.split("/", 3)[-1]
    return Exchange(request, path, await request.body())


def _no_websocket() -> Response:
    """On this status Codex carries on over HTTP."""
    message = "MemTether does not relay WebSockets. Send the request over HTTP."
    return JSONResponse({"error": {"type": "invalid_request_error", "message": message}}, 426)


async def _refuse_websocket(socket: WebSocket) -> None:
    await socket.send_denial_response(_no_websocket())


async def _greet() -> Response:
    """Clients probe their base URL before they chat."""
    return PlainTextResponse("MemTether is running.")


router = APIRouter(lifespan=_lifespan, include_in_schema=False)
for _prefix in [base + root for base in ("", "/t/{token}") for root in ("/v1", "/api", *VERSIONS)]:
    router.add_api_route(_prefix + "/{rest:path}", _proxy, methods=_METHODS)
    router.add_api_websocket_route(_prefix + "/{rest:path}", _refuse_websocket)
for _base in ("/", "/t/{token}", "/t/{token}/"):
    router.add_api_route(_base, _greet, methods=["GET", "HEAD"])
