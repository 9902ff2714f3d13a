"""A verdict adds lines to a body, and never takes its place."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, api_tool, result_reader, shape, shaped
from tests.tools.held import handle_in

NONE = Profile(label=False)
LIST = Profile(rows="items", fields=["id"], label=False)


def sent(body, profile=NONE, **given):
    return shape(body if isinstance(body, str) else json.dumps(body, ensure_ascii=False), profile, **given)


def assert_is_data(body, *values):
    result = sent(body)
    assert result.status == "ok"
    assert result.failure is None
    assert "No results" not in result.text
    assert "No rows" not in result.text
    assert [value for value in values if value not in result.text] == []


def test_an_element_with_a_code_deep_in_xml_is_data():
    xml = '<a><b><c><d><e code="002b0202">Expired Authenticator.</e></d></c></b></a>'
    assert_is_data(xml, "002b0202", "Expired Authenticator.")


@pytest.mark.parametrize(
    "body",
    [
        {"statusCode": "DL01", "message": "Delivered"},
        {"resultCode": "A7", "resultMsg": "배송 완료"},
        {"code": 1000, "message": "Command completed."},
        {"status": "3", "msg": "In transit"},
        {"code": "E100", "description": "Curcumin"},
        {"code": "503", "description": "Portland"},
        {"code": "B2", "message": "Delivery attempt failed"},
    ],
    ids=str,
)
def test_a_code_that_is_not_plainly_a_failure_is_data(body):
    assert_is_data(body, *map(str, body.values()))


@pytest.mark.parametrize("key", ["id", "sku", "ref", "tracking", "invoiceNo", "송장"])
@pytest.mark.parametrize(
    "rest",
    [
        {"status": "failed", "message": "Card expired"},
        {"status": "failed", "message": "Card expired", "tags": []},
        {"code": 404, "message": "Card expired"},
        {"error": "Card expired"},
    ],
    ids=str,
)
def test_a_record_that_failed_is_a_record_whatever_its_key_is_called(key, rest):
    assert_is_data({key: "A1", **rest}, "A1", "Card expired")


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ({"data": {"Detail": {"Id": "p-1", "Name": "x"}, "Tags": [], "Budgets": []}}, "p-1"),
        ({"result": {"id": "r-1"}, "success": True, "errors": [], "messages": []}, "r-1"),
        ({"limits": {"rate": [], "absolute": {"maxTotalBackups": 17}}}, "17"),
        ({"balance": 250, "items": []}, "250"),
        ({"description": "A widget", "items": []}, "A widget"),
        ({"results": [], "facets": [{"name": "red", "count": 0}]}, "red"),
    ],
    ids=str,
)
def test_an_empty_list_beside_other_data_is_not_no_results(body, value):
    assert_is_data(body, value)


@pytest.mark.parametrize(
    "body",
    [
        {"items": []},
        {"count": 0, "next": None, "results": []},
        {"object": "list", "data": [], "has_more": False, "url": "/v1/customers"},
        {"status": "ok", "requestId": "r-1", "meta": {"page": 1}, "data": []},
    ],
    ids=str,
)
def test_an_empty_list_with_nothing_else_is_no_results(body):
    result = sent(body)
    assert result.status == "empty"
    assert result.text.startswith("No results.")


def test_words_around_a_body_with_empty_lists_are_kept():
    assert_is_data('The cache is stale.\n{"balance": 250, "items": []}', "250", "The cache is stale.")


def test_a_source_that_says_it_found_nothing_is_shown_saying_so():
    result = sent({"RESULT": {"CODE": "INFO-200", "MESSAGE": "해당하는 데이터가 없습니다."}})
    assert result.status == "empty"
    assert "INFO-200" in result.text


def test_words_that_are_not_plain_are_shown_once():
    text = sent({"status": "DEGRADED", "message": "Index is rebuilding", "items": []}).text
    assert "No rows came back." in text
    assert text.count("Index is rebuilding") == 1


@pytest.mark.parametrize("profile", [NONE, LIST], ids=["none", "whitelist"])
@pytest.mark.parametrize("status", [None, 200, 500])
def test_an_xml_error_keeps_its_words(profile, status):
    xml = "<Error><Number>-2147</Number><Description>Not on this server.</Description></Error>"
    result = sent(xml, profile, status=status)
    assert result.status == "error"
    assert result.text.count("Not on this server.") == 1


@pytest.mark.parametrize("keys", [{}, {"rows": "items", "fields": ["id"]}], ids=["none", "whitelist"])
@pytest.mark.parametrize(
    ("body", "said"),
    [
        (
            {"status": 500, "code": "INFO-200", "message": "해당하는 데이터가 없습니다.", "total": 0},
            "데이터가 없습니다",
        ),
        ({"code": 503, "message": "The books are closed"}, "The books are closed"),
        ({"error": {"code": 429, "message": "The seat is taken"}}, "The seat is taken"),
        ({"response": {"header": {"resultCode": "02", "resultMsg": "DB_ERROR"}}}, "DB_ERROR"),
    ],
)
def test_a_number_inside_a_200_starts_no_retry(serve, body, said, keys):
    server = serve(lambda request: body)
    text = api_tool(Profile(request={"url": server.url}, **keys))()
    assert len(server.seen) == 1
    assert said in text
    assert "Retry: yes" not in text


@pytest.mark.parametrize("status", [400, 409])
def test_a_refusal_is_not_blamed_on_the_arguments(status):
    text = sent({"message": "The order is already shipped."}, LIST, status=status).text
    assert text.startswith(f"Failed: the request was refused (HTTP {status}).\nWhy: The order is already shipped.")
    assert "Correct the arguments" not in text


def test_an_errors_body_stands_between_the_verdict_and_the_advice():
    body = {"message": "Out of stock", "available": 3, "restock": "2027-02-01"}
    first, *shown, step, retry = sent(body, status=422).text.split("\n")
    assert first == "Failed: the arguments were not accepted (HTTP 422)."
    assert [value for value in map(str, body.values()) if "".join(shown).count(value) != 1] == []
    assert step.startswith("Next: ")
    assert retry.startswith("Retry: ")


def test_a_body_that_is_only_a_message_is_given_as_the_reason():
    assert "\nWhy: Slow down\nNext: " in sent({"message": "Slow down"}, status=429).text


@pytest.mark.parametrize(
    ("body", "given", "said"),
    [
        ("Traceback:\n  line 7\nKeyError: sku", {"status": 500}, "KeyError: sku"),
        (
            "<html><title>Down</title><body><p>Back at 6</p><script>x()</script></body></html>",
            {"status": 503},
            "Back at 6",
        ),
        ('{"items": [{"id": "A-17"}, {"id', {}, "A-17"),
        ({"renamed": [{"id": "A-17"}]}, {"profile": NONE.replace(rows="items")}, "A-17"),
    ],
    ids=["text", "html", "broken", "changed"],
)
def test_a_body_that_is_not_as_expected_is_shown(body, given, said):
    result = sent(body, **given)
    assert result.status == "error"
    assert said in result.text


def test_a_long_message_beside_rows_is_said_once():
    message = "Resource not accessible by this integration"
    result = sent({"data": {"items": [{"id": 1}, {"id": 2}]}, "errors": [{"message": message}]})
    assert result.partial
    assert result.text.count(message) == 1


def test_rows_that_came_before_a_generator_raised_are_shown():
    def rows():
        yield {"id": "A-17"}
        raise TimeoutError

    result = shape(rows(), NONE)
    assert result.failure.reason == "timeout"
    assert "A-17" in result.text


def test_a_broken_rule_still_withholds_the_response():
    assert "A-17" not in sent({"items": [{"id": "A-17"}]}, NONE.replace(require=[{"present": "no"}])).text


LONG = {"message": "Some lines are wrong", "lines": [{"n": n, "problem": f"no item X-{n}"} for n in range(3000)]}


def test_a_long_errors_body_is_cut_and_held():
    store = MemoryStore()
    result = sent(LONG, status=422, store=store)
    assert result.status == "error"
    assert result.cut
    assert result.text.count("Some lines are wrong") == 1
    assert "X-2999" in result_reader(store)(handle_in(result.text), sql="select problem from t where n = 2999")


def test_a_tool_holds_an_errors_body_when_it_warns_of_repeats():
    store = MemoryStore()
    tool = shaped(NONE, store=store)(lambda: {"ok": False, "error": LONG})
    text = [tool() for _ in range(3)][-1]
    assert "3 times in a row" in text
    assert "X-2999" in result_reader(store)(handle_in(text), search="X-2999")


@given(budget=st.integers(80, 3000), as_text=st.booleans())
def test_the_budget_holds_and_the_verdict_survives_it(budget, as_text):
    body = {**LONG, "lines": LONG["lines"][:150]}
    text = sent(f"Oops\n{body}\nBye" if as_text else body, NONE.replace(max_bytes=budget), status=500).text
    assert len(text.encode()) <= budget
    assert text.startswith("Failed: ")


def test_an_errors_body_is_masked_as_strictly_as_a_log():
    body = {"url": "/a?anything=hunter2", "sent": {"value": 918273, "note": "as-given"}, "password": "swordfish"}
    store = MemoryStore()
    result = sent(body | LONG, status=400, args={"pw": 918273, "api_key": "as-given"}, store=store)
    held = store.get(handle_in(result.text)).decode()
    assert [each for each in ("hunter2", "918273", "as-given", "swordfish") if each in result.text + held] == []


@pytest.mark.parametrize("number", ["900101-1234567", "4111 1111 1111 1111"])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"message": "No customer NUMBER"}, 400),
        ({"message": "Invalid", "errors": [{"field": "no", "message": "NUMBER is taken"}]}, 422),
        ({"error": {"code": "NUMBER", "message": "Unknown"}}, 200),
        ({"items": [{"id": 1}], "errors": ["NUMBER was skipped"]}, 200),
        ({"items": [], "status": "HELD", "message": "NUMBER is under review"}, 200),
        ({"NUMBER": 1}, 200),
        ("No customer NUMBER", 200),
        ('Warning: partial rows for 고객NUMBER.\n{"items": [{"id": 1}]}', 200),
    ],
    ids=str,
)
def test_no_personal_number_passes_beside_a_whitelist(body, status, number):
    result = sent((body if isinstance(body, str) else json.dumps(body)).replace("NUMBER", number), LIST, status=status)
    assert number not in result.text + repr(result.failure)


def test_a_whitelisted_number_is_shown():
    assert "900101-1234567" in sent({"items": [{"id": "900101-1234567"}]}, LIST).text


@pytest.mark.parametrize("keys", [{}, {"rows": "items", "fields": ["id"]}], ids=["none", "whitelist"])
def test_a_login_that_echoes_its_password_with_escapes_does_not_leak_it(serve, monkeypatch, caplog, keys):
    monkeypatch.setenv("ERP_PASSWORD", "hunterä2swordfish")
    server = serve(lambda request: (401, {"message": f"Refused {json.dumps(json.loads(request.body)['p'])}"}))
    login = {"type": "login", "url": f"{server.url}/login", "body": {"p": "${ERP_PASSWORD}"}}
    text = api_tool(Profile(request={"url": server.url}, auth=login, **keys))()
    assert "Refused" in text
    assert "swordfish" not in text + caplog.text


@pytest.mark.parametrize("keys", [{}, {"rows": "items", "fields": ["id"]}], ids=["none", "whitelist"])
def test_a_token_echoed_in_base64_is_masked(serve, monkeypatch, caplog, keys):
    monkeypatch.setenv("ERP_TOKEN", "correct-horse-battery")
    echoed = base64.b64encode(b"correct-horse-battery").decode()
    server = serve(lambda request: (403, {"message": f"Refused {echoed}", "seen": echoed}))
    text = api_tool(Profile(request={"url": server.url}, auth={"type": "bearer", "token": "${ERP_TOKEN}"}, **keys))()
    assert "Refused ***" in text
    assert echoed[:12] not in text + caplog.text


WORDS = """error errors Error message msg status code ok success resultCode header response details field id items data
    title type timed_out _shards Envelope Body Fault #text errYn state loc"""
KEYS = st.sampled_from(WORDS.split())
SCALARS = st.sampled_from([None, True, False, 0, 1, -1, 500, 1.5, "", "Y", "03", "failed", "OK", "It went wrong"])
BODIES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@given(body=st.dictionaries(KEYS, BODIES, max_size=4), status=st.sampled_from([None, 201, 202, 400, 500]))
def test_no_body_is_lost_under_any_verdict(body, status):
    body |= {"kept": "A-17"}
    for profile in (NONE, NONE.replace(done="Placed."), NONE.replace(rows="items")):
        assert "A-17" in sent(body, profile, status=status).text
    for profile in (LIST, LIST.replace(rows="@", done="Placed.")):
        assert "A-17" not in sent(body, profile, status=status).text
