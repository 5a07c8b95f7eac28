"""The process in which DuckDB reads the store. `Audit` runs this file as a script.

DuckDB's scanner has its own copy of SQLite. When that copy closes the file, the whole process loses its POSIX locks,
and another process may then delete a live WAL. So it runs here, where nothing else has the file open.

A request is a line of JSON. Its answer is a line of JSON, followed by `bytes` of Arrow stream unless it is an error.
"""

import json
import signal
import sys
from importlib.resources import files
from typing import Any

import duckdb
import pyarrow as pa


class Scanner:
    """A DuckDB that downloads nothing and can open no other file or server."""

    def __init__(self, kind: str, location: str) -> None:
        db = self._db = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        extensions = files(f"duckdb_extension_{kind}_scanner") / "extensions" / f"v{duckdb.__version__}"
        db.load_extension(str(extensions / f"{kind}_scanner.duckdb_extension"))
        db.execute("SET temp_directory = ''")  # what a user said is never spilled to disk
        db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        quoted = location.replace("'", "''")
        self._attach = f"ATTACH '{quoted}' AS store (TYPE {kind}, READ_ONLY); USE store"
        self._is_file = kind == "sqlite"
        if self._is_file:
            db.execute("SET allowed_paths = ?", [[location]])
            db.execute("SET enable_external_access = false")
        self._is_attached = False

    def ask(self, query: str, parameters: Any) -> pa.Table:
        db = self._db
        if [statement.type for statement in db.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise duckdb.InvalidInputException(
                "Audit only reads. Give one SELECT statement, and make changes through Hub."
            )
        if not self._is_file:
            self._attach_server()
            return db.execute(query, parameters).to_arrow_table()
        db.execute(self._attach)
        try:
            return db.execute(query, parameters).to_arrow_table()
        finally:
            db.execute("USE memory; DETACH store")  # an open reader would keep the WAL from being truncated

    def has_lost_server(self) -> bool:
        try:
            return not self._is_file and not self._schema()
        except duckdb.Error:
            return True

    def _attach_server(self) -> None:
        if not self._is_attached:
            self._db.execute(self._attach)
            self._db.execute(f'USE store."{self._schema()}"; SET enable_external_access = false')
            self._is_attached = True

    def _schema(self) -> str:
        ((name,),) = self._db.execute("FROM postgres_query('store', 'SELECT current_schema::TEXT')").fetchall()
        return str(name).replace('"', '""')


def as_stream(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue()


def serve(kind: str, location: str) -> None:
    """Answer until the parent closes the pipe, as it does even when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    scanner, out = Scanner(kind, location), sys.stdout.buffer
    for line in sys.stdin.buffer:
        try:
            body = as_stream(scanner.ask(**json.loads(line)))
        except duckdb.Error as error:
            out.write(json.dumps({"error": str(error), "unreachable": scanner.has_lost_server()}).encode() + b"\n")
        else:
            out.write(json.dumps({"bytes": body.size}).encode() + b"\n")
            out.write(body)
        out.flush()


if __name__ == "__main__":
    serve(*sys.argv[1:])
