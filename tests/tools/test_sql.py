"""What a query may write, and that its answer is exact."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reading import table
from tests.tools.held import Shelf

ORDERS = {
    "orders": [
        {
            "id": n,
            "customer": {"name": ["Ann", "Bo", "채원"][n % 3], "zip": ["02134", "10001", "94103"][n % 3]},
            "order": n % 2,
            "from": "web",
            "is-gift": n == 4,
            "ship to": f"dock {n}",
            "금액": f"{n * 600:,}",
            "created": f"2026-0{n // 2 + 1}-01T00:30:00+09:00",
            "tags": ["new", "rush"][: n % 3],
            "lines": [{"sku": "007", "qty": str(n)}, {"sku": "8", "qty": "10", "note": "x"}][: n % 2 + 1],
        }
        for n in range(6)
    ]
}


@pytest.fixture
def shelf():
    return Shelf()


def column(*values):
    return [{"n": n, "v": value} for n, value in enumerate(values)]


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("select customer.name from t where id = 2", "채원"),
        ('SELECT "Customer.Name" FROM T WHERE ID == 2;', "채원"),
        ("select `customer.name` from orders o where o.id = '2' -- the third", "채원"),
        ("select o.customer.name from t as o where o.customer.zip = '94103' limit 1", "채원"),
        ("select customer_name from shop where id in (2)", "채원"),
        ("select customer['name'] from t where id = 2", "채원"),
        ("with x as (select id, customer.name from t) select x.customer.name from x where id = 2", "채원"),
        ("select count(*)", "6"),
        ("with shop as (select * from shop where id < 2), t as (from t) select count(*) from shop, t", "12"),
        ("with recursive r(n) as (select 1 union all select n + 1 from r where n < 3) select max(n) from r", "3"),
        ("select max(id) from (select id from t except select 5)", "4"),
        ("select sum(order) from t where from = 'web' order by 1", "3"),
        ("select ship to from t where is-gift", "dock 4"),
        ('select id from t where "#" = 1 and # < 2', "0"),
        ("select sum(금액) from t", "9000"),
        ("select 금액 from t order by 금액 desc limit 1", "3,000"),
        ("select 금액 as amount from t order by amount desc limit 1", "3,000"),
        ("select 금액 from t order by 1 desc limit 1", "3,000"),
        ("select sum(a) from (select 금액 a from t)", "9000"),
        ("select sum(cast(replace(금액, ',', '') as int)) from t where 금액 > 0", "9000"),
        ("select id from t where 금액 = '1,200'", "2"),
        ("select count(*) from t where id like '1%' or tags like '%rush%'", "3"),
        ("select count(*) from t where list_contains(tags, 'new') and len(tags) = 1", "2"),
        ("select count(*) from t where 'rush' in tags", "2"),
        ("select sum(l.qty) from t, unnest(lines) as l where l.sku = '007'", "15"),
        ("select sum(x.qty) from (select unnest(lines) x from t)", "45"),
        ("select max(qty) from (select unnest(lines, recursive := true) from t)", "10"),
        ("select sum(list_sum(lines.qty)) from t", "45"),
        ("select count(*) from t where tags = 'rush' and tags like 'new%'", "2"),
        ("select count(*) from t where tags not in ('rush', 'it''s') and tags != ''", "2"),
        ("select sum(lines.qty) + max(lines.qty) from t", "55"),
        ("select list_sum(lines[].qty) from t where id = 1", "11"),
        ("select count(*) from t where created >= '2026-02' and created < '2026-03'", "2"),
        ("select median(s) from (select sum(id * 0.1) s from t group by id < 1)", "0.75"),
        ("select sum(lines[1].qty) from t", "15"),
        ("select sum(len(list_filter(lines, l -> l.qty > 4))) from t", "4"),
        ("select max(created) from t where created like '2026-02-01T00%'", "2026-02-01T00:30:00+09:00"),
        ("select count(*) from t where month(created) = 3 and substr(created, 1, 7) = '2026-03'", "2"),
        ("select count(*) from t where created::date = '2026-01-01'", "2"),
        ("select count(*) from t where created < '2026-01-31T16:00:00Z'", "4"),
        ("select coalesce(customer.zip, 'none') from t order by id limit 1", "02134"),
        ("select count(*) from t where id = '1.5'", "0"),
        ("select avg(id * 0.1) from t where id in (1, 2)", "0.15"),
        ("select column_type from (describe t) where column_name = '금액'", "BIGINT"),
    ],
)
def test_a_first_guess_works(shelf, sql, answer):
    assert shelf.cells(ORDERS, sql, name="shop") == [(answer,)]


def test_an_object_that_a_notice_names_is_a_column(shelf):
    rows = [
        {"key": n, "fields": {"owner": {"login": f"u{n}", "id": n}, "parts": [{"w": 1}, {"w": n}], "a": 1, "b": 2}}
        for n in range(4)
    ]
    assert shelf.cells(rows, "select owner from t limit 1") == [("login: u0, id: 0",)]
    assert shelf.cells(rows, "select key, owner.* from t limit 1") == [("0", "u0", "0")]
    assert shelf.cells(rows, "select sum(p.w), max(fields.owner.id) from t, unnest(parts) p") == [("10", "3")]


def test_a_table_deep_in_the_response_answers_to_its_name(shelf):
    response = {"data": {"repository": {"issues": {"nodes": column(1, 2, 3)}}}}
    assert shelf.cells(response, "select sum(i.v) from data.repository.issues.nodes i") == [("6",)]


def test_lists_of_one_item_are_still_lists_to_a_function_of_lists(shelf):
    rows = column(["urgent"], ["late"])
    assert shelf.cells(rows, "select len(v) from t where v = 'late' and list_contains(v, 'late')") == [("1",)]


def test_t_is_the_table_that_has_the_columns_and_the_answer_names_it(shelf):
    order = {"id": "A-1", "status": "paid", "lines": [{"sku": f"s{n}", "qty": n} for n in range(3)]}
    order["refunds"] = [{"reason": "torn", "amount": n} for n in range(2)]
    assert shelf.text(order, "select sum(qty) from t").endswith("| 3 |\nCovers all 3 rows of lines.")
    assert shelf.text(order, "select sum(amount) from t").endswith("| 1 |\nCovers all 2 rows of refunds.")
    assert shelf.cells(order, "select status from t") == [("paid",)]
    assert shelf.text(order, "select weight from t").endswith("\nOther tables: refunds")


def test_names_that_differ_only_in_case_stay_apart(shelf):
    rows = [{"id": n, "ID": f"x{n}", 'say "hi"': n * 2} for n in range(3)]
    assert shelf.cells(rows, 'select "ID", id, "say ""hi""" from t where id = 2') == [("x2", "2", "4")]


