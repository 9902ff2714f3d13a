"""A comparison is right, or it is an error that names the value."""

import operator
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial

import pytest

from shaper import MemoryStore, Profile, ProfileError, result_reader, shape
from shaper.paths.path import compile_path
from tests.reading import table
from tests.tools.held import handle_in

FAILED = "Failed: the profile compares values that cannot be compared."
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


def shown(values, fields=("id", "v"), **keys):
    rows = [{"id": index, "v": value} for index, value in enumerate(values)]
    return shape(rows, Profile(rows="@", fields=fields, label=False, **keys)).text


def ids(text):
    assert FAILED not in text
    return [] if text.startswith("No results") else [int(row["id"]) for row in table(text)]


def summary(text):
    return text.splitlines()[-1].partition(" = ")[2]


@pytest.mark.parametrize(
    "ascending",
    [
        ["-$5.00", "0", "$99.00", "$1,200.00"],
        ["10 KB", "900 MB", "2 GB"],
        ["512Mi", "1Gi"],
        ["900ms", "2s", "1 min", "3 hours"],
        ["5,000원", "₩12,000", "KRW 100,000"],
        ["9%", "10.5%"],
        [2, "10", 10.5, Decimal("10.50000000000000000001")],
        ["2026-1-9", "2026. 1. 10.", 20260111, "2026-01-11T09:00:00"],
        ["Feb 1, 2025", "5 March 2025", "09-Apr-2025", "Sept. 2nd, 2025", "Monday, January 5, 2026", "2026-01-06"],
        ["Jan 5, 2026 9:05 AM", "January 5, 2026 at 1:00 PM", "5 Jan 2026 14:00:00"],
        ["9개", "10개", "1,200개"],
        ["2026-01-01T09:00:00+09:00", "2026-01-01T00:00:00.5Z", "Thu, 01 Jan 2026 01:00:00 GMT"],
        ["1.9.0", "v1.10", "1.10.2"],
        ["9:05", "10:00"],
        ["10.0.0.9", "10.0.0.10"],
        [False, "true"],
        ["CHF99", "CHF1200"],
        ["PT9M", "PT10M"],
        ["９", "１２"],
        ["9 Elm Road", "12 Main St", "Ash Lane", "Elm Road"],
        ["0a1b2c3d", "9f86d081", "e3b0c442"],
    ],
    ids=str,
)
def test_values_sort_by_what_they_mean(ascending):
    count = len(ascending)
    assert ids(shown([None, *ascending[::-1]], sort="v")) == [*range(count, 0, -1), 0]
    assert ids(shown(["", *ascending], sort="-v")) == [*range(count, 0, -1), 0]
    assert compile_path("[min(@), max(@)]").get(ascending[::-1]) == [ascending[0], ascending[-1]]


def test_a_number_among_names_is_a_name():
    assert ids(shown(["Emma", "1984", "Dune", "3M", "Ulysses"], sort="v")) == [1, 3, 2, 0, 4]


@pytest.mark.parametrize(
    "values",
    [
        ["$5", "€4"],
        ["5 kg", "4 MB"],
        ["5", "4 GB"],
        ["1010 KB", "1 MB"],
        ["10", "N/A"],
        [10, "many"],
        ["1,5", "1,25"],
        ["1.200,50", "99,00"],
        ["$1.2M", "$900K"],
        ["1.2 million", "900 thousand"],
        ["3억", "5000만"],
        ["1h30m", "45m"],
        ["약 1,200원", "약 99원"],
        ["about 10 GB", "about 9 GB"],
        ["(5.00)", "(10.00)"],
        ["02/01/2026", "01/02/2027"],
        ["05-JAN-26", "01-FEB-26"],
        ["€1.200", "€900"],
        ["Rp 10.000", "Rp 9.000"],
        ["약 100", "약 20"],
        ["1Q26", "4Q25"],
        ["9:00 PM", "10:00 AM"],
        ["2026-01-01", 5],
        ["2026-01-01T05:00:00", "2026-01-01T09:00:00+09:00"],
        [["a"], ["b"]],
    ],
    ids=str,
)
def test_values_with_no_sure_order_are_an_error_that_names_one(values):
    text = shown(values, sort="v")
    assert FAILED in text
    assert any(str(value).replace("'", '"') in text for value in values)
    assert FAILED in shown([values], fields={"most": "max(v)"})


