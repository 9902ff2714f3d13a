"""Shaping with no profile, on layouts that APIs commonly use."""

import json

import pytest

from shaper import Profile, shape
from tests.reading import table


def people(count=30):
    return [
        {
            "id": 1000 + n,
            "name": f"Item {n}",
            "copy_of_name": f"Item {n}",
            "status": ["open", "closed"][n % 2],
            "kind": "part",
            "note": None,
            "owner": {"id": n, "login": f"user{n}", "avatar_url": f"https://x.test/a/{n}.png"},
            "events_url": f"https://x.test/i/{n}/events{{/id}}",
            "api_key": f"hunter2-{n}",
        }
        for n in range(count)
    ]


FACETS = [{"value": f"tag-{n}", "count": n} for n in range(900)]
LAYOUTS = {
    "facets are longer": {"facets": {"tags": FACETS}, "products": people()},
    "an array as the envelope": [{"page": 1, "pages": 1}, people()],
    "edges and nodes": {
        "data": {
            "repo": {
                "name": "r",
                "issues": {"edges": [{"cursor": f"c{n}", "node": row} for n, row in enumerate(people())]},
            }
        }
    },
    "hits": {"took": 1, "hits": {"hits": [{"_index": "i", "_source": row} for row in people()]}},
    "attributes": {"data": [{"type": "t", "attributes": row} for row in people()], "included": people(60)},
    "groups": {"Groups": [{"GroupId": f"g{n}", "Members": [row]} for n, row in enumerate(people())]},
    "unlike parts": {"list": [{"head": [{"list_total_count": 30}]}, {"row": people()}]},
    "a map by id": {"stock": {f"k{row['id']}": row for row in people()}},
    "arrays with names": {"columns": list(people()[0]), "rows": [list(row.values()) for row in people()]},
}


@pytest.mark.parametrize("body", LAYOUTS.values(), ids=LAYOUTS)
def test_the_rows_are_found(body):
    result = shape(json.dumps(body), Profile(format="markdown"))
    assert result.received == 30
    assert [row["name"] for row in table(result.text)][:20] == [f"Item {n}" for n in range(20)]
    assert "hunter2" not in result.text


def test_a_record_that_holds_lists_stays_a_record():
    order = {
        "id": 7,
        "status": "paid",
        "customer": "c1",
        "placed": "2027-01-02",
        "total": 5990,
        "items": people(12)[:9],
    }
    result = shape({"data": order | {"notes": "long " * 100}})
    assert result.received == 1
    assert result.total is None
    assert "id: 7\n" in result.text


@pytest.mark.parametrize(
    ("envelope", "total", "ending"),
    [
        ({"meta": {"totalCount": "95"}}, 95, "Showing 5 of 95. Narrow the search to see others."),
        ({"count": 95, "next": "https://x.test/?page=2"}, 95, "Next cursor: https://x.test/?page=2"),
        ({"count": 5, "nextPageToken": "p2"}, None, "Next cursor: p2"),
        ({"pageInfo": {"hasNextPage": True, "endCursor": "c5"}}, None, "Next cursor: c5"),
        ({"has_more": True, "next_cursor": None}, None, "The source has more. Narrow the search to see others."),
        ({"total": {"value": 10000, "relation": "gte"}}, None, "The source has more. Narrow the search to see others."),
        ({"pageInfo": {"hasNextPage": False, "endCursor": "c5"}}, None, None),
        ({"offset": "itr1/rec9"}, None, "Next cursor: itr1/rec9"),
        ({"IsTruncated": "true", "Marker": "a.txt"}, None, "The source has more. Narrow the search to see others."),
        ({"meta": {"count": 250000}}, 250000, "Narrow the search to see others."),
        ({"total": 5990, "currency": "usd"}, None, None),
        ({"search_metadata": {"count": 100}}, None, None),
    ],
)
def test_totals_and_cursors_only_where_they_are_sure(envelope, total, ending):
    result = shape({"items": people(5), **envelope})
    assert result.total == total
    assert result.text.endswith(ending) if ending else "Showing" not in result.text


def test_a_small_response_loses_nothing_but_credentials():
    body = {
        "ok": True,
        "note": "n" * 300,
        "token": "hunter2",
        "list": [{"n": n, "u": {"a": "https://x.test/{a}", "b": None}} for n in range(25)],
    }
    result = shape(body)
    assert result.shown == 25
    assert result.cut is False
    assert all(part in result.text for part in ("ok: true", "n" * 300, "https://x.test/{a}", "u.b"))
    assert "hunter2" not in result.text


