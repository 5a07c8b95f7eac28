"""Finding MemTether's token in a request, and keeping it out of what goes upstream."""

import re
from dataclasses import dataclass

from starlette.requests import Request

from memtether.home.config import TOKEN_PREFIX
from memtether.server.proxy.upstreams import Target

TOKEN_HEADER = "X-MemTether-Token"
_TOKEN = re.compile(rf"{TOKEN_PREFIX}\w")
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
HOP_BY_HOP = {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "te", "trailer", "upgrade"}
HOP_BY_HOP |= {"transfer-encoding", "content-length"}
# These speak of the way to this service: its address, a browser's state, and what it will decode.
_LOCAL = {"host", "expect", "accept-encoding", "content-encoding", "cookie", "origin", "referer", "forwarded"}

Headers = list[tuple[str, str]]


@dataclass(frozen=True, slots=True, repr=False)
class Credentials:
    token: str | None
    own_keys: Headers  # the client's, for the upstream
    headers: Headers  # the others that pass through
    query: str

    def headers_for(self, target: Target, protocol: str, *, own_keys: bool = True) -> Headers:
        """With the client's own key if it sent one, else the upstream's."""
        headers = [*self.headers, ("accept-encoding", "identity")]
        if own_keys and self.own_keys:
            return headers + self.own_keys
        if (key := target.key) is None:
            return headers
        if protocol == "anthropic" and target.upstream.protocol != "ollama":
            return [*headers, ("x-api-key", key)]
        if protocol == "gemini":
            return [*headers, ("x-goog-api-key", key)]
        return [*headers, ("authorization", f"Bearer {key}")]


def read_credentials(request: Request, protocol: str) -> Credentials:
    """The token stands in its own header, in the base URL, or in place of the API key."""
    keys = [(name, value) for name in _KEY_HEADERS if _bare(value := request.headers.get(name, ""))]
    pairs = request.scope["query_string"].decode("latin-1").split("&")
    if protocol == "gemini":  # it also takes its key in the query
        keys += [("x-goog-api-key", pair.removeprefix("key=")) for pair in pairs if re.fullmatch("key=.+", pair)][:1]
        pairs = [pair for pair in pairs if not pair.startswith("key=")]
    token = request.headers.get(TOKEN_HEADER) or request.path_params.get("token")
    if not token and keys:
        token = _bare(max(keys, key=lambda key: bool(_TOKEN.search(key[1])))[1])

    def is_clean(value: str) -> bool:
        return not _TOKEN.search(value) and _bare(value) != token

    dropped = {*HOP_BY_HOP, *_LOCAL, *_KEY_HEADERS, *re.split(r"[\s,]+", request.headers.get("connection", "").lower())}
    headers = [
        (name, value)
        for name, value in request.headers.items()
        if name not in dropped and not name.startswith(("x-memtether-", "x-forwarded-")) and is_clean(value)
    ]
    query = "&".join(pair for pair in pairs if is_clean(pair.rpartition("=")[2]))
    return Credentials(token, [key for key in keys if is_clean(key[1])], headers, query)


def _bare(value: str) -> str:
    scheme, _, rest = value.partition(" ")
    return rest.strip() if scheme.lower() == "bearer" else value
