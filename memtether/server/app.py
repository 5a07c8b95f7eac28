"""The service as one ASGI app."""

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_swagger import patch_fastapi

import memtether
from memtether.home.config import new_token
from memtether.hub import Hub
from memtether.server import browser_routes, device_routes, health, hook_routes, proxy, rest
from memtether.server.body_limits import PROXY, REST, UPLOAD, BodyLimits
from memtether.server.encryption import EncryptionCheck
from memtether.server.failures import answer_failures
from memtether.server.mcp import http as mcp
from memtether.server.origins import OriginCheck
from memtether.server.rest.transfer import UPLOAD_PATH

_OWN_ROUTERS = (
    *rest.ROUTERS,
    health.router,
    mcp.router,
    hook_routes.router,
    device_routes.router,
    browser_routes.router,
)
_SWAGGER = {"tryItOutEnabled": True, "validatorUrl": None}  # the default validator is a site on the internet


def create_app(hub: Hub, *, upstream: str | None = None, host: str | None = None) -> FastAPI:
    """The service of an open Hub.

    The proxy sends chats to `upstream`, as well as to those in config.yaml. `host` is one more name to answer to.
    """
    mcp_endpoint = mcp.McpEndpoint()
    app = FastAPI(
        title="MemTether",
        summary="One local memory for all of your AI clients. The proxy is under /v1, and MCP at /mcp.",
        version=memtether.__version__,
        lifespan=mcp_endpoint.lifespan,
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        redirect_slashes=False,
    )
    app.state.hub = hub
    app.state.upstream = upstream
    app.state.local_token = new_token()

    answer_failures(app)
    patch_fastapi(app, redirect_from_root_to_docs=False, swagger_ui_parameters=_SWAGGER)  # /docs with no CDN
    app.add_route("/mcp", mcp_endpoint, include_in_schema=False)  # type: ignore[arg-type]  # it takes ASGI apps too
    for router in (*_OWN_ROUTERS, proxy.router):
        app.include_router(router)

    own = {_top(route.path) for router in _OWN_ROUTERS for route in router.routes if isinstance(route, APIRoute)}
    app.add_middleware(BodyLimits, lambda path: UPLOAD if path == UPLOAD_PATH else REST if _top(path) in own else PROXY)
    app.add_middleware(OriginCheck, lambda: hub.settings.http, host)
    app.add_middleware(EncryptionCheck)
    return app


def _top(path: str) -> str:
    return path.lstrip("/").partition("/")[0]
