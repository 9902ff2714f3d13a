"""Metrics, aggregates, data frames and XML pages with no profile: what the first text says, and what a query gives."""

import re

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from shaper.calls.passthrough import is_file_content
from shaper.inference.fields import every_column
from shaper.paths.path import compile_path
from shaper.values.plain import dump_json
from tests.reading import table

N = range(400)
START = 1798761600
CUTTING = Profile(whole_up_to=0)


def held(data, profile=CUTTING):
    """The first text, and read_result for its handle."""
    store = MemoryStore()
    text = shape(data, profile, store=store).text
    handle = re.search(r'handle="(.+?)"', text)[1]
    return text, lambda **asked: result_reader(store)(handle, **asked)


def overview(rows):
    return next(line for line in shape(rows, CUTTING).text.split("\n") if line.startswith("Over all"))


def test_the_total_of_an_xml_page_is_read():
    items = "".join(f"<item><name>flat {n}</name><floor>{n}</floor></item>" for n in N)
    text, read = held(f"<response><body><items>{items}</items><totalCount>912</totalCount></body></response>")
    assert " of 912." in text
    assert "The source has 912 in all" in read(sql="select count(*) from t")


def test_numbered_xml_prefixes_are_left_out_of_names():
    items = "".join(f"<ns2:bill><ns2:payer>firm {n}</ns2:payer><ns2:due>{n}</ns2:due></ns2:bill>" for n in N)
    assert "| payer | due |" in shape(f'<ns2:bills xmlns:ns2="urn:x">{items}</ns2:bills>').text


def test_a_rare_failure_shows_its_message():
    failure = '<failure message="3 != 4">Traceback</failure>'
    cases = "".join(f'<case name="test_{n}" time="{n}">{failure * (n == 300)}</case>' for n in N)
    assert "3 != 4" in shape(f"<suite>{cases}</suite>").text


def search(total):
    buckets = [{"key": f"district {n}", "doc_count": n if total else 0} for n in N]
    return {"took": 3, "hits": {"total": total, "hits": []}, "aggregations": {"by_district": {"buckets": buckets}}}


@pytest.mark.parametrize("total", [79800, {"value": 10000, "relation": "gte"}])
def test_aggregates_that_came_without_their_rows_are_the_result(total):
    text, read = held(search(total))
    assert shape(search(total)).status == "ok"
    assert "No rows" not in text
    assert table(read(sql="select sum(doc_count) as n from t")) == [{"n": "79800"}]


def test_aggregates_beside_no_hits_are_shown_with_no_verdict():
    assert shape(search(0)).status == "ok"


def test_a_data_frame_takes_its_columns_names():
    text, read = held({"columns": ["city", "temp"], "index": list(N), "data": [[f"city {n}", 10 + n] for n in N]})
    assert "| city | temp |" in text
    assert table(read(sql="select city from t where temp = 399")) == [{"city": "city 389"}]


def series(*headers):
    return {
        "series": [
            {"host": f"h{place}", "columns": header, "values": [[n, f"v{n}x"] for n in N]}
            for place, header in enumerate(headers)
        ]
    }


def test_the_rows_of_several_series_take_the_header_that_they_share():
    _, read = held(series(["step", "state"], ["step", "state"]))
    assert table(read(sql="select state from t where step = 7 and host = 'h1'")) == [{"state": "v7x"}]


@pytest.mark.parametrize("place", [0, 2])
def test_a_series_with_no_rows_needs_no_header(place):
    data = series(["step", "state"], ["step", "state"])
    data["series"].insert(place, {"host": "idle"})
    assert table(held(data)[1](sql="select state from t where step = 7 and host = 'h1'")) == [{"state": "v7x"}]


def test_a_credential_under_a_shared_header_is_masked():
    text, read = held(series(["step", "password"], ["step", "password"]))
    assert "v1x" not in text + read(sql="select * from t limit 3") + read(path="series[1].values[1]", raw=True)


