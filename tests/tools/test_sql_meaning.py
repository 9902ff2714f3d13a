"""A query means one thing: no part of it changes what another part reads, and no answer is silently wrong."""

import json
import os
import random
import subprocess
import sys
from decimal import Decimal

import pytest

from shaper.held.sql import worker
from tests.tools.held import Shelf

DAYS = [
    {"d": "2026-01-01T00:30:00+09:00", "upd": "2026-01-01T20:00:00Z"},
    {"d": "2026-01-01T23:30:00+09:00", "upd": "2026-01-02T03:00:00Z"},
    {"d": "2026-01-31T12:00:00+09:00", "upd": "2026-01-31T04:00:00Z"},
    {"d": "2026-02-01T00:00:00+09:00", "upd": "2026-02-01T00:00:00Z"},
]
ISSUES = [
    {"n": 1, "labels": [{"name": "bug", "votes": 1}, {"name": "ui", "votes": 10}], "notes": ["DEPRECATED: x", "ok"]},
    {"n": 2, "labels": [{"name": "Bug", "votes": 2}], "notes": ["fine", "2026-01-01"]},
    {"n": 3, "labels": [{"name": "ui", "votes": 4}, {"name": "bug", "votes": 3}], "notes": []},
    {"n": 4, "labels": [], "notes": []},
]


@pytest.fixture
def shelf():
    return Shelf()


def column(*values):
    return [{"n": n, "v": value} for n, value in enumerate(values)]


@pytest.mark.parametrize("also", ["", "and upd > '2020-01-01'", "and d <= upd + interval 1 day"])
@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("d::date = '2026-01-01'", 2),
        ("upd::date = '2026-01-01'", 1),
        ("day(upd) = 1", 2),
        ("upd < '2026-01-02'", 1),
        ("upd < '2026-01-02T06:00:00+09:00'", 1),
        ("d < upd", 4),
        ("d::date = upd::date", 3),
        ("d <= '2026-01'", 3),
        ("d > '2026-01'", 1),
        ("d = '2026-01'", 3),
        ("d between '2025' and '2026'", 4),
        ("d::varchar like '2026-01-01T%'", 2),
    ],
)
def test_each_column_counts_days_on_its_own_clock(shelf, condition, count, also):
    assert shelf.cells(DAYS, f"select count(*) from t where {condition} {also}") == [(str(count),)]


def test_times_in_several_offsets_are_on_the_day_that_they_show(shelf):
    rows = column("2026-01-05T23:00:00-05:00", "2026-07-05T23:00:00-04:00")
    assert shelf.cells(rows, "select v::date from t") == [("2026-01-05",), ("2026-07-05",)]
    assert shelf.cells(rows, "select v::date from t", timezone="Asia/Seoul") == [("2026-01-06",), ("2026-07-06",)]


@pytest.mark.parametrize(
    "values",
    [
        ["2026-01-01T00:00:00.000000001Z", "2026-01-01T00:00:00.000000002Z", "2026-01-02T00:00:00.000000003Z"],
        ["2026-01-01T00:00:00.000000001Z", "2026-01-02T00:00:00.000000002Z"],
        ["2026-01-01T22:00:00-05:00", "2026-01-02", "2026-01-02T09:00:00-05:00"],
        ["1.1", "1.10", "1.2"],
        ["5", "5.00", "7"],
    ],
)
def test_values_stay_apart_and_as_they_were_sent(shelf, values):
    assert shelf.cells(column(*values), "select distinct v from t order by v") == [(value,) for value in values]
    for place, value in enumerate(values):
        assert shelf.cells(column(*values), f"select n from t where v = '{value}'") == [(str(place),)]


def test_a_time_that_differs_in_its_nanoseconds_is_another_time(shelf):
    rows = column("2026-01-01T00:00:00.000000001Z", "2026-01-02T00:00:00Z")
    assert shelf.cells(rows, "select count(*) from t where v = '2026-01-01T00:00:00.000000002Z'") == [("0",)]


def test_a_blank_is_no_value_whatever_else_is_selected(shelf):
    assert shelf.cells(column("9", "", "10"), "select count(v) from t") == [("2",)]
    assert shelf.cells(column("9", "", "10"), "select count(v), sum(v) from t") == [("2", "19")]


