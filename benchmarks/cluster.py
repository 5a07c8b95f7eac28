"""A PostgreSQL server of our own, in a scratch folder and on loopback, for the tests and the benchmarks."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

QUICK = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off", "shared_buffers": "64MB"}
_SORTED_AS_USUAL = "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"  # and not by bytes, as SQLite does


class Missing(Exception):
    """This machine lacks a fit server."""


class Cluster:
    """Its databases belong to an ordinary role, which has a password."""

    def __init__(self, settings: dict[str, str]) -> None:
        if not (initdb := shutil.which("initdb")):
            raise Missing("`initdb` is not on PATH")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = itertools.count()
        self._settings = settings
        self.password = f"p@{secrets.token_hex(8)}"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="memtether-postgres-"))
        (self.folder / "password").write_text(self.password, encoding="utf-8")
        if self._user:
            shutil.chown(self.folder, self._user)
        try:
            self._create()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self) -> None:
        """As a crash would: the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database: str, role: str = "memtether") -> str:
        return f"postgresql://{role}:{self.password.replace('@', '%40')}@127.0.0.1:{self.port}/{database}"

    def new_database(self, template: str = "with_vector") -> str:
        """Its URL."""
        name = f"store_{next(self._numbers)}"
        self.administer(f"CREATE DATABASE {name} OWNER memtether TEMPLATE {template} STRATEGY file_copy")
        return self.url(name)

    def drop(self, url: str) -> None:
        self.administer(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def administer(self, *statements: str, database: str = "postgres") -> None:
        with psycopg.connect(self.url(database, "postgres"), autocommit=True) as db:
            for statement in statements:
                db.execute(statement)

    def _create(self) -> None:
        login = "--username=postgres", "--pwfile=password", "--auth=scram-sha-256"
        self._run("initdb", "--no-sync", "--encoding=UTF8", *_SORTED_AS_USUAL, *login)
        own = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        with (self.folder / "data/postgresql.conf").open("a", encoding="utf-8") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (own | self._settings).items())
        self.start()
        self.administer(f"CREATE ROLE memtether LOGIN PASSWORD '{self.password}'", "CREATE DATABASE with_vector")
        try:
            self.administer(
                "CREATE EXTENSION vector", "SELECT FROM (SELECT 'halfvec'::REGTYPE)", database="with_vector"
            )
        except (psycopg.NotSupportedError, psycopg.ProgrammingError):
            raise Missing("the server on PATH is before version 16, or lacks pgvector 0.7") from None

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, stdout=subprocess.DEVNULL, check=True)
