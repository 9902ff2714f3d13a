"""Rows, totals, paging and whitelists, from what a document says of a response."""

import json
import re
from pathlib import Path

import pytest

from shaper import MemoryStore, api_tool, shape
from shaper.api.tool import ApiTool
from shaper.profile.folder import load_folder
from tests.authoring.openapi.documents import (
    BOOLEAN,
    INTEGER,
    ROWS,
    STRING,
    api,
    array,
    as_json,
    gives,
    one,
    parameter,
    record,
)
from tests.reading import suggested_call, table

URL = STRING | {"format": "uri"}
THINGS = [{"id": f"t{number}", "name": f"Thing {number}"} for number in range(47)]


def numbers(*names, **keys):
    return [parameter(name, INTEGER | keys) for name in names]


def page_at(start, size):
    return THINGS[int(start) : int(start) + int(size)]


def after(start, size):
    return str(end) if (end := int(start) + int(size)) < len(THINGS) else None


def by_django(query):
    start = (int(query["page"]) - 1) * 10
    return {
        "count": 47,
        "next": after(start, 10) and "http://h/?page=x",
        "previous": None,
        "results": page_at(start, 10),
    }


def by_django_cursor(query):
    following = after(query.get("cursor", 0), 10)
    link = following and f"http://h/things?cursor={following}"
    return {"next": link, "previous": None, "results": page_at(query.get("cursor", 0), 10)}


def by_stripe(query):
    start = int(query.get("starting_after", "t-1")[1:]) + 1
    return {"data": page_at(start, query["limit"]), "has_more": bool(after(start, query["limit"]))}


def by_token(query):
    place = query.get("pageToken", 0), query["pageSize"]
    return {"things": page_at(*place)} | ({"nextPageToken": token} if (token := after(*place)) else {})


def by_link_header(query):
    following = after(start := query.get("after", 0), 15)
    return 200, page_at(start, 15), {"Link": f'</things?after={following}>; rel="next"'} if following else {}


def by_portal(query):
    rows = page_at((int(query["pageNo"]) - 1) * int(query["numOfRows"]), query["numOfRows"])
    return {"response": {"header": {"resultCode": "00"}, "body": {"items": {"item": rows}, "totalCount": "47"}}}


PORTAL = record(
    response=record(header=record(resultCode=STRING), body=record(items=record(item=ROWS), totalCount=STRING))
)
PAGED = {
    "page and links": (numbers("page"), gives(record(count=INTEGER, next=URL, previous=URL, results=ROWS)), by_django),
    "cursor in a link": (
        [parameter("cursor")],
        gives(record(next=STRING, previous=STRING, results=ROWS)),
        by_django_cursor,
    ),
    "last row's id": (
        [*numbers("limit"), parameter("ending_before"), parameter("starting_after")],
        gives(record(data=ROWS, has_more=BOOLEAN)),
        by_stripe,
    ),
    "token": (
        [*numbers("pageSize", maximum=8), parameter("pageToken")],
        gives(record(things=ROWS, nextPageToken=STRING)),
        by_token,
    ),
    "link header": ([parameter("after")], {"200": gives(ROWS)["200"] | {"headers": {"Link": {}}}}, by_link_header),
    "nested": ([parameter("pageNo"), parameter("numOfRows")], gives(PORTAL), by_portal),
    "offset": (
        numbers("startAt", "maxResults"),
        gives(record(startAt=INTEGER, total=INTEGER, issues=ROWS, warnings=array(STRING))),
        lambda query: {"total": 47, "issues": page_at(query["startAt"], query["maxResults"])},
    ),
    "pages from zero": (
        [parameter("pageable", record(page=INTEGER | {"minimum": 0}, size=INTEGER))],
        gives(record(content=ROWS, totalElements=INTEGER)),
        lambda query: {"totalElements": 47, "content": page_at(int(query["page"]) * int(query["size"]), query["size"])},
    ),
    "rows from one": (
        [parameter("startIndex", INTEGER, description="The 1-based index of the first result"), *numbers("count")],
        gives(record(totalResults=INTEGER, Resources=ROWS)),
        lambda query: {"totalResults": 47, "Resources": page_at(int(query["startIndex"]) - 1, query["count"])},
    ),
    "an offset's wrong minimum": (
        numbers("offset", "limit", minimum=1),
        gives(ROWS),
        lambda query: page_at(query["offset"], query["limit"]),
    ),
    "no schema": (numbers("skip", "limit"), {}, lambda query: page_at(query["skip"], query["limit"])),
}


