"""all_pages, against real servers on loopback."""

import asyncio
import inspect
import re
import time
from collections import Counter
from decimal import Decimal

import pytest

from shaper import MemoryStore, Profile, api_tool, async_api_tool, result_reader
from tests.reading import suggested_call, table

ORDERS = [{"id": n, "customer": n * n % 47, "amount": f"{n * 37 % 900}.{n % 100:02}"} for n in range(640)]
CUSTOMERS = [{"id": n, "name": f"Customer {n}"} for n in range(50)]


def page_of(request, rows=ORDERS):
    rows = CUSTOMERS if request.target.startswith("/customers") else rows
    size = int(request.query["n"])
    start = (int(request.query["page"]) - 1) * size
    return {"region": "north", "total": len(rows), "items": rows[start : start + size]}


def tool_for(server, store, name="orders", paging=None, deadline=30, make=api_tool, **keys):
    defaults = {"rows": "items", "total": "total", "fields": list((ORDERS if name == "orders" else CUSTOMERS)[0])}
    paging = {"style": "page", "param": "page", "size": "n", "page_size": 100} | (paging or {})
    request = {"url": f"{server.url}/{name}", "deadline": deadline}
    return make(Profile(name=name, request=request, paging=paging, **defaults | keys), store=store)


def handle_in(text):
    return re.search(r'handle="([^"]+)"', text)[1]


def count_of(text, store):
    return result_reader(store)(handle_in(text), sql="select count(*) as n from t")


@pytest.mark.parametrize("keys", [{}, {"fields": None}, {"fields": None, "rows": None, "total": None}], ids=str)
def test_the_top_five_by_revenue_take_two_calls(serve, keys):
    store, server = MemoryStore(), serve(page_of)
    text = tool_for(server, store, **keys)(all_pages=True)
    query = "select customer, sum(amount) as revenue from t group by customer order by revenue desc limit 5"
    answer = result_reader(store)(handle_in(text), sql=query)
    revenue = Counter()
    for order in ORDERS:
        revenue[order["customer"]] += Decimal(order["amount"])
    assert [(int(row["customer"]), Decimal(row["revenue"])) for row in table(answer)] == revenue.most_common(5)
    assert "of 640." in text
    assert "Not all pages" not in text + answer
    assert ("region: north" in text) == ("fields" in keys)
    assert [request.query for request in server.seen[:7]] == [{"n": "100", "page": str(n)} for n in range(1, 8)]
    assert [request.query["page"] for request in server.seen[7:]] == ["8", "1"]


def test_customers_with_no_orders_take_three_calls(serve):
    store, server = MemoryStore(), serve(page_of)
    orders = handle_in(asyncio.run(tool_for(server, store, make=async_api_tool)(all_pages=True)))
    customers = handle_in(tool_for(server, store, "customers", max_rows=50)())
    query = f'select id from t where id not in (select customer from "{orders}") order by id'
    idle = sorted({customer["id"] for customer in CUSTOMERS} - {order["customer"] for order in ORDERS})
    assert [int(row["id"]) for row in table(result_reader(store)(customers, sql=query))] == idle


def test_it_is_offered_only_with_a_store(serve):
    server = serve(page_of)
    held, plain = tool_for(server, MemoryStore()), tool_for(server, None)
    assert "To query all pages at once: orders(all_pages=true). For more, call " in held()
    assert "all_pages" in inspect.signature(held).parameters
    assert "all_pages" not in plain() + str(inspect.signature(plain))


def test_the_page_limit_is_said_in_every_answer_and_the_rest_can_follow(serve):
    store, server = MemoryStore(), serve(page_of)
    orders = tool_for(server, store, paging={"max_pages": 4})
    text = orders(all_pages=True)
    assert len(server.seen) == 4
    read_result, handle = result_reader(store), handle_in(text)
    for said in (text, count_of(text, store), read_result(handle, offset=20), read_result(handle, search="37")):
        assert "Not all pages: only 4 fetched, with 400 rows. One call fetches no more." in said
    rest = orders(**suggested_call(read_result(handle, offset=390))[1])
    assert table(rest)[0]["id"] == "400"
    assert "The pages before the given position are not included." in count_of(rest, store)


def test_a_page_that_fails_keeps_those_before_it(serve):
    store = MemoryStore()
    server = serve(
        lambda request: (403, {"message": "No access"}) if request.query["page"] == "3" else page_of(request)
    )
    text = tool_for(server, store)(all_pages=True)
    said = "only 2 fetched, with 200 rows. The next page failed: permission denied (HTTP 403): No access."
    assert said in text
    assert said in count_of(text, store)


def test_a_rule_about_the_response_holds_for_each_page(serve):
    store, server = (
        MemoryStore(),
        serve(lambda request: page_of(request) | {"final": request.query["page"] < "4" or None}),
    )
    text = tool_for(server, store, require=[{"on": "response", "present": "final"}])(all_pages=True)
    assert "only 3 fetched, with 300 rows. The next page failed: the response broke a rule" in text