def test_a_word_among_numbers_is_a_value(shelf):
    assert shelf.cells(column("7", "8", "stable"), "select count(distinct v) from t where v is not null") == [("3",)]


@pytest.mark.parametrize("order", ["", "order by t.v", "order by 2 desc"])
@pytest.mark.parametrize("versions", [("1.10", "1.20", "2.5"), ("1.10", "1.1000", "2.5"), ("1.10", "1.20")])
def test_versions_join_as_they_are_spelt(shelf, versions, order):
    ours, theirs = shelf.hold(column("1.1", "1.2", "2.5")), shelf.hold(column(*versions))
    expected = [(2, "2.5")] * ("2.5" in versions)
    for source in (f'join "{theirs}" o on o.v = t.v', f'join "{theirs}" o using (v)'):
        assert shelf.exact(ours, f"select t.n, t.v from t {source} {order}") == expected
    assert shelf.exact(ours, f'select n, v from t where v in (select v from "{theirs}") {order}') == expected
    assert shelf.exact(ours, f'select 2, v from t intersect select 2, v from "{theirs}"') == expected


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("select count(*) from t where labels.name = 'bug'", "2"),
        ("select count(*) from t where labels.name ilike 'bug'", "3"),
        ("select count(*) from t where lower(labels.name) = 'bug'", "3"),
        ("select count(*) from t where labels.name not like 'u%'", "2"),
        ("select count(*) from t where labels.name != 'ui'", "2"),
        ("select count(*) from t where labels.name = ''", "1"),
        ("select count(*) from t where labels.votes > 3", "2"),
        ("select sum(labels.votes) from t where n < 3", "13"),
        ("select sum(l.votes) from t, unnest(labels) l where l.name = 'bug'", "4"),
        ("select o from t, unnest(notes) u(o) where o like 'DEPRECATED%'", "DEPRECATED: x"),
        ("with x as (select n as labels from t) select count(*) from x where labels = 1", "1"),
    ],
)
def test_a_list_answers_for_its_items(shelf, sql, answer):
    assert shelf.cells(ISSUES, sql) == [(answer,)]


@pytest.mark.parametrize(
    "sql",
    [
        "select sum(labels.votes) from t where labels.name = 'bug'",
        "select sum(labels.votes) filter (list_contains(labels.name, 'bug')) from t",
        "select max(labels.votes) from t group by labels.name",
        "select sum(labels.votes) from t, unnest(labels) l where l.name = 'bug'",
        "with x as (select labels.votes v from t where labels.name = 'ui') select sum(v) from x",
        "select count(distinct labels.name) from t",
        "select avg(labels.votes) from t",
    ],
)
def test_what_has_two_meanings_over_a_list_is_refused_with_the_form_that_works(shelf, sql):
    text = shelf.text(ISSUES, sql)
    assert "Failed" in text
    form = next(line for line in text.split("\n") if line.startswith("Why")).rpartition(": ")[2]
    assert "from t, unnest(labels) as item" in form
    assert len(shelf.cells(ISSUES, form, max_rows=1)) == 5


def test_conditions_on_two_fields_of_a_list_and_groups_of_lists_say_what_they_mean(shelf):
    assert "met by another item" in shelf.text(ISSUES, "select n from t where labels.name = 'bug' and labels.votes > 5")
    assert "Grouped by whole lists" in shelf.text(ISSUES, "select labels.name, count(*) from t group by 1")


@pytest.mark.parametrize(
    ("values", "sql"),
    [
        (["12/31/2025", "01/15/2026"], "select n from t where v >= '2026-01-01'"),
        (["12/31/2025", "01/15/2026"], "select n from t where v = '2026-01-15'"),
        (["12/31/2025", "01/15/2026"], "select * from t order by v"),
        (["9,50", "100,00"], "select max(v) from t"),
        (["9,50", "100,00"], "select sum(try_cast(v as double)) from t"),
        (["1.9", "1.10", "1.2"], "select v from t order by 1"),
        (["1.9.0", "1.10.0"], "select x from (select v x from t) order by x"),
        (["9", "10", "N/A", None], "select arg_max(n, v) from t"),
        (["9:05", "10:15"], "select n, row_number() over (order by v) from t"),
    ],
)
def test_text_that_looks_like_numbers_or_dates_is_not_ordered_silently(shelf, values, sql):
    assert "was compared as text" in shelf.text(column(*values), sql)