@pytest.mark.parametrize(("parameters", "responses", "answer"), PAGED.values(), ids=PAGED)
def test_following_the_hints_gives_every_row_once(serve, profile_of, parameters, responses, answer):
    server = serve(lambda request: answer(request.query))
    profile = profile_of(one(*parameters, url=server.url, responses=responses))
    tool, seen, call = api_tool(profile.replace(fields=["id"], rows=profile.rows or "@")), [], ("op", {})
    while call:
        text = tool(**call[1])
        seen += [row["id"] for row in table(text)]
        call = suggested_call(text)
    assert seen == [thing["id"] for thing in THINGS]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (record(total_count=INTEGER, labels=ROWS), ("labels", "total_count")),
        (record(data=record(list=ROWS, total=INTEGER), code=INTEGER), ("data.list", "data.total")),
        (record(data=ROWS, meta=record(pagination=record(total=INTEGER))), ("data", "meta.pagination.total")),
        (record(count=INTEGER, value=ROWS), ("value", None)),  # it may be the size of the page
        (record(items=ROWS, total={"type": "number"}), ("items", None)),
        (record(id=STRING, customer=STRING, items=ROWS, total=INTEGER), (None, None)),
        (record(items=array(record(price=INTEGER)), total=INTEGER), ("items", None)),
        (record(status=STRING, steps=ROWS), (None, None)),
        (record(users=ROWS, groups=ROWS), (None, None)),
    ],
)
def test_rows_and_total_are_declared_only_for_a_list(profile_of, schema, expected):
    profile = profile_of(one(responses=gives(schema)))
    rows, total = expected
    assert profile.rows == rows
    assert profile.total == total
    assert profile.fields is None
    assert profile.paging is None


@pytest.mark.parametrize(
    "parameters",
    [
        numbers("from", "to", "limit"),
        [parameter("start", INTEGER, description="Epoch seconds"), *numbers("limit")],
        [parameter("start", STRING | {"format": "date"}), *numbers("limit")],
        [parameter("offset", INTEGER, description="Minutes from UTC")],
        [parameter("page", description="The title of a wiki page")],
        numbers("limit"),
    ],
)
def test_what_only_sounds_like_paging_stays_an_argument(profile_of, parameters):
    profile = profile_of(one(*parameters, responses=gives(ROWS)))
    assert profile.paging is None
    assert len(profile.params) == len(parameters)


def test_a_record_is_not_paged(profile_of):
    profile = profile_of(one(*numbers("page"), responses=gives(record(title=STRING, text=STRING))))
    assert profile.paging is None
    assert list(profile.params) == ["page"]


@pytest.mark.parametrize(
    ("status", "reply", "is_done"),
    [
        (STRING | {"enum": ["open", "paid"]}, {"id": 9, "status": "open"}, True),
        (STRING | {"enum": ["open", "paid"]}, {"status": "open"}, False),
        (STRING | {"enum": ["open", "paid"]}, {"id": 9, "error": "No stock"}, False),
        (STRING | {"enum": ["open", "failed"]}, {"id": 9, "status": "failed"}, False),
        (STRING, {"id": 9, "status": "rejected"}, False),
    ],
)
def test_a_write_that_answers_200_is_done_if_its_record_comes_back(serve, profile_of, status, reply, is_done):
    server = serve(lambda _request: reply)
    responses = gives(record(id=INTEGER, name=STRING, status=status))
    tool = api_tool(profile_of(one(method="post", url=server.url, responses=responses)))
    assert tool(confirm=re.search(r'confirm="(\d+)"', tool())[1]).startswith("Done") == is_done


EXAMPLE = {"total": 9, "site": "A", "items": [{"id": 7, "name": "Bolt", "password": "hunter2hunter2"}]}
PAGE = record(total=INTEGER, site=STRING, items=array(record(id=INTEGER, name=STRING, weight=INTEGER)))


@pytest.mark.parametrize(
    "responses",
    [
        gives(PAGE, example=EXAMPLE),
        gives(PAGE, example=json.dumps(EXAMPLE)),
        gives(PAGE, examples={"elsewhere": {"externalValue": "x.json"}, "usual": {"value": EXAMPLE}}),
        gives(PAGE | {"example": EXAMPLE}),
        gives(example=EXAMPLE),
    ],
)
def test_an_example_gives_a_whitelist_and_a_sample(shaper, profile_of, responses):
    profile = profile_of(one(*numbers("page"), responses=responses, summary="Lists parts kept in stock at one site"))
    assert profile.rows == "items"
    assert profile.total == "total"
    assert list(profile.fields) == ["id", "name"]
    sample, text = Path("shop/samples/op.json").read_text(), Path("shop/op.toml").read_text()
    assert table(shape(sample, profile).text) == [{"id": "7", "name": "Bolt"}]
    assert "hunter2" not in sample + text
    assert "# Beside the rows, and not shown: site\n" in text
    assert shaper("check", "shop").status == 0


