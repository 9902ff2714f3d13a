import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest

from shaper import Profile, shaped
from shaper.calls.call_log import log_at

VERSION_1 = Path(__file__).parent.parent / "released" / "calls-1.jsonl"
LINES = VERSION_1.read_text(encoding="utf-8").splitlines()


@pytest.fixture
def stats(cli):
    def of(content):
        Path("log.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
        status, out, err = cli("stats", "log.jsonl", "--json")
        return json.loads(out) if status == 0 else (status, err)

    return of


def test_a_stored_version_1_log(stats):
    found = stats(VERSION_1.read_bytes())
    assert found["tools"]["search_stock"] == {
        "calls": 4,
        "cut": 1,
        "empty": 1,
        "failed": 1,
        "failures_by_layer": {"transport": 1},
        "counted": 3,
        "before": 14150,
        "after": 700,
        "saved": 13450,
        "exact": True,
    }
    assert (found["overall"]["calls"], found["overall"]["saved"], found["overall"]["exact"]) == (7, 21350, False)
    assert found["deserve_a_profile"] == ["list_orders", "거래처"]


def test_the_table_marks_estimates_and_uncounted_calls(cli):
    _, out, _ = cli("stats", VERSION_1)
    assert [line.split() for line in out.splitlines()[1:3]] == [
        ["search_stock", "4", "14,150", "700", "95.1%", "25%", "25%", "25%"],
        ["list_orders", "2", "~9,000", "~1,500", "83.3%", "100%", "0%", "0%"],
    ]
    for said in ("search_stock: transport 1", "list_orders: 2 x ~1,500 tokens", "~21,350", "those figures: 2."):
        assert said in out


def test_a_tool_that_has_since_got_a_profile_is_not_suggested(stats):
    later = json.dumps(json.loads(LINES[4]) | {"time": 1798890000, "automatic": False})
    assert stats("\n".join([later, *LINES]))["deserve_a_profile"] == ["거래처"]


def test_boms_crlf_blank_lines_and_unknown_keys_change_nothing(stats):
    untidy = "".join(f'\ufeff{line[:-1]},"host":"a"}}\r\n \r\n' for line in LINES)
    assert stats(untidy) == stats("\n".join(LINES))


def test_unreadable_lines_are_counted_and_named(stats, cli):
    bad = [b"[]", b"\xff\xfe", LINES[0].replace("14000", '"many"').encode(), LINES[0][:50].encode()]
    found = stats(b"\n".join([LINES[0].encode(), *bad]))
    assert (found["overall"]["calls"], found["unreadable"]) == (1, 4)
    assert cli("stats", "log.jsonl")[2] == "Unreadable lines skipped: 4 (log.jsonl:2, log.jsonl:3, log.jsonl:4, ...).\n"


def test_a_newer_format_is_refused(stats):
    status, message = stats(LINES[0] + '\n{"v": 2, "call": {}}')
    assert status == 2
    assert "log.jsonl, line 2: the log's format is version 2" in message


def test_another_kind_of_file_is_refused(stats):
    status, message = stats("\n".join(LINES).encode("utf-16"))
    assert (status, "not a log of calls, which is UTF-8" in message) == (2, True)


def test_no_calls_no_file_and_no_argument(cli):
    Path("empty.jsonl").touch()
    assert cli("stats", "empty.jsonl") == (0, "No calls yet.\n", "")
    assert cli("stats", "absent.jsonl")[0] == cli("stats")[0] == 2


def test_a_decorated_tool_logs_counts_and_never_arguments_or_data(cli, tmp_path):
    log, results = tmp_path / "calls.jsonl", []

    @shaped(Profile(name="p", rows="@", fields=["name"], max_rows=2), log=log, on_result=results.append)
    def search(query, count):
        if count is None:
            raise TimeoutError("private-error")
        return [{"name": "private-value", "private-key": 1}] * count

    for count in (5, 0, None):
        search("private-argument", count)
    log_at(str(log)).flush()
    assert "private" not in log.read_text()
    assert json.loads(log.read_text().splitlines()[0]).keys() == json.loads(LINES[0]).keys()
    totals = json.loads(cli("stats", log, "--json")[1])["tools"]["search"]
    assert [totals[key] for key in ("calls", "cut", "empty", "failures_by_layer")] == [3, 1, 1, {"transport": 1}]
    assert totals["saved"] == sum(result.savings.saved for result in results)


WORKER = """
import sys
from shaper import shaped

@shaped(log=sys.argv[1])
def tool():
    return [{"id": 1}]

print(flush=True)
sys.stdin.read()
for _ in range(500):
    tool()
"""


def test_several_processes_share_a_log(cli, tmp_path):
    command = [sys.executable, "-c", WORKER, tmp_path / "calls.jsonl"]
    workers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
        worker.stdout.close()
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    found = json.loads(cli("stats", "calls.jsonl", "--json")[1])
    assert (found["overall"]["calls"], found["unreadable"]) == (1500, 0)


SHORT_SCRIPT = """
import multiprocessing, sys
from shaper import shaped

@shaped(log="calls.jsonl")
def tool():
    return [{"id": 1}]

def work():
    for _ in range(50):
        tool()

if __name__ == "__main__" and sys.argv[1] == "no worker":
    work()
elif __name__ == "__main__":
    worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
    worker.start()
    worker.join()
"""


@pytest.mark.parametrize("start", ["no worker", *multiprocessing.get_all_start_methods()])
def test_calls_made_just_before_exit_are_logged_and_counted_exactly(cli, start):
    Path("script.py").write_text(SHORT_SCRIPT)
    ran = subprocess.run([sys.executable, "script.py", start], capture_output=True, check=True, text=True)
    overall = json.loads(cli("stats", "calls.jsonl", "--json")[1])["overall"]
    assert ("Traceback" in ran.stderr, overall["counted"], overall["exact"]) == (False, 50, True)
