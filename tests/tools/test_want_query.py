"""A SELECT in `want` is answered in the tool's own call, and one that is refused costs no turn."""

import json
import logging
import subprocess
import sys
import threading

import anyio
import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader, shape, shaped
from shaper.calls.call_log import log_at
from shaper.calls.toolbox import Toolbox, ToolCall
from shaper.held.sql.engine import Engine
from shaper.pipeline.waiting import complete
from shaper.wording.call import Call
from tests.reading import suggested_call, table
from tests.tools.held import handle_in

ROWS = [{"id": n, "site": ["Seoul", "Busan"][n % 2], "amount": f"{n}.10", "pay": f"private {n}"} for n in range(3000)]
WHITELIST = Profile(name="orders", rows="items", fields=["id", "site"], extra_fields=["amount"], total="total")
BY_SITE = "select site, sum(amount) as s from t group by 1 order by 1"
SUMS = [{"site": "Busan", "s": "2250150.00"}, {"site": "Seoul", "s": "2248650.00"}]


@pytest.mark.parametrize(
    "want",
    [
        "select count(*)",
        "SELECT id\nFROM t;",
        "select id, site",
        "select id where site = 'Seoul'",
        "with x as (from t) from x",
        "from t",
        "from orders o where id > 1",
        'from "data.items" limit 3',
        "(select 1 from t) union (select 2)",
        "```sql\nselect id from t\n```",
    ],
)
def test_a_query_is_told_from_words(want):
    assert Call(want=want).query


@pytest.mark.parametrize(
    "want",
    ["select committee members", "from Seoul", "from T-Mobile", "with attachments", "selected, failed", "all", ""],
)
def test_words_that_open_as_a_query_does_are_words(want):
    assert not Call(want=want).query
    assert Call(want=want).keywords == want


def test_a_query_has_words_too():
    assert Call(want="SELECT max(amount) FROM t WHERE site LIKE '%Busan%' LIMIT 5").keywords == "amount site Busan"


@pytest.mark.parametrize("profile", [None, WHITELIST])
@pytest.mark.parametrize("form", [lambda data: data, lambda data: json.dumps(data).encode()], ids=["python", "body"])
def test_it_is_answered_over_every_row_with_no_store(profile, form):
    result = shape(form({"items": ROWS}), profile, want=BY_SITE)
    assert table(result.text) == SUMS
    assert result.text.startswith("[")
    assert "Covers all 3000 rows of t." in result.text
    assert result.received == 3000
    assert result.savings.before > 100 * result.savings.after


def test_an_iterator_is_read_to_its_end():
    assert table(shape(iter(ROWS), Profile(fields=["site", "amount"]), want=BY_SITE).text) == SUMS


def test_with_a_store_the_answer_gives_the_handle_and_reads_on():
    store = MemoryStore()
    read = result_reader(store)
    text = shape({"items": ROWS}, WHITELIST, store=store, want=BY_SITE).text
    assert table(read(handle_in(text), sql="select count(*) n from t")) == [{"n": "3000"}]
    first = shape({"items": ROWS}, WHITELIST, store=store, want="select id, site from t order by id desc").text
    second = read(**suggested_call(first)[1])
    assert int(table(second)[0]["id"]) == int(table(first)[-1]["id"]) - 1
    assert first.count("handle=") == 1


def test_with_no_store_a_long_answer_is_counted_and_names_no_reader():
    for want, data in (("select * from t", ROWS), ("select text from t", [{"text": "word " * 20_000, "n": 1}] * 1)):
        result = shape(data, want=want)
        assert result.cut
        assert "read_result" not in result.text
    assert " of 3000" in shape(ROWS, want="select * from t").text


@pytest.mark.parametrize("want", ["select pay from t", 'select * from "[].pay"', "select id from t where pay > ''"])
def test_a_whitelist_bounds_it(want):
    text = shape({"items": ROWS}, WHITELIST, want=want).text
    assert "private" not in text
    assert "was not run" in text


def test_a_credential_is_masked_before_the_query_sees_it():
    rows = [{"n": n, "api_key": f"Zq8xLm2Vt9Rk4Wp7{n}"} for n in range(3)]
    assert table(shape(rows, want="select count(*) n from t where api_key like 'Zq8%'").text) == [{"n": "0"}]


@pytest.mark.parametrize(
    ("want", "why"),
    [
        ("select max(amuont) from t", "Did you mean amount?"),
        ("select from where", "syntax error"),
        ("select * from read_csv('x.csv')", "not available"),
        (f'select * from "other:{"1" * 27}"', "no longer held"),
    ],
)
def test_a_refused_query_gets_the_ordinary_text_and_the_reason(want, why):
    result = shape({"items": ROWS}, WHITELIST, store=MemoryStore(), want=want)
    assert result.status == "ok"
    assert table(result.text)[0]["site"] == "Seoul"
    assert why in result.text
    assert "handle=" in result.text


def test_the_reason_is_in_the_results_language():
    assert "실행하지 못해" in shape(ROWS, Profile(language="ko"), want="select nope from t").text


def test_the_sources_more_and_its_error_stay():
    body = {"items": ROWS[:50], "total": 900, "next_cursor": "abc", "errors": [{"message": "shard 2 timed out"}]}
    result = shape(body, want="select count(*) from t")
    assert result.partial
    assert "shard 2 timed out" in result.text
    assert "The source has 900 in all. Next cursor: abc" in result.text


