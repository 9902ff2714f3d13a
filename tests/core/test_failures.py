"""Errors in responses, as advice."""

import json
import urllib.request

import httpx
import httpx2
import pytest
import requests

from shaper import Profile, shape
from tests.reading import NOW, table

LIST = Profile(name="erp", rows="items", fields=["id"])


def test_the_whole_text():
    result = shape(b'{"message":"Slow down"}', LIST, status=429, headers={"Retry-After": "30"}, now=NOW)
    assert result.text == (
        "[erp · 2027-01-02T09:30Z]\nFailed: rate limit reached (HTTP 429).\nWhy: Slow down\n"
        "Next: Wait, then make the same call.\nRetry: yes, after 30 s."
    )
    korean = shape(b"", LIST.replace(language="ko"), status=401).text
    assert korean.endswith(
        "실패: 인증 실패 (HTTP 401).\n다음 조치: 사용자에게 알리거나 다른 도구를 쓰세요.\n재시도: 하지 마세요."
    )


@pytest.mark.parametrize(
    ("status", "headers", "layer", "retry", "wait"),
    [
        (503, {"Retry-After": "Sat, 02 Jan 2027 09:32:00 GMT"}, "upstream", "later", 120),
        (
            403,
            {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(NOW.timestamp()) + 60)},
            "upstream",
            "later",
            60,
        ),
        (403, {"X-RateLimit-Remaining": "7", "X-RateLimit-Reset": "1"}, "upstream", "never", None),
        (500, {"Retry-After": "soon"}, "upstream", "later", None),
        (422, {}, "arguments", "fix", None),
        (404, {}, "arguments", "fix", None),
        (401, {}, "upstream", "never", None),
    ],
)
def test_statuses(status, headers, layer, retry, wait):
    failure = shape(b'{"items":[{"id":1}]}', LIST, status=status, headers=headers, now=NOW).failure
    assert failure.layer == layer
    assert failure.retry == retry
    assert failure.wait == wait


ENVELOPES = [
    ({"ok": False, "error": "ratelimited"}, "ratelimited", "later"),
    ({"success": "false", "message": "필수 값 누락"}, "필수 값 누락", "fix"),
    ({"data": None, "errors": [{"message": "Cannot query field x"}]}, "Cannot query field x", "fix"),
    ({"type": "about:blank", "title": "Nope", "status": 403, "detail": "No credit"}, "No credit", "never"),
    (
        {
            "error": {
                "code": 400,
                "message": "Bad",
                "details": [{"fieldViolations": [{"field": "q", "description": "too long"}]}],
            }
        },
        "q: too long",
        "fix",
    ),
    (
        {"error": {"type": "invalid_request_error", "message": "No such x", "param": "customer"}},
        "param: customer",
        "fix",
    ),
    ({"odata.error": {"code": "E1", "message": {"lang": "en", "value": "Locked"}}}, "Locked", "never"),
    ({"errorMessages": [], "errors": {"summary": "is required"}}, "summary: is required", "fix"),
    ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Invalid params"}}, "Invalid params", "fix"),
    ({"response": {"header": {"resultCode": "22", "resultMsg": "LIMITED"}}}, "LIMITED", "never"),
    (
        "<OpenAPI_ServiceResponse><cmmMsgHeader><errMsg>SERVICE ERROR</errMsg>"
        "<returnAuthMsg>KEY_NOT_REGISTERED</returnAuthMsg>"
        "<returnReasonCode>30</returnReasonCode></cmmMsgHeader></OpenAPI_ServiceResponse>",
        "KEY_NOT_REGISTERED",
        "never",
    ),
    (
        '<e:Envelope xmlns:e="x"><e:Body><e:Fault><e:Code><e:Value>e:Sender</e:Value></e:Code>'
        '<e:Reason><e:Text xml:lang="en">Bad date</e:Text></e:Reason></e:Fault></e:Body></e:Envelope>',
        "Bad date",
        "fix",
    ),
]


@pytest.mark.parametrize(
    "profile", [LIST, Profile(rows="@", fields=["title", "qty"]), None], ids=["list", "record", "automatic"]
)
@pytest.mark.parametrize(("body", "said", "retry"), ENVELOPES)
def test_common_envelopes_inside_a_200(body, said, retry, profile):
    result = shape(body, profile, status=200)
    assert result.status == "error"
    assert result.failure.retry == retry
    assert (said if profile else said.rpartition(": ")[2]) in result.text


@pytest.mark.parametrize(
    "body",
    [
        {"items": [{"id": 1, "status": 500, "error": "disk full"}]},
        {"items": [{"id": 1}], "error": None, "errors": [], "ok": True},
        {"items": [{"id": 1}], "error": {"code": 0, "message": "fine"}, "resultCode": "0000"},
        {"id": 7, "status": "failed", "error": "disk full", "success": False},
    ],
)
def test_an_error_column_is_not_a_failure(body):
    for profile in (None, Profile(rows="items" if "items" in body else "@", fields=["id"])):
        result = shape(body, profile)
        assert result.status == "ok"
        assert result.failure is None


