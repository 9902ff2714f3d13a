"""What an error's body says: its message, its code and its details."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from shaper.paths.evaluate import child
from shaper.paths.path import compile_path
from shaper.profile.model import Errors
from shaper.values.inline import scalar_text
from shaper.values.numbers import to_count
from shaper.values.plain import as_list, plain, shallow

ERROR_KEYS = ("error", "Error", "odata.error", "m:error", "ErrorResponse", "fault", "Fault")
LIST_KEYS = ("errors", "Errors", "errorMessages")
FLAG_KEYS = ("ok", "success", "Success", "isSuccess")
MESSAGE_KEYS = (
    *("message", "Message", "m:message", "msg", "error_description", "errorMessage", "error_message", "errmsg"),
    *("resultMsg", "returnAuthMsg", "errMsg", "msg1", "faultstring", "detail", "title", "reason", "description"),
    "diagnostics",
)
CODE_KEYS = (
    *("resultCode", "returnReasonCode", "faultcode", "errorCode", "error_code", "errcode", "code", "Code"),
    *("m:code", "type", "__type"),
)
_DETAIL_KEYS = ("details", "detail", "invalid-params", "invalid_params", "fieldErrors", "extras")
_BY_FIELD_KEYS = (*LIST_KEYS, "ModelState", "modelState", "field_errors", "validation_errors", "validationErrors")
_CAUSE_KEYS = ("root_cause", "caused_by", "violations", "issue", "issues")
_MOST_DETAILS = 50
# Where Korean public APIs put their result code, under the key that begins the way there.
RESULT_HOLDERS = {
    "response": ("response", "header"),
    "header": ("header",),
    "OpenAPI_ServiceResponse": ("OpenAPI_ServiceResponse", "cmmMsgHeader"),
    "resultCode": (),
}


class BodyError(Struct, frozen=True):
    """What a body says went wrong. `certain` means that no ordinary record looks like this."""

    message: str = ""
    code: str | None = None
    details: tuple[str, ...] = ()
    status: int | None = None
    reason: str | None = None
    certain: bool = False
    nothing_found: bool = False
    unfinished: bool = False
    sign: str | None = None  # the key that says so, such as "ok" or "errors"

    @property
    def is_flagged(self) -> bool:
        return self.sign in FLAG_KEYS

    @property
    def is_a_status(self) -> bool:
        return self.sign in ("status", "code")


def describe(body: Any, declared: Errors, *, certain: bool = False) -> BodyError:
    """The message, code and field-level details of a body that is taken to be an error."""
    body = plain(body)
    fault = soap_fault(body) if type(body) is dict else None
    levels = [fault] if fault else list(_levels(_local(body, "problem") or body))
    message = text_at(declared.message, body) or next((each.message for each in levels if each.message), "")
    details = [text for each in levels for text in each.details]
    if not message and not details:
        details = list(_complaints(body, "", needs_prose=not _is_all_complaints(body)))
    message = message or next(iter(details), "")
    return BodyError(
        message,
        text_at(declared.code, body) or next((each.code for each in levels if each.code), None),
        tuple(text for text in dict.fromkeys(details) if text != message),
        next((each.status for each in levels if each.status), None),
        certain=certain or bool(fault),
    )


def _complaints(value: Any, place: str, *, needs_prose: bool) -> Iterator[str]:
    """Lists of messages under the fields that they are about, at any depth: {"lines": {"0": {"qty": ["..."]}}}."""
    if type(value) is dict:
        for key, item in islice(value.items(), _MOST_DETAILS):
            if _is_all_complaints(item):
                yield from _complaints(item, f"{place}.{key}".lstrip("."), needs_prose=needs_prose)
    elif type(value) is list:
        for index, item in enumerate(value[:_MOST_DETAILS]):
            if type(item) is str and (" " in item or not needs_prose):
                yield f"{place}: {item}" if place else item
            elif _is_all_complaints(item):
                yield from _complaints(item, f"{place}[{index}]", needs_prose=needs_prose)


def _is_all_complaints(value: Any) -> bool:
    """Whether every value in it is a list of texts, as no record's are."""
    if type(value) is dict:
        return all(map(_is_all_complaints, value.values()))
    return type(value) is list and all(type(item) is str or _is_all_complaints(item) for item in value)


