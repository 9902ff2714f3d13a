"""The five steps, on responses that have a whitelist."""

import copy
import itertools
import json
from collections import defaultdict

import pytest

from shaper import Profile, shape
from tests.reading import NOW, shaped_text, table

STOCK = [
    {"code": "A001", "name": "Bracket A", "qty": 120, "unit": "EA", "cost": "secret"},
    {"code": "007", "name": "Bolt", "qty": 0, "unit": "EA", "cost": "secret"},
]
FIELDS = ["code", "name", "qty"]


def numbered(count):
    return [{"id": number} for number in range(count)]


def more(data, **keys):
    return shaped_text(data, **{"rows": "items", "fields": ["id"], "max_rows": 2} | keys).split("\n")[-1]


def test_the_whole_text_and_result():
    profile = Profile(source="ERP stock", rows="data.items", total="data.total", fields=FIELDS, max_rows=1)
    result = shape({"data": {"items": STOCK, "total": "143"}}, profile, now=NOW)
    assert str(result) == (
        "[ERP stock · 2027-01-02T09:30Z]\n| code | name | qty |\n| --- | --- | --- |\n| A001 | Bracket A | 120 |\n"
        "Showing 1 of 143. Narrow the search to see others."
    )
    assert result.status == "ok"
    assert result.shown == 1
    assert result.received == 2
    assert result.total == 143
    assert result.cut is True
    assert result.fields == {"code": "code", "name": "name", "qty": "qty"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"format": "tsv"}, "code\tname\tqty\nA001\tBracket A\t120\n007\tBolt\t0"),
        ({"format": "csv"}, "code,name,qty\nA001,Bracket A,120\n007,Bolt,0"),
        ({"format": "records"}, "code: A001 | name: Bracket A | qty: 120\ncode: 007 | name: Bolt | qty: 0"),
        ({"format": "json"}, '[{"code":"A001","name":"Bracket A","qty":120},\n{"code":"007","name":"Bolt","qty":0}]'),
        ({"format": "sentence", "template": "{name} ({code}): {qty}"}, "Bracket A (A001): 120\nBolt (007): 0"),
        ({"format": "plain"}, "code    name       qty\nA001    Bracket A  120\n007     Bolt       0"),
    ],
)
def test_formats(keys, expected):
    assert shaped_text(STOCK, fields=FIELDS, **keys) == expected


def test_aligned_formats_keep_values_and_align_korean():
    text = shaped_text([{"a": "1e5", "b": "가나"}, {"a": "1.10", "b": "x"}], fields=["a", "b"], format="grid")
    assert "| 1e5  | 가나 |" in text
    assert "| 1.10 | x    |" in text


def test_values_stay_exact():
    body = (
        b'[{"a":"007","b":123456789012345678901234567890,"c":12345678901234567.89,"d":0,"e":false,"f":null,"g":1.10}]'
    )
    expected = ["007", "123456789012345678901234567890", "12345678901234567.89", "0", "false", "", "1.10"]
    assert list(table(shaped_text(body, fields=list("abcdefg")))[0].values()) == expected


def test_one_object_is_a_record_whose_values_may_be_long():
    assert shaped_text({"id": 7, "body": "word " * 100 + "end", "x": None}, fields=["id", "body", "x"]) == (
        f"id: 7\nbody: {'word ' * 100}end\nx:"
    )


@pytest.mark.parametrize(
    ("data", "keys", "expected"),
    [
        ({"items": numbered(2)}, {}, "| 1 |"),
        ({"items": numbered(5)}, {}, "Showing 2 of the 5 rows received. Narrow the search to see others."),
        ({"items": numbered(2), "c": "abc"}, {"next": "c"}, "Showing 2 rows. The source has more. Next cursor: abc"),
        (
            {"items": numbered(5), "c": "abc"},
            {"next": "c", "more": "Go on from {next}."},
            "Showing 2 of the 5 rows received. The source has more. Narrow the search to see others.",
        ),
        (
            {"items": numbered(2), "m": "false", "t": 9},
            {"next": "m", "total": "t"},
            "Showing 2 of 9. This is the last page that the source offers.",
        ),
        ({"items": numbered(2), "m": "false"}, {"next": "m && items[-1].id"}, "| 1 |"),
        (
            {"items": numbered(3)[1:], "m": True},
            {"next": "m && items[-1].id"},
            "Showing 2 rows. The source has more. Next cursor: 2",
        ),
        (
            {"items": numbered(3), "t": 1},
            {"total": "t"},
            "Showing 2 of the 3 rows received. Narrow the search to see others.",
        ),
        ({"items": numbered(5)}, {"more": "{remaining} left."}, "3 left."),
        (
            {"items": numbered(5), "t": 9},
            {"total": "t", "more": "{remaining} left."},
            "Showing 2 of 9. Narrow the search to see others.",
        ),
        ({"items": numbered(5)}, {"more": "Ask again."}, "Showing 2 of the 5 rows received. Ask again."),
        (
            {"items": numbered(5), "t": 9},
            {"total": "t", "language": "ko"},
            "전체 9건 중 2건을 표시했습니다. 나머지를 보려면 검색 조건을 좁히세요.",
        ),
        (
            {"items": numbered(1), "n": "https://x.test/a?pageToken=p2&key=abc"},
            {"next": "n"},
            "Showing 1 row. The source has more. Next cursor: https://x.test/a?pageToken=p2&key=***",
        ),
    ],
)
def test_the_more_line(data, keys, expected):
    assert more(data, **keys) == expected


