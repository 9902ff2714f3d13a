"""What an error's body says: its message, its code and its details."""

from dataclasses import dataclass, field
from typing import Any

from shaper.paths.evaluate import child
from shaper.paths.path import compile_path
from shaper.profile.columns import code_text
from shaper.profile.sections import Errors
from shaper.values.numbers import to_count
from shaper.values.plain import as_list, plain, shallow

ERROR_KEYS = ("error", "Error", "odata.error", "m:error", "ErrorResponse", "fault", "Fault")
LIST_KEYS = ("errors", "Errors", "errorMessages")
MESSAGE_KEYS = (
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
    *("resultMsg", "returnAuthMsg", "errMsg", "msg1", "faultstring", "detail", "title", "reason", "description"),
)
CODE_KEYS = (
    *("resultCode", "returnReasonCode", "faultcode", "errorCode", "error_code", "errcode", "code", "Code"),
    *("m:code", "type", "__type"),
)
# Where Korean public APIs put their result code, under the key that begins the way there.
RESULT_HOLDERS = {
    "response": ("response", "header"),
    "header": ("header",),
    "OpenAPI_ServiceResponse": ("OpenAPI_ServiceResponse", "cmmMsgHeader"),
    "resultCode": (),
}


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
    flag: str | None = None  # the key, such as "ok", whose false value gave the report


def describe(body: Any, declared: Errors, *, certain: bool = False) -> Report:
    """The message, code and field-level details of a body that is taken to be an error."""
    report = Report(certain=certain)
    body = plain(body)
    _gather(body, report)
    if type(body) is dict:
        report = soap_fault(body) or report
    report.message = text_at(declared.message, body) or report.message
    report.code = text_at(declared.code, body) or report.code
    if not report.message and not report.details and type(body) is dict:  # {"email": ["is required"]}
        report.details = _details({key: item for key, item in body.items() if _is_texts(item)}, by_field=True)
    if not report.message and report.details:
        report.message = report.details.pop(0)
    report.details = [text for text in dict.fromkeys(report.details) if text != report.message]
    return report


def _is_texts(value: Any) -> bool:
    return type(value) is list and all(type(item) is str and " " in item for item in value)


def text_at(path: str | None, body: Any) -> str | None:
    return text_of(plain(compile_path(path).get(body))) or None if path else None


def soap_fault(body: dict[str, Any]) -> Report | None:
    fault = _local(_local(_local(body, "Envelope"), "Body"), "Fault")
    if type(fault) is not dict:
        return None
    code = text_of(fault.get("faultcode") or _local(_local(fault, "Code"), "Value"))
    message = text_of(fault.get("faultstring") or _local(_local(fault, "Reason"), "Text"))
    return Report(message, code or None, certain=True)


def _local(element: Any, name: str) -> Any:
    keys = element if isinstance(element, dict) else ()
    found = next((element[key] for key in keys if key.rpartition(":")[2] == name), None)
    return shallow(found)


def text_of(value: Any) -> str:
    if isinstance(value, dict):  # OData's {"lang": ..., "value": ...}, or an XML element with attributes
        value = value.get("value") or value.get("#text")
    return "" if value is None or isinstance(value, dict | list) else code_text(value).strip()


def first_text(holder: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next(filter(None, (text_of(holder.get(key)) for key in keys)), "")


def _gather(body: Any, report: Report) -> None:
    """Fills `report` from the known keys alone: the rest of an error body is outside the whitelist."""
    if type(body) is not dict:
        report.details += _details(body)
        return
    for key in (*ERROR_KEYS, *RESULT_HOLDERS, "cmmMsgHeader"):
        if type(body.get(key)) is dict:
            _gather(body[key], report)
    said = first_text(body, ERROR_KEYS[:2])
    said = "" if said.lower() in ("true", "false") else said
    message = first_text(body, MESSAGE_KEYS)
    report.message = report.message or message or said
    named_status = text_of(body.get("status"))
    code = first_text(body, CODE_KEYS) or (said if message and len(said) < 60 else "")
    for number in (to_count(named_status), to_count(code)):
        report.status = report.status or (number if number and 400 <= number < 600 else None)
    code = named_status if named_status.isupper() and to_count(code) else code
    report.code = report.code or (code if code and "/" not in code and code != "about:blank" else None)
    for key in (
        *LIST_KEYS,
        *(key for key in ERROR_KEYS if type(body.get(key)) is list),
        "details",
        "detail",
        "invalid-params",
        "invalid_params",
        "fieldErrors",
        "extras",
    ):
        if type(body.get(key)) in (list, dict):
            report.details += _details(body[key], by_field=key in LIST_KEYS)
    if (errors := as_list(body.get("errors"))) and not report.code:  # GraphQL
        report.code = text_of(child(errors[0], "type") or child(child(errors[0], "extensions"), "code")) or None
    report.details += _details(child(body.get("response_metadata"), "messages"))
    if parameter := text_of(body.get("param") or body.get("target")):
        report.details.append(f"param: {parameter}")


def _details(value: Any, *, by_field: bool = False) -> list[str]:
    if type(value) is list:
        return [text for item in value[:50] for text in _details(item)]
    if type(value) is not dict:
        return [value] if type(value) is str and value else []
    if "fieldViolations" in value or "Error" in value:
        return _details(value.get("fieldViolations") or value.get("Error"))
    place = first_text(value, ("field", "invalid_field", "param", "name", "target", "pointer"))
    place = place or text_of(child(value.get("source"), "pointer"))
    place = place or ".".join(map(text_of, as_list(value.get("loc")) or ()))
    if said := first_text(value, MESSAGE_KEYS) or (place and first_text(value, CODE_KEYS)):
        return [f"{place}: {said}" if place else said]
    return [f"{key}: {text}" for key, item in value.items() for text in _details(item)] if by_field else []
