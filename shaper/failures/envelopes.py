"""Errors that a response reports in its body, whatever its HTTP status."""

from typing import Any

from msgspec.structs import replace

from shaper.failures.body_error import (
    CODE_KEYS,
    ERROR_KEYS,
    FLAG_KEYS,
    LIST_KEYS,
    MESSAGE_KEYS,
    RESULT_HOLDERS,
    BodyError,
    describe,
    first_text,
    soap_fault,
    text_at,
    text_of,
)
from shaper.failures.statement import is_identified
from shaper.failures.status_words import is_server_error, says_failure, says_no_error, says_nothing_found, says_success
from shaper.failures.unfinished import UNFINISHED_SIGNS, unfinished_in
from shaper.paths.evaluate import child, is_true
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.model import Errors
from shaper.values.compare import Incomparable
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.plain import as_list, shallow

_ERROR_MESSAGE_KEYS = ("errorMessage", "error_message", "errmsg")
_PLAIN_MESSAGE_KEYS = (*MESSAGE_KEYS[:8], "reason")
_ERROR_CODE_KEYS = ("errorCode", "error_code", "errcode")
_SIGNS = (
    *ERROR_KEYS,
    *LIST_KEYS,
    *FLAG_KEYS,
    *_ERROR_MESSAGE_KEYS,
    *_ERROR_CODE_KEYS,
    "status",
    "code",
    "__type",
    "documentation_url",
)
_OWN_SIGNS = frozenset({*_SIGNS, *RESULT_HOLDERS})
_GATE = _OWN_SIGNS | UNFINISHED_SIGNS
_VOCABULARY = _GATE | {*MESSAGE_KEYS, *CODE_KEYS, "data", "result", "instance", "path", "timestamp", "details"}
# The published codes of data.go.kr.
_PORTAL_REASONS = {
    **dict.fromkeys(("01", "02", "04", "05"), "unavailable"),
    **dict.fromkeys(("10", "11"), "bad_arguments"),
    **dict.fromkeys(("21", "30", "31", "32", "33"), "credentials"),
    "20": "forbidden",
    "22": "quota",
}

# All that `find_error` needs in order to suspect an error, for a decoder that skips the rest.
SIGN_TRAILS: list[Trail] = [
    *((key,) for key in (*_SIGNS, *_PLAIN_MESSAGE_KEYS, "title", "type", "detail")),
    *((*holder, key) for holder in RESULT_HOLDERS.values() for key in (*CODE_KEYS[:2], "resultMsg")),
]


def find_error(body: Any, declared: Errors, *, xml: bool = False) -> BodyError | None:
    """The error that `body` reports, by the profile's [error] table or else by a common envelope."""
    if declared.when or declared.success or declared.empty:
        code = text_at(declared.code, body)
        if code is not None and code in declared.empty:
            return BodyError(nothing_found=True)
        if (declared.when and _says_it_failed(declared.when, body)) or (
            declared.success and code is not None and code not in declared.success
        ):
            return describe(body, declared, certain=True)
        # A gateway in front of the source has its own envelope, without the declared code.
        if code is not None:
            return None
    if type(body) is not dict:
        return None
    if xml and (fault := soap_fault(body)):
        return fault
    return None if _GATE.isdisjoint(body) else _common(body, declared) or unfinished_in(body)


def is_record(body: dict[str, Any], wanted: list[Any]) -> bool:
    """Whether an object with an `error` or `status` is a record with such a column, not an envelope."""
    own = [key for key, value in body.items() if isinstance(key, str) and key not in _VOCABULARY and value is not None]
    if wanted:
        return not set(wanted).isdisjoint(own) or (len(wanted) > 1 and all(key in body for key in wanted))
    return is_identified(own) or len(own) > 5