def text_at(path: str | None, body: Any) -> str | None:
    return text_of(plain(compile_path(path).get(body))) or None if path else None


def soap_fault(body: dict[str, Any]) -> BodyError | None:
    fault = _local(_local(_local(body, "Envelope"), "Body"), "Fault")
    if type(fault) is not dict:
        return None
    code = text_of(fault.get("faultcode") or _local(_local(fault, "Code"), "Value"))
    message = text_of(fault.get("faultstring") or _local(_local(fault, "Reason"), "Text"))
    return BodyError(message, code or None, certain=True)


def _local(element: Any, name: str) -> Any:
    """The child of this name, whatever its prefix."""
    for key in element if isinstance(element, dict) else ():
        if key.rpartition(":")[2] == name:
            return shallow(element[key])
    return None


def text_of(value: Any) -> str:
    if isinstance(value, dict):  # OData's {"lang": ..., "value": ...}, or an XML element with attributes
        value = value.get("value") or value.get("#text")
    return "" if value is None or isinstance(value, dict | list) else scalar_text(value).strip()


def first_text(holder: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next(filter(None, (text_of(holder.get(key)) for key in keys)), "")


def _levels(body: Any) -> Iterator[BodyError]:
    """What each level says, the innermost first. Only known keys are read: the rest is outside the whitelist."""
    if type(body) is not dict:
        yield BodyError(details=tuple(_details(body)))
        return
    for key in (*ERROR_KEYS, *RESULT_HOLDERS, "cmmMsgHeader"):
        if type(body.get(key)) is dict:
            yield from _levels(body[key])
    said = first_text(body, ERROR_KEYS[:2])
    said = "" if said.lower() in ("true", "false") else said
    message, named_status = first_text(body, MESSAGE_KEYS), text_of(body.get("status"))
    code = first_text(body, CODE_KEYS) or (said if message and len(said) < 60 else "")
    status = next((number for number in map(to_count, (named_status, code)) if number and 400 <= number < 600), None)
    code = named_status if named_status.isupper() and to_count(code) else code
    code = "" if "/" in code or code == "about:blank" else code
    if not code and (errors := as_list(body.get("errors"))):  # GraphQL
        code = text_of(child(errors[0], "type") or child(child(errors[0], "extensions"), "code"))
    yield BodyError(message or said, code or None, tuple(_listed_details(body)), status)


def _listed_details(body: dict[str, Any]) -> Iterator[str]:
    listed = (key for key in ERROR_KEYS if type(body.get(key)) is list)
    for key in (*_BY_FIELD_KEYS, *listed, *_DETAIL_KEYS, *_CAUSE_KEYS):
        if type(body.get(key)) in (list, dict):
            yield from _details(body[key], by_field=key in _BY_FIELD_KEYS)
    yield from _details(child(body.get("response_metadata"), "messages"))
    if parameter := text_of(body.get("param") or body.get("target")):
        yield f"param: {parameter}"


def _details(value: Any, *, by_field: bool = False) -> list[str]:
    if type(value) is list:
        return [text for item in value[:_MOST_DETAILS] for text in _details(item)]
    if type(value) is not dict:
        return [value] if type(value) is str and value else []
    for key in ("fieldViolations", "Error", "i"):  # RFC 9457 writes a list's items in XML as <i>
        if type(value.get(key)) in (list, dict):
            return _details(value[key])
    place = first_text(value, ("field", "invalid_field", "param", "name", "target", "pointer"))
    place = place or text_of(child(value.get("source"), "pointer"))
    place = place or ".".join(map(text_of, as_list(value.get("loc")) or ()))
    if said := first_text(value, MESSAGE_KEYS) or (place and first_text(value, CODE_KEYS)):
        return [f"{place}: {said}" if place else said]
    if _is_all_complaints(value):
        return list(_complaints(value, "", needs_prose=False))
    return [f"{key}: {text}" for key, item in value.items() for text in _details(item)] if by_field else []
