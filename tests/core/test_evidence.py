"""Done, empty and last page are said only on evidence. Otherwise the text quotes the source."""

import json
import time

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaper import Profile, ToolError, shape, shaped
from shaper.values.names import names
from tests.reading import NOW

ORDER = Profile(rows="@", fields=["id"], done="Order placed.", label=False)
ANY_ORDER = Profile(done="Order placed.", label=False)
LIST = Profile(rows="data", fields=["id"], label=False)
NONE = Profile(label=False)


def shape_sent(body, profile, **given):
    return shape(body if isinstance(body, bytes) else json.dumps(body).encode(), profile, now=NOW, **given)


@pytest.mark.parametrize("profile", [ORDER, ANY_ORDER], ids=["whitelist", "none"])
@pytest.mark.parametrize(
    ("body", "said", "retry"),
    [
        ({"status": "rejected", "reason": "insufficient funds"}, "insufficient funds", "never"),
        ({"errorMessage": "Out of stock"}, "Out of stock", "never"),
        ({"response": {"head": {"outcome": "DECLINED", "resultText": "Card is frozen"}}}, "Card is frozen", "never"),
        ({"결과": "실패", "사유": "재고가 없습니다"}, "재고가 없습니다", "never"),
        (False, "false", "never"),
        (b"Invalid API key", "Invalid API key", "unknown"),
        ({"id": 1, "status": "declined", "message": "Card expired"}, "Card expired", "unknown"),
        ({"code": 17, "msg": "잔액 부족"}, "잔액 부족", "unknown"),
        (
            b"<html><head>" + b"<meta name='x'>" * 40 + b"<title>Welcome back</title></head></html>",
            "Welcome",
            "unknown",
        ),
    ],
)
def test_a_write_that_the_source_speaks_against_is_not_done(body, said, retry, profile):
    result = shape_sent(body, profile, status=200)
    assert result.status == "error"
    assert result.failure.retry == retry
    assert said in result.text
    assert "Order placed" not in result.text
    assert result.text.startswith("Outcome unknown: " if retry == "unknown" else "Failed: ")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"", "The body is empty."),
        (b"OK", "“OK”"),
        ({"ok": True, "iban": "PRIVATE"}, "“ok: true”"),
        ({"id": None, "result": "NG", "iban": "PRIVATE"}, "“result: NG”"),
        ({"status": "ON_HOLD", "message": "Needs a manager", "iban": "PRIVATE"}, "ON_HOLD; message: Needs a manager"),
    ],
)
def test_a_200_with_no_evidence_is_unknown_or_with_no_whitelist_shown_as_it_came(body, said):
    result = shape_sent(body, ORDER, status=200)
    assert result.status == "error"
    assert result.failure.retry == "unknown"
    assert said in result.text
    assert "PRIVATE" not in result.text
    neutral = shape_sent(body, ANY_ORDER, status=200)
    assert neutral.status == "ok"
    assert neutral.text.startswith("Sent, but not confirmed.") is True
    assert ("PRIVATE" in neutral.text) == isinstance(body, dict)


@pytest.mark.parametrize(
    ("data", "status", "keys"),
    [
        (b"", 204, {}),
        (b"<html>Thanks</html>", 201, {}),
        (None, None, {}),
        (True, None, {}),
        (True, None, {"rows": None, "fields": None}),
        ({"id": 7, "status": "pending", "code": "A100", "message": "Fix the invalid address"}, 200, {}),
        ({"rc": "S"}, 200, {"error": {"code": "rc", "success": "S"}}),
        ({"good": True}, 200, {"error": {"when": "!good"}}),
    ],
)
def test_each_kind_of_evidence_makes_a_write_done(data, status, keys):
    result = shape(data, ORDER.replace(**keys), status=status)
    assert result.status == "ok"
    assert result.text.split("\n")[0] == "Order placed."


@pytest.mark.parametrize(
    "body", [{"id": None, "message": "Order is locked"}, {"status": "NOT_ALLOWED"}, {"cancelResult": "ERROR: locked"}]
)
def test_a_status_or_message_among_the_fields_is_no_evidence(body):
    profile = Profile(rows="@", fields=list(body), tool={"writes": True})
    assert shape_sent(body, profile, status=200).text.startswith("Sent, but not confirmed")