@pytest.mark.parametrize(
    ("where", "values", "matching"),
    [
        ("v > 10", ["$250.00", "$9.99", None, ""], [0]),
        ("v > 10", ["１２", "９"], [0]),
        ("v != 'n/a' && v > '1 GB'", ["n/a", "2 GB"], [1]),
        ("v == 250", ["$250.00", "$25"], [0]),
        ("v > '1 GB'", ["900 MB", "2 GB"], [1]),
        ("v > 0", ["5 USD", "0 EUR", "3 KRW"], [0, 2]),
        ("v == true", [0, 1, "Y", "false", None], [1, 2]),
        ("v != false", [0, 1], [1]),
        ("v == 'true'", [1, 0, True, "True"], [0, 2, 3]),
        ("v", [0, 1, None], [1]),
        ("!v && id < 5", ["Y", "N"], [1]),
        ("v", ["NO", "KR", ""], [0, 1]),
        ("v > '2026-06-01'", [20260101, "20260701", 1790000000, "2026.5.9"], [1, 2]),
        ("v == '2026-06-01'", [20260601, "2026/06/01", "2026-06-02T09:00:00Z"], [0, 1]),
        ("v >= '2026-06-01'", ["2026-06-01T01:00:00+09:00", "2026-05-31T23:00:00-08:00"], [0]),
        ("v == '7'", ["007", "7", 7], [1, 2]),
        ("v != 0", ["E500", "0", "404-1"], [0, 2]),
        ("contains(v, 'bug')", [["bug"], ["docs"], [], None], [0]),
        ("contains(v, `5`)", [["5"], [6]], [0]),
        ("starts_with(v, '12')", [1234, 34], [0]),
        ("id == 1 && v > 5", ["N/A", 6], [1]),
        ("id == 0 || v > 5", ["N/A", 6, 4], [0, 1]),
    ],
)
def test_a_filter_gives_the_right_rows(where, values, matching):
    assert ids(shown(values, where=where)) == matching


@pytest.mark.parametrize(
    ("where", "values", "named"),
    [
        ("v == 'bug'", [[], ["bug", "p1"]], '["bug","p1"]'),
        ("v == 'open'", [None, {"name": "open"}], '{"name":"open"}'),
        ("v > 10", [11, "many"], '"many"'),
        ("v > 10", [11, "1.2K"], '"1.2K"'),
        ("v == 5000", [5000, "5K"], '"5K"'),
        ("v == true", [1, "enabled"], '"enabled"'),
        ("v > '2026-06-01'", ["2026-07-01", "07/01/2026"], '"07/01/2026"'),
        ("v == '2026-06-01'", [None, "2026-06-01T09:00:00Z"], '"2026-06-01T09:00:00Z"'),
        ("to_number(v) > 10", ["11", "$250"], '"$250"'),
        ("length(v) > 1", ["ab", 12345], "12345"),
    ],
)
def test_a_filter_names_the_value_unless_it_is_outside_the_whitelist(where, values, named):
    text, hidden = shown(values, where=where), shown(values, fields=["id"], where=where)
    assert FAILED in text
    assert f"where {where} (row 2)" in text
    assert named in text
    assert FAILED in hidden
    assert "(row 2)" in hidden
    assert named.strip('"') not in hidden
    assert named in shown(values, fields=None, where=where, language="ko")


def test_a_bare_number_is_not_compared_with_several_units():
    assert '"2 GB", "900 MB"' in shown(["2 GB", "900 MB"], where="v > 100")


def test_an_error_names_no_credential():
    text = shape([{"password": "hunter2"}], Profile(rows="@", where="password > 1")).text
    assert FAILED in text
    assert "hunter2" not in text


def test_a_filter_on_an_iterator_fails_in_the_same_words():
    text = shape(iter([{"v": 11}, {"v": "many"}]), Profile(fields=["v"], where="v > 10")).text
    assert 'where v > 10 (row 2): values of different kinds have no order and no equality: "many"' in text


@pytest.mark.parametrize(
    ("aggregate", "values", "expected"),
    [
        ("max(v)", ["$1,200.00", "$99.00"], "$1,200.00"),
        ("sum(v)", ["$1,200.00", "$99.00", "0", None], "$1299.00"),
        ("min(v)", ["900 MB", "2 GB", "10 KB"], "10 KB"),
        ("max(v)", ["5 USD", "3 EUR", "7 USD"], "7 USD, 3 EUR"),
        ("max(v)", ["2026-9-1", "2026-10-1"], "2026-10-1"),
        ("sum(v)", [[1, "2"], [0.1]], "3.1"),
        ("max(v)", [None, ""], "-"),
    ],
)
def test_a_summary_is_exact(aggregate, values, expected):
    assert summary(shown(values, summary=aggregate)) == expected