@pytest.mark.parametrize(
    "responses",
    [
        gives(PAGE),
        gives(ROWS, example=[]),
        gives(example={"email": "", "roles": []}),
        gives(example={"id": 1, "status": "error", "count": 2}),
        gives(record(total_count=INTEGER, items=ROWS), example={"items": [{"id": "a"}]}),
        gives(ROWS, example={"message": "Not a list"}),
        gives(ROWS, example=[{"other": 1}]),
        gives({"type": "object", "additionalProperties": INTEGER}, example={"Python": 120, "C": 7}),
        gives(example={"error": {"message": "Not found", "code": 404}}),
    ],
)
def test_without_a_usable_example_the_fields_stay_automatic(profile_of, responses):
    assert profile_of(one(responses=responses)).fields is None
    assert not Path("shop/samples").exists()


def search(path="/things/search", operation_id="searchThings", responses=None, **fields):
    body = as_json(record(q=STRING, **fields or {"offset": INTEGER, "limit": INTEGER}))
    return api(
        {path: {"post": {"operationId": operation_id, "requestBody": body, "responses": responses or gives(ROWS)}}}
    )


@pytest.mark.parametrize(
    ("document", "writes"),
    [
        (search(), False),
        (search("/things:filter", "readThings"), False),
        (search("/v1/things/search", ""), False),
        (search("/saved/search", "createSavedSearch"), True),
        (search("/users/list", "addToList"), True),
        (search("/text/replace", "findReplace"), True),
        (search("/db/query", "query"), True),
        (search(responses=gives()), False),
        (search("/things/purge"), True),
        (search("/things/find", "findAndDelete"), True),
        (search("/things/delete_by_query"), True),
        (search(limit=INTEGER), True),
        (search(responses={"201": as_json(ROWS)}), True),
        (search(responses=gives(record(job=STRING))), True),
    ],
)
def test_a_post_is_a_read_only_if_it_is_plainly_a_paged_search(imported, document, writes):
    assert "may change data: 1." in imported(document, status=1)
    assert ("Taken for searches" not in imported(document, "--writes")) == writes
    assert load_folder(Path("shop"))[0].writes == writes


def test_a_post_that_is_named_as_a_read_is_paged_in_its_body(serve, imported):
    def answer(request):
        start = int(json.loads(request.body).get("cursor", 0))
        return {"items": [{"id": str(n)} for n in range(start, start + 3)], "next_cursor": None if start else "3"}

    page = gives(record(items=ROWS, next_cursor=STRING))
    document = search("/report", "op", responses=page, cursor=STRING) | {"servers": [{"url": serve(answer).url}]}
    imported(document, "--read", "op")
    assert len(table(api_tool("shop/op.toml", store=MemoryStore())(all_pages=True))) == 6


@pytest.mark.parametrize(
    ("limit", "asked"),
    [(INTEGER | {"maximum": 500}, 500), (INTEGER | {"maximum": 10**6}, 1000), (INTEGER | {"enum": [10, 25, 250]}, 250)],
)
def test_all_pages_asks_for_the_largest_page(serve, profile_of, limit, asked):
    server = serve(lambda _request: [])
    profile = profile_of(one(*numbers("offset"), parameter("limit", limit), url=server.url, responses=gives(ROWS)))
    api_tool(profile, store=MemoryStore())(all_pages=True)
    assert server.seen[0].query["limit"] == str(asked)


@pytest.mark.parametrize(
    "schema",
    [
        array(record(**{f"field{n}": STRING for n in range(16)})),
        array(record(id=STRING) | {"additionalProperties": True}),
        record(id=STRING),
    ],
    ids=["long", "open", "record"],
)
def test_other_schemas_name_no_columns(profile_of, schema):
    assert profile_of(one(responses=gives(schema))).tool.columns == []


def test_a_read_that_gives_a_file_is_imported(profile_of):
    assert profile_of(one(responses={"200": {"content": {"application/pdf": {}}}})).request.url == "/things"


def test_the_description_of_a_record_does_not_repeat_its_whitelist(profile_of):
    profile = profile_of(one(summary="Get a thing", responses=gives(example={"id": 7, "name": "Bolt"})))
    assert profile.fields
    assert ApiTool(profile, store=MemoryStore(), want=True).description == "Get a thing"


def test_a_short_schema_names_the_columns_for_a_first_query(serve, profile_of):
    row = record(id=INTEGER, owner=record(login=STRING), tags=array(STRING), lines=array(record(sku=STRING)))
    rows = [{"id": n, "owner": {"login": f"u{n}"}, "tags": ["a"], "lines": [{"sku": "s"}]} for n in range(3)]
    profile = profile_of(
        one(url=serve(lambda _request: {"items": rows}).url, responses=gives(record(items=array(row))))
    )
    tool = ApiTool(profile, store=MemoryStore(), want=True)
    assert tool.description.endswith("id, owner.login, tags, lines")
    answer = tool.call({"want": f"select {', '.join(profile.tool.columns)} from t where owner.login = 'u2'"})
    assert [each["id"] for each in table(answer.text)] == ["2"]