def test_rate_limits_are_waited_for(serve):
    times = []

    def answer(request):
        times.append(time.monotonic())
        if len(times) == 2:
            return 429, b"", {"Retry-After": "0.6"}
        return 200, page_of(request), {"RateLimit-Remaining": "0", "RateLimit-Reset": "0.3"} if len(times) == 4 else {}

    store = MemoryStore()
    assert "640" in count_of(tool_for(serve(answer), store)(all_pages=True), store)
    assert times[2] - times[1] >= 0.6
    assert times[4] - times[3] >= 0.3


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda request: time.sleep(0.3) or page_of(request), "The time for one call ran out."),
        (
            lambda request: (200, page_of(request), {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "60"}),
            "The rate limit allows no more for 60 s.",
        ),
    ],
)
def test_the_deadline_stops_it(serve, answer, said):
    server = serve(answer)
    assert f"only 1 fetched, with 100 rows. {said}" in tool_for(server, MemoryStore(), deadline=0.2)(all_pages=True)
    assert len(server.seen) == 1


def test_a_row_added_meanwhile_doubles_none_and_is_said(serve):
    def answer(request):
        return page_of(request, ORDERS if request.query["page"] < "3" else [ORDERS[0] | {"id": -1}, *ORDERS])

    store = MemoryStore()
    text = tool_for(serve(answer), store)(all_pages=True)
    assert "Rows that an earlier page had too are left out: 1." in text
    counted = result_reader(store)(handle_in(text), sql="select count(*) || '/' || count(distinct id) as n from t")
    assert "640/640" in counted
    assert "rows may be missing" in counted


@pytest.mark.parametrize(
    ("wrap", "keys"),
    [
        (lambda rows, page: [{"page": page, "total": 640}, rows], {"rows": None, "fields": None}),
        (lambda rows, _page: {"status": "active", "items": rows}, {}),
    ],
    ids=["rows that are found anew on each page", "a status that every page has"],
)
def test_an_empty_page_is_the_end_whatever_else_it_holds(serve, wrap, keys):
    store = MemoryStore()
    server = serve(lambda request: wrap(page_of(request)["items"], int(request.query["page"])))
    assert "Covers all 640 rows" in count_of(tool_for(server, store, total=None, **keys)(all_pages=True), store)


def test_cursors_that_go_round_give_each_row_once(serve):
    def answer(request):
        page = int(request.query.get("page", "p0")[1:])
        return {"items": ORDERS[page * 10 : page * 10 + 10], "next": f"p{page % 3 + 1}"}

    orders = tool_for(serve(answer), MemoryStore(), paging={"style": "cursor"}, total=None, next="next")
    assert "only 4 fetched, with 40 rows. The source sends the same rows again" in orders(all_pages=True)


def test_one_of_many_pages_shows_what_its_rows_are_known_by_and_a_query_has_the_rest(serve):
    def order(n):
        clerk = {"login": f"desk-{n % 3}", "email": f"desk-{n % 3}@example.com", "theme": f"dark-{n % 2}"}
        item = {"name": f"Bolt M{n}", "price": n + 0.5}
        return {"id": n, "title": f"Order {n}", "url": f"https://example.com/orders/{n}", "clerk": clerk, "item": item}

    def first_text(count, store):
        server = serve(lambda request: page_of(request, [order(n) for n in range(count)]))
        return tool_for(server, store, paging={"page_size": 20}, fields=None)()

    store = MemoryStore()
    text = first_text(60, store)
    assert list(table(text)[0]) == ["id", "title", "clerk.login", "item.name", "item.price"]
    assert len(table(text)) == 20
    assert "Fields not shown: url, clerk{" in text
    answer = result_reader(store)(handle_in(text), sql="select clerk.email from t where id = 4")
    assert table(answer) == [{"clerk.email": "desk-1@example.com"}]
    # Where no other page follows, or nothing could read the rest, the page is as full as any response.
    for whole in (first_text(20, store), first_text(60, None)):
        assert "clerk.theme" in table(whole)[0]


@pytest.mark.parametrize(
    ("row", "kept"),
    [
        (lambda n: {"url": f"https://example.com/articles/{n}-of-the-week", "clicks": n, "views": 9 * n}, "url"),
        (lambda n: {"id": f"https://example.org/works/W{n}0471123", "title": f"A study of bolt {n}"}, "id"),
        (lambda n: {"id": n, "text": "https://example.com/a" if n == 1 else f"Message {n} on today " * 4}, "text"),
        (
            lambda n: {"id": n, "job": {"name": f"job {n}", "status": ["ok", "failed"][n % 2], "log": f"{n} a " * 20}},
            "job.status",
        ),
    ],
)
def test_a_lean_page_keeps_what_names_a_row_and_its_state(serve, row, kept):
    server = serve(lambda request: page_of(request, list(map(row, range(200)))))
    assert kept in table(tool_for(server, MemoryStore(), paging={"page_size": 50}, fields=None)())[0]