def test_a_whitelisted_field_answers_to_its_name_and_its_path(shelf):
    keys = {"rows": "orders", "fields": {"Buyer name": "customer.name", "no": "id"}}
    for name in ("Buyer name", '"buyer NAME"', "customer.name"):
        assert shelf.cells(ORDERS, f"select {name} from t where no = 1", **keys) == [("Bo",)]


@pytest.mark.parametrize(
    ("values", "expression", "answer"),
    [
        ([0.1, 0.2, None], "sum(v)", "0.3"),
        (["0.10", "", "1,000.25"], "sum(v)", "1000.35"),
        ([1, "2", 0.5], "sum(v)", "3.5"),
        ([2**63, 2**63, 1], "sum(v)", str(2**64 + 1)),
        (["9007199254740993", "1"], "sum(v)", "9007199254740994"),
        ([Decimal("1234567890123456789.123456789"), 1], "sum(v)", "1234567890123456790.123456789"),
        ([10**40 + 1, 5], "first(v)", str(10**40 + 1)),
        ([1.5, 0.125], "max(v)", "1.5"),
        (["5", "", "5.00"], "sum(v) filter (v != '')", "10.00"),
        ([[], []], "count(*) filter (list_contains(v, 'a') or list_sum(v) > 1)", "0"),
        ([[1.5, 2], [1]], "first(v order by len(v) desc)", "1.5, 2"),
        (["2 Oak", "10 Elm"], "max(v)", "2 Oak"),
        (["$1,200.00", "$99.00"], "max(v)", "$1,200.00"),
        ([0.1, 0.2], "median(v)", "0.15"),
        (["0.1", "0.2"], "percentile_cont(0.25) within group (order by v * n)", "0.05"),
        ([4 * 10**12, 1], "sum(v * v)", str(16 * 10**24 + 1)),
        ([Decimal("2.0000000000000001"), 1], "sum(v * v * v)", "9"),
        (["9", "10"], "max(v)", "10"),
        (["007", "010"], "min(v)", "007"),
        (["12e3", "45e1"], "min(v)", "12e3"),
        (["10.50 USD", "5.00 USD"], "sum(v)", "15.50"),
        (["true", "false", "TRUE"], "sum(v::int)", "2"),
        ([None, None], "count(v)", "0"),
        (["2026-01-01T23:00:00-05:00", "2026-01-02T01:00:00Z"], "max(v)", "2026-01-01T23:00:00-05:00"),
        (["2026년 12월 1일", "2026년 2월 10일"], "max(v)", "2026년 12월 1일"),
        (["/Date(1767225600000)/", ""], "min(year(v))", "2026"),
        (["20260131", "20260201"], "max(month(v))", "2"),
        ([1767225600, 1767312000], "count(*) filter (v >= '2026-01-02')", "1"),
        ([1767225600000, 0], "min(strftime(v, '%Y-%m-%d'))", "2026-01-01"),
        (["2026-01-01", "2026-03-01"], "max(v) - min(v)", "59"),
        ([[1, 2], 3, None], "sum(list_sum(v))", "6"),
        (["a\ud800", "b\x00"], "min(v)", "a\\ud800"),
    ],
)
def test_a_column_has_the_type_that_makes_it_exact(shelf, values, expression, answer):
    assert shelf.cells(column(*values), f"select {expression} from t") == [(answer,)]