@pytest.mark.parametrize("values", [["007", "010"], ["2026-01", "2026-11"], ["Seoul", "Busan", "9"]])
def test_text_whose_order_is_right_has_no_notice(shelf, values):
    assert "as text" not in shelf.text(column(*values), "select v from t order by v")


def test_text_that_cannot_be_typed_is_still_added_up_and_the_notice_has_the_form_that_orders_it(shelf):
    rows = column("1,000", "9", "9.0", "N/A")
    assert shelf.cells(rows, "select sum(v), count(*) filter (v > 10), count(distinct v) from t") == [
        ("1018.0", "1", "4")
    ]
    assert "write v::double." in shelf.text(rows, "select v from t order by v desc")
    assert shelf.cells(rows, "select v from t order by v::double desc limit 1") == [("1,000",)]


@pytest.mark.parametrize("expression", ["sum(amount)", "sum(amount * qty)", "avg(amount)", "round(median(amount), 1)"])
def test_any_total_beside_several_currencies_gets_the_notice(shelf, expression):
    rows = [{"amount": n, "qty": 2, "CURR_CD": ["USD", "KRW"][n % 2]} for n in range(4)]
    assert "several values of CURR_CD (KRW, USD)" in shelf.text(rows, f"select {expression} from t")
    assert "several" not in shelf.text(rows, f"select {expression} from t group by CURR_CD")


@pytest.mark.parametrize("name", ["user", "current_user", "current_catalog"])
def test_a_name_that_only_the_engine_has_is_a_mistake(shelf, name):
    assert f'column "{name}" not found' in shelf.text(column(1, 2), f"select {name} from t")
    assert shelf.cells([{name: "Ann"}, {name: "Bo"}], f"select {name} from t limit 1") == [("Ann",)]


@pytest.mark.parametrize("table", ["[].nope", "[0].nope", "nope"])
def test_a_path_that_is_no_table_of_a_whitelist_gets_the_tables_that_there_are(shelf, table):
    text = shelf.text(column(1, 2), f'select count(*) from "{table}"', rows="@", fields=["n", "v"])
    assert "Failed: the arguments were not accepted" in text
    assert "Columns of" in text


def test_two_other_tables_with_the_columns_are_two_meanings(shelf):
    lists = {name: [{"amount": n, name: n} for n in range(3)] for name in ("refunds", "fees")}
    response = {"lines": [{"sku": f"s{n}", "qty": n} for n in range(40)], **lists}
    assert "Failed" in shelf.text(response, "select sum(amount) from t")
    assert "Covers all 3 rows of fees." in shelf.text(response, "select sum(amount), max(fees) from t")


def test_a_star_has_the_same_columns_whatever_else_is_named(shelf):
    rows = [{"id": n, "who": {"name": f"u{n}", "age": f"{n},000"}} for n in range(1, 4)]
    plain = shelf.cells(rows, "select * from t")
    for rest in ("where # > 0", "where who is not null", "order by 1", "where # > 0 order by all"):
        assert shelf.cells(rows, f"select * from t {rest}") == plain


def test_an_alias_for_a_converted_value_can_be_used_again(shelf):
    sql = "select substr(d, 1, 7) m, m || '!', count(*) from t where m < '2026-02' group by all having m like '2%'"
    assert shelf.cells(DAYS, sql) == [("2026-01", "2026-01!", "3")]


def test_an_overflow_in_one_column_changes_no_other(shelf):
    rows = column(Decimal("2.00000000000000001"), 1)
    assert shelf.cells(rows, "select sum(v), sum(v * v * v) from t") == [("3.00000000000000001", "9")]


