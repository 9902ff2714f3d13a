"""Errors that a response reports in its body, whatever its HTTP status."""

from dataclasses import dataclass, field
from typing import Any

from shaper.profile.columns import code_text
from shaper.profile.evaluate import child, is_true
from shaper.profile.paths import Trail, compile_path
from shaper.profile.sections import Errors
from shaper.values.numbers import is_blank, to_count, to_flag
from shaper.values.plain import as_list, plain, shallow
from shaper.values.redact import words_of

_ERROR_KEYS = ("error", "Error", "odata.error", "m:error", "ErrorResponse", "fault", "Fault")
_LIST_KEYS = ("errors", "Errors", "errorMessages")
_FLAG_KEYS = ("ok", "success", "Success", "isSuccess")
_MESSAGE_KEYS = (
    *(
        "message",
        "Message",
        "m:message",
        "msg",
        "error_description",
        "errorMessage",
        "error_message",
        "errmsg",
    ),
    *("resultMsg", "returnAuthMsg", "errMsg", "faultstring", "detail", "title", "reason", "description"),
)
_CODE_KEYS = (
    *("resultCode", "returnReasonCode", "faultcode", "errorCode", "error_code", "errcode", "code", "Code"),
    *("m:code", "type", "__type"),
)
_PLAIN_MESSAGE_KEYS = _MESSAGE_KEYS[:8]
# Where Korean public APIs put their result code, under the key that begins the way there.
_RESULT_HOLDERS = {
    "response": ("response", "header"),
    "header": ("header",),
    "OpenAPI_ServiceResponse": ("OpenAPI_ServiceResponse", "cmmMsgHeader"),
    "resultCode": (),
}
_UNFINISHED_KEYS = ("timed_out", "incomplete_results")
_SIGNS = (
    *_ERROR_KEYS,
    *_LIST_KEYS,
    *_FLAG_KEYS,
    *_UNFINISHED_KEYS,
    "status",
    "code",
    "__type",
    "documentation_url",
)
_GATE = frozenset({*_SIGNS, *_RESULT_HOLDERS})
_VOCABULARY = _GATE | {
    *_MESSAGE_KEYS,
    *_CODE_KEYS,
    "data",
    "result",
    "instance",
    "path",
    "timestamp",
    "details",
}
_SUCCESS_CODES = frozenset({"", "0", "200", "ok", "success", "s", "none", "null", "false", "n", "info-000"})
_NOTHING_FOUND = "03"
# The published codes of data.go.kr.
_PORTAL_REASONS = {
    **dict.fromkeys(("01", "02", "04", "05"), "unavailable"),
    **dict.fromkeys(("10", "11"), "bad_arguments"),
    **dict.fromkeys(("21", "30", "31", "32", "33"), "credentials"),
    "20": "forbidden",
    "22": "rate_limit",
}

# All that `find_report` needs in order to suspect an error, for a decoder that skips the rest.
SIGN_TRAILS: list[Trail] = [
    *((key,) for key in (*_SIGNS, *_PLAIN_MESSAGE_KEYS, "title", "type", "detail")),
    *((*holder, key) for holder in _RESULT_HOLDERS.values() for key in _CODE_KEYS[:2]),
]


@dataclass
class Report:
    """What the body says went wrong. `certain` means that no ordinary record looks like this."""

    message: str = ""
    code: str | None = None
    details: list[str] = field(default_factory=list)
    status: int | None = None
    reason: str | None = None
    certain: bool = False
    nothing_found: bool = False
    unfinished: bool = False


def find_report(body: Any, declared: Errors, *, xml: bool = False) -> Report | None:
    """The error that `body` reports, by the profile's [error] table or else by a common envelope."""
    if declared.when or declared.success or declared.empty:
        code = _at(declared.code, body)
        if code is not None and code in declared.empty:
            return Report(nothing_found=True)
        if (declared.when and is_true(compile_path(declared.when).get(body))) or (
            declared.success and code is not None and code not in declared.success
        ):
            return describe(body, declared, certain=True)
        # A gateway in front of the source has its own envelope, without the declared code.
        if code is not None:
            return None
    if type(body) is not dict:
        return None
    if xml and (fault := _soap_fault(body)):
        return fault
    return None if _GATE.isdisjoint(body) else _common(body, [key for key in body if key in _GATE], declared)


def describe(body: Any, declared: Errors, *, certain: bool = False) -> Report:
    """The message, code and field-level details of a body that is taken to be an error."""
    report = Report(certain=certain)
    body = plain(body)
    _gather(body, report)
    if type(body) is dict:
        report = _soap_fault(body) or report
    report.message = _at(declared.message, body) or report.message
    report.code = _at(declared.code, body) or report.code
    if not report.message and report.details:
        report.message = report.details.pop(0)
    report.details = [text for text in dict.fromkeys(report.details) if text != report.message]
    return report


def is_record(body: dict[str, Any], wanted: list[Any]) -> bool:
    """Whether an object with an `error` or `status` is a record with such a column, not an envelope."""
    own = [key for key, value in body.items() if isinstance(key, str) and key not in _VOCABULARY and value is not None]
    if wanted:
        return not set(wanted).isdisjoint(own)
    named = [words_of(key) for key in own]
    identified = any(
        words[-1:] in (("id",), ("uuid",), ("name",), ("key",), ("number",))
        and words[0] not in ("request", "trace", "correlation", "error", "log", "transaction")
        for words in named
    )
    return identified or len(own) > 5


def _at(path: str | None, body: Any) -> str | None:
    return _text(plain(compile_path(path).get(body))) or None if path else None


