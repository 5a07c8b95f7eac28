"""Invitations: one-time codes, each of which is exchanged for a device's token."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from memtether import limits
from memtether.clock import SECOND
from memtether.engine import checks
from memtether.engine.administration import Administration
from memtether.engine.call import Call, Names
from memtether.engine.devices import Devices
from memtether.engine.ledger import Ledger
from memtether.engine.people import People
from memtether.engine.tokens import digest_of
from memtether.errors import InvalidInput, NotFound, Unauthorized
from memtether.home.addresses import is_loopback
from memtether.home.reaching import service_address
from memtether.models import Invitation, InvitationState, NewDevice, NewInvitation, Person
from memtether.namespaces import EVERY_PROJECT
from memtether.store import Database, registry
from memtether.store.records import TokenRecord
from memtether.store.sql import new_id

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32, which is made to be typed
_GROUPS, _GROUP_CHARS = 4, 4  # 80 bits, so guessing needs no limit
_LOOKALIKES = str.maketrans("OIL", "011")
_OWN_MINUTES, _TEAMMATE_MINUTES = 60, 24 * 60
_REFUSALS: dict[InvitationState, str] = {
    "used": "has been used already",
    "expired": "has expired",
    "cancelled": "was cancelled",
}


@dataclass(frozen=True)
class Invitations:
    home: Path
    database: Database
    ledger: Ledger
    devices: Devices
    people: People
    administration: Administration

    def create(
        self, call: Call, person: str | None, projects: Names, minutes: int | None, url: str | None
    ) -> NewInvitation:
        minutes = (_TEAMMATE_MINUTES if person else _OWN_MINUTES) if minutes is None else minutes
        expires_at = call.now + checks.count(minutes, "minutes", 1, limits.INVITATION_MINUTES) * 60 * SECOND
        address = service_address(self.home, call.settings.http, url)
        teammate = self._admit(call, person, projects)
        person, own = (teammate.name, teammate.namespace) if teammate else (None, call.namespace())
        if url:
            self._allow_host(call, urlsplit(address.url).hostname or "")
        code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_CHARS)) for _ in range(_GROUPS))
        record = TokenRecord(new_id(), _code_digest(code), person, (own, EVERY_PROJECT), (), (), False, False, call.now)
        record = record._replace(kind="invitation", expires_at=expires_at)
        with self.ledger.transaction(call.caller) as writer:
            registry.save_token(writer.db, record)
        url = f'"{address.url}"' if "[" in address.url else address.url  # a shell would expand an IPv6 address
        command = f"memtether join {url} --code {code}" + (f" --pin {address.pin}" if address.pin else "")
        return NewInvitation(_shown(call, record), code, address, command)

    def listed(self, call: Call) -> list[Invitation]:
        with self.database.read() as db:
            return [_shown(call, row) for row in reversed(registry.tokens(db)) if row.kind == "invitation"]

    def cancel(self, call: Call, id: str) -> None:
        with self.ledger.transaction(call.caller) as writer:
            row = registry.token(writer.db, checks.name(id, "An id"))
            if row is None or row.kind != "invitation":
                raise NotFound(f"There is no invitation {id!r}. `memtether devices` lists the open ones.")
            if row.used_at is not None:
                raise InvalidInput("That invitation has been used. Remove its device with `memtether devices remove`.")
            registry.revoke_token(writer.db, row.name, writer.now)

    def accept(self, call: Call, code: str, name: str) -> NewDevice:
        digest = _code_digest(checks.text(code, "The code", limits.NAME_CHARS))
        with self.database.read() as db:  # anyone may try a code, and a wrong one must not take the write lock
            _require_open(registry.invitation_by_digest(db, digest), call.now)
        with self.ledger.transaction(call.caller) as writer:
            invitation = _require_open(registry.invitation_by_digest(writer.db, digest), call.now)
            registry.note_token_used(writer.db, invitation.name, call.now)
            registry.revoke_token(writer.db, invitation.name, call.now)
            return self.devices.add(call, writer.db, name, invitation.owner, invitation.namespaces)

    def _allow_host(self, call: Call, host: str) -> None:
        allowed, written = call.settings.http.allowed_hosts, f"[{host}]" if ":" in host else host
        if written not in allowed and not is_loopback(host):
            self.administration.configure(call, {"http.allowed_hosts": [*allowed, written]})

    def _admit(self, call: Call, person: str | None, projects: Names) -> Person | None:
        """A teammate is added, and the projects shared, as of the invitation. Only its code lets them in."""
        if person is None:
            if projects:
                raise InvalidInput("Your own devices have every project. To share one, name the teammate too.")
            return None
        if not projects and all(each.name != person or each.removed_at for each in self.people.listed(call)):
            raise InvalidInput(f"Name a project to share with {person}, as in `memtether invite NAME -p PROJECT`.")
        return self.people.add(call, person, projects)


def _code_digest(code: str) -> str:
    return digest_of(re.sub(r"[\W_]", "", code).upper().translate(_LOOKALIKES))


def _require_open(row: TokenRecord | None, now: int) -> TokenRecord:
    if row is None:
        raise Unauthorized("This service knows no such invitation. Copy the whole line again.")
    if refusal := _REFUSALS.get(_state(row, now)):
        raise Unauthorized(f"This invitation {refusal}. Make another with `memtether invite` on the service's machine.")
    return row


def _state(row: TokenRecord, now: int) -> InvitationState:
    if row.used_at is not None:
        return "used"
    if row.revoked_at is not None:
        return "cancelled"
    return "open" if now < (row.expires_at or 0) else "expired"


def _shown(call: Call, row: TokenRecord) -> Invitation:
    times = call.time(row.created_at), call.time(row.expires_at or 0)
    return Invitation(row.name, row.owner, *times, _state(row, call.now))