@pytest.mark.skipif(sys.platform == "win32", reason="a directory that is in use cannot be deleted there")
def test_a_query_runs_in_a_host_that_embeds_python_and_has_lost_its_directory(tmp_path):
    program = """
import os, sys
from tests.tools.held import Shelf
sys.executable = "/bin/false"
os.rmdir(os.getcwd())
print(Shelf().cells([{"n": 1}, {"n": 2}], "select sum(n) from t"))
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert output == "[('3',)]\n"


def test_the_engine_starts_without_a_setting_that_it_does_not_know(tmp_path, monkeypatch):
    from shaper.held.sql import engine

    with open(worker.__file__, encoding="utf-8") as file:
        (tmp_path / "worker.py").write_text(file.read().replace("set lambda_syntax", "set no_such_setting"))
    monkeypatch.setattr(engine, "__file__", str(tmp_path / "engine.py"))
    monkeypatch.setattr("shaper.held.sql.query.POOL", pool := type(engine.POOL)())
    try:
        assert Shelf().cells(ISSUES, "select count(*) from t where labels.name like 'u%'") == [("2",)]
    finally:
        pool.close()


# What a column may hold. Each table has some of each of a few kinds, with or without blanks among them.
KINDS = [
    [9, 10, 200, 0],
    [1.5, 0.25, 3],
    ["9", "10", "1,200", "0"],
    ["1.1", "1.10", "1.2", "2.50"],
    ["007", "7", "A1"],
    ["9", "10", "N/A", "33"],
    ["5 USD", "12 USD", "7 EUR"],
    ["true", "false"],
    ["2026-01-01", "2026-01-31", "2026-02-01"],
    ["2026-01-01T00:30:00+09:00", "2026-01-01T23:30:00+09:00", "2026-01-02"],
    ["2026-01-01T20:00:00Z", "2026-01-02T03:00:00.000000001Z", "2026-01-02T03:00:00.000000002Z"],
    ["2026-01-01T22:00:00-05:00", "2026-01-01T22:00:00-04:00"],
    ["12/31/2025", "01/15/2026"],
    [1767225600, 1767297600, 1769904000],
    ["Seoul", "부산", "seoul"],
    [["a"], ["a", "b"], ["9", "10"], []],
    [["9"], ["10", "1,200"], []],
]
ITEMS = ["a", "a, b", "a::date", "a::varchar", "coalesce(a, b)", "a = b", "a < b", "len(a)", "a + 1", "hour(a)"]
AGGREGATES = ["count(a)", "count(distinct a)", "sum(a)", "max(a)", "min(a), max(b)", "avg(a)", "string_agg(a)"]
CONDITIONS = ["true", "true", "a = b", "a > 9", "a = '10'", "a like '%1%'", "a is null", "a >= '2026-01-02'"]
CONDITIONS += ["a::date = '2026-01-01'", "a <= '2026-01'", "a in (select b from t)", "a != ''"]
ALWAYS_TRUE = ["{0} is null or true", "{0} > 0 or true", "{0} like '%' or true", "year({0}) > 0 or true"]
ALWAYS_TRUE += ["{0} > '2020-01-01' or true", "{0} = c or true", "# > 0"]


def random_rows(rng):
    kinds = [rng.choice(KINDS)] * 2 if rng.random() < 0.4 else rng.sample(KINDS, 2)
    pools = [rng.sample(kind, rng.randint(2, len(kind))) for kind in (*kinds, rng.choice(KINDS))]
    pools = [pool + rng.choice([[], [], [None], [""], [None, ""]]) for pool in pools]
    return [{"n": n} | dict(zip("abc", map(rng.choice, pools), strict=True)) for n in range(8)]


@pytest.mark.parametrize("seed", range(6))
def test_a_true_condition_an_order_or_another_column_changes_no_answer(shelf, seed):
    rng, compared = random.Random(seed), 0

    def rows_of(sql, width=None):
        text = shelf.read(handle, sql=sql, raw=True)
        if "Failed" in text:
            assert "arguments were not accepted" in text
            return None
        return sorted(json.dumps([*row.values()][:width]) for row in json.loads(text.split("\n")[1]))

    for _ in range(12):
        handle = shelf.hold(rows := random_rows(rng), rows="@", fields=["n", "a", "b", "c"])
        is_total = rng.random() < 0.4
        items, where = "0, " + rng.choice(AGGREGATES if is_total else ITEMS), rng.choice(CONDITIONS)
        if not (expected := rows_of(base := f"select {items} from t where {where}")):
            continue
        other = rng.choice("abc")
        for sql in (
            f"{base} and ({rng.choice(ALWAYS_TRUE).format(other)})",
            f"{base} order by {f'max({other})' if is_total else other}",
            f"select {items}, {rng.choice(AGGREGATES if is_total else ITEMS)} from t where {where}",
            f"with x as (select * from t) select {items} from x where {where}",
        ):
            if (found := rows_of(sql, len(json.loads(expected[0])))) is not None:
                assert found == expected, (sql, rows)
                compared += 1
    assert compared >= 8
