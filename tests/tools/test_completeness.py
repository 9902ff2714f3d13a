"""A result is called whole only where it is: all_pages over awkward sources, and tools that have no [paging]."""

import json
import re

import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader, shaped
from tests.reading import table
from tests.tools.held import handle_in

ROWS = [{"id": n, "user": n // 10, "note": f"Order number {n} of this year, as it was placed"} for n in range(230)]
OFFSETS = {"style": "offset", "param": "offset", "size": "limit"}


def cut(rows, asked):
    start = int(asked.get("offset") or 0)
    return rows[start : start + int(asked.get("limit") or 200)]


def query(server, sql="select count(*) as n from t", arguments=None, request=None, **keys):
    """The tool's text, and the answer to a query over its result."""
    store = MemoryStore()
    profile = Profile(name="search", request={"url": server.url, **(request or {})}, **keys)
    text = api_tool(profile, store=store)(**({"all_pages": True} if arguments is None else arguments))
    return text, result_reader(store)(handle_in(text), sql=sql)


def test_a_search_is_paged_in_its_body(serve):
    server = serve(lambda request: {"items": cut(ROWS, json.loads(request.body)["page"])})
    request = {"method": "POST", "body": {"page": {"offset": "{offset}", "limit": "{max_rows}"}}}
    _, answer = query(server, request=request, paging={"style": "offset"}, tool={"writes": False})
    assert "Covers all 230 rows" in answer


NUMBER = {"type": "integer", "optional": True}


@pytest.mark.parametrize(
    ("params", "body", "arguments"),
    [
        ({"offset": NUMBER, "limit": NUMBER}, {"offset": "{offset}", "limit": "{limit}"}, {}),
        ({"offset": NUMBER}, {"offset": "{offset}"}, {"offset": 100}),
        ({"n": NUMBER}, {"limit": "{n}"}, {"n": 150}),
        ({}, {"limit": 200}, {}),
        ({"search": {"type": "object", "properties": {"limit": NUMBER}}}, "{search}", {"search": {}}),
        ({"pageToken": {"optional": True}}, {"t": "{pageToken}"}, {}),
    ],
)
def test_a_tool_with_such_an_argument_and_no_paging_says_that_there_may_be_more(serve, params, body, arguments):
    server = serve(lambda request: {"items": cut(ROWS, json.loads(request.body))})
    request = {"method": "POST", "body": body, "body_format": "json"}
    for text in query(server, arguments=arguments, request=request, params=params, tool={"writes": False}):
        assert "There may be more rows" in text
        assert "Covers all" not in text


def test_so_does_a_function():
    store = MemoryStore()

    @shaped(store=store)
    def search(limit: int = 200):
        return ROWS[:limit]

    assert "There may be more rows" in result_reader(store)(handle_in(search()), sql="select count(*) from t")


@pytest.mark.parametrize(
    ("reply", "name", "arguments"),
    [
        ({"items": ROWS[:9], "total": 9}, "limit", {}),
        ({"items": ROWS[:9], "has_more": False}, "limit", {}),
        ({"items": ROWS[:2]}, "limit", {"limit": "50"}),
        ({"items": []}, "limit", {}),
        (ROWS[0], "limit", {}),
        ({"items": ROWS[:9]}, "size", {"size": "XL"}),
    ],
    ids=["a total", "a flag", "far under the limit", "no rows", "one record", "no number"],
)
def test_but_not_where_the_rows_are_plainly_all(serve, reply, name, arguments):
    request = {"url": serve(lambda request: reply).url, "query": {name: f"{{{name}}}"}}
    assert "may be more" not in api_tool(Profile(request=request, params={name: {"optional": True}}))(**arguments)


@pytest.mark.parametrize("keys", [{}, {"rows": "items"}], ids=str)
def test_every_list_of_every_page_is_kept(serve, keys):
    def answer(request):
        items = cut(ROWS[:101], request.query)
        users = [{"id": user, "name": f"User {user}"} for user in sorted({0, 1, *(row["user"] for row in items)})]
        return {"items": items, "users": users}

    sql = "select count(*) as n, count(distinct users.name) as users from items join users on items.user = users.id"
    text, answer = query(serve(answer), sql, paging=OFFSETS | {"page_size": 25}, **keys)
    assert table(answer) == [{"n": "101", "users": "11"}]
    assert "given once" in text


def changing(change, rows=ROWS, total=True):
    """A source whose rows change once its first page has been read."""
    rows = list(rows)

    def answer(request):
        reply = {"items": cut(rows, request.query)} | ({"total": len(rows)} if total else {})
        if request.query["offset"] == "0":
            change(rows)
        return reply

    return answer


@pytest.mark.parametrize("total", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.append(rows.pop(3)),
        lambda rows: rows.insert(0, rows.pop(150)),
        lambda rows: rows.insert(0, {"id": 999}),
    ],
    ids=["to the end", "to the front", "inserted"],
)
@pytest.mark.parametrize("keys", [{}, {"rows": "items", "fields": ["id"]}], ids=str)
def test_a_row_that_comes_again_is_left_out_and_the_rows_are_not_called_all(serve, change, total, keys):
    sql = "select count(*) - count(distinct id) as doubled from t"
    text, answer = query(serve(changing(change, total=total)), sql, paging=OFFSETS, **keys)
    assert "Rows that an earlier page had too are left out: 1." in text
    assert table(answer) == [{"doubled": "0"}]
    assert "may be missing" in answer
    assert "Covers all" not in answer


def test_equal_rows_with_no_id_are_kept_and_counted(serve):
    rows = [{"note": row["note"]} for row in [*ROWS, ROWS[5]]]
    text, answer = query(serve(changing(lambda rows: None, rows)), paging=OFFSETS)
    assert "may be the same row: 1. They are kept." in text
    assert table(answer) == [{"n": "231"}]


@pytest.mark.parametrize("style", ["page", "offset"])
@pytest.mark.parametrize(
    ("paging", "limit", "sizes"),
    [
        ({}, 100, ["100"]),
        ({"max_page_size": 1000}, 1000, ["1000"]),
        ({"page_size": 90}, 100, ["90"]),
        ({}, 50, ["100", "20"]),
    ],
)
def test_all_pages_asks_for_large_pages_unless_they_are_refused(serve, style, paging, limit, sizes):
    rows = [{"id": n} for n in range(1500)]

    def answer(request):
        size, at = int(request.query["limit"]), int(request.query["offset"])
        start = (at - 1) * size if style == "page" else at
        return {"items": rows[start : start + size], "total": 1500} if size <= limit else (422, {"detail": "limit"})

    server = serve(answer)
    _, answer = query(server, paging=OFFSETS | {"style": style} | paging, rows="items", total="total", fields=["id"])
    assert "Covers all 1500 rows" in answer
    assert list(dict.fromkeys(request.query["limit"] for request in server.seen)) == sizes


def test_an_aggregate_over_all_pages_is_one_call(serve):
    request = {"url": serve(lambda request: {"items": cut(ROWS, request.query)}).url}
    profile = Profile(name="search", request=request, paging=OFFSETS, rows="items", fields=["id", "user"])
    text = api_tool(profile, store=MemoryStore(), want=True)(all_pages=True, want="select sum(id) as ids from t")
    assert table(text) == [{"ids": str(sum(range(230)))}]


def test_an_answer_in_the_same_call_keeps_the_doubts_and_the_notes(serve):
    request = {"url": serve(changing(lambda rows: rows.append(rows.pop(3)))).url, "query": {"on": "{on}"}}
    profile = Profile(name="search", request=request, paging=OFFSETS, params={"on": {"type": "date"}})
    search = api_tool(profile, store=MemoryStore(), want=True)
    text = search(on="2027-01-02T09:30", all_pages=True, want="select count(*) as n from t")
    assert table(text) == [{"n": "229"}]
    assert "may be missing" in text
    assert 'Read as: on="2027-01-02".' in text


@pytest.mark.expects_bug
def test_a_bug_in_paging_does_not_lose_the_page(serve, monkeypatch):
    monkeypatch.setattr("shaper.api.paging.row_hashes", lambda *_: 1 / 0)
    server = serve(lambda request: {"items": cut(ROWS, request.query)})
    assert re.search(r"Order number 19\b", api_tool(Profile(request={"url": server.url}, paging=OFFSETS))())
