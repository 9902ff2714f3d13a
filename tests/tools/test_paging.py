"""Following the "more" lines gives every row exactly once."""

import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader
from tests.reading import suggested_call, table

COUNT = 1000
STYLES = {
    "cursor": {"paging": {"style": "cursor", "param": "at", "size": "n"}, "next": "next"},
    "link": {"paging": {"style": "link", "size": "n"}},
    "link in the body": {"paging": {"style": "link", "size": "n"}, "next": "link"},
    "offset": {"paging": {"style": "offset", "param": "at", "size": "n"}, "total": "total"},
    "offset, no total": {"paging": {"style": "offset", "param": "at", "size": "n"}},
    "page": {"paging": {"style": "page", "param": "page", "size": "n"}, "total": "total"},
    "page, no total": {"paging": {"style": "page", "param": "page", "size": "n"}},
}
CONDITIONS = {
    "plain": (None, {}),
    "the server sends more": (140, {}),
    "the server sends fewer": (15, {}),
    "the budget cuts pages": (None, {"max_bytes": 600}),
}


def source(fixed_size):
    def answer(request):
        query = request.query
        assert query["q"] == "볼트 &"
        assert query["key"] == "s3cr3t"
        size = fixed_size or int(query["n"])
        start = (int(query["page"]) - 1) * size if "page" in query else int(query.get("at", 0))
        end = min(start + size, COUNT)
        link = (
            f"http://internal.test/v2/items?q=%EB%B3%BC%ED%8A%B8+%26&key=s3cr3t&n={size}&at={end}"
            if end < COUNT
            else None
        )
        body = {
            "items": [{"id": n, "t": "some words"} for n in range(start, end)],
            "total": COUNT,
            "next": link and str(end),
            "link": link,
        }
        return 200, body, {"Link": f'</first>; rel="first", <{link}>; rel="next"'} if link else {}

    return answer


def search_tool(server, monkeypatch, store=None, **keys):
    monkeypatch.setenv("KEY", "s3cr3t")
    request = {"url": server.url + "/items", "query": {"q": "{q}", "key": "${KEY}"}}
    return api_tool(
        Profile(name="search", rows="items", fields=["id", "t"], request=request, params={"q": {}}, **keys), store=store
    )


def walk(tools):
    ids, call = [], ("search", {"q": "볼트 &"})
    while call:
        text = tools[call[0]](**call[1])
        assert "s3cr3t" not in text
        assert "| id |" in text, text
        ids += [int(row["id"]) for row in table(text)]
        call = suggested_call(text)
    assert text.endswith("This is the last page.")
    assert "has more" not in text
    return ids


@pytest.mark.parametrize(("fixed_size", "keys"), CONDITIONS.values(), ids=CONDITIONS)
@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_walk(serve, monkeypatch, style, fixed_size, keys):
    assert walk({"search": search_tool(serve(source(fixed_size)), monkeypatch, **style, **keys)}) == list(range(COUNT))


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_walk_through_held_results(serve, monkeypatch, style):
    store, server = MemoryStore(), serve(source(140))
    tools = {"search": search_tool(server, monkeypatch, store, **style), "read_result": result_reader(store)}
    assert walk(tools) == list(range(COUNT))
    assert len(server.seen) <= 17  # 8 pages, a look beside each, and one at page 0


def test_the_wording(serve, monkeypatch):
    search = search_tool(serve(source(50)), monkeypatch, **STYLES["page"])
    assert search("볼트 &", page=2, per_page=50, skip=20).endswith(
        'Showing 20 of 1000. 910 remain. For more, call search(q="볼트 &", page=2, per_page=50, skip=40)'
    )
    assert "page takes integer >= 1" in search("x", page=0)


def test_a_link_cursor_cannot_be_pointed_elsewhere(serve, monkeypatch):
    server = serve(source(None))
    search = search_tool(server, monkeypatch, **STYLES["link"])
    arguments = suggested_call(search("볼트 &"))[1]
    assert "cursor takes" in search(**arguments | {"cursor": arguments["cursor"].replace("/v2/items", "/admin")})
    assert len(server.seen) == 1


def test_a_position_that_is_called_token_is_kept(serve):
    def answer(request):
        start = int(request.query.get("token", 0))
        return 200, [{"id": start}], {"Link": f"</?token={start + 1}>; rel=next"}

    search = api_tool(Profile(name="search", request={"url": serve(answer).url}, paging={"style": "link"}))
    assert table(search(**suggested_call(search())[1])) == [{"id": "1"}]


