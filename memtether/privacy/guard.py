"""The one place that decides what of a text is stored, shown and hidden."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from memtether.privacy.contacts import CONTACTS
from memtether.privacy.credentials import REDACTED, find_credentials, redact
from memtether.privacy.discretion import without_private_spans
from memtether.privacy.sealing import SEALED, SEALED_MARK, Sealer
from memtether.privacy.spans import BLANK, Finder, Span, occurrences, replace, value_span

if TYPE_CHECKING:
    from memtether.settings import PrivacySettings

SECRET = "[secret]"

_SIGN = r"""["']?[ \t]{0,5}[:：=]"""
_VERB = r" (?:is|are|was|were)(?: now)?:? | (?:of|to) (?=[\d$€£¥])| ?(?:现在)?[是为][:：]?| ?(?=[\d$€£¥])"
# A value runs to the end of its clause. A comma in a number and a dot inside a word do not end it.
_VALUE = (
    r"""[ \t]{0,5}+(?!多少|什么|啥)(?:["“]([^"”\n\0]++)["”]|"""
    r"""(?!["“]\0)((?:[^\s\0,.;!?，。；！？]|(?<=\d),(?=\d)|\.(?=\w)"""
    r"| (?=[^\s\0,.;!?，。；！？])(?!(?:and|but|so|because) (?:I|we|my|our|it|he|she|they|the)\b))++))"
)
_UNREPLACED = re.compile(f"[^{BLANK}]+")


class Guard:
    """Applies the privacy settings to text on its way into the store, and out to indexes, logs and models."""

    def __init__(self, settings: "PrivacySettings", key_path: Path) -> None:
        self.settings = settings
        self._sealer = Sealer(key_path)
        self._secret_keys = {_normal_key(key) for key in settings.secret_field_keys} - {""}
        self._secret_finders = [find for kind, find in CONTACTS.items() if {kind, "contacts"} & self._secret_keys]
        if self._secret_keys:
            self._secret_finders.insert(0, _labelled_values(self._secret_keys))

    def admit(self, text: str, attributes: Mapping[str, str] = {}) -> tuple[str, dict[str, str]]:
        """The form in which a text and its attributes are stored: no private spans or credentials, and secrets sealed.

        Admitting the result again changes nothing.
        """

        def public(raw: str) -> str:
            return SEALED.sub(self._keep_if_ours, without_private_spans(raw))

        return self.protect(public(text), {name: public(value) for name, value in attributes.items()})

    def protect(self, text: str, attributes: Mapping[str, str] = {}) -> tuple[str, dict[str, str]]:
        """A stored text and its attributes, redacted and sealed. What was sealed before is left as it is."""
        secret = {name for name in attributes if _normal_key(name) in self._secret_keys}
        credentials = occurrences(
            value for name, value in attributes.items() if name not in secret and _is_credential(name, value)
        )

        def redacted(raw: str) -> str:
            return replace(raw, lambda seen: [*find_credentials(seen), *credentials(seen)], lambda _: REDACTED)

        return self.seal(redacted(text), {redact(name): redacted(value) for name, value in attributes.items()})

    def seal(self, text: str, attributes: Mapping[str, str]) -> tuple[str, dict[str, str]]:
        """Unlike redaction, this loses nothing."""
        secret = {name for name in attributes if _normal_key(name) in self._secret_keys}
        finders = [occurrences(self.reveal(attributes[name]) for name in secret), *self._secret_finders]
        return self._sealed(text, finders), {
            name: self._sealed(value, [_everything] if name in secret else finders)
            for name, value in attributes.items()
        }

    def masked(self, text: str) -> str:
        """A stored or raw text as indexes, logs and models may see it. Needs no key."""
        text = redact(SEALED.sub(SECRET, without_private_spans(text)))
        for find in self._secret_finders:
            text = replace(text, find, lambda _: SECRET)
        if self.settings.mask_contacts:
            for kind, find in CONTACTS.items():
                text = _mask(text, find, kind)
        return text

    @staticmethod
    def concealed(stored: str) -> str:
        """A stored text with a mark for each sealed value."""
        return SEALED.sub(SECRET, stored)

    def reveal(self, stored: str) -> str:
        """A stored text with its sealed values decrypted, for its owner."""
        return SEALED.sub(self._sealer.unseal, stored)

    def ensure_key(self) -> None:
        """Create the owner-only key file if there is none. A new key cannot open what an earlier one sealed."""
        self._sealer.ensure_key()

    def _sealed(self, text: str, finders: list[Finder]) -> str:
        for find in finders:
            text = replace(text, find, self._sealer.seal)
        return text

    def _keep_if_ours(self, token: re.Match[str]) -> str:
        """Turn a pasted look-alike into plain text, or every later `reveal` of it would fail."""
        may_be_ours = self._secret_keys or self._sealer.key_path.exists()
        if may_be_ours and self._sealer.try_unseal(token) is not None:
            return token[0]
        return f"[{SEALED_MARK[1:]}{token[1]}]"


def _mask(text: str, find: Finder, kind: str) -> str:
    return replace(text, find, lambda _: f"[{kind}]")


def _normal_key(key: str) -> str:
    return " ".join(re.findall(r"[^\s_-]+", key.lower()))


def _is_credential(name: str, value: str) -> bool:
    """Whether an attribute's name says that its value is a credential."""
    return any(start == len(name) + 2 for start, _ in find_credentials(f"{name}: {value}"))


def _everything(text: str) -> Iterator[Span]:
    return (match.span() for match in _UNREPLACED.finditer(text))


def _labelled_values(keys: set[str]) -> Finder:
    """A finder of the values that a text labels with one of these keys."""
    labels = []
    for key in sorted(keys, key=lambda key: (-len(key), key)):
        name = "[ _-]?".join(map(re.escape, key.split()))
        # "Email is down" gives no address, and contact details have finders of their own.
        labels.append(f"{name}(?:{_SIGN})" if key in {*CONTACTS, "contacts"} else f"{name}(?:{_SIGN}|{_VERB})")
    pattern = re.compile(f"(?:(?<![a-z0-9])|(?![a-z0-9]))(?:{'|'.join(labels)}){_VALUE}", re.I)
    return lambda text: map(value_span, pattern.finditer(text))
