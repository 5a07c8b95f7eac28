"""Taking in the messages that hooks left in the spool."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.digests import Digests
from memtether.engine.ledger import Ledger
from memtether.engine.live_messages import LiveMessages
from memtether.engine.projects import Projects
from memtether.errors import InvalidInput, StorageError
from memtether.home import spool
from memtether.home.identity import identify_workspace
from memtether.home.projects import is_excluded
from memtether.store import Busy, Database, registry, turns


class Prompt(BaseModel):
    """Redacted already. `key` is its turn's."""

    client: str
    session: str
    folders: list[str]
    key: str
    text: str
    time: int
    withholds: bool = False  # a private part was taken out


@dataclass(frozen=True)
class SpooledPrompts:
    home: Path
    database: Database
    ledger: Ledger
    digests: Digests
    live_messages: LiveMessages
    projects: Projects

    def take(self, call: Call, patience: float | None) -> None:
        """Receive each in the order said, unless the database stays locked for longer than `patience`."""
        for path in spool.waiting(self.home):
            with spool.claim(path) as entry:
                if entry is None:
                    continue
                try:
                    with self.database.write(durable=False, patience=patience):
                        pass
                    self._receive(call, Prompt.model_validate_json(entry.read()))
                except Busy:
                    return
                except (ValidationError, InvalidInput):
                    entry.done()
                    raise StorageError(f"{path} was cut off or malformed, so that one message is lost.") from None
                entry.done()

    def _receive(self, during: Call, prompt: Prompt) -> None:
        """Receive a prompt as its hook would have, whoever's call this rides on."""
        call, conversation = during.by(Caller().as_client(prompt.client)), f"{prompt.client}:{prompt.session}"
        with self.database.read() as db:
            revoked = registry.is_revoked(db, prompt.client)
            last = turns.latest(db, self.digests.conversation(call.caller.name, conversation))
        if revoked or any(is_excluded(folder, call.settings.privacy.excluded_folders) for folder in prompt.folders):
            return
        identity = identify_workspace(prompt.folders, self.home)
        personal, project = call.namespace(), self.projects.locate(call, identity) if identity else None
        key, time = self.digests.turn(call.caller.name, personal, prompt.key), min(prompt.time, call.now)
        incoming = self.live_messages.incoming(call, prompt.text, project or personal, conversation)
        incoming = replace(
            incoming, time=time, identity=key, personal_namespace=project and personal, withholds=prompt.withholds
        )
        self.live_messages.receive(call, incoming, last.asked if last and last.at <= time and last.key != key else None)
        with self.ledger.transaction(call.caller) as writer:  # synced, since the spool's copy goes next
            turns.mark_undelivered(writer.db, key)  # the hook gave up, so any block that it was sent never arrived