def test_the_sources_flag_outranks_an_empty_page_and_a_secret_is_not_repeated(serve):
    request = {"url": serve(lambda request: {"items": [], "more": True}).url, "query": {"pin": "{pin}"}}
    keys = {
        "rows": "items",
        "next": "more",
        "params": {"pin": {"secret": True}},
        "paging": {"style": "page", "param": "p"},
    }
    search = api_tool(Profile(name="search", request=request, **keys))
    arguments = suggested_call(search("s3cr3t", page=2))[1]
    assert arguments == {"pin": "<as before>", "page": 3}
    assert "pin takes string" in search(**arguments)


def numbered(serve, page_at, paging=None, **keys):
    """A tool over a server that gives `page_at(page, size)`, where the size is None unless the tool sends one."""
    server = serve(lambda request: page_at(int(request.query["page"]), int(request.query.get("n", 0)) or None))
    paging = {"style": "page", "param": "page"} | (paging or {})
    profile = {"name": "search", "rows": "items", "fields": ["id"], "request": {"url": server.url}, "paging": paging}
    return api_tool(Profile(**profile | keys))


def pages(count, usual=20, **envelope):
    def page_at(page, size):
        start = (page - 1) * (size or usual)
        return {
            "items": [{"id": n, "open": n >= 50} for n in range(start, min(start + (size or usual), count))]
        } | envelope

    return page_at


def texts_of(search):
    texts = [search()]
    while call := suggested_call(texts[-1]):
        texts.append(search(**call[1]))
    return texts


def ids_in(texts):
    return [int(row["id"]) for text in texts for row in table(text)]


def test_pages_with_no_match_lead_on_to_those_with_some(serve):
    texts = texts_of(numbered(serve, pages(94), where="open"))
    assert ids_in(texts) == list(range(50, 94))
    assert "No results" not in "".join(texts)


def test_pages_that_are_alike_in_the_whitelist_are_not_repeats(serve):
    assert sum(len(table(text)) for text in texts_of(numbered(serve, pages(45), fields=["open"]))) == 45


def test_a_short_page_is_not_the_last(serve):
    ends = [0, 20, 39, 59, 79, 94, 94]
    texts = texts_of(numbered(serve, lambda page, _: {"items": [{"id": n} for n in range(ends[page - 1], ends[page])]}))
    assert ids_in(texts) == list(range(94))
    assert ["last page" in text for text in texts] == [False] * 4 + [True]


def test_a_source_that_ignores_the_page_gives_its_rows_once_and_says_so(serve):
    def tool():
        return numbered(serve, lambda _page, size: pages(94, total=94)(1, size), total="total")

    texts = texts_of(tool())
    assert ids_in(texts) == list(range(20))
    assert "The source sends the same rows again" in texts[-1]
    assert "The source sends the same rows again" in tool()(page=2)  # a worker that has not seen the first page


def test_per_page_is_honoured_or_refused(serve):
    search = numbered(serve, pages(125, total=125), {"size": "n"}, total="total")
    assert search(page=3, per_page=100).endswith("No rows on this page. The source has 125 in all.")
    assert ids_in([search(page=2, per_page=100)]) == list(range(100, 120))
    assert "pages are not of this size" in numbered(serve, pages(125, total=125), total="total")(page=3, per_page=100)


def test_a_jump_with_no_size_counts_what_remains_truly(serve):
    assert "Showing 20 of 140. 20 remain. " in numbered(serve, pages(140, 50, total=140), total="total")(page=3)
    assert "Showing 20 of 140. 70 remain. " in numbered(serve, pages(140, 50, total=140), total="total")(page=2)


def test_an_empty_element_past_the_end_is_empty(serve):
    body = b"<r><items></items><total>140</total></r>"
    search = numbered(serve, lambda _page, _size: body, rows="r.items.item", total="r.total")
    assert search(page=9).endswith("No rows on this page. The source has 140 in all.")


def test_a_search_that_the_source_ends_early_says_how_far_it_got(serve):
    last = texts_of(numbered(serve, pages(60, total=5000), total="total"))[-1]
    assert "The source gives no more after 60 of its 5000, so rows may be missing." in last
    assert "last page" not in last


