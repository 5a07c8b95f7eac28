"""All of the engine's SQL. Each function takes the connection of a transaction, and takes and returns typed records."""

from memtether.store.sql import Connection
from memtether.store.sqlite.database import Busy, Database

__all__ = ["Busy", "Connection", "Database"]
