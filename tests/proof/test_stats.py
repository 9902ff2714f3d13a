import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest

from shaper import MemoryStore, Profile, result_reader, shaped
from shaper.calls.call_log import log_at
from tests.tools.held import handle_in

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
        "further_calls": 0,
        "read": 0,
        "net_saved": 13450,
    }
    assert found["overall"]["calls"] == 7
    assert found["overall"]["saved"] == 21350
    assert not found["overall"]["exact"]
    assert found["deserve_a_profile"] == ["list_orders", "거래처"]


def test_the_table_marks_estimates_and_uncounted_calls(cli):
    _, out, _ = cli("stats", VERSION_1)
    assert [line.split() for line in out.splitlines()[1:3]] == [
        ["search_stock", "4", "0", "14,150", "700", "95.1%", "25%", "25%", "25%"],
        ["list_orders", "2", "0", "~9,000", "~1,500", "83.3%", "100%", "0%", "0%"],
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
    assert found["overall"]["calls"] == 1
    assert found["unreadable"] == 4
    assert cli("stats", "log.jsonl")[2] == "Unreadable lines skipped: 4 (log.jsonl:2, log.jsonl:3, log.jsonl:4, ...).\n"


def test_a_newer_format_is_refused(stats):
    status, message = stats(LINES[0] + '\n{"v": 2, "call": {}}')
    assert status == 2
    assert "log.jsonl, line 2: the log's format is version 2" in message


def test_another_kind_of_file_is_refused(stats):
    status, message = stats("\n".join(LINES).encode("utf-16"))
    assert status == 2
    assert "not a log of calls, which is UTF-8" in message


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
    assert json.loads(log.read_text().splitlines()[0]).keys() == {*json.loads(LINES[0]), "seconds"}
    totals = json.loads(cli("stats", log, "--json")[1])["tools"]["search"]
    assert [totals[key] for key in ("calls", "cut", "empty", "failures_by_layer")] == [3, 1, 1, {"transport": 1}]
    assert totals["saved"] == sum(result.savings.saved for result in results)


def line(tool, before, after, **more):
    entry = json.loads(LINES[4]) | {"tool": tool, "before": before, "after": after, "exact": True}
    return json.dumps(entry | more)


def test_a_read_and_its_turn_are_charged_to_the_tool_whose_result_it_read(cli, tmp_path):
    store, log, results = MemoryStore(), tmp_path / "calls.jsonl", []
    options = {"log": log, "on_result": results.append}

    def orders():
        return [{"id": n, "site": f"dock {n}"} for n in range(99)]

    orders.__name__ = "shop.list-orders"
    handle = handle_in(shaped(Profile(max_rows=2), store=store, **options)(orders)())
    for offset in (2, 4):
        result_reader(store, **options)(handle, offset=offset)
    log_at(str(log)).flush()
    found = json.loads(cli("stats", log, "--json", "--turn-cost", 500)[1])
    assert list(found["tools"]) == ["shop.list-orders"]
    totals, texts = found["tools"]["shop.list-orders"], sum(result.savings.after for result in results)
    assert totals["calls"] == 1
    assert totals["further_calls"] == 2
    assert totals["net_saved"] == results[0].savings.before - texts - 2 * 500
    assert found["deserve_a_profile"] == ["shop.list-orders"]


def test_a_loss_is_shown_as_one_with_the_setting_that_mends_it(stats, cli):
    read = line("read_result", 900, 900, read_of="search")
    found = stats("\n".join([line("search", 5200, 1500), read, read, line("ping", 30, 45, cut=False)]))
    assert found["tools"]["search"]["saved"] == 3700
    assert found["tools"]["search"]["net_saved"] == -2100
    assert found["remedies"] == {"search": "--whole-up-to search=6000", "ping": "--skip ping"}
    out = cli("stats", "log.jsonl")[1]
    for said in ("loss 2,100", "search: --whole-up-to search=6000", "Lost 2,115 tokens"):
        assert said in out


def test_tools_are_summed_by_server_and_two_of_one_name_stay_apart(stats, cli):
    lines = [line("search", 9000, 1000, server="git"), line("search", 3000, 1000, server="wiki")]
    lines += [line("diff", 500, 100, server="git"), line("read_result", 50, 50, read_of="search", server="wiki")]
    found = stats("\n".join(lines))
    assert {name: each["net_saved"] for name, each in found["servers"].items()} == {"git": 8400, "wiki": -50}
    assert list(found["tools"]) == ["git/search", "diff", "wiki/search"]
    rows = [row.split()[0] for row in cli("stats", "log.jsonl")[1].splitlines()[1:7]]
    assert rows == ["git", "search", "diff", "wiki", "search", "all"]


def test_the_reads_of_an_earlier_release_count_against_the_whole_and_need_no_profile(stats):
    found = stats("\n".join([line("search", 9000, 1000), line("read_result", 700, 700)]))
    assert found["overall"]["net_saved"] == 8000 - 700 - 2000
    assert found["tools"]["read_result"]["further_calls"] == 1
    assert found["deserve_a_profile"] == ["search"]
    assert found["remedies"] == {}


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
    assert found["overall"]["calls"] == 1500
    assert found["unreadable"] == 0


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
    assert "Traceback" not in ran.stderr
    assert overall["counted"] == 50
    assert overall["exact"]
