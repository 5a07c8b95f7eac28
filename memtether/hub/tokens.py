"""Tokens: one for each client, each bound to what it may do."""

import hashlib
import hmac
import json
from collections.abc import Sequence
from datetime import tzinfo
from typing import Self

from memtether import limits
from memtether.clock import from_micros
from memtether.config import new_token
from memtether.errors import InvalidInput, NotFound, Unauthorized
from memtether.hub import checks
from memtether.hub.base import Base
from memtether.hub.principal import EVERY_PROJECT, Principal
from memtether.models import Token
from memtether.store import Row, registry, sql

_LISTS = ("namespaces", "tags", "types")


class Tokens(Base):
    def create_token(
        self,
        name: str,
        *,
        namespaces: Sequence[str] = (),
        shared: bool = False,
        owner: str | None = None,
        tags: Sequence[str] = (),
        types: Sequence[str] = (),
        read_only: bool = False,
        private: bool = False,
    ) -> tuple[Token, str]:
        """A new token and its secret.

        A `shared` one gets the default namespace and every project's. With neither that nor `namespaces`, it gets a
        namespace of its own name.
        """
        self.principal.require_admin()
        name = checks.name(name, "A token's name")
        allowed = checks.names(namespaces, "A namespace", limits.NAMESPACES)
        if shared:
            allowed = (*allowed, self.default_namespace, EVERY_PROJECT)
        if allowed and allowed[0] == EVERY_PROJECT:
            raise InvalidInput(f"The first namespace is the token's default, so it cannot be {EVERY_PROJECT}.")
        kinds = [checks.memory_type(each) for each in checks.names(types, "A type", limits.TAGS)]
        lists = zip(_LISTS, (list(dict.fromkeys(allowed)) or [name], checks.tags(tags), kinds), strict=True)
        secret = new_token()
        values: dict[str, object] = {
            "name": name,
            "digest": _digest(secret),
            "read_only": read_only,
            "private": private,
        }
        values["owner"] = None if owner is None else checks.name(owner, "An owner")
        with self._transaction() as writer:
            if not registry.free_token_name(writer.db, name):
                raise InvalidInput(f"A token named {name!r} exists. Revoke it first, or choose another name.")
            values |= {"created_at": writer.now} | {column: sql.as_json(value) for column, value in lists}
            sql.insert(writer.db, "tokens", values)
        return next(token for token in self.tokens() if token.name == name), secret

    def tokens(self) -> list[Token]:
        """Every token, revoked ones too."""
        self.principal.require_admin()
        with self._engine.database.read() as db:
            return [_token(row, self.settings.zone) for row in registry.tokens(db)]

    def revoke_token(self, name: str) -> None:
        self.principal.require_admin()
        with self._transaction() as writer:
            if not registry.revoke_token(writer.db, checks.name(name, "A token's name"), writer.now):
                raise NotFound(f"There is no token named {name!r}. `memtether token list` shows them.")

    def is_revoked(self, name: str) -> bool:
        """Whether the token of that name was revoked, and not made anew."""
        with self._engine.database.read() as db:
            return registry.is_revoked(db, name)

    def authenticate(self, secret: str | None) -> Self:
        """A view of this Hub that can do only what the token may."""
        digest = _digest(secret or "")
        admin = self.settings.http.access_token
        if secret and admin and hmac.compare_digest(digest, _digest(admin)):
            return self._as(Principal("api"))
        with self._engine.database.read() as db:
            row = registry.token_by_digest(db, digest)
        if row is None:
            cause = "The token is unknown or revoked." if secret else "No token was given."
            raise Unauthorized(f"{cause} Use http.access_token from config.yaml, or run `memtether token create NAME`.")
        token = _token(row, self.settings.zone)
        lists = tuple(token.namespaces), tuple(token.tags), tuple(token.types)
        return self._as(Principal(token.name, token.owner, *lists, token.read_only, token.private, admin=False))


def _digest(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Row, zone: tzinfo) -> Token:
    return Token(
        row["name"],
        row["owner"],
        **{name: json.loads(row[name]) for name in _LISTS},
        read_only=bool(row["read_only"]),
        private=bool(row["private"]),
        created_at=from_micros(row["created_at"], zone),
        revoked_at=from_micros(row["revoked_at"], zone),
    )
