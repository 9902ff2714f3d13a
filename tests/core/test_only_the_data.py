"""With no whitelist, a text states only what is in the data: no value is changed, paired, added up or dropped."""

import json
import re

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from tests.reading import suggested_call, table

N = range(400)
CUTTING = Profile(whole_up_to=0)
TABLES = Profile(format="markdown")


def query(data, sql):
    store = MemoryStore()
    handle = re.search(r'handle="(.+?)"', shape(data, CUTTING, store=store).text)[1]
    return table(result_reader(store)(handle, sql=sql))


@pytest.mark.parametrize("name", ["memory_allocated", "order_no", "col0", "time_ms", "rows_updated"])
def test_a_number_that_may_be_no_time_is_only_a_number(name):
    text = shape([{"id": n, name: 1073741824 + 60 * n} for n in N], CUTTING).text
    assert table(text)[0][name] == "1073741824"
    assert "2004-" not in text


def test_an_epoch_keeps_its_number_and_has_its_time_beside_it():
    rows = [{"id": n, "created_at": 1_800_000_000 + n} for n in N]
    assert table(shape(rows).text)[1]["created_at"] == "1800000001 (2027-01-15T08:00:01Z)"


@pytest.mark.parametrize("keys", [("minValue", "maxValue"), ("$gt", "$lt"), ("S", "M"), ("intValue", "stringValue")])
def test_objects_with_different_keys_are_not_one_value(keys):
    rows = [{"id": n, "limit": {keys[n % 2]: 5}} for n in range(6)]
    first, second = table(shape(rows, TABLES).text)[:2]
    assert first == {"id": "0", f"limit.{keys[0]}": "5", f"limit.{keys[1]}": ""}
    assert second == {"id": "1", f"limit.{keys[0]}": "", f"limit.{keys[1]}": "5"}


def test_a_lone_key_that_is_no_type_stays_in_the_name():
    assert "limit.$gt: 5" in shape([{"id": n, "limit": {"$gt": 5}} for n in N]).text


@pytest.mark.parametrize(
    ("cell", "keys"),
    [
        ({"N": "5"}, "N"),
        ({"value": 5, "source": "API"}, "value"),
        ({"type": "number", "number": 5}, "number"),
        ([{"Key": "env", "Value": "prod"}], "Key=Value"),
    ],
)
def test_a_key_that_a_name_leaves_out_is_named(cell, keys):
    assert f"left out of the names: {keys}." in shape([{"id": n, "size": cell} for n in N]).text


def test_variants_keep_the_tag_that_tells_them_apart():
    rows = [{"id": n, "bound": {"type": tag, tag: 5}} for n, tag in enumerate(["min", "max"] * 200)]
    assert table(shape(rows, CUTTING).text)[1]["bound.type"] == "max"


def test_rich_text_keeps_its_markup_beside_its_words():
    spans = [{"type": "text", "plain_text": "Plan", "annotations": {"strikethrough": False, "color": "teal"}}]
    assert "teal" in shape([{"id": n, "title": spans} for n in range(30)]).text


def positional(**headers):
    return {**headers, "rows": [[n + 1, 10 * (n + 1)] for n in N]}


def test_where_two_headers_fit_neither_is_taken():
    text = shape(positional(keys=["b", "a"], columns=["a", "b"]), CUTTING).text
    assert table(text)[0].items() >= {"col0": "1", "col1": "10"}.items()


@pytest.mark.parametrize(
    "beside",
    [
        {"tags": ["a", "b"]},
        {"sort_fields": ["a", "b"]},
        {"owners": [{"name": "a"}, {"name": "b"}]},
        {"other": positional(columns=["a", "b"])},
    ],
)
def test_a_list_that_only_has_the_same_length_is_no_header(beside):
    assert query(positional(**beside), 'select col1 from "rows" limit 1') == [{"col1": "10"}]


def test_lists_under_different_parents_are_not_paired():
    body = {"team": {"members": [f"user{n}" for n in N]}, "security": {"blocked_ips": [f"10.0.0.{n}" for n in N]}}
    assert not [line for line in shape(body, CUTTING).text.split("\n") if "user1" in line and "10.0.0.1" in line]


@pytest.mark.parametrize("name", ["amount", "매출액", "request_count"])
def test_nothing_is_added_up(name):
    assert "79800" not in shape([{"name": f"shop {n}", name: n} for n in N], CUTTING).text


@pytest.mark.parametrize("count", [2, 3, 9])
def test_each_frame_is_a_table_under_its_own_header(count):
    frames = [
        {
            "FrameType": "DataTable",
            "TableName": f"Result{at}",
            "Columns": [{"ColumnName": f"c{at}_{place}", "ColumnType": "long"} for place in range(2 + at % 2)],
            "Rows": [[100 * at + n + place for place in range(2 + at % 2)] for n in range(30)],
        }
        for at in range(count)
    ]
    text = shape(frames, TABLES).text
    assert "col0" not in text
    assert "| c1_0 | c1_1 | c1_2 |" in text
    assert query(frames, "select max(c1_2) as most from t") == [{"most": "131"}]