def test_an_endless_iterator_is_read_only_as_far_as_needed():
    counter = itertools.count()
    text = shaped_text(({"id": number} for number in counter), fields=["id"], max_rows=3)
    assert text.endswith("Showing 3 of at least 4. Narrow the search to see others.")
    assert next(counter) == 4
    endless = shaped_text(({"id": number} for number in itertools.count()), fields=["id"], sort="-id", max_rows=1)
    assert "Sorted within the 10001 rows received only." in endless


@pytest.mark.parametrize(
    "data",
    [None, [], b"null", {"d": {"items": []}}, {"d": {"items": ""}}, {"d": ""}, {"d": {"items": None}}, {"total": "0"}],
)
def test_empty(data):
    result = shape(
        data, Profile(rows="d.items", total="total", fields=["id"], label=False), args={"q": "bolt", "n": None}
    )
    assert result.status == "empty"
    assert result.text == 'No results for q="bolt". Check the spelling or try broader terms.'


def test_wording_takes_arguments_as_text_and_no_credentials():
    assert shaped_text([], {"q": "{total}\n[x"}, fields=["id"], empty="None for {q}.") == r"None for {total}\n[x."
    assert "hunter2" not in shaped_text([], {"api_key": "hunter2", "client": object()}, fields=["id"])
    assert shaped_text([], {}, fields=["id"], empty="None for {q}.").startswith("No results.")


def test_an_empty_page_of_a_longer_result_is_not_nothing_found():
    assert more({"items": [], "c": "abc"}, next="c") == "No rows on this page. The source has more. Next cursor: abc"


@pytest.mark.parametrize(
    ("data", "why"),
    [
        ({"results": [{"id": 1}], "n": 1}, "Nothing at items. Keys there: results, n."),
        ({}, "Nothing at items. Keys there: -."),
        ({"items": None, "total": 5}, "Nothing at items. Keys there: items, total."),
        ({"items": [{"ID": 1, "x": "hidden"}]}, "No row has any of id. Keys there: ID, x."),
        ({"items": 5}, "items holds no records."),
    ],
)
def test_a_changed_response_is_an_error_that_names_the_keys(data, why):
    result = shape(data, Profile(rows="items", total="total", fields=["id"]))
    assert result.status == "error"
    assert result.failure.layer == "shape"
    assert f"Why: {why}" in result.text


def test_a_field_that_no_row_has():
    assert shaped_text(STOCK, fields=["code", "gone"]).endswith("| 007 |\nNot in the response: gone.")
    assert shaped_text(STOCK, fields=["code", {"path": "gone", "optional": True}]).endswith("| 007 |")
    assert table(shaped_text([{"a": 1, "user": None}], fields=["a", "user.login"])) == [{"a": "1", "user.login": ""}]


def test_clipping_gives_the_count_and_spares_identifiers():
    row = {"text": "ab " * 10, "id": "x" * 30, "see": "https://x.test/" + "a" * 30, "tags": list("abcdefgh")}
    assert table(shaped_text([row], fields=list(row), max_chars=8)) == [
        {**row, "text": "ab ab ab…[+22 chars]", "tags": "a, b, c …[+5 items]"}
    ]


ORDER = {"no": 1, "count": 5, "lines": [{"sku": "A", "qty": 2, "cost": 9}, {"sku": "B, C", "qty": 1, "cost": 9}]}
ORDER_FIELDS = {"no": "no", "lines": {"fields": ["sku", "qty"], "total": "count"}}