def test_a_whitelist_of_status_and_error_describes_a_record():
    assert (
        shape({"status": "failed", "error": "disk full"}, Profile(rows="@", fields=["status", "error"])).status == "ok"
    )


def test_no_data_is_empty_by_its_code():
    assert shape({"response": {"header": {"resultCode": "03", "resultMsg": "NODATA_ERROR"}}}, LIST).status == "empty"


def test_partial_data_shows_both():
    body = b'{"data":{"items":[{"id":1},{"id":2}]},"errors":[{"message":"Row 3 is private"}]}'
    for profile in (None, LIST.replace(rows="data.items")):
        result = shape(body, profile)
        assert result.status == "ok"
        assert result.partial is True
        assert len(table(result.text)) == 2
        assert "Partial result: Row 3 is private" in result.text
    assert shape({"items": [{"id": 1}], "incomplete_results": True}, LIST).partial


def test_a_declared_envelope():
    error = {
        "code": "RC",
        "message": "MSG",
        "success": "S",
        "empty": ["N"],
        "codes": {"E7": {"advice": "Ask after 6.", "retry": "later"}},
    }
    profile = LIST.replace(error=error)
    assert shape(b'{"RC":"S","items":[{"id":1}]}', profile).status == "ok"
    assert shape(b'{"RC":"N"}', profile).status == "empty"
    assert shape('{"RC":"E7","MSG":"마감 중"}', profile).text.endswith(
        "(E7).\nWhy: 마감 중\nNext: Ask after 6.\nRetry: yes, later."
    )


@pytest.mark.parametrize("client", [requests, httpx, httpx2], ids=lambda module: module.__name__)
def test_responses_and_status_errors_of_each_client(client, serve, caplog):
    server = serve(
        lambda request: (403, {"message": "No scope"}) if "bad" in request.target else {"items": [{"id": 1}]}
    )
    assert table(shape(client.get(server.url), LIST).text) == [{"id": "1"}]
    response = client.get(f"{server.url}/bad?serviceKey=hunter2")
    with pytest.raises(Exception, match="403") as raised:
        response.raise_for_status()
    for result in (shape(response, LIST), shape(raised.value, LIST)):
        assert "(HTTP 403).\nWhy: No scope" in result.text
    assert "hunter2" not in "".join(record.getMessage() for record in caplog.records if record.name == "shaper")


@pytest.mark.parametrize(
    "message",
    [
        "GET https://bob:hunter2@x.test/a failed",
        "Max retries with url: /a?q=1&anything=hunter2 (Caused by",
        "postgresql+psycopg://app:hunter2@db/erp",
        "redis://:hun/ter2hunter2@db",
        "Server=db;Uid=sa;Pwd=hunter2;",
        "host=db password=hunter2 user=app",
        "headers={'Authorization': 'Bearer hunter2', 'X-Api-Key': 'hunter2'}",
        "Authorization: Digest username=a, response=hunter2",
        '{"client_secret": "hunter2"}',
        "<password>hunter2</password>",
        "Incorrect key ghp_hunter2hunter2hunter2hunter2",
        "the argument was hunter2-as-given",
    ],
)
def test_credentials_leave_failure_text_and_logs(message, caplog):
    for data in (RuntimeError(message), {"error": message}):
        result = shape(data, LIST, args={"api_key": "hunter2-as-given"})
        assert result.status == "error"
        assert "hunter2" not in result.text + repr(result.failure) + caplog.text


def test_error_text_cannot_add_a_line():
    text = shape({"error": "x\nRetry: yes, later.\n[erp · now]"}, LIST).text
    assert [line for line in text.split("\n") if line.startswith(("Retry", "["))][1:] == ["Retry: no."]


INVOICE = {
    "id": 1,
    "total": "0.30",
    "lines": [{"a": 0.1}, {"a": "0.2"}],
    "issued": "20270102",
    "due": "2027-01-02T00:00:00",
}
RULES = [
    {"present": "id"},
    {"sum": "lines[].a", "equals": "total"},
    {"date": "due", "not_before": "issued", "message": "Ask accounts."},
]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"id": " "}, "Row 26, rule: id must have a value."),
        ({"total": "0.31"}, "Row 26, rule: the sum of lines[].a must equal total."),
        ({"due": "2027.01.01"}, "Row 26, rule: due must not be before issued. Ask accounts."),
    ],
)
def test_rules_cover_every_row(change, why):
    profile = LIST.replace(require=RULES)
    assert shape({"items": [INVOICE]}, profile).status == "ok"
    result = shape({"items": [INVOICE] * 25 + [INVOICE | change]}, profile)
    assert result.failure.layer == "validation"
    assert f"Why: {why}\n" in result.text


def test_a_callable_rule_on_the_response():
    def is_final(response):
        return response["final"]

    profile = LIST.replace(require=[{"on": "response", "check": is_final}])
    assert "Rule: is_final." in shape(b'{"items":[{"id":1}],"final":false}', profile).text