def confirms_success(body: Any, declared: Errors) -> bool:
    """Whether the body has the sign of success that the profile declares, and not merely no sign of failure."""
    if declared.success:
        return text_at(declared.code, body) in declared.success
    when = compile_path(declared.when) if declared.when else None
    return when is not None and _has_values(when.reads, body) and not is_true(when.get(body))


def _says_it_failed(when: str, body: Any) -> bool:
    """A message where `error == true` expects a flag is a failure too, and the source's words say more than ours."""
    try:
        return is_true(compile_path(when).get(body))
    except Incomparable:
        return True


def _has_values(trails: list[Trail], body: Any) -> bool:
    return bool(trails) and not any(is_blank(compile_path(path_text(trail)).get(body)) for trail in trails)


def _common(body: dict[str, Any], declared: Errors) -> BodyError | None:
    for key in filter(_OWN_SIGNS.__contains__, body):
        if key in RESULT_HOLDERS:
            if error := _result_code(body, RESULT_HOLDERS[key], declared):
                return error
        elif _signals_error(key, shallow(body[key]), body):
            is_problem = key == "status" and "title" in body and ("detail" in body or ":" in text_of(body.get("type")))
            certain = is_problem or "jsonrpc" in body or "documentation_url" in body
            return replace(describe(body, declared, certain=certain), sign=key)
    return None


def _result_code(header: Any, holder: tuple[str, ...], declared: Errors) -> BodyError | None:
    for key in holder:
        header = child(header, key)
    code = text_of(child(header, "resultCode") or child(header, "returnReasonCode"))
    if says_no_error(code):
        return None
    error = describe(header, declared, certain=bool(holder))
    if says_success(error.message):
        return None
    portal_code = code if holder else ""  # elsewhere, these numbers may mean anything
    nothing_found = portal_code == "03" or (says_nothing_found(error.message) and not is_server_error(code))
    return replace(error, reason=_PORTAL_REASONS.get(portal_code), nothing_found=nothing_found)


def _signals_error(key: str, value: Any, body: dict[str, Any]) -> bool:
    if key in FLAG_KEYS:
        return to_flag(value) is False
    if key in ERROR_KEYS or key in LIST_KEYS:
        # A bare number is a count or a margin of error, unless there is a message or nothing else.
        return _is_error(value) and (to_number(value) is None or _has_a_message(body) or len(body) == 1)
    has_message = _has_a_message(body)
    if not has_message and key not in _ERROR_MESSAGE_KEYS and "title" not in body:
        return False
    text = text_of(value).lower()
    if key in _ERROR_CODE_KEYS:
        return has_message and not says_no_error(text)
    if key in _ERROR_MESSAGE_KEYS:
        codes = [text_of(body.get(code)) for code in (*_ERROR_CODE_KEYS, "code", "status")]
        return not says_no_error(text) and not any(code and says_no_error(code) for code in codes)
    failing = text.isdecimal() and len(text) == 3 and text[0] in "45"
    if failing and key == "status" and "title" in body and ("type" in body or "detail" in body):
        return True  # RFC 9457
    failing = failing or key == "documentation_url" or text.endswith("exception")
    return has_message and (failing or text in ("error", "fail", "failed", "failure"))


def _has_a_message(body: dict[str, Any]) -> bool:
    return any(map(body.get, _PLAIN_MESSAGE_KEYS))


def _is_error(value: Any) -> bool:
    """Whether what stands under "error" is one: sources also send `{"code": 0}` and "none"."""
    value = shallow(value)
    if type(value) is dict:
        code = first_text(value, CODE_KEYS[:-2])
        if not code:
            return not all(map(is_blank, value.values()))
        # Odoo and Facebook number an error 200, so beside a message only a zero says that there is none.
        message = first_text(value, MESSAGE_KEYS)
        is_explained = bool(message) and not says_success(message) and (says_failure(message) or bool(to_number(code)))
        return is_explained or not says_no_error(code)
    items = as_list(value)
    return not says_no_error(text_of(value)) if items is None else bool(items)
