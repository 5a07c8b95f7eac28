"""The plain message format: `{"text", "id", "session", "role", "speaker", "time", "folder"}`; only `text` is needed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats import reasons
from memtether.formats.choices import Ambiguous, Options, located
from memtether.formats.dates import proven_order, read_time
from memtether.formats.files import File
from memtether.formats.json_records import Json, Record, as_id, as_list, as_object, as_text, json_records
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportedReply, ImportRecord, Skipped
from memtether.text import fold

_USER_ROLES = ("user", "human", "用户")
_ASSISTANT_ROLES = ("assistant", "model", "ai", "bot", "助手")
_OTHER_ROLES = ("system", "developer", "tool", "function", "系统")
_SYNONYMS = {"content": "text", "conversation": "session", "timestamp": "time", "created_at": "time"}


def plain_message(
    message: Mapping[str, object], *, day_first: bool | None = None, zone: tzinfo | None = None
) -> ImportedMessage | ImportedReply | Skipped:
    """One message or reply, or why it is not kept. Raises InvalidInput if it is malformed."""
    if not isinstance(message, Mapping):
        raise InvalidInput('A message must be an object, such as {"text": "I live in Leeds"}.')
    fields = _fields(message)
    if (role := fold(_name(fields, "role") or "user")) in _OTHER_ROLES:
        return reasons.NOT_THE_USER
    if role in _ASSISTANT_ROLES:
        return reply(fields.get("text"), as_id(fields.get("session")), _reply_time(fields, day_first, zone))
    if role not in _USER_ROLES:
        raise InvalidInput(f'{role!r} is not a role. Write user, assistant, system or tool; a name goes in "speaker".')
    if not isinstance(text := fields.get("text"), str):
        raise InvalidInput('A message needs "text", as a string.')
    if len(text) > limits.MESSAGE_CHARS:
        raise TooLarge(f"A message has over {limits.MESSAGE_CHARS:,} characters. Split it.")
    if not text.strip():
        return reasons.NO_TEXT
    return ImportedMessage(
        text.strip(),
        ref=_name(fields, "id"),
        conversation=_name(fields, "session") or "",
        speaker=_name(fields, "speaker"),
        time=read_time(fields.get("time"), day_first, zone),
        folder=_name(fields, "folder", limits.CONTENT_CHARS),
    )


def _reply_time(fields: dict[str, object], day_first: bool | None, zone: tzinfo | None) -> datetime | None:
    """A reply whose time cannot be read has its message's, and does not hold up the import."""
    try:
        return read_time(fields.get("time"), day_first, zone)
    except InvalidInput:
        return None


def are_chat_roles(roles: Collection[str]) -> bool:
    """Whether a table's roles are those of a chat, and not job titles, among which "developer" also occurs."""
    has_user = not {*_USER_ROLES, "you", "me", "我"}.isdisjoint(roles)
    return has_user or ("assistant" in roles and {*roles} <= {"assistant", "system", "tool", ""})


def _fields(message: Mapping[str, object]) -> dict[str, object]:
    fields = {str(key).strip().lower(): value for key, value in message.items()}
    return {name: fields[synonym] for synonym, name in _SYNONYMS.items() if synonym in fields} | fields


def _name(fields: dict[str, object], key: str, longest: int = limits.NAME_CHARS) -> str | None:
    value = fields.get(key)
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise InvalidInput(f'A message\'s "{key}" must be a string or a whole number.')
    if len(name := as_id(value)) > longest:
        raise TooLarge(f'A message\'s "{key}" has over {longest:,} characters. Shorten it.')
    return name or None


def recognises(record: Json) -> bool:
    return any(isinstance(_fields(as_object(message)).get("text"), str) for message in _messages(record)[:20])


def _messages(value: object) -> list[object]:
    """A record is one message, or holds a list of them."""
    return as_list(_fields(as_object(value)).get("messages")) or [value]


def read(file: File) -> Iterator[ImportRecord]:
    options = file.options
    for record in json_records(file):
        try:
            try:
                found = list(_read_record(record, options))
            except Ambiguous:
                options = replace(options, day_first=proven_order(_written_times(replace(file))))
                found = list(_read_record(record, options))
        except InvalidInput as error:
            raise located(error, f"{file.name}, {record.place}") from None
        yield from found


def _written_times(file: File) -> Iterator[str]:
    messages = (message for record in json_records(file) for message in _messages(record.value))
    return (as_text(_fields(as_object(message)).get("time")) for message in messages)


def _read_record(record: Record, options: Options) -> Iterator[ImportRecord]:
    if record.damaged:
        raise InvalidInput("This is not valid JSON, or is cut off. Write one whole object a line.")
    fields = _fields(record.fields)
    if not isinstance(messages := fields.get("messages"), list):
        yield plain_message(record.fields, day_first=options.day_first, zone=options.zone)
        return
    # Ids and sessions start again in each list, so the list's own id keeps them apart.
    group = _name(fields, "id") or record.place
    for message in (plain_message(message, day_first=options.day_first, zone=options.zone) for message in messages):
        if isinstance(message, ImportedMessage | ImportedReply):
            message = replace(message, conversation=f"{group}/{message.conversation}".rstrip("/"))
        yield message