@pytest.mark.parametrize("aggregate", ["sum(v)", "min(v)", "max(v)"])
def test_a_summary_leaves_no_value_out(aggregate):
    text = shown(["10", "n/a", "9"], summary=aggregate)
    assert FAILED in text
    assert '"n/a"' in text


def test_a_summary_after_a_filter_says_which_rows_it_covers():
    text = shown([1, 2, 0], where="v > 0", summary="sum(v)")
    assert text.endswith("Summary of the 2 matching of 3 rows received: sum(v) = 3")


def test_two_credentials_are_not_counted_as_one():
    rows = [{"id": n, "api_key": key} for n, key in enumerate(["hunter2", "hunter3", "hunter2"])]
    assert "count(api_key) = ***: 2, ***: 1" in shape(rows, Profile(rows="@", summary="count(api_key)")).text


def test_money_keeps_its_currency_however_it_was_sent():
    amounts = [("10.50", "eur"), ("5.00", "usd"), (250, "usd"), (8500, "isk")]
    rows = [{"v": amount, "currency": currency} for amount, currency in amounts]
    profile = Profile(rows="@", fields={"v": {"as": "money"}})
    assert summary(shape(rows, profile.replace(summary="sum(v)")).text) == "10.50 EUR, 7.50 USD, 8500 ISK(raw)"
    assert FAILED in shape(rows, profile.replace(sort="v")).text
    assert table(shape(rows[1:3], profile.replace(where="v > 3")).text) == [{"v": "5.00"}]
    assert table(shape(rows[1:3], profile.replace(where="@.v > 100")).text) == [{"v": "2.50 USD"}]


@pytest.mark.parametrize(
    ("cells", "other", "expected"),
    [
        (["1,250", "2,5"], "a", "3.750"),
        (["1,250", "2,500"], "0,5", "3.750"),
        (["1.250", "2.500,50"], "a", "3750.50"),
        (["1 250,00 €", "2,50 €"], "a", "€1252.50"),
        (["1,250", "2,500.5"], "0,5", "3750.5"),
        (["1,250", "2,500"], "1.2", None),
        (["1,250", "2,500"], "192.168.100.200", None),
        (["1,250", "2,500"], "a", None),
        (["1.250", "2.500"], "a", None),
    ],
)
def test_a_semicolon_csv_may_have_decimal_commas(cells, other, expected):
    body = "".join(f"{row}\n" for row in ["v;w", *(f"{cell};{other}" for cell in cells)])
    text = shape(body, Profile(input="csv", fields=["v"], summary="sum(v)")).text
    if expected:
        assert summary(text) == expected
        assert [row["v"] for row in table(text)] == cells
    else:
        assert FAILED in text
        assert cells[0] in text


def test_a_decimal_comma_is_converted_as_one():
    text = shape("v;w\n1,250;1,250\n2,5;a\n", Profile(input="csv", fields={"v": {"as": "number"}, "w": "w"})).text
    assert table(text) == [{"v": "1.250", "w": "1,250"}, {"v": "2.5", "w": "a"}]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("max_by(l, &p).n", "b"),
        ("min_by(l, &p).n", "a"),
        ("sort_by(l, &q)[].n", "b, a, c"),
        ("sum(l[].q)", "19"),
        ("avg(l[].p)", "5.75"),
        ("max(l[].q)", "10"),
        ("sum(l[].cost)", "$1201.50"),
        ("ceil(l[0].p)", "2"),
        ("join('+', l[].p)", "1.5+10"),
        ("sum(l[].none)", "0"),
        ("length(l[2].p) || 'none'", "none"),
    ],
)
def test_path_functions_compare_as_filters_do(path, expected):
    body = (
        b'[{"l": [{"n": "a", "p": 1.5, "q": "10", "cost": "$1.50"}, {"n": "b", "p": 10, "q": "9", "cost": "$1,200"},'
        b' {"n": "c"}]}]'
    )
    assert table(shape(body, Profile(rows="@", fields={"x": path})).text) == [{"x": expected}]


def test_a_path_function_names_its_path_but_no_value():
    text = shown([[{"q": "1"}, {"q": "plenty"}]], fields={"n": "sum(v[].q)"})
    assert "sum(v[].q): a value is not a plain number" in text
    assert "plenty" not in text


def test_a_message_where_the_error_flag_should_be_is_the_sources_failure():
    profile = Profile(rows="items", error={"when": "error == true", "message": "error"})
    assert "Why: db down" in shape({"error": "db down", "items": []}, profile).text