def test_each_place_of_a_tuple_is_a_column():
    text, read = held([{"host": f"web-{n}", "value": [START + 0.5, str(int(n != 333))]} for n in N])
    assert "web-333" in text
    assert table(read(sql="select host from t where value.col1 = 0")) == [{"host": "web-333"}]


def test_a_time_with_no_name_stays_a_number():
    points = [[START + 60 * n + 0.5, str(n)] for n in range(50)]
    text, read = held({"result": [{"metric": {"host": f"h{n}"}, "values": points} for n in range(9)]})
    assert "| 1798761660.5 |" in text
    assert "| 1798764540.5 |" in read(sql="select col0 from t where col1 = 49 limit 1")


def test_typed_cells_in_a_list_are_their_values_and_their_paths_agree():
    rows = [{"lines": {"L": [{"M": {"sku": {"S": "a"}, "qty": {"N": str(n)}}} for n in (1, 2)]}}] * 2
    found = {column.name: compile_path(column.path_text).get(rows[0]) for column in every_column(rows)}
    assert found == {"lines.sku": ["a", "a"], "lines.qty": ["1", "2"]}


def test_a_path_that_compares_an_object_can_be_corrected():
    _, read = held([{"id": {"S": f"order {n}"}, "total": {"N": str(n)}} for n in N])
    assert "Retry: only with corrected arguments" in read(path="[?total > `5`]")


def test_a_sum_that_overlooks_the_currency_gets_a_notice():
    _, read = held([{"name": f"shop {n}", "amount": n, "currency": ["USD", "KRW"][n % 2]} for n in N])
    assert "several values of currency (KRW, USD)" in read(sql="select sum(amount) from t")
    assert "several" not in read(sql="select sum(amount) from t where currency = 'USD'")
    assert "several" not in read(sql="select currency, sum(amount) from t group by 1")


def test_amounts_with_one_comma_have_a_range():
    line = overview([{"name": f"flat {n}", "amount": f"{9000 + 100 * n:,}"} for n in N])
    assert "amount: 9,000 to 48,900" in line


def test_twelve_even_groups_are_all_counted_and_none_stands_out():
    text = shape([{"name": f"shop {n}", "month": f"{n // 40 + 1}월"} for n in range(480)], CUTTING).text
    assert "12월 ×40" in text
    assert "stand out" not in text


@pytest.mark.parametrize("max_bytes", range(330, 700, 30))
def test_a_tight_budget_leaves_no_claim_about_rows_that_it_dropped(max_bytes):
    rows = [{"id": f"payment-{n:020}", "state": "failed" if n == 333 else "paid", "fee": n % 90} for n in N]
    text = shape({"data": rows}, Profile(max_bytes=max_bytes), store=MemoryStore()).text
    assert f"Showing {len(table(text))} of" in text
    assert all(f"| {position} |" in text for position in re.findall(r"#(\d+) \(", text))


def test_a_search_shows_a_match_that_lies_past_the_end_of_a_shortened_cell():
    opening = "안녕하세요. 지난주에 주문한 상품에 대해 문의드립니다. " * 5
    _, read = held([{"id": n, "body": opening + ("이중 결제" if n == 30 else f"문의 {n}")} for n in N])
    assert "이중 결제" in read(search="이중")


SYMBOLS = dump_json({"functions": [{"name": f"f{n}", "line": n} for n in range(50)]})
BODIES = dump_json([{"name": f"f{n}", "body": f"def f{n}():\n    return {n}\n"} for n in range(50)])


@pytest.mark.parametrize(
    ("tool", "path", "text", "is_content"),
    [
        ("get_symbols", "app/main.py", SYMBOLS, False),
        ("get_symbols", "app/main.py", BODIES, True),
        ("get_symbols", "app/symbols.json", SYMBOLS, True),
        ("view", "app/main.py", SYMBOLS, True),
        ("get", "app/Main.cs", "[Serializable]\nclass Main {}", True),
    ],
)
def test_data_about_a_source_file_is_not_its_content(tool, path, text, is_content):
    assert is_file_content(tool, {"file_path": path}, text) == is_content
