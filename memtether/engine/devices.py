"""The devices that have joined. Each is a token that may say which of its clients is calling."""

import itertools
import re
from dataclasses import dataclass

from memtether.engine import checks
from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.digests import Digests
from memtether.engine.ledger import Ledger
from memtether.engine.tokens import digest_of
from memtether.errors import NotFound
from memtether.home.config import new_token
from memtether.models import Device, Membership, NewDevice
from memtether.store import Connection, Database, registry
from memtether.store.records import TokenRecord

_NAME_CHARS = 40


@dataclass(frozen=True)
class Devices:
    database: Database
    ledger: Ledger
    digests: Digests

    def add(self, call: Call, db: Connection, name: str, person: str | None, namespaces: tuple[str, ...]) -> NewDevice:
        secret, name = new_token(), _free_name(db, name, person)
        record = TokenRecord(name, digest_of(secret), person, namespaces, (), (), False, False, call.now)
        record = record._replace(kind="device", used_at=call.now)
        registry.save_token(db, record)
        return NewDevice(_shown(call, record), secret)

    def listed(self, call: Call) -> list[Device]:
        call.caller.require_person()
        with self.database.read() as db:
            return [_shown(call, row) for row in registry.tokens(db) if _is_in_care_of(call.caller, row)]

    def remove(self, call: Call, name: str) -> None:
        call.caller.require_person()
        with self.ledger.transaction(call.caller) as writer:
            row = registry.token(writer.db, checks.name(name, "A device's name"))
            if row is None or not _is_in_care_of(call.caller, row):
                raise NotFound(f"There is no device named {name!r}. `memtether devices` lists them.")
            registry.revoke_token(writer.db, row.name, writer.now)

    def membership(self, call: Call) -> Membership:
        caller, settings = call.caller, call.settings
        is_owners = caller.admin or (caller.device is not None and caller.owner is None)
        return Membership(
            name=caller.name,
            person=caller.owner,
            namespace=call.namespace(),
            admin=caller.admin,
            device=caller.device is not None,
            excluded_folders=settings.privacy.excluded_folders if is_owners else [],
            service_key=self.digests.of("service key"),
        )


def _is_in_care_of(caller: Caller, row: TokenRecord) -> bool:
    """The home's owner looks after every device, from any of their own."""
    return row.kind == "device" and caller.owner in (None, row.owner)


def _free_name(db: Connection, wanted: str, person: str | None) -> str:
    """A device chooses its name, so a teammate's is put under theirs, where it can pass for nobody else's."""
    own = re.sub(r"[^\w.-]+", "-", checks.name(wanted, "A device's name"))[:_NAME_CHARS].strip("-.") or "device"
    first = f"{person}/{own}" if person else own

    def is_free(name: str) -> bool:
        row = registry.token(db, name)
        return row is None or (row.kind == "device" and row.owner == person and row.revoked_at is not None)

    return next(filter(is_free, itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))))


def _shown(call: Call, row: TokenRecord) -> Device:
    times = call.time(row.created_at), call.time(row.used_at or row.created_at), call.time(row.revoked_at)
    return Device(row.name, row.owner, *times)
