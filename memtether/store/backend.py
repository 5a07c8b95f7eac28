"""The operations that depend on the kind of database. This is the one place that names a back end."""

from memtether.store.sqlite.database import explained
from memtether.store.sqlite.dump import count_memories, dump_lines, is_empty, load_dump
from memtether.store.sqlite.maintenance import back_up, backups_folder, faults, own_files, scrub, size
from memtether.store.sqlite.own_backups import clean_own_backup, own_backups
from memtether.store.sqlite.restoring import restore_backup

__all__ = [
    "back_up",
    "backups_folder",
    "clean_own_backup",
    "count_memories",
    "dump_lines",
    "explained",
    "faults",
    "is_empty",
    "load_dump",
    "own_backups",
    "own_files",
    "restore_backup",
    "scrub",
    "size",
]
