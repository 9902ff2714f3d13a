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
        assert (query["q"], query["key"]) == ("볼트 &", "s3cr3t")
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
    assert len(server.seen) <= 16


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