def test_a_next_page_that_cannot_be_seen_leaves_the_end_open(serve):
    text = numbered(serve, lambda page, size: pages(94)(page, size) if page == 1 else (503, b""))()
    assert "It is not certain whether there are more rows. The next page: the service had an error (HTTP 503)." in text
    assert suggested_call(text) == ("search", {"page": 2})


def test_a_full_page_with_no_cursor_key_is_not_taken_for_all(serve):
    keys = {"rows": "items", "fields": ["id"], "next": "cursor", "paging": {"style": "cursor", "param": "c"}}
    search = api_tool(Profile(request={"url": serve(lambda request: pages(94, renamed="c2")(1, 20)).url}, **keys))
    assert "The page is full and has no cursor, so it is not certain" in search()


def test_a_total_that_is_only_a_capped_pages_length_is_not_taken_for_all(serve):
    def answer(request):
        start = (int(request.query["page"]) - 1) * 12
        items = [{"id": n} for n in range(start, min(start + 12, 30))]
        return {"items": items, "total": len(items)}

    keys = {
        "rows": "items",
        "fields": ["id"],
        "total": "total",
        "paging": {"style": "page", "param": "page", "size": "n"},
    }
    text = api_tool(Profile(name="search", request={"url": serve(answer).url}, **keys))()
    assert suggested_call(text)[1]["page"] == 2


def test_a_total_that_settles_the_page_costs_one_request(serve):
    for count in (3, 94):
        server = serve(lambda request, count=count: pages(count, total=count)(1, 20))
        paging = {"style": "page", "param": "page", "size": "n"}
        api_tool(Profile(rows="items", fields=["id"], total="total", request={"url": server.url}, paging=paging))()
        assert len(server.seen) == 1


def numbered_tool(serve, page_of, store=None, **paging):
    def answer(request):
        rows = page_of(int(request.query["page"]))
        return (rows, {"error": "no such page"}) if type(rows) is int else (200, [{"id": n} for n in rows])

    server = serve(answer)
    paging = {"style": "page", "param": "page", "size": "n"} | paging
    profile = Profile(name="search", rows="@", fields=["id"], request={"url": server.url}, paging=paging)
    return api_tool(profile, store=store), server


@pytest.mark.parametrize("count", [3, 20, 25, 40, 70])
@pytest.mark.parametrize("arguments", [{}, {"all_pages": True}])
@pytest.mark.parametrize("size", [10, 20])
def test_a_source_that_counts_from_zero_does_not_lose_its_first_page_unseen(serve, count, arguments, size):
    def page_of(page):
        return range(count)[page * size : page * size + size]

    text = numbered_tool(serve, page_of, MemoryStore())[0](**arguments)
    assert text.count("the source answers page 0 with other rows") == 1
    assert "No results" not in text
    assert "Not all pages" not in text
    text = numbered_tool(serve, page_of, MemoryStore(), first=0)[0](**arguments)
    assert table(text)[0] == {"id": "0"}
    assert "page 0" not in text


@pytest.mark.parametrize("zero", [400, 500, [], range(20), range(45), range(40, 45)])
def test_a_source_that_counts_from_one_is_asked_for_page_zero_once(serve, zero):
    search, server = numbered_tool(serve, lambda page: range(45)[page * 20 - 20 : page * 20] if page else zero)
    assert "page 0" not in search() + search()
    assert [request.query["page"] for request in server.seen].count("0") == 1


def test_a_passing_failure_of_page_zero_is_no_proof_that_there_is_none(serve):
    zeros = iter([503, range(20)])
    search, _ = numbered_tool(serve, lambda page: range(45)[page * 20 : page * 20 + 20] if page else next(zeros))
    search()
    assert "answers page 0" in search()


@pytest.mark.parametrize(("style", "second"), [("page", {"page": 2}), ("offset", {"offset": 3})])
@pytest.mark.parametrize("count", [4, 6, 9])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_row_that_is_deleted_between_two_calls_is_warned_of(serve, style, second, count, is_deleted):
    rows = [{"id": number} for number in range(count)]

    def answer(request):
        at = int(request.query["at"])
        start = (at - 1) * 3 if style == "page" else at
        return {"items": rows[start : start + 3], "total": len(rows)}

    paging = {"style": style, "param": "at", "size": "n"}
    request = {"url": serve(answer).url}
    tool = api_tool(Profile(request=request, paging=paging, rows="items", total="total", fields=["id"], max_rows=3))
    tool()
    if is_deleted:
        del rows[0]
    assert ("rows may be missing" in tool(**second)) == is_deleted