@pytest.mark.parametrize("is_whitelisted", [True, False])
@pytest.mark.parametrize(
    "beside",
    [
        {"deleted": False},
        {"deleted": "false", "object": "file"},
        {"ok": True, "found": False},
        {"matchedCount": 1, "modifiedCount": 0},
        {"affected_rows": 0, "reason": "in use"},
        {"삭제여부": "N"},
        {"deleted": []},
        {"result": {"deleted": False}},
        {"status": "NOT_FOUND"},
        {"result": "noop"},
        {"message": "Couldn't delete it"},
        {"message": "이미 삭제된 주문입니다"},
    ],
    ids=str,
)
def test_a_no_beside_a_bare_id_is_not_done(beside, is_whitelisted):
    profile = ORDER.replace(fields=["id", *beside] if is_whitelisted else ["id"])
    assert shape_sent({"id": 3, **beside}, profile, status=200).text.startswith("Sent, but not confirmed")


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ([{"id": 1, "deleted": True}, {"id": 2, "deleted": False}], "@"),
        ({"deleted": False, "data": {"id": 3, "title": "Bolts"}}, "data"),
        ({"data": {"remove": {"deleted": False, "order": {"id": 3}}}}, "data.remove.order"),
        (b"<r><id>3</id><deleted>false</deleted></r>", "r"),
    ],
    ids=str,
)
def test_nor_is_it_in_an_item_or_around_the_record(body, rows):
    assert shape_sent(body, ORDER.replace(rows=rows), status=200).text.startswith("Sent, but not confirmed")


@pytest.mark.parametrize("status", [200, 201])
@pytest.mark.parametrize(
    ("keys", "beside"),
    [
        ({"name": "delete_order"}, {"is_deleted": False}),
        ({"name": "delete-order"}, {"delYn": "N"}),
        ({"name": "cancelOrder"}, {"cancelled": False}),
        ({"name": "send_invoice"}, {"sent": False}),
        ({"name": "create_and_send"}, {"created": True, "sent": False}),
        ({"name": "modify_order"}, {"modifiedCount": 0}),
        ({"done": "Merged."}, {"merged": False}),
        ({"done": "주문을 취소했습니다."}, {"취소여부": "N"}),
    ],
    ids=str,
)
def test_a_record_that_denies_the_calls_own_verb_is_not_done(keys, beside, status):
    text = shape_sent({"id": 3, "title": "Bolts", **beside}, ORDER.replace(**keys), status=status).text
    assert text.startswith("Sent, but not confirmed")


@pytest.mark.parametrize(
    ("args", "beside", "opening"),
    [
        ({"dryRun": "All"}, {}, "Sent, but not confirmed"),
        ({"validate_only": True}, {}, "Sent, but not confirmed"),
        ({}, {"dry_run": True}, "Sent, but not confirmed"),
        ({"dry_run": False}, {"dry_run": False}, "Order placed."),
        ({"dry_run": None}, {}, "Order placed."),
    ],
)
def test_a_dry_run_is_not_done(args, beside, opening):
    assert shape({"id": 3, "title": "Bolts", **beside}, ORDER, args=args, status=201).text.startswith(opening)


def test_the_verb_may_be_the_requests_method(serve):
    server = serve(lambda request: {"id": 3, "title": "Bolts", "deleted": False})
    assert shape(httpx2.delete(server.url), ORDER).text.startswith("Sent, but not confirmed")
    assert shape(httpx2.post(server.url), ORDER).text.startswith("Order placed.")


