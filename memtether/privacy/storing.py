"""What of a typed message may be written down. The prompt hook imports this, so it stays light."""

from memtether.privacy.credentials import redact
from memtether.privacy.discretion import WITHHELD, off_the_record, without_private_spans


def storable(text: str) -> str:
    """A message without its private spans and credentials, or `WITHHELD`. Hub takes the result as it would the text."""
    public = without_private_spans(text)
    if public != text and not public.strip():
        return WITHHELD
    if not off_the_record(public):
        return redact(public)
    from memtether.privacy.forget_requests import asks_to_forget  # its patterns are slow to compile

    return public if asks_to_forget(public) == "" else WITHHELD  # "don't remember that" is about the message before