def test_an_object_keeps_every_digit_and_gains_no_keys(shelf):
    values = [{"a": Decimal("1.10"), "b": 10**30 + 1}, {"c": [{"d": "007"}]}]
    handle = shelf.hold(column(*values), rows="@", fields=["n", "v"])
    assert shelf.exact(handle, "select v, n from t") == list(zip(values, range(2), strict=True))


def test_what_is_compared_as_text_or_rounded_says_so(shelf):
    mixed = column("9", "10", "about 5")
    assert "Column v is text, because of the value about 5" in shelf.text(mixed, "select max(v) from t")
    assert 'v VARCHAR ("about 5")' in shelf.text(mixed, "select sum(v) from t")
    assert "Computed approximately" in shelf.text(column(Decimal("1e-30"), 10**20), "select sum(v) from t")
    assert "is text" not in shelf.text(mixed, "select v, count(*) from t group by v")


def test_a_placeholder_among_numbers_is_no_value_and_says_so(shelf):
    values = column("9", "1,000", "N/A")
    assert "| 1009 | 1,000 |\nTaken for null in v: N/A." in shelf.text(values, "select sum(v), max(v) from t")
    assert shelf.cells(values, "select count(*), sum(v) from t where v != 'N/A'") == [("2", "1009")]
    assert shelf.cells(values, "select v from t where n = 2") == [("N/A",)]


def test_texts_that_are_one_number_are_not_one_group(shelf):
    versions = column("1.1", "1.10", "1.10")
    assert shelf.cells(versions, "select v, count(*) from t group by v order by v") == [("1.1", "1"), ("1.10", "2")]
    assert shelf.cells(versions, "select n from t where v = '1.1' order by v") == [("0",)]
    assert shelf.cells(column("", None), "select v, count(*) from t group by v") == [('""', "1"), ("", "1")]


def test_amounts_have_their_currency_beside_them(shelf):
    rows = [{"amount": 1050, "currency": "usd"}, {"amount": 9000, "currency": "krw"}, {"amount": 5, "currency": "usd"}]
    keys = {"rows": "@", "fields": {"total": {"path": "amount", "as": "money"}, "currency": "currency"}}
    sums = shelf.cells(rows, "select total_currency, sum(total) from t group by all order by 1", **keys)
    assert [(code, Decimal(amount)) for code, amount in sums] == [("KRW", 9000), ("USD", Decimal("10.55"))]
    assert shelf.cells(rows, "select sum(total) from t where currency = 'usd'", **keys) == [("10.55",)]
    assert shelf.cells(rows, "select total from t limit 1", **keys) == [("10.50 USD",)]
    for sql in ("select sum(total) from t", "select * from t order by total"):
        assert "several units (KRW, USD)" in shelf.text(rows, sql, **keys)
    unconverted = [{"amount": "10.50", "currency": "EUR"}, {"amount": "5.00", "currency": "USD"}]
    assert "several units (EUR, USD)" in shelf.text(unconverted, "select sum(total) from t", **keys)
    assert "Unit of total: USD." in shelf.text(rows[::2], "select sum(total) from t", **keys)


def test_a_join_matches_numbers_sent_as_text_but_not_codes(shelf):
    numbers, texts, codes = (shelf.hold(column(*values)) for values in ([7, 8], ["7", "9"], ["007", "8", "A1"]))
    for other, matched in ((texts, 0), (codes, 1)):
        for sql in (
            f'select t.n, 0 from t join "{other}" o on o.v = t.v',
            f"select t.n, 0 from t join {other} o using (v)",
            f'select n, 0 from t where v in (select v from "{other}")',
        ):
            assert shelf.exact(numbers, sql) == [(matched, 0)]
    assert shelf.exact(texts, f'select t.n, 0 from t join "{codes}" o on o.v = t.v order by t.v') == []