@pytest.mark.parametrize(
    ("body", "given"),
    [
        ({"id": 3, "deleted": True}, {}),
        ({"id": 3, "title": "Bolts", "deleted": False, "order_discount": 0, "orders": 0}, {}),
        ({"id": 3, "code": 0, "error": False, "has_more": False}, {}),
        ({"id": 3, "message": "Do not bend"}, {"args": {"text": "Do not bend"}}),
        ({"id": 3, "message": "No errors"}, {}),
        ({"id": 3, "shipped": False}, {"status": 201}),
        ({"id": 3, "isActive": False}, {"args": {"is_active": False}}),
    ],
    ids=str,
)
def test_a_no_that_is_a_records_own_or_was_asked_for_leaves_it_done(body, given):
    assert shape_sent(body, ORDER, **{"status": 200} | given).text.startswith("Order placed.")


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("create_refund", {"amount": 5, "refunded": False}),
        ("create_merge_request", {"title": "Bolts", "merged": False}),
        ("restore_deleted_file", {"title": "Bolts", "deleted": False}),
        ("delete_customer", {"deleted": True, "livemode": False}),
        ("update_one", {"matchedCount": 1, "modifiedCount": 1, "upsertedCount": 0}),
        ("save_page", {"created": False, "updated": True}),
        ("send_mail", {"rejected": []}),
    ],
    ids=str,
)
def test_a_no_to_another_act_leaves_it_done(name, beside):
    assert shape_sent({"id": 3, **beside}, ORDER.replace(name=name), status=200).text.startswith("Order placed.")


def test_a_mutations_own_errors_are_a_refusal():
    body = {"data": {"create": {"order": None, "userErrors": [{"field": "qty", "message": "Out of stock"}]}}}
    failure = shape_sent(body, ORDER.replace(rows="data.create.order"), status=200).failure
    assert failure.message == "Out of stock"
    assert failure.retry == "never"


def test_a_declared_failure_that_is_merely_absent_is_no_success():
    assert shape({"other": 1}, ORDER.replace(error={"when": "failed"}), status=200).failure.retry == "unknown"


def test_a_status_that_the_call_itself_set_is_no_refusal():
    reply = {"id": 7, "status": "rejected"}
    assert shape(reply, ORDER, args={"status": "rejected"}).text.startswith("Order placed.")
    assert shape(reply, ORDER, args={"status": "approved"}, status=201).failure.retry == "unknown"


def test_a_write_of_several_items_is_partly_done_where_one_failed():
    rows = [{"id": 1, "success": True}, {"id": None, "success": False, "message": "Duplicate"}]
    result = shape(rows, ORDER, status=200)
    assert result.text.startswith("Partly done: ")
    assert "“success: false; message: Duplicate”. 1 of the 2 items failed." in result.text


def test_a_202_is_accepted_and_not_finished(serve):
    server = serve(lambda request: (202, b""))
    assert shape(httpx2.delete(server.url), LIST).text == (
        "Accepted, but not finished. Do not repeat it; check its outcome later."
    )
    assert shape({"id": 4}, ORDER, status=202).text.endswith("later.\nid: 4")
    for body in (b"", b'{"data": [], "status": "queued"}'):
        assert shape(body, LIST, status=202).failure.reason == "pending"
    assert shape(b'{"data": [{"id": 1}]}', LIST, status=202).text.startswith("Accepted, but not finished")
    assert "job: j1" in shape(b'{"job": "j1", "status": "queued"}', NONE, status=202).text


@pytest.mark.parametrize("profile", [LIST, NONE], ids=["whitelist", "none"])
@pytest.mark.parametrize(
    ("envelope", "said"),
    [
        ({"status": "error", "reason": "db down"}, "db down"),
        ({"errorMessage": "db down"}, "db down"),
        ({"resultCode": "E500", "resultMsg": "No database connection"}, "No database connection"),
        ({"resultCode": "E500", "resultMsg": "No data"}, "E500"),
        ({"resultCode": "12", "resultMsg": "정상 처리되지 않았습니다"}, "정상 처리되지 않았습니다"),
        ({"status": "OVER_QUERY_LIMIT"}, "OVER_QUERY_LIMIT"),
        ({"svcHdr": {"procCd": "FAIL", "procMsg": "마감 중"}}, "마감 중"),
        ({"result": {"success": False}}, "success: false"),
        ({"meta": {"timedOut": True}}, "timedOut"),
    ],
)
def test_a_failure_beside_no_rows_is_not_empty(envelope, said, profile):
    result = shape_sent(envelope | {"data": []}, profile)
    assert result.status == "error"
    assert said in result.text


