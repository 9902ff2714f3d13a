"""The promises, over generated data. The seed is fixed in conftest.py."""

import json
import logging
import re
from unittest import mock

import jmespath
import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, ProfileError, result_reader, shape
from shaper.paths.path import compile_path
from tests.reading import NOW, grid

AWKWARD = st.sampled_from(
    [*'|\\\n\r\t",; {}[]\x00\u2028\u202e\U000e0041가😀', "\\n", "Showing 1 of 2.", "No results", "007", "1e5"]
)
TEXT = st.lists(AWKWARD | st.characters(exclude_characters="=@", exclude_categories=["Cs"]), max_size=8).map("".join)
SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | TEXT
KEYS = st.sampled_from(["a", "b", "c", "id", "items", "total", "next", "error", "ok", "status", "message", "name"])
DATA = st.recursive(
    SCALARS | st.floats(),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner, max_size=6),
    max_leaves=30,
)
ROWS = st.lists(st.dictionaries(KEYS, DATA, max_size=5), max_size=6)
BODIES = DATA | ROWS | st.fixed_dictionaries({"items": ROWS}, optional={"total": SCALARS, "next": DATA, "error": DATA})
PATHS = [
    "a",
    "id",
    "a.b",
    "a[0]",
    "a[].b",
    "a[*].b[]",
    "a.*.b",
    "a || b",
    "length(a)",
    "a[?b].c",
    "a[-1].b",
    "[a, b.c]",
    "a[1:]",
]
FORMATS = ["markdown", "tsv", "csv", "records", "json", "grid"]


def spelt(value):
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


@pytest.mark.parametrize("format", ["markdown", "tsv", "csv", "json"])
@given(
    names=st.lists(TEXT, min_size=2, max_size=3, unique=True),
    cells=st.lists(st.tuples(SCALARS, SCALARS, SCALARS), min_size=1, max_size=5),
)
def test_tables_parse_back_to_the_same_cells(format, names, cells):
    profile = Profile(rows="@", fields=dict(zip(names, "abc", strict=False)), format=format, label=False)
    text = shape([dict(zip("abc", row, strict=True)) for row in cells], profile).text
    expected = [[value if format == "json" else spelt(value) for value in row[: len(names)]] for row in cells]
    assert grid(text, format, len(cells)) == [names, *expected]
    assert len(text.splitlines()) == len(cells) + {"markdown": 2, "json": 0}.get(format, 1)
    assert not re.search("[\x00\u202e\U000e0041]|^Showing 1 of|^No results", text, re.MULTILINE)


@given(count=st.integers(1, 60), cap=st.integers(1, 30), unsent=st.integers(0, 5), budget=st.integers(160, 900))
def test_counts_add_up(count, cap, unsent, budget):
    data = {
        "r": [{"id": n, "t": "word " * (n % 7)} for n in range(count)],
        "t": count + unsent,
        "c": "CURSOR" if unsent else None,
    }
    result = shape(data, Profile(rows="r", total="t", next="c", fields=["id", "t"], max_rows=cap, max_bytes=budget))
    assert re.findall(r"^\| (\d+) ", result.text, re.MULTILINE) == [str(n) for n in range(result.shown)]
    assert 1 <= result.shown <= min(cap, count) == min(cap, result.received)
    assert (f"Showing {result.shown} of {count + unsent}." in result.text) == (result.shown < count + unsent)
    assert ("CURSOR" in result.text) == (result.shown == count and unsent > 0)


@given(
    body=BODIES,
    padding=TEXT.map(lambda text: text * 200),
    fields=st.none() | st.just(["a", "id", "pad"]),
    format=st.sampled_from(FORMATS),
    language=st.sampled_from(["en", "ko"]),
    max_bytes=st.integers(170, 700),
    max_tokens=st.none() | st.integers(70, 200),
)
def test_the_budget_holds(body, padding, fields, format, language, max_bytes, max_tokens):
    profile = Profile(fields=fields, format=format, language=language, max_bytes=max_bytes, max_tokens=max_tokens)
    for data in (body, [{"a": body, "pad": padding}] * 3, {"error": padding}, padding, []):
        text = shape(data, profile, args={"q": padding}, store=MemoryStore()).text
        assert 0 < len(text.encode()) <= max_bytes
        assert len(tiktoken.get_encoding("o200k_base").encode_ordinary(text)) <= (max_tokens or max_bytes)


@given(
    body=BODIES,
    rows=st.sampled_from([None, "@", "items", "items[].a[]", "a.items", "items[0]", "*.a[]"]),
    fields=st.none() | st.lists(st.sampled_from(PATHS), min_size=1, max_size=3, unique=True),
    keys=st.fixed_dictionaries(
        {},
        optional={
            "total": st.just("total"),
            "next": st.sampled_from(["next", "next && items[-1].id"]),
            "sort": st.just("b"),
            "where": st.just("c"),
            "key": st.just("b"),
        },
    ),
    lazy_from=st.sampled_from([0, 10**6]),
)
def test_pruned_and_full_decoding_give_the_same_text(body, rows, fields, keys, lazy_from):
    profile, raw = Profile(rows=rows, fields=fields, max_rows=3, **keys), json.dumps(body).encode()
    with mock.patch.multiple("shaper.decoding.pruning", _DEFER_FROM=lazy_from, _ALWAYS_DEFER_FROM=lazy_from):
        pruned = shape(raw, profile, now=NOW)
    full = shape(b"\xef\xbb\xbf" + raw, profile, now=NOW)  # only the full decoder takes a BOM
    assert pruned.text == full.text
    assert pruned.received == full.received
    assert pruned.total == full.total