def test_a_failure_and_an_empty_result_are_what_they_were():
    assert shape({"error": "down"}, status=503, want=BY_SITE).status == "error"
    assert shape({"items": []}, WHITELIST, want=BY_SITE).status == "empty"


def test_it_can_join_an_earlier_result():
    store = MemoryStore()
    earlier = handle_in(shape({"items": ROWS}, WHITELIST, store=store).text)
    want = f'select sum(amount) s from t join "{earlier}" using (id)'
    assert table(shape([{"id": 1}, {"id": 2}], store=store, want=want).text) == [{"s": "3.20"}]


def test_an_async_tool_waits_for_the_engine_off_its_loop(monkeypatch):
    threads, ask = set(), Engine.ask
    monkeypatch.setattr(Engine, "ask", lambda *args: threads.add(threading.get_ident()) or ask(*args))

    @shaped(want=True)
    async def orders():
        return ROWS

    assert table(anyio.run(lambda: orders(want=BY_SITE))) == SUMS
    assert threads
    assert threading.get_ident() not in threads


def test_neither_the_query_nor_a_handle_reaches_a_log(tmp_path, caplog):
    store, log = MemoryStore(), tmp_path / "calls.jsonl"

    @shaped(want=True, store=store, log=log)
    def orders():
        return ROWS

    with caplog.at_level(logging.DEBUG):
        handle = handle_in(orders(want="select count(*) from t where site = 'Gwangju'"))
        orders(want="select Gwangju from t")
        result_reader(store, log=log)(handle, sql="select 'Gwangju'")
    log_at(str(log)).flush()
    logged = log.read_text() + caplog.text
    assert "Gwangju" not in logged
    assert handle[-27:] not in logged
    assert json.loads(log.read_text().splitlines()[-1])["read_of"] == "orders"


def test_a_handle_is_never_digits_alone():
    assert not handle_in(shape(ROWS, store=MemoryStore()).text).isdigit()


def test_shaping_alone_loads_nothing_that_queries_need():
    program = "import sys, shaper; shaper.shape([{'a': 1}], want='a'); print([m for m in sys.modules if '.held' in m])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['shaper.pipeline.held_result']\n"


def test_every_page_of_a_tool_has_a_handle_however_small_and_they_can_be_joined():
    toolbox = Toolbox(None, store=MemoryStore())

    def page(arguments, **body):
        return complete(toolbox.shape_value(ToolCall("orders", arguments), body))

    first = page({"limit": 2}, items=ROWS[:2], next_cursor="c2")
    last = page({"limit": 2, "cursor": "c2"}, items=ROWS[2:3], next_cursor=None)
    sql = f'select sum(amount) s from (from t union all from "{handle_in(last.text)}")'
    assert table(result_reader(toolbox.store)(handle_in(first.text), sql=sql)) == [{"s": "3.30"}]
    assert page({}, items=ROWS[:2]) is None


def test_an_answer_over_one_page_of_an_api_names_the_next_and_all_pages_has_them_all(serve):
    server = serve(lambda request: {"items": ROWS[:25][int(request.query.get("skip_rows", 0)) :][:10], "total": 25})
    paging = {"style": "offset", "param": "skip_rows", "size": "n", "page_size": 10}
    tool = api_tool(WHITELIST.replace(request={"url": server.url}, paging=paging), store=MemoryStore(), want=True)
    text = tool(want="select count(*) n from t")
    assert table(text) == [{"n": "10"}]
    assert "The source has 25 in all." in text
    assert "all_pages=true" in text
    assert table(tool(want="select count(*) n from t", all_pages=True)) == [{"n": "25"}]


def test_the_querys_own_words_change_neither_the_columns_of_t_nor_the_order_of_its_rows():
    profile = WHITELIST.replace(extra_fields=["pay", "amount"])
    rows = table(shape({"items": ROWS}, profile, want="select * from t where amount > 0 or site = 'Busan'").text)
    assert list(rows[0]) == ["id", "site", "pay", "amount"]
    assert [row["id"] for row in rows[:3]] == ["0", "1", "2"]


def test_a_refused_querys_words_order_the_text():
    rows = [*ROWS, {"id": -1, "site": "Gwangju"}]
    assert table(shape(rows, want="select nope from t where site = 'Gwangju'").text)[0]["id"] == "-1"


def test_the_answer_says_which_list_t_is_and_names_the_others():
    text = shape({"customers": ROWS[:5], "orders": ROWS[:130]}, want="select count(*) from t").text
    assert text.endswith("Table t here is orders. Other tables: customers")
    assert "Table t here" not in shape(ROWS, want="select count(*) from t").text


@pytest.mark.parametrize(
    "body",
    [{"results": [], "applied_filters": [{"field": "site"}], "count": 0}, {"invoices": [], "customer": "acme"}],
    ids=["beside another list", "beside other data"],
)
def test_an_empty_list_of_rows_is_shown_and_nothing_else_is_counted_for_it(body):
    text = shape(body, want="select count(*) from t").text
    assert "was not run" in text
    assert "[]" in text
    assert "Covers" not in text


def test_a_profiles_filter_is_said_once():
    assert shape(ROWS, Profile(where="id > `3`"), want="select count(*) from t").text.count("A filter removed") == 1
