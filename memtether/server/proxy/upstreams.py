"""Which upstream a request goes to, and at which URL."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from memtether.errors import NotFound, Unavailable
from memtether.settings import Settings, Upstream

KEY_VARIABLE = "MEMTETHER_UPSTREAM_KEY"
_OLLAMA_PROTOCOLS = ("openai", "anthropic", "ollama")


@dataclass(frozen=True, slots=True)
class Target:
    upstream: Upstream
    protocols: tuple[str, ...]

    @property
    def label(self) -> str:
        """For messages. The rest of a URL may hold a key."""
        return f"{self.upstream.name!r} at {urlsplit(self.upstream.base_url).netloc.rpartition('@')[2]}"

    @property
    def has_key(self) -> bool:
        return bool(self.upstream.api_key or self.upstream.api_key_env or urlsplit(self.upstream.base_url).username)

    @property
    def key(self) -> str | None:
        variable = self.upstream.api_key_env
        key = (self.upstream.api_key or (variable and os.environ.get(variable)) or "").strip()
        if variable and not key:
            raise Unavailable(
                f"The upstream {self.label} takes its key from ${variable}, which the service was started without. "
                "Set it and restart the service, or put `api_key` in config.yaml."
            )
        if not (key.isascii() and key.isprintable()):
            raise Unavailable(f"The key of the upstream {self.label} holds a character that no key has. Copy it anew.")
        return key or None

    def url(self, path: str) -> str:
        """OpenAI's base URL stands in for `/v1`, and the others' is the root. Either is understood both ways."""
        base = self.upstream.base_url
        if self.upstream.protocol == "openai" and urlsplit(base).path and path.startswith("/v1/"):
            return base + path.removeprefix("/v1")
        return base.removesuffix("/v1").removesuffix("/v1beta") + path

    def serves(self, model: str) -> bool:
        return any(fnmatchcase(model, pattern) for pattern in self.upstream.models)


def targets(settings: Settings, given_url: str | None) -> list[Target]:
    """In the order they are tried: those that name their models, then `--upstream`, then those that take any."""
    found = [
        Target(each, _OLLAMA_PROTOCOLS if each.protocol == "ollama" else (each.protocol,))
        for each in settings.upstreams
    ]
    if given_url:
        given = Upstream(name="--upstream", base_url=given_url, api_key=os.environ.get(KEY_VARIABLE))
        found.insert(0, Target(given, (*_OLLAMA_PROTOCOLS, "gemini")))
    return sorted(found, key=lambda target: "*" in target.upstream.models)


def choose(known: list[Target], protocol: str, model: str | None) -> Target:
    """The first that speaks the protocol and serves the model. The proxy does not translate between protocols."""
    for target in known:
        if protocol in target.protocols and (model is None or target.serves(model)):
            return target
    if not known:
        raise NotFound(
            "MemTether has no upstream to send this to. Name one under `upstreams` in config.yaml, "
            "or start it with `memtether serve --upstream BASE_URL`."
        )
    wanted = "this request" if model is None else f"the model {model[:100]!r}"
    listed = "; ".join(
        f"{each.upstream.name} ({each.upstream.protocol}): {', '.join(each.upstream.models)}" for each in known
    )
    raise NotFound(f"No upstream serves {wanted} over the {protocol} API. config.yaml has these: {listed}.")
