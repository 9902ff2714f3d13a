"""A query is untrusted: what it cannot reach, and the process that bounds it."""

import os
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from shaper.held.sql import engine
from tests.reading import table
from tests.tools.held import Shelf

ROWS = [{"n": n} for n in range(10)]
ENDLESS = "select count(*) from range(1000000000000000)"
HOST = """
import os, sys, threading, psutil
from tests.tools.held import Shelf
print("the host's main ran", flush=True)
shelf = Shelf()
handle = shelf.hold([{"n": n} for n in range(10)])
def total(times): return shelf.exact(handle, f"select sum(n) * {times}, 0 from t")[0][0]
"""


@pytest.fixture
def ask():
    shelf = Shelf()
    handle = shelf.hold(ROWS)
    return lambda sql: shelf.read(handle, sql=sql)


@pytest.fixture
def host(tmp_path):
    """Starts a program with no `if __name__` guard, which has held some rows."""

    def start(rest):
        (script := tmp_path / "host.py").write_text(HOST + textwrap.dedent(rest))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-W", "error::ResourceWarning", script]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment)

    return start


def has_ended(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize(
    "sql",
    [
        "drop table t",
        "select 1; select 2",
        "select 1; drop table t",
        "insert into t values (1)",
        "with x as (delete from t returning *) select * from x",
        "set memory_limit = '99GB'",
        "pragma database_list",
        "show tables",
        "load json",
        "copy t to '{folder}/out.csv'",
        "attach '{folder}/out.db'",
        "select * from '{folder}/private.csv'",
        "select * from read_csv('{folder}/private.csv')",
        "select (select content from read_text('{folder}/private.csv'))",
        "select * from glob('{folder}/*')",
        "select current_setting('secret_directory')",
        "select 'secret_directory'.current_setting()",
        "select * from duckdb_settings()",
        "select * from duckdb_settings",
        "select * from pg_catalog.pg_settings",
        "select * from query('from duckdb_settings()')",
        "select json_serialize_plan('select 1')",
        "select * from sys",
        "select " + "(" * 3000 + "1" + ")" * 3000,
        "select " + "1 + " * 2400 + "1",
        "select 1" + ", 1" * 4000,
    ],
    ids=lambda sql: sql[:60],
)
def test_a_query_reaches_nothing_but_held_rows(ask, tmp_path, sql):
    (tmp_path / "private.csv").write_text("word\nclassified\n")
    text = ask(sql.replace("{folder}", str(tmp_path)))
    assert "Failed: the arguments were not accepted" in text
    assert "classified" not in text
    assert os.listdir(tmp_path) == ["private.csv"]
    assert table(ask("select count(*) c from t")) == [{"c": "10"}]


def test_a_name_of_the_querys_own_cannot_stand_for_a_view_of_the_engine(ask):
    assert "a table that does not exist" in ask("with pg_settings as (from pg_settings) from pg_settings")


def test_a_path_that_doubles_itself_is_refused():
    shelf = Shelf()
    for step in ("|[@,@]", "|[@,@][]"):
        assert "Failed" in shelf.read(shelf.hold(ROWS), path="@" + step * 27, raw=True)


def test_the_engine_itself_opens_no_file(tmp_path):
    (tmp_path / "private.csv").write_text("word\nclassified\n")
    with engine.POOL.engine() as child, pytest.raises(engine.QueryRefused, match="disabled by configuration"):
        child.ask("select", [], f"from read_csv('{tmp_path}/private.csv')", 0, 100)


def test_a_slow_query_is_stopped_and_holds_up_no_other(ask, monkeypatch):
    monkeypatch.setattr(engine, "MOST_SECONDS", 2)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(ask, ENDLESS)
        sums = list(threads.map(ask, [f"select sum(n) * {times} s from t" for times in range(8)]))
        assert [table(text) for text in sums] == [[{"s": str(45 * times)}] for times in range(8)]
        assert "The query was stopped after 2 s." in slow.result()


@pytest.mark.parametrize("sql", ["select length(repeat('x', 2000000000))", "select repeat('x', 20000000)"])
def test_a_large_query_is_stopped_and_the_host_does_not_grow(ask, monkeypatch, sql):
    monkeypatch.setattr(engine, "MOST_MEGABYTES", 300)
    before = psutil.Process().memory_info().rss
    assert "needs too much memory, or its answer is too large" in ask(sql)
    assert psutil.Process().memory_info().rss - before < 15_000_000
    assert table(ask("select count(*) c from t")) == [{"c": "10"}]


def test_duckdb_stays_out_of_the_host_and_the_host_out_of_the_child(host):
    process = host("""
        print(len(psutil.Process().children()), total(1), len(psutil.Process().children()), "duckdb" in sys.modules)
        psutil.Process().children()[0].kill()
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        print(total(2))
    """)
    assert process.communicate()[0].splitlines() == ["the host's main ran", "0 45 1 False", "90"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_each_fork_of_the_host_gets_its_own_answers(host):
    process = host("""
        total(1)
        (own,) = psutil.Process().children()
        for times in (2, 3):
            if not os.fork():
                sys.exit(any(total(times) != 45 * times for _ in range(20)))
        print(all(total(1) == 45 for _ in range(20)), os.wait()[1], os.wait()[1], total(1))
        print(psutil.Process().children() == [own])
    """)
    assert process.communicate()[0].splitlines()[1:] == ["True 0 0 45", "True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_the_child_dies_with_its_host_even_in_mid_query_and_beside_a_fork(host):
    with host(f"""
        import time
        total(1)
        (child,) = psutil.Process().children()
        if not (fork := os.fork()):
            time.sleep(30)
            os._exit(0)
        idle = child.cpu_times().user
        threading.Thread(target=shelf.read, args=(handle, "{ENDLESS}")).start()
        while child.cpu_times().user < idle + 0.1:
            time.sleep(0.01)
        print(child.pid, fork, flush=True)
    """) as process:
        process.stdout.readline()
        child, fork = map(int, process.stdout.readline().split())
        process.kill()
        try:
            assert has_ended(child)
        finally:
            psutil.Process(fork).kill()
