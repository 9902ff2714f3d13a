"""A row that moves onto a page which was read already is never passed over in silence."""

import httpx2
import pytest

from shaper import MemoryStore, Profile, api_tool
from tests.reading import suggested_call, table

DOUBT = "rows may be missing"
SIZE = 10
STYLES = {
    "page": {"paging": {"style": "page", "param": "page", "first": 1}},
    "offset": {"paging": {"style": "offset", "param": "offset"}},
    "flag": {"paging": {"style": "offset", "param": "offset"}, "next": "has_more"},
    "link": {"paging": {"style": "link"}},
    "cursor": {"paging": {"style": "cursor", "param": "offset"}, "next": "next"},
}


class Source:
    """Its rows `change` once the page that starts at `after` has been read."""

    def __init__(self, count=35, *, has_total=False, change=None, after=0):
        self.rows = [{"id": n, "state": "new"} for n in range(count)]
        self.has_total, self.change, self.after, self.requests, self.size = has_total, change, after, 0, SIZE

    def answer(self, request):
        self.requests += 1
        query = request.url.params
        start = (int(query["page"]) - 1) * self.size if "page" in query else int(query.get("offset", 0))
        end = start + self.size
        has_more = end < len(self.rows)
        items = [row | {"views": self.requests} for row in self.rows[start:end]]
        body = {"items": items, "has_more": has_more, "next": str(end) if has_more else None, "n": len(self.rows)}
        if self.change and start == self.after:
            self.change, change = None, self.change
            change(self.rows)
        return httpx2.Response(200, json=body, headers={"Link": f"</?offset={end}>; rel=next"} if has_more else {})

    def tool(self, style, store=None, **keys):
        keys |= STYLES[style] | ({"total": "n"} if self.has_total else {})
        request = {"url": "http://source.test/"}
        profile = Profile(name="search", rows="items", fields=["id"], max_rows=SIZE, request=request, **keys)
        return api_tool(
            profile, client=httpx2.Client(transport=httpx2.MockTransport(self.answer)), store=store, want=True
        )


def count_all(source, style):
    return source.tool(style, MemoryStore())(all_pages=True, want="select count(*) as n from t")


def delete(rows):
    del rows[3]


def drop_the_oldest(rows):
    rows[:] = [*rows[1:], {"id": 999}]


def edit_and_move(rows):
    rows.append(rows.pop(13) | {"state": "edited"})


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("has_total", [True, False])
@pytest.mark.parametrize(
    ("change", "after"),
    [(delete, 0), (delete, 20), (lambda rows: rows.pop(25), 20), (edit_and_move, 10), (drop_the_oldest, 10)],
)
def test_all_pages_does_not_call_its_rows_all_where_one_was_passed_over(style, has_total, change, after):
    text = count_all(Source(has_total=has_total, change=change, after=after), style)
    assert DOUBT in text
    assert "Covers all" not in text


@pytest.mark.parametrize("count", [11, 21])
def test_the_row_that_was_passed_over_may_be_the_last(count):
    assert DOUBT in count_all(Source(count, change=delete, after=count - 11), "offset")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("has_total", [True, False])
def test_rows_that_only_change_their_values_are_all(style, has_total):
    assert "Covers all 35 rows" in count_all(Source(has_total=has_total), style)


def test_rows_that_could_not_be_read_again_are_not_called_all():
    source = Source()
    answer = source.answer
    source.answer = lambda request: answer(request) if source.requests < 4 else httpx2.Response(403)
    text = count_all(source, "flag")
    assert table(text) == [{"n": "35"}]
    assert DOUBT in text


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("has_total", [True, False])
@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_row_deleted_between_two_calls_is_warned_of_by_any_worker(style, has_total, is_deleted, workers):
    source, store = Source(has_total=has_total), MemoryStore() if workers > 1 else None
    tools = [source.tool(style, store) for _ in range(workers)]
    _, arguments = suggested_call(tools[0]())
    if is_deleted:
        delete(source.rows)
    assert (DOUBT in tools[-1](**arguments)) == is_deleted


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("count", [25, 80])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_so_is_one_deleted_before_the_rest_of_a_page_is_asked_for(style, count, is_deleted):
    source = Source(count)
    source.size = 30
    tool = source.tool(style)
    _, arguments = suggested_call(tool())
    if is_deleted:
        delete(source.rows)
    assert (DOUBT in tool(**arguments)) == is_deleted


@pytest.mark.parametrize("is_deleted", [True, False])
def test_rows_with_no_id_are_known_by_their_names(is_deleted):
    source = Source(change=delete if is_deleted else None)
    source.rows = [{"name": f"pod-{n}"} for n in range(35)]
    request = {"url": "http://source.test/"}
    profile = Profile(name="search", rows="items", max_rows=SIZE, request=request, **STYLES["flag"])
    client = httpx2.Client(transport=httpx2.MockTransport(source.answer))
    assert (DOUBT in api_tool(profile, client=client, store=MemoryStore())(all_pages=True)) == is_deleted


@pytest.mark.parametrize(
    ("query", "requests"),
    [
        ("cursor=c{}&per_page=10", 4),
        ("cursor=c{}&page%5Bsize%5D=10", 4),
        ("cursor=c{}&startDate=2024-01-01", 4),
        ("starting_after={}", 4),
        ("page%5Boffset%5D={}&per_page=10", 7),
    ],
)
def test_only_pages_that_are_counted_are_read_again(query, requests):
    source, starts = Source(), {query.format(n): n for n in (10, 20, 30)}

    def answer(request):
        source.requests += 1
        start = starts.get(request.url.query.decode(), 0)
        link = {"Link": f"</?{query.format(start + SIZE)}>; rel=next"} if start < 30 else {}
        return httpx2.Response(200, json={"items": source.rows[start : start + SIZE]}, headers=link)

    source.answer = answer
    assert "Covers all 35 rows" in count_all(source, "link")
    assert source.requests == requests


def test_a_store_that_is_down_loses_no_page():
    class Down:
        def put(self, *_):
            raise ConnectionError

        get = take = put

    tool = Source().tool("offset", Down())
    assert table(tool(**suggested_call(tool())[1]))[0] == {"id": "10"}