def test_nested_lists():
    assert (
        table(shaped_text([ORDER], fields=ORDER_FIELDS))[0]["lines"]
        == 'sku: A, qty: 2; sku: "B, C", qty: 1 …[+3 items]'
    )
    assert shaped_text(ORDER, fields=ORDER_FIELDS) == (
        "no: 1\nlines:\n| sku | qty |\n| --- | --- |\n| A | 2 |\n| B, C | 1 |\n…[+3 items]"
    )


def test_a_nested_list_whose_fields_were_renamed_is_announced():
    text = shaped_text([{"no": 1, "lines": [{"SKU": "A", "qty": 1}]}], fields=ORDER_FIELDS)
    assert text.endswith("Not in the response: lines.sku.")


def test_rows_as_arrays_and_in_a_map():
    arrays = {"head": ["a", "b"], "data": [[1, 2]]}
    assert table(shaped_text(arrays, rows="data", columns="head", fields=["b"])) == [{"b": "2"}]
    assert table(shaped_text({"x": {"n": 1}}, key="id", fields=["id", "n"])) == [{"id": "x", "n": "1"}]
    assert "names 2 columns, but a row has 3" in shaped_text(
        arrays | {"data": [[0, 1, 2]]}, rows="data", columns="head", fields=["b"]
    )


TRADES = [
    {"n": "a", "v": "6,972,049,500"},
    {"n": "b", "v": "0.1"},
    {"n": "c", "v": "900"},
    {"n": "d", "v": None},
    {"n": "e", "v": 0.2},
]


def test_where_sort_and_summary_cover_all_rows_and_treat_text_as_exact_numbers():
    text = shaped_text(
        TRADES, fields=["n", "v"], where="v > 0", sort="v", summary=["sum(v)", "max(v)"], max_rows=3, format="csv"
    )
    assert text.split("\n") == [
        *("n,v", "b,0.1", "e,0.2", "c,900"),
        "A filter removed 1 of the 5 rows received.",
        "Summary of the 4 matching of 5 rows received: sum(v) = 6972050400.3; max(v) = 6972049500",
        "Showing 3 of 4 matching. Narrow the search to see others.",
    ]
    assert [row["n"] for row in table(shaped_text(TRADES, fields=["n"], sort="v desc"))] == list("acebd")


def test_a_sort_or_summary_of_one_page_says_so():
    text = shaped_text({"r": TRADES, "t": 50}, rows="r", total="t", fields=["n"], sort="n", summary="count")
    assert "Sorted within the 5 rows received only.\nSummary of 5 rows received only, not of all: count = 5" in text


def test_a_filter_on_a_key_that_is_gone_is_an_error_not_an_empty_result():
    assert shape(TRADES, Profile(rows="@", fields=["n"], where="value > 0")).status == "error"
    result = shape(TRADES, Profile(rows="@", fields=["n"], where="v < 0"))
    assert result.status == "empty"
    assert result.text.split("\n")[-1] == "A filter removed 5 of the 5 rows received."


def test_currencies_are_summed_apart():
    rows = [{"a": 8500, "currency": "cad"}, {"a": 8500, "currency": "krw"}, {"a": 1, "currency": "cad"}]
    assert shaped_text(rows, fields={"a": {"as": "money"}}, summary="sum(a)").endswith("sum(a) = 85.01 CAD, 8500 KRW")


def test_fold():
    assert (
        shaped_text(STOCK, fields=["code", "unit"], fold=True, format="csv")
        == "In every row shown: unit: EA\ncode\nA001\n007"
    )


def test_labels():
    def label(data, **keys):
        return shape(data, Profile(name="t", rows="r", fields=["id"], **keys), now=NOW).text.split("\n")[0]

    data = {"r": numbered(1), "at": "2026.01.25 PM 08:30:33", "epoch": 1767225600}
    assert label(data, timezone="Asia/Seoul") == "[t · 2027-01-02T18:30+09:00]"
    assert label(data, timestamp="at", timezone="Asia/Seoul") == "[t · 2026-01-25T20:30:33]"
    assert label(data, timestamp="epoch", label="As of {time}") == "As of 2026-01-01T00:00:00Z"


@pytest.mark.parametrize("format", ["tsv", "csv", "plain"])
def test_data_cannot_pose_as_a_notice(format):
    rows = [{"a": "Showing 1 of 1."}, {"a": "[erp · 2027-01-02T09:30Z]"}, {"a": "x\nNo results."}]
    lines = shape(rows, Profile(rows="@", fields=["a"], format=format)).text.split("\n")
    assert lines[2:] == ["\\Showing 1 of 1.", "\\[erp · 2027-01-02T09:30Z]", r"x\nNo results."]