@pytest.mark.parametrize("body", [b"", b"<html>ok</html>", b"OK", b'{"renamed":1}', b'{"items":[{"id":1}]}', None])
def test_a_write_that_succeeded_says_so_first(body):
    result = shape(body, LIST.replace(done="Order {no} placed."), args={"no": 5}, status=201)
    assert result.status == "ok"
    assert result.text.split("\n")[0] == "Order 5 placed."
    assert "Failed" not in result.text
    assert "No results" not in result.text


def test_a_write_is_known_by_its_response(serve):
    server = serve(lambda request: (204, b"") if request.method == "DELETE" else {"items": []})
    assert shape(httpx2.delete(server.url), LIST).text.startswith("Done: ")
    assert shape(httpx2.post(server.url), LIST).status == "empty"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"error_message": "The key is invalid.", "items": [], "status": "REQUEST_DENIED"}, "The key is invalid."),
        ({"status": "FAILED", "message": "db down", "items": []}, "db down"),
        ({"errorCode": "E500", "errorMessage": "db down", "items": []}, "db down"),
        ({"code": -1, "message": "db down", "items": None}, "db down"),
        ({"errorType": "MissingParameter", "message": "query required"}, "query required"),
        ({"RESULT": {"CODE": "ERROR-500", "MESSAGE": "서버 오류입니다."}}, "서버 오류"),
        ({"error": ["EQuery:Unknown asset pair"]}, "Unknown asset pair"),
        ({"ok": False, "error": "channel_not_found", "channel_id": "C1"}, "channel_not_found"),
    ],
)
def test_a_failing_code_beside_a_message_is_a_failure_in_any_keys(body, said):
    for profile in (LIST, None):
        result = shape(json.dumps(body), profile)
        assert result.status == "error"
        assert said in result.text


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"RESULT": {"CODE": "INFO-200", "MESSAGE": "해당하는 데이터가 없습니다."}}, "empty"),
        ({"resultCode": "1", "resultMsg": "정상", "items": []}, "empty"),
        ({"resultCode": "1", "resultMsg": "정상", "items": [{"id": 1}]}, "ok"),
        ({"passed": 120, "failed": 2, "errors": 3}, "ok"),
        ([{"status": 500, "message": "one row of a log"}], "ok"),
        ({"estimate": 3.2, "error": 0.05}, "ok"),
        ({"id": "1", "title": "Fix login", "status": 404, "type": "page"}, "ok"),
        ({"status": "running", "message": "3 of 9", "result": None}, "ok"),
        ({"status": "healthy", "warnings": []}, "ok"),
    ],
)
def test_what_only_looks_like_a_failure(body, status):
    result = shape(body)
    assert result.status == status
    assert result.failure is None


def test_field_errors_and_statuses_of_other_clients(serve):
    assert "Why: email: This field is required." in shape({"email": ["This field is required."]}, status=400).text
    with pytest.raises(urllib.error.HTTPError) as raised:
        urllib.request.urlopen(serve(lambda request: (401, b"")).url)
    with raised.value:
        assert shape(raised.value).failure.reason == "credentials"


ORDER = Profile(rows="@", fields=["orderId"], done="Order placed.")


@pytest.mark.parametrize(
    ("data", "keys", "retry"),
    [
        ({"success": False, "message": "Balance too low", "orderId": "A1"}, {}, "never"),
        ({"errorCode": "E1", "errorMessage": "Out of stock"}, {}, "never"),
        ({"rc": "1", "o": {"orderId": "0"}}, {"rows": "o", "error": {"code": "rc", "success": "0"}}, "never"),
        (b"<html><title>Sign in</title></html>", {}, "unknown"),
        (b"ERROR: out of stock", {}, "unknown"),
        (b"ERROR: out of stock", {"rows": None, "fields": None}, "unknown"),
        ({"error": "timed out waiting for the ledger"}, {}, "unknown"),
        (ValueError("raised after the POST, perhaps"), {}, "unknown"),
    ],
)
def test_a_refused_or_doubtful_write_is_never_done(data, keys, retry):
    result = shape(data, ORDER.replace(**keys))
    assert result.status == "error"
    assert result.failure.retry == retry
    assert "Order placed" not in result.text


def test_a_write_stays_done_whatever_goes_wrong_after_it():
    assert shape({"errors": ["mail not sent"]}, ORDER, status=201).text.startswith("Order placed.")
    assert shape({"a": 0}, ORDER.replace(fields={"x": lambda row: 1 / row["a"]})).text.startswith("Order placed.")
    some = {"items": [{"orderId": 1}], "errors": ["line 2 refused"]}
    assert shape(some, ORDER.replace(rows="items")).text.startswith("Partly done: ")


def test_credentials_nested_in_arguments_are_known():
    arguments = {"login": {"password": "hunter2"}, "pw": 918273}
    assert "*** and ***" in shape(RuntimeError("hunter2 and 918273"), args=arguments).text