def test_a_map_with_one_other_value_is_a_table():
    body = {
        "date": "2027-01-02",
        **{f"C{n:02}": {"buy": n + 0.5, "sell": n + 1.5, "note": "x" * 200} for n in range(90)},
    }
    assert "date: 2027-01-02" in shape(body, CUTTING).text
    assert query(body, "select key from t where buy = 41.5") == [{"key": "C41"}]


def test_an_object_called_next_is_a_cursor_only_if_it_gives_a_place():
    rows = [{"id": n} for n in range(3)]
    assert "more" not in shape({"items": rows, "next": {"cpu": 5, "mem": 7}}).text
    assert "The source has more." in shape({"items": rows, "next": {"since_id": 5}}).text


@pytest.mark.parametrize("keys", [("buy:price", "sell:price"), ("x:pos", "y:pos"), ("@code", "code"), ("max:t", "n")])
def test_a_prefix_that_may_mean_something_stays(keys):
    assert tuple(table(shape([dict.fromkeys(keys, n) | {keys[1]: -n} for n in N], TABLES).text)[1]) == keys


def test_an_orders_lines_are_no_further_orders():
    lines = [{"id": "line", "name": "Bolt", "amount": 5}] * 2
    orders = [{"id": n, "name": f"Order {n}", "amount": 10, "items": lines} for n in range(40)]
    assert query(orders, "select sum(amount) as total from t") == [{"total": "400"}]


def test_a_text_is_told_from_the_number_that_it_spells():
    assert [row["code"] for row in table(shape([{"code": [1, "1"][n % 2]} for n in N], TABLES).text)[:2]] == [
        "1",
        '"1"',
    ]


def test_a_parents_label_is_not_overwritten():
    parents = [{"id": f"p{at}", "lines": [{"id": n, "row.id": -n, "q": n} for n in range(30)]} for at in range(3)]
    assert "p2" in shape(parents, TABLES).text


LOGINS = [[f"user{n}", f"hunter{n}secretXY"] for n in N]


@pytest.mark.parametrize("want", [None, "all", "select * from t", "hunter7secretXY"])
@pytest.mark.parametrize(
    "body",
    [
        {"columns": ["user", "password"], "rows": [*LOGINS, ["guest"]]},
        {"columns": ["user", "password"], "fields": ["a", "b"], "rows": LOGINS},
        {"export_columns": ["user", "password"], "accounts": LOGINS},
        [["user", "password"], *LOGINS],
        {"note": 1, "a": 2, "b": 3, "c": 4, "result": json.dumps({"columns": ["user", "password"], "rows": LOGINS})},
    ],
)
def test_a_credential_is_masked_under_a_header_that_was_not_taken(body, want):
    store = MemoryStore()
    text = shape(body, CUTTING, store=store, want=want).text
    held = result_reader(store)(re.search(r'handle="(.+?)"', text)[1], raw=True)
    assert "user7" in held
    assert "secretXY" not in text + held


def test_a_value_with_a_comma_is_quoted_in_a_tally():
    assert 'tag: "a, b" ×200, a ×200' in shape([{"id": n, "tag": ["a, b", "a"][n % 2]} for n in N], CUTTING).text


@pytest.mark.parametrize("cell", [lambda row, column: row * column, lambda *_: None, lambda _, column: column])
def test_very_wide_rows_show_some_keys_and_count_the_rest(cell):
    result = shape([{"id": row, **{f"k{column}": cell(row, column) for column in range(10_000)}} for row in range(10)])
    assert result.shown > 0
    assert re.search(r"k\d+ and 9\d\d\d more\.", result.text)


def test_many_small_tables_are_shown_in_part_and_the_rest_named():
    body = {f"o{at}": {f"m{at}_{n}": [[at, n], [n, at]] for n in range(20)} for at in range(100)}
    text = shape(body).text
    assert all(re.search(rf"\bo{at}\b", text) for at in range(100))


@pytest.mark.parametrize("format", ["html", "latex"])
def test_a_pipe_is_escaped_only_where_it_parts_cells(format):
    assert "x|y" in shape([{"a": "x|y"}], Profile(fields=["a"], format=format)).text


def test_a_later_page_is_written_as_the_first_was():
    store = MemoryStore()
    rows = [{"id": n, "created_at": 1_800_000_000 + n, "note": [None, ""][n % 2]} for n in range(900)]
    first = shape(rows, store=store).text
    later = result_reader(store)(**suggested_call(first)[1] | {"offset": 500})
    assert table(later)[0] == {"id": "500", "created_at": "1800000500 (2027-01-15T08:08:20Z)", "note": "null"}
