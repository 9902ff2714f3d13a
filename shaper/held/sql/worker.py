"""The program of the child process, which alone loads DuckDB. It imports nothing of shaper, so that it starts quickly.

Each request is a pickled name of a function here and its arguments. Each reply is one line of JSON.
"""

import contextlib
import json
import os
import pickle
import queue
import sys
import threading
from typing import Any

MOST_REPLY_CHARS = 16 * 1024 * 1024
_ANSWER = "the answer"
_ROWS_AT_ONCE = 50
_SETTINGS = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,  # so that a query with no ORDER BY gives its rows in the same order for each page
}


def parse(database: Any, sql: str) -> str:
    """The syntax tree of a text, or why it has none."""
    return str(database.execute("select json_serialize_sql(?)", [sql]).fetchone()[0])


def unparse(database: Any, tree: str) -> str:
    """The text of a syntax tree, as `sql` in the tree that this text has in its turn."""
    sql = database.execute("select json_deserialize_sql(?)", [tree]).fetchone()[0]
    return f'{parse(database, sql)[:-1]}, "sql": {json.dumps(sql)}}}'


def select(database: Any, setup: list[tuple[str, list[str]]], sql: str, offset: int, room: int) -> str:
    """The columns of a query's answer, its length, and about `room` characters of its rows from `offset` on."""
    database.begin()
    try:
        for step, parameters in setup:
            database.execute(step, parameters)
        (statement,) = database.extract_statements(sql)
        database.sql(statement).create(f'"{_ANSWER}"')
        answer = database.table(f'"{_ANSWER}"')
        types = list(map(str, answer.types))
        head = json.dumps({"names": answer.columns, "types": types, "count": len(answer)})
        offset *= answer.shape != (1, 1)  # it then counts the parts of that one value
        return f'{head[:-1]}, "rows": [{",".join(_rows(database, types, offset, room))}]}}'
    finally:
        database.rollback()  # which drops every table, so that no query sees the rows of an earlier one


def _rows(database: Any, types: list[str], offset: int, room: int) -> list[str]:
    """Each row as a JSON array. The engine writes it, since Python has no exact type for some of its values."""
    # A JSON value is copied as text, since to_json would round the numbers in it.
    cells = (f"#{place}" if kind == "JSON" else f"to_json(#{place})" for place, kind in enumerate(types, 1))
    row = ", ".join(f"coalesce({cell}::varchar, 'null')" for cell in cells)
    database.execute(f"select concat_ws(',', {row}) from \"{_ANSWER}\" limit {room // len(types) + 1} offset {offset}")
    rows: list[str] = []
    size = 0
    while some := database.fetchmany(_ROWS_AT_ONCE):
        for (text,) in some:
            if rows and size > room:
                return rows
            if (size := size + len(text)) > MOST_REPLY_CHARS:
                raise MemoryError
            rows.append(f"[{text}]".replace("\n", " "))
    return rows


def _serve(requests: "queue.SimpleQueue[tuple[str, tuple[Any, ...]]]", library_folder: str) -> None:
    try:
        sys.path.append(library_folder)
        import duckdb

        database = duckdb.connect(config=dict[str, Any](_SETTINGS))
        with contextlib.suppress(duckdb.CatalogException):  # DuckDB 2.1 has no such setting, and no `x -> x + 1`
            database.execute("set lambda_syntax = 'ENABLE_SINGLE_ARROW'")
        database.execute("set enable_progress_bar = false; set allowed_configs = ['TimeZone']")
        database.execute("set lock_configuration = true")
        functions: dict[str, Any] = {"parse": parse, "unparse": unparse, "select": select}
        while True:
            name, arguments = requests.get()
            try:
                reply = functions[name](database, *arguments)
            except (MemoryError, duckdb.OutOfMemoryException):
                reply = json.dumps({"too_large": True})
            except duckdb.Error as error:
                reply = json.dumps({"refused": str(error)[:2000]})
            del arguments
            sys.stdout.buffer.write(reply.encode() + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(1)  # the host is waiting for a reply, and would otherwise wait out the time limit


def main() -> None:
    """Answers on another thread, so that this one sees the end of its input at once if the host dies in mid-query."""
    requests: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()
    threading.Thread(target=_serve, args=(requests, sys.argv[1]), daemon=True).start()
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