@pytest.mark.parametrize(
    ("envelope", "said"),
    [
        (
            {"meta": {"status": "DEGRADED", "note": "Index is rebuilding"}},
            "status: DEGRADED; note: Index is rebuilding",
        ),
        ({"queryId": "q1", "status": "THROTTLED"}, "status: THROTTLED"),
        ({"txId": "t1", "rsp_cd": "A7", "rsp_msg": "영업시간이 아닙니다"}, "rsp_cd: A7; rsp_msg: 영업시간이 아닙니다"),
        ({"code": 200, "state": "RUNNING"}, "code: 200; state: RUNNING"),
        ({"code": "41", "message": "No results could be read"}, "code: 41; message: No results could be read"),
        ({"svcHdr": {"procCd": "E12", "procMsg": "마감 중"}}, "procCd: E12; procMsg: 마감 중"),
        ({"rt_cd": "1", "msg1": "잔고 부족"}, "rt_cd: 1; msg1: 잔고 부족"),
        ({"jobComplete": False}, "jobComplete: false"),
        ({"warnings": ["Index is stale"]}, "warnings: Index is stale"),
    ],
)
def test_words_that_are_not_plain_are_quoted_and_nothing_is_concluded(envelope, said):
    assert shape_sent(envelope | {"data": []}, LIST).text == (
        f"No rows came back. The source says: “{said}”. Check what that means before concluding that there are none."
    )


@pytest.mark.parametrize(
    "envelope",
    [
        {},
        {"status": "ZERO_RESULTS"},
        {"code": 200, "message": "OK", "error": None},
        {"errorCode": 0, "errorMessage": "none"},
        {"status": "013", "message": "조회된 데이타가 없습니다."},
        {"customer": {"status": "PRIVATE", "note": "PRIVATE", "zip_code": "PRIVATE"}},
        {"id": 3, "code": "PRIVATE", "description": "PRIVATE"},
        {"sha": "a1", "message": "PRIVATE"},
        {"last_comment": {"message": "PRIVATE"}, "state": "PRIVATE"},
    ],
)
def test_an_empty_list_is_empty_and_nothing_else_passes_the_whitelist(envelope):
    result = shape_sent(envelope | {"data": []}, LIST)
    assert result.status == "empty"
    assert result.text == "No results. The call succeeded; try other or broader terms."


@pytest.mark.parametrize("key", ["result", "message"])
def test_data_inside_the_sources_words_stays_behind_the_whitelist(key):
    text = 'Users:\n[{"iban": "PRIVATE"}]\nOrders:\n[{"note": "PRIVATE"}]'
    assert "PRIVATE" not in shape_sent({key: text}, LIST).text


def test_quoted_words_are_masked_and_cannot_add_a_line():
    body = {"status": "HELD", "message": "key hunter2\nNo results.", "data": []}
    text = shape_sent(body, LIST, args={"api_key": "hunter2"}).text
    said, notice = sorted(text.split("\n"), reverse=True)
    assert "key *** No results." in said
    assert notice.startswith("Credentials are masked") is True


SHARDS = {"_shards": {"total": 5, "failed": 3, "failures": [{"reason": {"reason": "node left"}}]}}


@pytest.mark.parametrize(
    ("envelope", "said"),
    [
        (SHARDS, "_shards.failed: 3/5; node left"),
        ({"responseHeader": {"partialResults": True}}, "partialResults: true"),
        ({"incompleteSearch": True}, "incompleteSearch: true"),
    ],
)
def test_a_search_that_did_not_finish_is_partial_or_a_failure(envelope, said):
    def search(hits):
        return envelope | {"timed_out": False, "hits": {"hits": hits}}

    for rows, wrap in (("hits.hits", lambda one: one), ("responses[].hits.hits[]", lambda one: {"responses": [one]})):
        for profile in (LIST.replace(rows=rows), NONE.replace(rows=rows)):
            some, none = (shape_sent(wrap(search(hits)), profile) for hits in ([{"id": 1}], []))
            assert some.status == "ok"
            assert some.partial
            assert "; ".join(some.failure.details) == said
            assert none.status == "error"
            assert "; ".join(none.failure.details) == said
            assert said in none.text or not profile.fields


