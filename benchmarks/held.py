"""read_result against DuckDB alone: the first query of a process, later ones, and a page by offset."""

import re
import subprocess
import sys
import time

import duckdb
import orjson

from benchmarks.common import race
from benchmarks.scale import PROFILE, rows
from shaper import MemoryStore, Profile, result_reader, shape

FIRST_QUERY = """
import re, time, shaper
store = shaper.MemoryStore()
text = shaper.shape([{"n": n} for n in range(1000)], store=store).text
read, handle = shaper.result_reader(store), re.search('handle="(.*?)"', text)[1]
start = time.perf_counter()
assert "499500" in read(handle, sql="select sum(n) from t")
print(time.perf_counter() - start)
"""
QUERIES = {
    "sum by group": "select site, count(*), sum(price) from t group by site",
    "by month": "select strftime(due, '%Y-%m') as month, sum(qty * price) from t group by month order by month",
    "top five, all fields": "select * from t where qty > 100 order by price desc limit 5",
}
TYPES = {
    "no": "VARCHAR",
    "title": "VARCHAR",
    "qty": "BIGINT",
    "price": "DECIMAL(38,2)",
    "site": "VARCHAR",
    "due": "DATE",
}
SIZES = (1000, 10_000, 100_000)


def first_query():
    ours, theirs = [], []
    for _ in range(9):
        ours.append(float(subprocess.check_output([sys.executable, "-c", FIRST_QUERY])))
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import duckdb"], check=True)
        theirs.append(time.perf_counter() - start)
    print(f"First query {min(ours):.3f} s, a process that imports DuckDB {min(theirs):.3f} s:", end=" ")
    print(f"{min(ours) / min(theirs):.2f}x (target 2x)")


def duckdb_alone(data, names):
    """Loads the rows from their JSON, with types that are given, and runs a query."""
    database, text = duckdb.connect(), orjson.dumps([{name: row[name] for name in names} for row in data]).decode()
    structure = orjson.dumps([{name: TYPES.get(name, "VARCHAR") for name in names}]).decode()
    load = "create or replace table t as select unnest(from_json_strict(?, ?), recursive := true)"
    return lambda sql: database.execute(load, [text, structure]).execute(sql).fetchall()


def contests(count):
    data, store = rows(count), MemoryStore(max_bytes=2**30)
    body, read = orjson.dumps({"result": {"item": data}}), result_reader(store)
    for kind, profile, names in (("whitelist", PROFILE, TYPES), ("no profile", Profile(), data[0])):
        handle = re.search('handle="(.*?)"', shape(body, profile, store=store).text)[1]
        alone = duckdb_alone(data, names)
        for name, sql in QUERIES.items():
            assert "Covers all" in read(handle, sql=sql)
            yield f"{kind}, {name} / DuckDB", race(lambda: read(handle, sql=sql), lambda: alone(sql), rounds=3)  # noqa: B023
        page = race(lambda: read(handle, offset=40), lambda: orjson.loads(body), rounds=3)  # noqa: B023
        yield f"{kind}, a page / orjson.loads", page


def later_queries():
    times = {}
    for count in SIZES:
        for name, pair in contests(count):
            times.setdefault(name, []).append(pair)
    print(f"\n{'milliseconds (times the yardstick; target 3x)':46}", *(f"{count:>11,} rows" for count in SIZES))
    for name, pairs in times.items():
        print(f"{name:46}", *(f"{f'{ours * 1000:.1f} ({ours / theirs:.2f})':>16}" for ours, theirs in pairs))


if __name__ == "__main__":
    first_query()
    later_queries()
