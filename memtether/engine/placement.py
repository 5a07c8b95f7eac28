"""Which namespace a statement belongs in, who else may read it there, and where it is out of place."""

from memtether.capture import Candidate
from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.judgement import Judgement
from memtether.engine.people import has_teammates
from memtether.namespaces import is_project
from memtether.recall.mentions import is_about_this_project
from memtether.store import Connection, messages, projects
from memtether.store.records import MemoryRecord, MessageRecord, QueueRecord
from memtether.store.scope import Scope


def named_project(call: Call, namespace: str, text: str) -> str | None:
    """The one project that a text is about, if it was said outside any."""
    is_outside = not is_project(namespace) and namespace == call.namespace()
    meant = call.projects_meant(text) if is_outside else []
    return meant[0] if len(meant) == 1 else None


def of_captured(db: Connection, message: MessageRecord, entry: QueueRecord, candidate: Candidate) -> str:
    if candidate.personal and not is_about_this_project(candidate.text):
        return entry.personal_namespace or message.namespace
    return projects.current(db, entry.named_project) if entry.named_project else message.namespace


def is_kept_from_teammates(
    db: Connection, judgement: Judgement, message: MessageRecord, candidate: Candidate, namespace: str
) -> bool:
    """What may be private is, and so is what was said of a project in a chat that is no part of it."""
    if namespace != message.namespace and is_project(namespace) and has_teammates(db, namespace):
        return True
    is_shared = Caller(message.source, message.owner).shares(namespace) or has_teammates(db, namespace)
    return is_shared and (candidate.personal or judgement.is_private(candidate.text))


def is_out_of_place(db: Connection, call: Call, scope: Scope, row: MemoryRecord) -> bool:
    """Whether one of the person's own memories is about another project than the one that they are at work in."""
    here = scope.namespaces[0]
    if not is_project(here) or is_project(row.namespace):
        return False
    if is_about_this_project(row.content):
        return all(said.namespace != here for said in messages.sources_of(db, row.id))
    meant = call.projects_meant(row.content)
    return bool(meant) and set(meant).isdisjoint(scope.namespaces)