def test_an_error_line_sent_as_csv_is_not_empty():
    for profile in (NONE, LIST.replace(rows="@")):
        result = shape(b"Error: invalid API key", profile, headers={"Content-Type": "text/csv"})
        assert result.status == "error"
        assert "Error: invalid API key" in result.text
        assert shape(b"id,error_count\n", profile, headers={"Content-Type": "text/csv"}).status == "empty"


@pytest.mark.parametrize(
    "body",
    [
        {"errors": [{"id": n, "message": f"Lost packet {n}"} for n in range(30)], "total": 90},
        {"errors": [{"id": n, "message": f"Lost packet {n}"} for n in range(3)], "next_cursor": "c2"},
        {"status": "failed", "exit_code": 1, "runs": [{"id": 1}, {"id": 2}]},
        {"status": "failed", "message": "2 runs failed", "runs": [{"id": 1}, {"id": 2}]},
        {"id": "job-1", "timed_out": True},
    ],
)
def test_rows_with_no_clear_error_are_data(body):
    result = shape_sent(body, NONE)
    assert result.status == "ok"
    assert result.failure is None


def test_rows_named_errors_keep_to_the_whitelist():
    body = {"errors": [{"id": 1, "message": "PRIVATE"}]}
    assert shape_sent(body, LIST.replace(rows="errors")).text == "| id |\n| --- |\n| 1 |"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"lines": {"0": {"qty": ["Must be 0 or more."]}}}, "lines.0.qty: Must be 0 or more."),
        ({"lines": [{}, {"qty": ["Must be 0 or more."]}]}, "lines[1].qty: Must be 0 or more."),
        ({"error": {"root_cause": [{"reason": "Bad date"}], "reason": "all shards failed"}}, "Details: Bad date"),
        (
            b'<problem xmlns="urn:ietf:rfc:7807"><title>No credit</title><detail>Balance is 30</detail></problem>',
            "is 30",
        ),
        ([{"msgCd": "E01", "msgCtnt": "필수값 누락"}], "(HTTP 400, E01).\nWhy: 필수값 누락"),
        ({"resourceType": "OperationOutcome", "issue": [{"diagnostics": "Unknown parameter"}]}, "Unknown parameter"),
        ({"error": "Bad Request", "message": "No qty"}, "(HTTP 400, Bad Request).\nWhy: No qty\nNext"),
        ({"Message": "Invalid.", "ModelState": {"qty": ["Too large"]}}, "qty: Too large"),
        (
            b"<Response><Errors><Error><Code>BadId</Code><Message>No such id</Message></Error></Errors></Response>",
            "(HTTP 400, BadId).\nWhy: No such id\nNext",
        ),
        (b"<Antwort><Fehler>Das Datum ist falsch</Fehler></Antwort>", "Das Datum ist falsch"),
    ],
)
def test_the_message_of_a_400_is_kept(body, said):
    assert said in shape_sent(body, LIST, status=400).text


def test_a_record_beside_an_error_status_is_shown_only_with_no_whitelist():
    record = {"id": 4, "name": "Kim", "memo": "PRIVATE words of a user"}
    assert "PRIVATE" not in shape_sent(record, LIST, status=409).text
    assert "PRIVATE" in shape_sent(record, NONE, status=409).text


@pytest.mark.parametrize(
    ("body", "status", "retry"),
    [
        ({"response": {"header": {"resultCode": "22", "resultMsg": "LIMITED"}}}, 200, "never"),
        ({"error": {"code": "insufficient_quota", "message": "Check your plan"}}, 429, "never"),
        ({"message": "Daily Limit Exceeded"}, 403, "never"),
        ({"message": "Quota exceeded for requests per minute"}, 429, "later"),
    ],
)
def test_a_quota_that_is_used_up_is_not_to_be_retried(body, status, retry):
    assert shape_sent(body, LIST, status=status).failure.retry == retry


