"""The rows that one person may read, in a home that several share.

Each table that a query names is shadowed by a common table expression of the same name, so no query has to remember
who is reading. The rules are those of `Call.may_see` and `Call.may_read`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memtether.models import UNBELIEVED
from memtether.namespaces import OWN_PREFIXES

_ITS_OWNERS_ALONE = f"(personal OR status IN {UNBELIEVED} OR forgotten_at IS NOT NULL)"
_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")  # a parameter's name has no digits
_IN_ORDER_OF_ARRIVAL = ("conflicts", "recall_log")


@dataclass(frozen=True, slots=True)
class Reader:
    """A teammate, with the namespaces that they may use. The default is the home's owner, beside their teammates."""

    person: str | None = None
    namespaces: Sequence[str] = ()

    @property
    def parameters(self) -> dict[str, str]:
        return {f"reader_{str(place).translate(_AS_LETTERS)}": name for place, name in enumerate(self.namespaces)}

    def restrict(self, query: str, dialect: str) -> str:
        """The query, over this reader's rows alone. `dialect` is that of duckdb, sqlite or postgres."""
        schema = "main." if dialect == "sqlite" else ""  # which would otherwise read a shadow as recursive
        named = {table: test for table, test in self.conditions(schema).items() if re.search(rf"\b{table}\b", query)}
        read = re.findall(r"(?:FROM|JOIN) (\w+)", " ".join([query, *named.values()]))
        shadows = []
        for table, test in named.items():
            # To inline one twice DuckDB copies its scan of the store, and fails.
            mode = "MATERIALIZED" if dialect == "duckdb" and read.count(table) > 1 else "NOT MATERIALIZED"
            columns = "*, rowid" if schema and table in _IN_ORDER_OF_ARRIVAL else "*"
            shadows.append(f"{table} AS {mode} (SELECT {columns} FROM {schema}{table} WHERE {test})")
        rest, has_own = re.subn(r"^\s*WITH\s", "", query)
        return f"WITH {', '.join(shadows)}{',' * has_own} {rest}" if shadows else query

    def conditions(self, schema: str = "") -> dict[str, str]:
        """For each table that holds anyone's words or doings."""
        if self.person is None:
            own = f"coalesce(owner, '') NOT IN (SELECT name FROM {schema}people)"
            within = " AND ".join(f"namespace NOT LIKE '{prefix}%'" for prefix in OWN_PREFIXES)
            memory, said = f"{within} AND ({own} OR NOT {_ITS_OWNERS_ALONE})", f"{within} AND {own}"
        else:
            own = "owner = $reader"
            within = f"namespace IN ({', '.join(f'${name}' for name in self.parameters)}) AND NOT private"
            memory = f"{within} AND forgotten_at IS NULL AND ({own} OR NOT {_ITS_OWNERS_ALONE})"
            said = f"{within} AND {own}"
        memories, messages = f"FROM {schema}memories WHERE {memory}", f"(SELECT id FROM {schema}messages WHERE {said})"
        ids = f"(SELECT id {memories})"
        return {
            "memories": memory,
            "memories_vectors": f"key IN (SELECT key {memories})",
            **dict.fromkeys(("memory_versions", "q_log", "edit_log"), f"memory IN {ids}"),
            **dict.fromkeys(("conflicts", "conflict_log"), f'"old" IN {ids} AND "new" IN {ids}'),
            **dict.fromkeys(("messages", "episodes"), said),
            "replies": f"episode IN (SELECT id FROM {schema}episodes WHERE {said})",
            **dict.fromkeys(
                ("memory_sources", "episode_messages", "capture_log", "capture_labels", "capture_queue", "turns"),
                f"message IN {messages}",
            ),
            "recall_log": own,
            **dict.fromkeys(
                ("recall_hits", "recall_messages", "recall_episodes"),
                f"recall IN (SELECT id FROM {schema}recall_log WHERE {own})",
            ),
            **({} if self.person is None else dict.fromkeys(("config_log", "size_log"), "FALSE")),
        }
