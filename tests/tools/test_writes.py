"""Writes, their previews and redirects, against real servers on loopback."""

import json
import ssl

import httpx2
import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader, shape
from tests.reading import table


def order_tool(url, tool=None, **options):
    request = {"method": "POST", "url": f"{url}/orders", "body": {"qty": "{qty}"}}
    keys = {"rows": "@", "fields": ["id"], "done": "Order placed.", "params": {"qty": {"type": "integer"}}}
    return api_tool(Profile(name="order", request=request, tool={"writes": True} | (tool or {}), **keys), **options)


def code_in(preview):
    return preview.split('confirm="')[1].split('"')[0]


@pytest.mark.parametrize(("target", "said"), [("/form?error=out_of_stock", "“error: out_of_stock”"), ("/o/7", "/o/7")])
def test_a_303_after_a_write_is_unknown(serve, target, said):
    server = serve(lambda request: (303, b"", {"Location": target}))
    text = order_tool(server.url, {"preview": False})(1)
    assert said in text
    assert text.endswith("Retry: not before checking.")
    assert len(server.seen) == 1


def test_a_code_sent_again_says_so_in_any_worker_unless_the_write_was_refused(serve):
    server = serve(lambda request: {"id": 7} if json.loads(request.body)["qty"] == 1 else (422, b""))
    store = MemoryStore()
    order, other_worker = order_tool(server.url, store=store), order_tool(server.url, store=store)
    placed, refused = code_in(order(1)), code_in(order(99))
    assert order(1, confirm=placed).startswith("Order placed.")
    assert "It was already sent" in other_worker(1, confirm=placed)
    assert "nothing was sent" in other_worker(2, confirm=placed)
    assert "HTTP 422" in order(99, confirm=refused)
    assert "get a new preview" in order(99, confirm=refused)
    assert len(server.seen) == 2


def test_a_store_that_is_down_means_that_nothing_was_sent(serve):
    class Hung:
        def put(self, key, value=None):
            raise TimeoutError

        get = take = put

    server = serve(None)
    order = order_tool(server.url, store=Hung())
    for text in (order(1), order(1, confirm="1" * 18)):
        assert "Failed: nothing was sent." in text
        assert text.endswith("Retry: yes, later.")
    assert server.seen == []


def test_an_unknown_handle_does_not_advise_repeating_a_write():
    text = result_reader(MemoryStore())("run_sql:" + "1" * 27)
    assert "only by a call that changes no data" in text
    assert "Repeat" not in text


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://staging.erp.test/v2", "https://staging.erp.test/v2"),
        ("https://bob:hunter2@erp.test", "https://***@erp.test"),
        ("https://hooks.erp.test/services/x7Kq2mPz9LwB4nVt8RcY1dHs", "https://hooks.erp.test/services/***"),
    ],
)
def test_a_preview_shows_the_host_and_no_credential(monkeypatch, url, shown):
    monkeypatch.setenv("ERP_URL", url)
    assert f"POST {shown}/orders " in order_tool("${ERP_URL}")(1)


@pytest.mark.parametrize("status", [301, 302, 307])
@pytest.mark.parametrize(
    "keys", [{"method": "POST", "body": {"q": "{q}"}}, {"query": {"q": "{q}"}}], ids=["POST", "GET"]
)
def test_a_search_that_has_moved_keeps_its_filter(serve, status, keys):
    def answer(request):
        if request.target.startswith("/old"):
            return status, b"", {"Location": "/new"}
        return [{"id": (json.loads(request.body) if request.body else request.query).get("q", "unfiltered")}]

    request = {"url": f"{serve(answer).url}/old", **keys}
    search = api_tool(Profile(rows="@", fields=["id"], request=request, params={"q": {}}, tool={"writes": False}))
    assert table(search("bolt")) == [{"id": "bolt"}]


@pytest.mark.parametrize(
    ("cause", "tries", "retry"),
    [
        (ssl.SSLCertVerificationError(1, "certificate verify failed"), 1, "no"),
        (ssl.SSLEOFError(8, "EOF"), 3, "yes, later"),
    ],
)
def test_a_certificate_that_does_not_verify_is_not_retried(cause, tries, retry):
    sent = []

    def refuse(request):
        sent.append(request)
        raise httpx2.ConnectError(str(cause)) from cause

    with httpx2.Client(transport=httpx2.MockTransport(refuse)) as client:
        text = api_tool(Profile(request={"url": "https://erp.test"}), client=client)()
    assert len(sent) == tries
    assert text.endswith(f"Retry: {retry}.")
    assert shape(cause, Profile(done="Placed.")).failure.retry == ("never" if tries == 1 else "unknown")


@pytest.mark.parametrize(
    "answer", [{"response": {"header": {"resultCode": "22", "resultMsg": "LIMITED"}}}, (202, b"")], ids=["quota", "202"]
)
def test_what_another_try_cannot_mend_is_tried_once(serve, answer):
    server = serve(lambda request: answer)
    assert "Failed: " in api_tool(Profile(request={"url": server.url}))()
    assert len(server.seen) == 1
