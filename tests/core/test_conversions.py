import pytest

from shaper import Profile, shape
from tests.reading import shaped_text, table


def cell(value, zone=None, row=None, **field):
    return table(shaped_text([{"v": value, **(row or {})}], fields={"v": field}, timezone=zone))[0]["v"]


@pytest.mark.parametrize(
    ("value", "kind", "zone", "expected"),
    [
        ("20210228", "date", None, "2021-02-28"),
        (20210228, "datetime", "Asia/Seoul", "2021-02-28"),
        ("20260105174136", "datetime", "America/Toronto", "2026-01-05T17:41:36"),
        ("202601051741", "datetime", None, "2026-01-05T17:41:00"),
        ("2026. 1. 5.", "date", None, "2026-01-05"),
        ("2026년 1월 5일", "date", None, "2026-01-05"),
        ("2026/01/05 오전 12:05:00", "datetime", None, "2026-01-05T00:05:00"),
        (1767225599, "date", None, "2025-12-31T23:59:59Z"),
        (1767225599, "date", "Asia/Seoul", "2026-01-01"),
        (1767225599123, "datetime", "Asia/Seoul", "2026-01-01T08:59:59.123+09:00"),
        ("1712345678.000200", "datetime", None, "2024-04-05T19:34:38.0002Z"),
        ("/Date(1401116146000)/", "datetime", None, "2014-05-26T14:55:46Z"),
        ("/Date(1767193200000+0900)/", "date", None, "2026-01-01"),
        ("2011-12-15T05:35:06.000+1300", "datetime", None, "2011-12-14T16:35:06Z"),
        ("2011-12-15T05:35:06.000+1300", "date", None, "2011-12-15"),
        ("Sun Aug 31 00:29:15 +0000 2014", "datetime", None, "2014-08-31T00:29:15Z"),
        *((odd, "date", None, str(odd)) for odd in ("20210230", "99999999", "01/02/2024", "soon", 0, 2026010517)),
    ],
)
def test_dates(value, kind, zone, expected):
    assert cell(value, zone, **{"as": kind}) == expected


@pytest.mark.parametrize(
    ("value", "field", "row", "expected"),
    [
        (8500, {"as": "money", "unit": "cad"}, {}, "85.00 CAD"),
        (8500, {"as": "money"}, {"currency": "krw"}, "8500 KRW"),
        ("-5", {"as": "money", "unit": "price.cur"}, {"price": {"cur": "KWD"}}, "-0.005 KWD"),
        (10**40 + 1, {"as": "money", "unit": "usd"}, {}, f"{10**38}.01 USD"),
        (8500, {"as": "money"}, {"currency": "points"}, "8500"),
        (85.5, {"as": "money", "unit": "usd"}, {}, "85.5"),
        ("6,972,049,500.10", {"as": "number"}, {}, "6972049500.10"),
        ("85.00", {"as": "money", "unit": "usd"}, {}, "85.00"),
        ("<del>100</del>80, 10<sup>3</sup>, a<b and c>d", {"as": "text"}, {}, "~~100~~80, 10^3, a<b and c>d"),
        ("1,5", {"as": "number"}, {}, "1,5"),
        (12, {"unit": "kg"}, {}, "12 kg"),
        ([1, 2, 3], {"as": "count"}, {}, "3"),
        ([], {"as": "count"}, {}, "0"),
        (1, {"map": {"1": "open"}}, {}, "open"),
        (True, {"map": {"true": "yes"}}, {}, "yes"),
        (["01", "09"], {"map": {"01": "red"}}, {}, "red, 09"),
        (
            "<p>a &amp; <b>b</b></p><script>x()</script><p>1 < 2, List<T></p>",
            {"as": "text"},
            {},
            "a & b\n1 < 2, List<T>",
        ),
        ([{"plain_text": "a "}, {"plain_text": "b"}], {"as": "text"}, {}, "a b"),
        ({"type": "title", "title": [{"plain_text": "Plan"}]}, {"as": "text"}, {}, "Plan"),
        (
            {
                "type": "doc",
                "content": [
                    {
                        "type": "paragraph",
                        "content": [{"type": "text", "text": "Hi "}, {"type": "mention", "attrs": {"text": "@ops"}}],
                    }
                ]
                * 2,
            },
            {"as": "text"},
            {},
            "Hi @ops\nHi @ops",
        ),
    ],
)
def test_other_conversions(value, field, row, expected):
    assert cell(value, row=row, **field) == expected


def test_a_callable_gets_the_whole_row_even_from_bytes():
    assert table(shaped_text(b'[{"a":2,"b":3}]', fields={"area": lambda row: row["a"] * row["b"]})) == [{"area": "6"}]


def test_paths_that_end_alike_get_distinct_names():
    row = {"a": {"size": 1}, "b": {"size": 2}, "품번": 3}
    assert shape([row], Profile(rows="@", fields=["a.size", "b.size", "품번"])).fields == {
        "a.size": "a.size",
        "b.size": "b.size",
        "품번": "품번",
    }
