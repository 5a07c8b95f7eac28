"""Which rows a caller may see and asked for, as SQL."""

from dataclasses import dataclass

from memtether.store.sql import EACH, as_list

# Whose these are decides who reads them. Any other memory is read by all who have its namespace.
_OWNERS_ALONE = "(m.personal OR m.status IN ('suggested', 'dismissed'))"


@dataclass(frozen=True, slots=True)
class Reader:
    """The person behind a client. The home's owner's own clients name none."""

    owner: str | None


@dataclass(frozen=True, slots=True)
class Scope:
    """Limits on memories and messages. None or empty sets no limit."""

    namespaces: tuple[str, ...]
    private: bool = False  # include what private clients learned
    types: tuple[str, ...] | None = None
    tag_sets: tuple[tuple[str, ...], ...] = ()  # a memory needs one tag from each set
    owner: str | None = None
    source: str | None = None
    reader: Reader | None = None  # None is the home's owner
    of_messages: bool = False
    named: tuple[str, ...] = ()  # those of the namespaces that are read only because the request names them
    teammates: tuple[str, ...] = ()  # whose personal memories and messages the home's owner is not shown

    @property
    def is_narrow(self) -> bool:
        """Whether it limits more than the namespace and privacy, which the in-memory index knows by itself."""
        return bool(self.tag_sets or self.teammates) or (self.types, self.owner, self.source) != (None, None, None)

    def where(self) -> tuple[str, list[object]]:
        """A condition on the table aliased `m`, and its parameters."""
        tests: list[tuple[str, object]] = [(f"m.namespace IN {EACH}", as_list(self.namespaces))]
        if not self.private:
            tests.append(("m.private = ?", False))
        if self.types is not None:
            tests.append((f"m.type IN {EACH}", as_list(self.types)))
        for tags in self.tag_sets:
            tests.append((f"EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value IN {EACH})", as_list(tags)))
        if self.owner is not None:
            tests.append(("m.owner = ?", self.owner))
        if self.source is not None:
            tests.append(("m.source = ?", self.source))
        if self.teammates:
            theirs = f"coalesce(m.owner, '') IN {EACH} AND {'TRUE' if self.of_messages else _OWNERS_ALONE}"
            tests.append((f"NOT ({theirs})", as_list(self.teammates)))
        if self.reader and self.of_messages:
            tests.append(("m.owner IS ?", self.reader.owner))
        elif self.reader:
            tests.append((f"m.forgotten_at IS NULL AND (m.owner IS ? OR NOT {_OWNERS_ALONE})", self.reader.owner))
        return " AND ".join(test for test, _ in tests), [value for _, value in tests]