def _common(body: dict[str, Any], signs: list[str], declared: Errors) -> Report | None:
    unfinished = False
    for key in signs:
        if key in _RESULT_HOLDERS:
            if report := _result_code(body, _RESULT_HOLDERS[key], declared):
                return report
        elif key in _UNFINISHED_KEYS:
            unfinished = unfinished or body[key] is True
        elif _signals_error(key, shallow(body[key]), body):
            problem = "title" in body and key == "status" and to_count(body[key]) is not None
            return describe(body, declared, certain=problem or "jsonrpc" in body or "documentation_url" in body)
    return Report(unfinished=True) if unfinished else None


def _result_code(header: Any, holder: tuple[str, ...], declared: Errors) -> Report | None:
    for key in holder:
        header = child(header, key)
    code = _text(child(header, "resultCode") or child(header, "returnReasonCode"))
    if _is_success(code):
        return None
    report = describe(header, declared, certain=bool(holder))
    report.reason, report.nothing_found = _PORTAL_REASONS.get(code), code == _NOTHING_FOUND
    return report


def _signals_error(key: str, value: Any, body: dict[str, Any]) -> bool:
    if key in _FLAG_KEYS:
        return to_flag(value) is False
    if key in _ERROR_KEYS or key in _LIST_KEYS:
        return _is_error(value)
    text = _text(value).lower()
    failing = text.isdecimal() and len(text) == 3 and text[0] in "45"
    if failing and key == "status" and "title" in body and ("type" in body or "detail" in body):
        return True  # RFC 9457
    failing = failing or key == "documentation_url" or text.endswith("exception")
    return (failing or text in ("error", "fail", "failure")) and any(map(body.get, _PLAIN_MESSAGE_KEYS))


def _is_success(code: str) -> bool:
    return code.lower() in _SUCCESS_CODES or not code.strip("0")


def _is_error(value: Any) -> bool:
    """Whether what stands under "error" is one: sources also send `{"code": 0}`, "none" and a count."""
    value = shallow(value)
    if type(value) is dict:
        code = _first(value, _CODE_KEYS[:-2])
        return not _is_success(code) if code else not all(map(is_blank, value.values()))
    items = as_list(value)
    return not _is_success(_text(value)) if items is None else bool(items)


def _soap_fault(body: dict[str, Any]) -> Report | None:
    fault = _local(_local(_local(body, "Envelope"), "Body"), "Fault")
    if type(fault) is not dict:
        return None
    code = _text(fault.get("faultcode") or _local(_local(fault, "Code"), "Value"))
    message = _text(fault.get("faultstring") or _local(_local(fault, "Reason"), "Text"))
    return Report(message, code or None, certain=True)


def _local(element: Any, name: str) -> Any:
    keys = element if isinstance(element, dict) else ()
    found = next((element[key] for key in keys if key.rpartition(":")[2] == name), None)
    return shallow(found)


def _text(value: Any) -> str:
    if isinstance(value, dict):  # OData's {"lang": ..., "value": ...}, or an XML element with attributes
        value = value.get("value") or value.get("#text")
    return "" if value is None or isinstance(value, dict | list) else code_text(value).strip()


def _first(holder: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next(filter(None, (_text(holder.get(key)) for key in keys)), "")


def _gather(body: Any, report: Report) -> None:
    """Fills `report` from the known keys alone: the rest of an error body is outside the whitelist."""
    if type(body) is not dict:
        report.details += _details(body)
        return
    for key in (*_ERROR_KEYS, *_RESULT_HOLDERS, "cmmMsgHeader"):
        if type(body.get(key)) is dict:
            _gather(body[key], report)
    said = _first(body, _ERROR_KEYS[:2])
    said = "" if said.lower() in ("true", "false") else said
    message = _first(body, _MESSAGE_KEYS)
    report.message = report.message or message or said
    named_status = _text(body.get("status"))
    code = _first(body, _CODE_KEYS) or (said if message and len(said) < 60 else "")
    for number in (to_count(named_status), to_count(code)):
        report.status = report.status or (number if number and 400 <= number < 600 else None)
    code = named_status if named_status.isupper() and to_count(code) else code
    report.code = report.code or (code if code and "/" not in code and code != "about:blank" else None)
    for key in (
        *_LIST_KEYS,
        "details",
        "detail",
        "invalid-params",
        "invalid_params",
        "fieldErrors",
        "extras",
    ):
        if type(body.get(key)) in (list, dict):
            report.details += _details(body[key], by_field=key in _LIST_KEYS)
    if (errors := as_list(body.get("errors"))) and type(errors[0]) is dict:
        report.code = (
            report.code or _first(errors[0], ("type",)) or _text(child(errors[0].get("extensions"), "code")) or None
        )
    report.details += _details(child(body.get("response_metadata"), "messages"))
    if parameter := _text(body.get("param") or body.get("target")):
        report.details.append(f"param: {parameter}")


def _details(value: Any, *, by_field: bool = False) -> list[str]:
    if type(value) is list:
        return [text for item in value[:50] for text in _details(item)]
    if type(value) is not dict:
        return [value] if type(value) is str and value else []
    if "fieldViolations" in value or "Error" in value:
        return _details(value.get("fieldViolations") or value.get("Error"))
    place = _first(value, ("field", "invalid_field", "param", "name", "target", "pointer"))
    place = (
        place or _text(child(value.get("source"), "pointer")) or ".".join(map(_text, as_list(value.get("loc")) or ()))
    )
    if said := _first(value, _MESSAGE_KEYS) or (place and _first(value, _CODE_KEYS)):
        return [f"{place}: {said}" if place else said]
    return [f"{key}: {text}" for key, item in value.items() for text in _details(item)] if by_field else []