NESTED_LISTS = st.dictionaries(
    st.sampled_from("abc"),
    st.lists(st.dictionaries(st.sampled_from("abc"), st.lists(st.integers(), max_size=2), max_size=3), max_size=3),
)


@given(data=NESTED_LISTS)
def test_paths_agree_with_jmespath(data):
    for path in [
        *PATHS,
        "*[].a",
        "a[].b[0]",
        "sort_by(a[?b], &length(b))",
        "{x: a[0], y: !b}",
        "a[?b[0] > `0`].b | [0]",
    ]:
        if data.get("a") is not None or path not in ("length(a)", "sort_by(a[?b], &length(b))"):
            assert compile_path(path).get(data) == jmespath.search(path, data), path
            assert compile_path(path).column([data, data]) == [jmespath.search(path, data)] * 2, path


@given(rows=st.lists(NESTED_LISTS | DATA.filter(lambda data: "nan" not in str(data)), max_size=5))
def test_a_column_of_unlike_rows_is_what_each_gives_alone(rows):
    for path in [*PATHS, "a[*].b", "a[].b[].c", "a[?b].c | [0]", "a[?b].c[0]", "a[*].b | [-1]", "a.b | c"]:
        if path != "length(a)":
            assert compile_path(path).column(rows) == list(map(compile_path(path).get, rows)), path


@given(
    rows=st.lists(
        st.fixed_dictionaries({"a": DATA, "hidden": st.just("OUTSIDE"), "o": st.just({"b": 1, "c": "OUTSIDE"})})
    ),
    format=st.sampled_from(FORMATS),
)
def test_nothing_outside_the_whitelist_is_shown_or_held(rows, format):
    store = mock.Mock()
    result = shape(rows, Profile(rows="@", fields=["a", "o.b"], sort="hidden", format=format, max_rows=1), store=store)
    assert "OUTSIDE" not in result.text + str(store.put.call_args_list)


FRAGMENTS = st.lists(
    st.sampled_from(
        [
            *'{}[]",:<>/\n\t;&\\',
            "<a>",
            "</a>",
            "<item>",
            "</item>",
            '"a"',
            "1",
            "1e999",
            "null",
            "가",
            "\ud800",
            "<?xml ",
            "<![CDATA[",
        ]
    ),
    max_size=25,
).map("".join)


@pytest.fixture
def no_unexpected_errors(caplog):
    """shape() turns its own bugs into text too, so only the log would show one."""
    with caplog.at_level(logging.ERROR, "shaper"):
        yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []


@pytest.mark.usefixtures("no_unexpected_errors")
@given(
    body=BODIES | st.binary(max_size=40) | FRAGMENTS | FRAGMENTS.map(lambda text: text.encode(errors="replace")),
    kind=st.sampled_from([None, "json", "ndjson", "xml", "csv", "text"]),
    fields=st.none()
    | st.sampled_from(["date", "number", "money", "count", "text"]).map(lambda kind: {"a": {"as": kind}, "id": "id"}),
    status=st.sampled_from([None, None, None, 204, 404, 500]),
)
def test_no_input_raises(body, kind, fields, status):
    result = shape(body, Profile(input=kind, fields=None if kind == "text" else fields), status=status)
    assert result.text.encode()
    assert result.savings.after > 0
    assert (result.status == "error") == ("\nFailed: " in result.text)


EXPRESSIONS = st.lists(st.sampled_from([*"ab.[]*?|&!@(){}`'\"<=,:-1 품", "sum", " by ", "count"]), max_size=7).map(
    "".join
)


@pytest.mark.usefixtures("no_unexpected_errors")
@given(
    key=st.sampled_from(["rows", "total", "next", "where", "sort", "summary", "empty", "more", "label"]),
    text=EXPRESSIONS,
    body=BODIES,
)
def test_a_path_or_template_is_refused_at_load_or_works(key, text, body):
    try:
        profile = Profile(**{key: text})
    except ProfileError as error:
        assert key in str(error)
    else:
        assert shape(body, profile, args={"a": "{b}"}).text.encode()


@pytest.mark.usefixtures("no_unexpected_errors")
@given(
    rows=ROWS,
    asked=st.dictionaries(
        st.sampled_from(["sql", "path", "search", "offset", "raw"]),
        EXPRESSIONS | st.integers(-1, 3),
        max_size=3,
    ),
)
def test_no_argument_raises_out_of_read_result(rows, asked):
    store = MemoryStore()
    handle = re.search(
        'handle="(.*?)"', shape([{"a": 1, "b": "x"}, {"a": 2}, *rows], Profile(rows="@", max_rows=1), store=store).text
    )[1]
    assert result_reader(store)(handle, **asked).encode()
