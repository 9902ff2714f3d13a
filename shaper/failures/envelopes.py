"""Errors that a response reports in its body, whatever its HTTP status."""

from typing import Any

from msgspec.structs import replace

from shaper.failures.body_error import (
    CODE_KEYS,
    ERROR_KEYS,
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
from shaper.failures.status_words import is_success_code, says_nothing_found, says_success
from shaper.paths.evaluate import child, is_true
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail
from shaper.profile.sections import Errors
from shaper.values.names import words_of
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.plain import as_list, shallow

_FLAG_KEYS = ("ok", "success", "Success", "isSuccess")
_PLAIN_MESSAGE_KEYS = MESSAGE_KEYS[:8]
_ERROR_CODE_KEYS = ("errorCode", "error_code", "errcode")
_UNFINISHED_KEYS = ("timed_out", "incomplete_results")
_SIGNS = (
    *ERROR_KEYS,
    *LIST_KEYS,
    *_FLAG_KEYS,
    *_UNFINISHED_KEYS,
    *_ERROR_CODE_KEYS,
    "status",
    "code",
    "__type",
    "documentation_url",
)
_GATE = frozenset({*_SIGNS, *RESULT_HOLDERS})
_VOCABULARY = _GATE | {*MESSAGE_KEYS, *CODE_KEYS, "data", "result", "instance", "path", "timestamp", "details"}
# The published codes of data.go.kr.
_PORTAL_REASONS = {
    **dict.fromkeys(("01", "02", "04", "05"), "unavailable"),
    **dict.fromkeys(("10", "11"), "bad_arguments"),
    **dict.fromkeys(("21", "30", "31", "32", "33"), "credentials"),
    "20": "forbidden",
    "22": "rate_limit",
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
        if (declared.when and is_true(compile_path(declared.when).get(body))) or (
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
    return None if _GATE.isdisjoint(body) else _common(body, [key for key in body if key in _GATE], declared)


def is_record(body: dict[str, Any], wanted: list[Any]) -> bool:
    """Whether an object with an `error` or `status` is a record with such a column, not an envelope."""
    own = [key for key, value in body.items() if isinstance(key, str) and key not in _VOCABULARY and value is not None]
    if wanted:
        return not set(wanted).isdisjoint(own) or (len(wanted) > 1 and all(key in body for key in wanted))
    named = [words_of(key) for key in own]
    identified = any(
        words[-1:] in (("id",), ("uuid",), ("name",), ("key",), ("number",))
        and words[0] not in ("request", "trace", "correlation", "error", "log", "transaction")
        for words in named
    )
    return identified or len(own) > 5


def _common(body: dict[str, Any], signs: list[str], declared: Errors) -> BodyError | None:
    unfinished = False
    for key in signs:
        if key in RESULT_HOLDERS:
            if error := _result_code(body, RESULT_HOLDERS[key], declared):
                return error
        elif key in _UNFINISHED_KEYS:
            unfinished = unfinished or body[key] is True
        elif _signals_error(key, shallow(body[key]), body):
            is_problem = key == "status" and "title" in body and ("detail" in body or ":" in text_of(body.get("type")))
            certain = is_problem or "jsonrpc" in body or "documentation_url" in body
            return replace(describe(body, declared, certain=certain), flag=key if key in _FLAG_KEYS else None)
    return BodyError(unfinished=True) if unfinished else None


def _result_code(header: Any, holder: tuple[str, ...], declared: Errors) -> BodyError | None:
    for key in holder:
        header = child(header, key)
    code = text_of(child(header, "resultCode") or child(header, "returnReasonCode"))
    if is_success_code(code):
        return None
    error = describe(header, declared, certain=bool(holder))
    if says_success(error.message):
        return None
    portal_code = code if holder else ""  # elsewhere, these numbers may mean anything
    nothing_found = portal_code == "03" or says_nothing_found(error.message)
    return replace(error, reason=_PORTAL_REASONS.get(portal_code), nothing_found=nothing_found)


def _signals_error(key: str, value: Any, body: dict[str, Any]) -> bool:
    if key in _FLAG_KEYS:
        return to_flag(value) is False
    has_message = any(map(body.get, _PLAIN_MESSAGE_KEYS))
    if key in ERROR_KEYS or key in LIST_KEYS:
        # A bare number is a count or a margin of error, unless there is a message or nothing else.
        return _is_error(value) and (to_number(value) is None or has_message or len(body) == 1)
    text = text_of(value).lower()
    if key in _ERROR_CODE_KEYS:
        return has_message and not is_success_code(text)
    failing = text.isdecimal() and len(text) == 3 and text[0] in "45"
    if failing and key == "status" and "title" in body and ("type" in body or "detail" in body):
        return True  # RFC 9457
    failing = failing or key == "documentation_url" or text.endswith("exception")
    return has_message and (failing or text in ("error", "fail", "failure"))


def _is_error(value: Any) -> bool:
    """Whether what stands under "error" is one: sources also send `{"code": 0}` and "none"."""
    value = shallow(value)
    if type(value) is dict:
        code = first_text(value, CODE_KEYS[:-2])
        return not is_success_code(code) if code else not all(map(is_blank, value.values()))
    items = as_list(value)
    return not is_success_code(text_of(value)) if items is None else bool(items)