def test_retry_after_in_asctime_form_is_in_gmt_wherever_the_process_runs(monkeypatch):
    with monkeypatch.context() as seoul:
        seoul.setenv("TZ", "KST-9")
        time.tzset()
        wait = shape_sent(b"", LIST, status=503, headers={"Retry-After": "Sat Jan  2 09:32:00 2027"}).failure.wait
    time.tzset()
    assert wait == 120


def test_only_the_same_mistake_is_called_the_same():
    @shaped(LIST)
    def find(why):
        raise ToolError(why)

    assert not any("same reason" in find(why) for why in ("No such item.", "Bad date.", "Bad site."))
    assert ["same reason" in find("Bad site.") for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    ("headers", "line"),
    [
        ({"X-Total-Count": "8"}, "Showing 2 of 8."),
        ({"X-Total": "8", "X-Total-Pages": "4"}, "Showing 2 of 8."),
        ({"X-WP-TotalPages": "4", "X-WP-Total": "8"}, "Showing 2 of 8."),
        ({"Content-Range": "0-1/9000"}, "Showing 2 of 9000."),
        ({"Content-Range": "items 6-7/8"}, "Showing 2 of 8. This is the last page."),
        ({"X-HasMore": "true"}, "Showing 2 rows. The source has more."),
        ({"X-RateLimit-Total": "60", "Content-Range": "bytes 0-19/20"}, "| 2 |"),
    ],
)
def test_a_position_in_the_headers(headers, line):
    text = shape_sent([{"id": 1}, {"id": 2}], LIST.replace(rows="@"), headers=headers, status=206).text
    assert text.split("\n")[-1].startswith(line)


def test_a_total_that_a_next_token_contradicts_is_not_the_total():
    body = {"totalCount": 10, "nextToken": "abc", "data": [{"id": n} for n in range(10)]}
    result = shape_sent(body, LIST.replace(total="totalCount", next="nextToken"))
    assert result.total is None
    assert result.text.endswith(
        "Showing 10 rows. The source offers more, though its own total is reached. Next cursor: abc"
    )


@pytest.mark.parametrize(
    ("body", "total"),
    [
        ({"order_no": "A1", "total": 5000, "lines": [{"sku": "a"}, {"sku": "b"}]}, None),
        ({"total": 5000, "items": [{"sku": "a", "price": 2100}, {"sku": "b", "price": 2500}]}, None),
        ({"totalItems": 5, "items": [{"sku": "a", "qty": 2}, {"sku": "b", "qty": 3}]}, None),
        ({"total": 5000, "limit": 2, "items": [{"sku": "a", "price": 2100}, {"sku": "b", "price": 2500}]}, 5000),
        ({"total": 5000, "items": [{"sku": n, "price": 10} for n in range(20)]}, 5000),
        ({"total": 5000, "issues": [{"key": "a"}, {"key": "b"}]}, 5000),
    ],
)
def test_with_no_profile_an_amount_is_not_a_count_of_rows(body, total):
    result = shape_sent(body, NONE.replace(format="markdown"))
    assert result.total == total
    assert ("Showing" in result.text) == (total is not None)


SIGNS = st.sampled_from(
    sorted(names("status reason errorMessage errorCode code message timed_out partial _shards failed meta errors ok"))
)
VALUES = st.sampled_from([True, False, None, 0, 3, 1.5, "error", "ok", "db down", "E500", [], ["x"]])
ENVELOPES = st.dictionaries(SIGNS, VALUES | st.dictionaries(SIGNS, VALUES, max_size=2), max_size=3)


@given(outer=ENVELOPES, inner=ENVELOPES, count=st.integers(0, 2), status=st.sampled_from([200, 202]))
def test_pruning_keeps_every_sign_that_the_whole_body_has(outer, inner, count, status):
    body = outer | {"found": inner | {"data": [{"id": n, "more": 1} for n in range(count)]}}
    profile = LIST.replace(rows="found.data")
    pruned, whole = shape_sent(body, profile, status=status), shape(body, profile, status=status, now=NOW)
    assert pruned.text == whole.text
    assert pruned.status == whole.status


