"""Host and Origin checks, so that no web page can reach the service, by DNS rebinding or from its own site."""

from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from memtether.errors import Forbidden
from memtether.server.failures import error_response
from memtether.settings import HttpSettings
from memtether.text import shorten

# Firefox gives each installation an origin of its own, so none can be listed. No web page can have these schemes.
EXTENSION_ROUTES, _EXTENSIONS = "/browser", ("chrome-extension://", "moz-extension://")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class OriginCheck:
    """Refuses a foreign Host or Origin, and answers the allowed origins with CORS headers."""

    def __init__(self, app: ASGIApp, settings: Callable[[], HttpSettings], host: str | None = None) -> None:
        self._app = app
        self._settings = settings
        self._host = host
        self._cors = CORSMiddleware(  # reached only by origins that have passed the check
            app,
            allow_origin_regex=".*",
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._route(scope) if scope["type"] == "http" else self._app
        await app(scope, receive, send)

    def _route(self, scope: Scope) -> ASGIApp:
        headers, settings = Headers(scope=scope), self._settings()
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        own_address = (scope.get("server") or [None])[0]
        names = (own_address, self._host, settings.host, *settings.allowed_hosts)
        if _host_name(host) not in {*_LOOPBACK, *(_host_name(name) or name for name in names if name)}:
            return _refusal("Host", host, "http.allowed_hosts")
        if origin is None or origin.lower() == f"{scope['scheme']}://{host}":
            return self._app
        if origin.startswith(_EXTENSIONS) and scope["path"].startswith(f"{EXTENSION_ROUTES}/"):
            return self._cors
        if origin.lower() in {each.lower().rstrip("/") for each in settings.allowed_origins}:
            return self._cors
        return _refusal("Origin", origin, "http.allowed_origins")


def _host_name(host: str) -> str | None:
    """A Host header without its port and brackets, or None if it is malformed."""
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _refusal(header: str, value: str, setting: str) -> ASGIApp:
    message = (
        f"The {header} {shorten(value, 100)!r} is not allowed. If it is yours, add it to {setting} in config.yaml."
    )
    return error_response(Forbidden(message))