@pytest.mark.parametrize(
    "row",
    [
        {"name": "DB_PASSWORD", "value": "hunter2"},
        {"id": 1, "env": [{"name": "API_TOKEN", "value": "hunter2"}]},
        {"id": 1, "env": ["DB_PASSWORD=hunter2"]},
        {"id": 1, "note": "use sk_live_hunter2hunter2 here"},
        {"id": 1, "db": "mysql://root:hunter2@db/x"},
        {"id": 1, "note": "sent {'password': 'hunter2'}"},
        {"id": 1, "USERPW": "hunter2", "password_confirmation": "hunter2", "api_keys": ["hunter2"]},
        {"ParameterKey": "DBPassword", "ParameterValue": "hunter2"},
        {"password": ["hunter2", "x"]},
        {"id": 1, "log": "Authorization: Basic hunter2 DB_PASSWORD: hunter2"},
        {"비밀번호": "hunter2"},
    ],
)
def test_credentials_are_dropped_by_name_and_by_form(row):
    for body in (row, [row, row], [row] * 200):
        result = shape(body)
        assert result.status == "ok"
        assert "hunter2" not in result.text


def test_what_only_looks_like_a_credential_is_kept():
    row = {"auth": "false", "body": "{'Access-Control-Allow-Credentials': 'true'}", "token": "USDT"}
    row |= {"slug": "sk-hynix-semiconductor-2024-report", "plan": "Basic Plan-2024-Enterprise"}
    assert table(shape([row]).text) == [row]


def test_plain_text_passes_through_within_the_budget():
    text = "[INFO] started\r\n\tC:\\temp | 가나다\n"
    for each in (text, "[ ] buy milk\n[x] eggs", "[[Home]] is here", "<b>Hello</b> world <i>x</i>"):
        assert shape(each).text == each
    assert shape(42).text == "42"
    assert shape("word " * 100, Profile(max_bytes=200)).text.count("[Cut here: ") == 1


def test_a_profile_may_leave_out_either_rows_or_fields():
    body = {"big": people(), "wanted": [{"sku": "A"}, {"sku": "B"}], "secret_note": "outside"}
    result = shape(body, Profile(fields=["sku"], label=False))
    assert result.text == "| sku |\n| --- |\n| A |\n| B |"
    assert table(shape(body, Profile(rows="wanted")).text) == [{"sku": "A"}, {"sku": "B"}]


@pytest.mark.parametrize(
    "body",
    [
        [],
        {},
        {"total_count": 0, "runs": []},
        "<r><items/><totalCount>0</totalCount></r>",
    ],
)
def test_empty(body):
    assert shape(body).status == "empty"


@pytest.mark.parametrize("name", ["failures", "results"])
def test_an_empty_list_beside_one_with_rows_is_not_no_results(name):
    result = shape({name: [], "done": [{"n": 1}]})
    assert result.status == "ok"
    assert result.received == 1
    assert name in result.text


def test_no_cursor_shows_beside_cut_rows():
    small = {"items": [{"id": n} for n in range(30)], "paging": {"next_cursor": "CUR"}}
    assert "CUR" not in shape(small, Profile(max_rows=5)).text
    text = shape({"items": people(), "bookmark": "CUR"}, Profile(max_rows=5)).text
    assert "CUR" not in text
    assert "not shown: bookmark" in text
    for envelope in ({"pageToken": "CUR"}, {"LastEvaluatedKey": {"pk": {"S": "CUR"}}}):
        assert "CUR" not in shape({"items": people(), **envelope}, Profile(max_rows=5)).text
        assert "CUR" in shape({"items": people(), **envelope}).text


def test_the_lists_that_make_up_a_record_are_shown():
    answer = {"id": "c1", "model": "m", "choices": [{"index": 0, "message": {"content": "word " * 600 + "END"}}]}
    assert "END" in shape(answer).text
    series = {
        "lat": 37.5,
        "hourly": {"time": [f"2027-01-02T{n}" for n in range(168)], "temp": [n / 4 for n in range(168)]},
    }
    assert all(part in shape(series).text for part in ("37.5", "2027-01-02T167", "41.75"))