def test_a_query_reads_decimal_commas_too():
    store, body = MemoryStore(), "v;w\n1,250;0,5\n2,500;1\n"
    for fields in (["v", "w"], None):
        handle = handle_in(shape(body, Profile(input="csv", fields=fields, max_rows=1), store=store).text)
        read = partial(result_reader(store), handle)
        assert Decimal(table(read(sql="select sum(v) as s from t"))[0]["s"]) == Decimal("3.75")
        assert table(read(sql="select v from t")) == [{"v": "1,250"}, {"v": "2,500"}]


def test_a_rule_compares_as_filters_do():
    rules = [{"sum": "v.lines", "equals": "v.total"}, {"date": "v.due", "not_before": "v.issued"}]
    good = {"lines": ["$1,000.00", "$5"], "total": "$1005", "due": 20260101, "issued": "2026-01-01T09:00:00Z"}
    assert ids(shown([good], fields=["id"], require=rules)) == [0]
    assert "broke a rule" in shown([good | {"total": "$1006"}], fields=["id"], require=rules)
    for change in ({"lines": ["$1,000.00", "€5"]}, {"due": "01/02/2026"}):
        text = shown([good | change], fields=["id"], require=rules)
        assert FAILED in text
        assert "Row 1, rule" in text
        assert not ("€" in text or "01/02" in text)


@pytest.mark.parametrize("step", ["|[@,@]", "|{a:@,b:@}", "|[@[0],@[0]]", "|to_string([@])", "|map(&[@,@],@)"])
def test_a_path_that_multiplies_its_data_is_refused(step):
    with pytest.raises(ProfileError, match="copies of its data"):
        Profile(where="v" + step * 16)


def test_wide_and_deep_paths_are_not_refused():
    keys = ",".join(f"k{n}:k{n}" for n in range(30))
    assert compile_path(f"{{{keys}}} | {{{keys}}} | [k0, k1]").get({"k0": 1}) == [1, None]
    assert compile_path("v" + "[*]" * 40).get({"v": []}) == []


def spelt_number(rng, size):
    number = Decimal(size) / 100
    return rng.choice([number, float(number), f"{number}", f"{number:,.2f}"])


def spelt_price(rng, size):
    return rng.choice(["€{:,.2f}", "{:.2f} EUR", "EUR {}", "{}€"]).format(Decimal(size) / 100)


def spelt_duration(rng, size):
    return rng.choice([f"{size * 60000}ms", f"{size * 60:,} s", f"{size} min"])


def spelt_instant(rng, size):
    when = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=size)
    local = when.astimezone(timezone(timedelta(hours=rng.randint(-11, 12))))
    return rng.choice([local.isoformat(), when.strftime("%a, %d %b %Y %H:%M:%S GMT")])


def spelt_day(rng, size):
    day = datetime(2000, 1, 1) + timedelta(days=size % 9000)
    return rng.choice(
        [f"{day:%Y-%m-%d}", f"{day.year}. {day.month}. {day.day}.", f"{day.year}년 {day.month}월 {day.day}일"]
    )


@pytest.mark.parametrize("seed", range(150))
def test_the_answer_is_right_however_values_are_spelt_or_else_an_error(seed):
    rng = random.Random(seed)
    spell = rng.choice([spelt_number, spelt_price, spelt_duration, spelt_instant, spelt_day])
    sizes = [rng.randrange(1, 9000 if spell is spelt_day else 10 ** rng.randint(1, 7)) for _ in range(8)]
    values, positions = [spell(rng, size) for size in sizes], range(len(sizes))
    sign = rng.choice(list(TESTS))
    where = f"v {sign} {Decimal(sizes[0]) / 100 if spell is spelt_number else repr(spell(rng, sizes[0]))}"

    assert ids(shown(values, sort="v")) == sorted(positions, key=sizes.__getitem__)
    assert ids(shown(values, where=where)) == [each for each in positions if TESTS[sign](sizes[each], sizes[0])]
    best = compile_path("max_by(@, &v).id").get([{"id": each, "v": values[each]} for each in positions])
    assert best == sizes.index(max(sizes))
    if spell is spelt_number:
        assert Decimal(summary(shown(values, summary="sum(v)"))) == Decimal(sum(sizes)) / 100

    values.insert(rng.randrange(9), stray := rng.choice(["n/a", "1,5", "01/02/2026", "1.2K", "soon"]))
    for keys in ({"sort": "v"}, {"summary": "max(v)"}, {"where": where.replace(sign, ">")}):
        text = shown(values, **keys)
        assert FAILED in text
        assert f'"{stray}"' in text