@pytest.mark.parametrize(
    "body",
    [
        {"id": 1, "jsonrpc": "2.0", "error": {"code": 200, "message": "Odoo Server Error"}},
        {"id": "T1", "rt_cd": "1", "msg1": "주문가능금액을 초과했습니다"},
        {"id": "T1", "code": -1, "message": "이미 취소된 거래입니다"},
        {"id": "45", "ET_RETURN": [{"TYPE": "E", "ID": "06", "MESSAGE": "Period 01 is closed"}]},
        {"id": 9, "result": "N"},
        {"id": 9, "result": "not_found"},
        {"id": 9, "successYn": "N"},
        {"id": 9, "Ack": "Failure"},
        {"id": 0},
        {"id": -1},
        {"id": False},
    ],
    ids=str,
)
def test_an_id_in_a_refusal_does_not_make_a_write_done(body):
    assert shape_sent(body, ORDER, status=200).text.startswith(("Failed", "Outcome unknown", "Sent, but not"))


@pytest.mark.parametrize(
    ("beside", "said"),
    [
        ({"errYn": "Y"}, "errYn"),
        ({"failed": True}, "failed"),
        ({"sessionExpired": True}, "sessionExpired"),
        ({"authenticated": False}, "authenticated"),
        ({"exceptions": [{"errorCode": 190, "message": "No such table"}]}, "No such table"),
        ({"total": 50}, "50 in all"),
        ({"nextPageToken": "abc"}, "has more"),
    ],
    ids=str,
)
def test_what_stands_beside_an_empty_list_may_deny_that_there_is_nothing(beside, said):
    text = shape_sent({"data": [], **beside}, LIST).text
    assert said in text
    assert "No results" not in text


@pytest.mark.parametrize(
    "beside",
    [{"resultCode": 1}, {"resultCode": "1", "resultMsg": "조회되었습니다."}, {"errorMessage": "Request successful"}],
    ids=str,
)
def test_a_success_in_other_words_is_no_error(beside):
    assert shape_sent({"data": [{"id": 1}], **beside}, LIST).failure is None


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"data": [], "user": {"email": "a@x.test", "status": "active", "message": "PRIVATE"}}, 200),
        ({"name": "PRIVATE Kim Lee", "address": "12 Main Street"}, 404),
        (b'Found 1 order for PRIVATE.\n[{"id": 1}]', 200),
        (b'Warning: the account of Private Kim is overdue.\n[{"id": 1}]', 200),
        ('PRIVATE 고객의 주문 1건입니다.\n[{"id": 1}]'.encode(), 200),
    ],
)
def test_a_name_beside_the_rows_stays_behind_the_whitelist(body, status):
    profile = LIST.replace(rows=None) if isinstance(body, bytes) else LIST
    assert "private" not in shape_sent(body, profile, status=status).text.lower()


@pytest.mark.parametrize("beside", [{"nextYn": "Y"}, {"exceededTransferLimit": True}], ids=str)
def test_a_flag_of_more_is_told(beside):
    assert "The source has more." in shape_sent({"data": [{"id": 1}, {"id": 2}], **beside}, NONE).text


def test_subtotal_rows_are_not_summed_again():
    report = "품번,수량\nA,1\nC,4\n소계,5\nB,2\n소계,2\n소계정밀,9\n합계,16\n"
    text = shape(report, Profile(input="csv", fields=["품번", "수량"], summary=["sum(수량)"])).text
    assert "subtotal rows are left out: 2" in text
    assert text.endswith("= 16") is True


@pytest.mark.parametrize("key", ['5" pipe', "Unit\nprice"])
def test_any_key_may_hold_an_object(key):
    record = {"id": 1, key: {"net": 5, "gross": 6}, "lines": [{"n": n, "sku": f"A-{n}"} for n in range(900)]}
    assert "gross" in shape(record).text
