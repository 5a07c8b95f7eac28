"""Taking in the messages that hooks left in a spool, here or on a joined device."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from memtether.engine import checks
from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.digests import Digests
from memtether.engine.inbox import Incoming
from memtether.engine.ledger import Ledger
from memtether.engine.live_messages import LiveMessages
from memtether.engine.projects import Projects
from memtether.errors import InvalidInput, StorageError
from memtether.home import spool
from memtether.home.identity import ProjectIdentity, identify_workspace
from memtether.home.projects import is_excluded
from memtether.privacy.authorship import approved_plan
from memtether.store import Busy, Database, forgetting, messages, registry, turns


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
class LateWords:
    """A message or a reply that was said `age` microseconds ago. It is taken once for each `key`."""

    text: str
    key: str
    conversation: str
    project: ProjectIdentity | None = None
    age: int = 0
    is_reply: bool = False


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

    def receive_late(self, call: Call, said: LateWords) -> None:
        then = replace(call, now=call.now - min(said.age, call.now))
        if not said.is_reply:
            self._receive_message(then, said)
            return
        # A device sends again what it saw no answer for, and by then this may follow another message.
        mark = self.digests.of("late reply", call.caller.name, said.key)
        with self.database.read() as db:
            if messages.is_seen(db, mark):
                return
        thread = self.digests.thread(call.caller.name, said.conversation)
        self.live_messages.keep_reply(then, thread, checks.text(said.text, "The reply"), None)
        with self.ledger.transaction(call.caller) as writer:
            messages.first_sight(writer.db, mark)

    def _receive(self, during: Call, prompt: Prompt) -> None:
        """Receive a prompt as its hook would have, whoever's call this rides on."""
        call = replace(during.by(Caller().as_client(prompt.client)), now=min(prompt.time, during.now))
        with self.database.read() as db:
            revoked = registry.is_revoked(db, prompt.client)
        if revoked or any(is_excluded(folder, call.settings.privacy.excluded_folders) for folder in prompt.folders):
            return
        project, conversation = identify_workspace(prompt.folders, self.home), f"{prompt.client}:{prompt.session}"
        self._receive_message(call, LateWords(prompt.text, prompt.key, conversation, project), prompt.withholds)

    def _receive_message(self, call: Call, said: LateWords, withholds: bool = False) -> None:
        personal, project = call.namespace(), self.projects.locate(call, said.project) if said.project else None
        key = self.digests.turn(call.caller.name, personal, said.key)
        incoming = self.live_messages.incoming(call, said.text, project or personal, said.conversation)
        incoming = replace(incoming, identity=key, personal_namespace=project and personal, withholds=withholds)
        if plan := approved_plan(said.text):
            self.live_messages.keep_plan(call, incoming, plan)
        self.live_messages.receive(call, incoming, self._asked_before(call, incoming))
        with self.ledger.transaction(call.caller) as writer:  # synced, since the spool's copy goes next
            turns.mark_undelivered(writer.db, key)  # the hook gave up, so any block that it was sent never arrived

    def _asked_before(self, call: Call, incoming: Incoming) -> str | None:
        """The conflict that the last block raised, if this is the very next message."""
        with self.database.read() as db:
            turn = turns.latest(db, self.digests.conversation(call.caller.name, incoming.conversation))
            last = forgetting.last_message(db, incoming.thread)
        if not turn or turn.at > incoming.time or turn.key == incoming.identity:
            return None
        return turn.asked if last is None or last.message == turn.message else None