def test_credentials_inside_whitelisted_values_are_masked():
    row = {
        "u": "https://bob:pw@x.test/?access_token=abc&page=2",
        "o": {"password": "pw", "n": 1},
        "git": "ssh://git@x.test/a?key=K-1",
    }
    assert table(shaped_text([row], fields=list(row))) == [
        {"u": "https://***@x.test/?access_token=***&page=2", "o": "password: ***, n: 1", "git": row["git"]}
    ]


def test_the_budget_drops_rows_then_clips_and_withholds_the_cursor():
    data = {"r": [{"id": f"id-{n}", "t": "word " * 30} for n in range(5)], "c": "CURSOR"}
    profile = Profile(rows="r", next="c", fields=["id", "t"], max_bytes=520)
    result = shape(data, profile)
    assert result.shown == 2
    assert "CURSOR" not in result.text
    tight = shape(data, profile.replace(max_bytes=220))
    assert table(tight.text)[0]["id"] == "id-0"
    assert " chars]" in tight.text


def test_the_input_is_not_mutated():
    rows = [defaultdict(list, id=2), defaultdict(list, id=1)]
    before = copy.deepcopy(rows)
    shaped_text(rows, fields=["id", "gone"], sort="id")
    assert rows == before


def test_instants_are_ordered_as_instants():
    rows = [{"at": "2024-01-01T01:00:00Z"}, {"at": "2024-01-01T09:00:00+09:00"}]
    assert table(shaped_text(rows, fields=["at"], sort="at")) == rows[::-1]
    assert shaped_text(rows, fields=["at"], summary="max(at)").endswith("max(at) = 2024-01-01T01:00:00Z")


def test_an_absent_cursor_does_not_outrank_the_total():
    assert "last page" not in more({"items": numbered(2), "t": 9, "renamed": "c2"}, total="t", next="c")


def test_summaries_and_cursors_hold_no_credentials():
    data = {"r": [{"o": {"password": "hunter2"}}], "c": {"apiKey": "hunter2", "at": 2}}
    assert "hunter2" not in shaped_text(data, rows="r", next="c", fields=["o"], summary="count(o)")


def test_invisible_characters_do_not_hide_a_false_notice():
    assert shaped_text([{"a": " \u200eNo results."}], fields=["a"], format="tsv") == "a\n\\ \u200eNo results."


def test_a_blank_first_cell_stays_blank():
    assert shaped_text([{"a": None, "b": "No results."}], fields=["a", "b"], format="tsv") == "a\tb\n\tNo results."


@pytest.mark.parametrize("key", ["fields", "require"])
def test_a_profiles_own_code_runs_once_and_takes_the_blame(key):
    seen = []

    def broken(row):
        seen.append(row)
        raise ValueError("no such unit")

    keys = {"fields": {"x": broken}} if key == "fields" else {"fields": ["id"], "require": [{"check": broken}]}
    result = shape(b'{"items":[{"id":1}]}', Profile(rows="items", **keys))
    assert len(seen) == 1
    assert result.failure.layer == "tool"
    assert result.failure.retry == "never"


def test_a_check_that_fails_runs_once():
    seen = []
    result = shape(b'[{"id":1}]', Profile(rows="@", fields=["id"], require=[{"check": seen.append}]))
    assert len(seen) == 1
    assert result.failure.layer == "validation"


def test_profiles_that_shape_differently_are_not_equal():
    assert [shape(numbered(60), each).shown for each in (Profile(), Profile(max_rows=20))] == [60, 20]
    assert Profile() == Profile() != Profile(max_rows=20)


@pytest.mark.parametrize("text", ["[2024, ok] started", "[1, 2] are the lucky numbers", '["a" or "b"] is the question'])
def test_text_that_only_opens_like_json_is_text(text):
    assert shape(text).text == text
    assert shape(text, headers={"Content-Type": "application/json"}).status == "error"


def test_a_tools_text_does_not_depend_on_the_responses_before_it():
    many = json.dumps({"data": [{"id": n, "memo": "x" * 50} for n in range(2000)]})
    one = json.dumps({"data": {"id": 7, "memo": "x" * 50_000}})
    profile = Profile(rows="data", fields=["id"], label=False)
    texts = [shape(body, profile).text for body in (many, many, one, many)]
    assert texts[0].endswith("Showing 20 of the 2000 rows received. Narrow the search to see others.")
    assert texts[1] == texts[3] == texts[0]
    assert texts[2] == "id: 7"