def test_only_a_table_name_is_taken_for_a_handle(shelf):
    first, second = shelf.hold(column(1, 2), name="a"), shelf.hold(column(3, 4, 5), name="b")
    fetched, get = [], shelf.store.get
    shelf.store.get = lambda key: fetched.append(key) or get(key)
    shelf.read(first, sql=f'select \'{second}\' as "{second}" from t /* from "{second}" */')
    assert fetched == [first]
    assert shelf.read(first, sql=f'select count(*) from t, "{second}"').endswith(
        f"| 6 |\nCovers all 2 rows of t.\nCovers all 3 rows of {second}."
    )
    assert "the held result is gone" in shelf.read(first, sql=f'from "c:{"1" * 27}"')


def test_masked_values_stay_apart(shelf):
    rows = [{"n": n, "api_key": f"Zq8xLm2Vt9Rk4Wp7{n % 3}"} for n in range(9)]
    text = shelf.text(rows, "select api_key, count(*) c from t group by 1")
    assert [row["c"] for row in table(text)] == ["3", "3", "3"]
    assert "Zq8x" not in text
    assert "mask" in text


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("select custmer.name from t", "custmer"),
        ("select craeted from t", 'column "craeted" not found in FROM clause! Did you mean created?'),
        ("select sum(customer.name) from t", "sum(VARCHAR)"),
        ("select id, count(*) from t", "GROUP BY"),
        ('select id from t where customer.name = "Ann"', 'column "Ann" not found'),
        ("selec id from t", "syntax error"),
        ("select * from customers", "No table customers."),
    ],
)
def test_a_mistake_gets_the_message_and_the_columns(shelf, sql, why):
    text = shelf.text(ORDERS, sql)
    assert why in text
    assert re.search(r'^Columns of t: id BIGINT, .*"ship to" VARCHAR, 금액 BIGINT, created TIMESTAMPTZ', text, re.M)


def test_index_zero_is_a_mistake_and_not_null(shelf):
    assert "the first item of a list is [1]" in shelf.text(ORDERS, "select tags[0] from t")


def test_a_korean_result_is_answered_in_korean(shelf):
    assert shelf.text(ORDERS, "select count(*) from t", language="ko").endswith("조회 범위: t의 6건 전체.")
    assert "\n열 목록(t): id BIGINT" in shelf.text(ORDERS, "select nothing_ from t", language="ko")
    assert "SELECT 문 하나만" in shelf.text(ORDERS, "delete from t", language="ko")


AMOUNTS = st.builds(
    lambda units, scale: Decimal(units).scaleb(-scale), st.integers(-(10**22), 10**22), st.integers(0, 6)
)
SPELLINGS = st.sampled_from([lambda number: number, "{:f}".format, "{:,f}".format])


@settings(max_examples=60)
@given(
    orders=st.lists(
        st.tuples(st.integers(0, 6), st.none() | AMOUNTS, SPELLINGS, st.lists(st.integers(0, 10**19), max_size=3)),
        min_size=2,
        max_size=30,
    ),
    customers=st.lists(
        st.tuples(st.integers(0, 8), st.sampled_from(["가", "a", "A", "007", "7"])), min_size=2, max_size=8
    ),
    spell_id=st.sampled_from([int, str]),
)
def test_sums_counts_and_joins_agree_with_exact_arithmetic(orders, customers, spell_id):
    shelf = Shelf()
    rows = [
        {"who": {"id": who}, "amount": amount if amount is None else spell(amount), "parts": list(map(str, parts))}
        for who, amount, spell, parts in orders
    ]
    handle = shelf.hold(rows, rows="@", fields=["who.id", "amount", "parts"])
    other = shelf.hold([{"id": spell_id(id), "city": city} for id, city in customers], rows="@", fields=["id", "city"])

    sums, counts = defaultdict(Fraction), Counter()
    for who, amount, _, _ in orders:
        for city in (city for id, city in customers if id == who):
            sums[city] += Fraction(amount or 0)
            counts[city] += 1
    by_city = f'select city, coalesce(sum(amount), 0), count(*) from t join "{other}" c on c.id = who.id group by city'
    found = {city: (Fraction(total), count) for city, total, count in shelf.exact(handle, by_city)}
    assert found == {city: (sums[city], counts[city]) for city in counts}

    idle = shelf.exact(handle, f'select id, city from "{other}" where id not in (select who.id from t)')
    assert Counter(idle) == Counter(
        (spell_id(id), city) for id, city in customers if id not in {order[0] for order in orders}
    )

    parts = [part for order in orders for part in order[3]]
    positive = sum(amount is not None and amount > 0 for _, amount, _, _ in orders)
    totals = "select count(*), coalesce(sum(p), 0), (select count(*) from t where amount > 0) from t, unnest(parts) p"
    assert shelf.exact(handle, totals) == [(len(parts), sum(parts), positive)]
