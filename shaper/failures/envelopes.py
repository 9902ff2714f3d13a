"""The signs of an error that hold even beside rows: those that a profile declares, and those of known envelopes."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, get_args

from shaper.failures.statements import (
    FAILING_CODE,
    LONGEST_CODE,
    role_of,
    said_by,
    says_no_error,
    says_nothing_found,
    says_success,
    text_at,
    text_of,
)
from shaper.paths.evaluate import child, is_true
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.profile.model import Errors
from shaper.values.compare import Incomparable
from shaper.values.names import names, squashed
from shaper.values.numbers import is_blank, to_count, to_flag, to_number
from shaper.values.plain import SCALARS, as_list, as_object, shallow

# No record looks like a "fault". A "flag" is `ok: false`, and a "status" a failing one beside a message. Under a key
# such as `error` stands an "object" or a "message". Of several signs, the first here counts.
Sign = Literal["nothing_found", "fault", "flag", "object", "message", "status", "unfinished"]

ERROR_KEYS = (
    *("error", "Error", "odata.error", "m:error", "ErrorResponse", "fault", "Fault"),
    *("errors", "Errors", "errorMessages", "errorMessage", "error_message", "errmsg"),
)
_FLAG_KEYS = ("ok", "success", "Success", "isSuccess")
_STATUS_KEYS = ("status", "code", "resultCode", "errorCode", "error_code", "errcode", "__type")
_MESSAGE_KEYS = ("message", "Message", "msg", "reason", "resultMsg", "error_description")
# Where Korean public APIs put their result code, under the key that begins the way there.
_PORTAL_HEADERS = {
    "response": ("response", "header"),
    "header": ("header",),
    "OpenAPI_ServiceResponse": ("OpenAPI_ServiceResponse", "cmmMsgHeader"),
    "resultCode": (),
}
_PORTAL_KEYS = ("resultCode", "returnReasonCode", "resultMsg")
_PORTAL_CODES = names("01 02 03 04 05 10 11 12 20 21 22 30 31 32 33 99")
_PORTAL_NO_DATA = "03"
_UNFINISHED_FLAGS = frozenset(
    {
        *("timed_out", "timedOut", "timeout", "is_timeout", "isTimeout", "terminated_early", "search_cutoff"),
        *("partial", "is_partial", "isPartial", "partial_results", "partialResults", "partial_result", "partialResult"),
        *("incomplete", "incomplete_results", "incompleteResults", "incompleteSearch"),
    }
)
# The parts of a search, such as Elasticsearch's shards, and the counts of those that gave no answer.
_PARTS = {"_shards": ("failed",), "_clusters": ("failed", "skipped", "partial")}
_MOST_REASONS = 5
_FLAG_SECTIONS = ("meta", "metadata", "responseHeader")
_UNFINISHED_KEYS = frozenset({*_UNFINISHED_FLAGS, *_PARTS, *_FLAG_SECTIONS})
_SIGN_KEYS = frozenset({*ERROR_KEYS, *_FLAG_KEYS, *_STATUS_KEYS, "documentation_url"})
_GATE = _SIGN_KEYS.union(_PORTAL_HEADERS)


def sign_trails(way: Trail) -> list[Trail]:
    """All that `find_error` reads, for a decoder that skips the rest."""
    top = sorted({*_SIGN_KEYS, *_MESSAGE_KEYS, "title", "type", "detail"})
    unfinished: list[Trail] = [(key,) for key in (*sorted(_UNFINISHED_FLAGS), *_PARTS)]
    unfinished += [(section, flag) for section in _FLAG_SECTIONS for flag in sorted(_UNFINISHED_FLAGS)]
    return [
        *((key,) for key in top),
        *((*header, key) for header in _PORTAL_HEADERS.values() for key in _PORTAL_KEYS),
        *((*way[:depth], *trail) for depth in range(max(len(way), 1)) for trail in unfinished),
    ]


def envelope_way(rows: Path | None) -> Trail:
    """The steps to the list of rows, or to the map that holds them. What lies beyond belongs to a row."""
    way = rows.heads[0] if rows and rows.heads else ()
    if Wildcard.VALUES in way:
        return way[: way.index(Wildcard.VALUES)]
    return way[: len(way) - 1 - way[::-1].index(Wildcard.ITEMS)] if Wildcard.ITEMS in way else way


def find_error(body: Any, declared: Errors, way: Trail = ()) -> Sign | None:
    """The sign of an error in a body, by the profile's [error] table or else by a known envelope."""
    if declared.when or declared.success or declared.empty:
        code = text_at(declared.code, body)
        if code is not None and code in declared.empty:
            return "nothing_found"
        if _is_met(declared.when, body) or (declared.success and code is not None and code not in declared.success):
            return "fault"
        if code is not None:  # or else it may be the envelope of a gateway in front of the source
            return None
    if type(body) is dict:
        if len(body) == 1 and str(*body).endswith("Envelope") and soap_fault(body) is not None:
            return "fault"
        if not _GATE.isdisjoint(body) and (sign := _known_error(body)):
            return sign
    return "unfinished" if unfinished_signs(body, way) else None


def confirms_success(body: Any, declared: Errors) -> bool:
    """Whether the body has the sign of success that the profile declares, and not merely no sign of failure."""
    if declared.success:
        return text_at(declared.code, body) in declared.success
    reads = compile_path(declared.when).reads if declared.when else []
    is_answered = bool(reads) and not any(is_blank(compile_path(path_text(trail)).get(body)) for trail in reads)
    return is_answered and not _is_met(declared.when, body)


def _is_met(when: str | None, body: Any) -> bool:
    try:
        return when is not None and is_true(compile_path(when).get(body))
    except Incomparable:  # a message where `error == true` expects a flag
        return True


def _known_error(body: dict[str, Any]) -> Sign | None:
    """Every success with a key such as `status` comes this way, so only the keys that are there are looked at."""
    signs: set[Sign] = set()
    for key in filter(_GATE.__contains__, body):
        if (value := shallow(body[key])) is not None and (sign := _sign_at(key, value, body)):
            signs.add(sign)
    return min(signs, key=get_args(Sign).index) if signs else None


def _sign_at(key: str, value: Any, body: dict[str, Any]) -> Sign | None:
    if key in _FLAG_KEYS:
        return "flag" if to_flag(value) is False else None
    if key in ERROR_KEYS:
        kind: Sign = "fault" if "jsonrpc" in body else "message" if type(value) in SCALARS else "object"
        return kind if _is_an_error(key, value, body) else None
    if key in _PORTAL_HEADERS and (code := _portal_code_at(key, body)):
        return "nothing_found" if code == _PORTAL_NO_DATA else "fault"
    if key == "documentation_url":  # GitHub
        return "fault" if body.get("message") else None
    if key not in _STATUS_KEYS or not _is_failing(key, text_of(value)[:LONGEST_CODE]):
        return None
    is_a_problem = "title" in body and ("detail" in body or ":" in text_of(body.get("type")))  # RFC 9457
    if is_a_problem and key == "status" and to_count(value):
        return "fault"
    return "status" if any(map(body.get, _MESSAGE_KEYS)) else None


@lru_cache(maxsize=1024)
def _is_failing(key: str, code: str) -> bool:
    return any(status.is_failure for status in said_by({key: code}))


def _is_an_error(key: str, value: Any, body: dict[str, Any]) -> bool:
    """Whether what stands under a key such as `error` is one: sources also send `{"code": 0}` and "none" there."""
    if type(value) is dict:
        said = said_by(value)
        codes = [each.text for each in said if each.role == "code" and says_no_error(each.text)]
        # Odoo and Facebook number an error 200, so beside a message only a zero says that there is none.
        if codes:
            return bool(to_number(codes[0])) and not all(each.is_success for each in said)
        return bool(said) or any(not (is_blank(item) or role_of(str(name))) for name, item in value.items())
    if type(value) not in SCALARS:
        return bool(as_list(value))
    if to_number(value):  # a count or a margin of error, unless there is a message or nothing else
        return len(body) == 1 or any(map(body.get, _MESSAGE_KEYS))
    is_beside_a_success = "message" in squashed(key) or key == "errmsg"
    is_beside_a_success &= any(
        says_no_error(text_of(body[each])) for each in _STATUS_KEYS if body.get(each) is not None
    )
    return not (is_beside_a_success or says_no_error(text_of(value)))


def portal_code(body: Any) -> str | None:
    """The result code in the header that Korean public APIs have, unless it is that of a success."""
    return next(filter(None, (_portal_code_at(key, body) for key in _PORTAL_HEADERS)), None)


def _portal_code_at(key: str, header: Any) -> str | None:
    for step in _PORTAL_HEADERS[key]:
        header = child(header, step)
    code = text_of(child(header, "resultCode") or child(header, "returnReasonCode"))
    if says_no_error(code) or says_success(message := text_of(child(header, "resultMsg"))):
        return None
    if key == "resultCode" and not (message and code in _PORTAL_CODES):  # at the top, other codes may mean anything
        return None
    return _PORTAL_NO_DATA if says_nothing_found(message) and not FAILING_CODE.fullmatch(code) else code


def soap_fault(body: Any) -> Any:
    for name in ("Envelope", "Body", "Fault"):
        body = next((item for key, item in as_object(shallow(body)).items() if str(key).endswith(name)), None)
    return body


def unfinished_signs(value: Any, way: Trail) -> list[str]:
    """How a search says that it stopped early, at the top or on the way to its rows, as in a batch of searches."""
    signs: list[str] = []
    if type(value) is dict and not _UNFINISHED_KEYS.isdisjoint(value):
        for key in filter(_UNFINISHED_KEYS.__contains__, value):
            signs += _signs_at(key, shallow(value[key])) if value[key] else ()
    if len(way) > 1:
        for part in [child(value, way[0])] if type(way[0]) is str else value if type(value) is list else ():
            signs += unfinished_signs(shallow(part), way[1:])
    return signs


def _signs_at(key: str, value: Any) -> Iterable[str]:
    if key in _PARTS:
        return _failed_parts(key, as_object(value))
    flags = as_object(value) if key in _FLAG_SECTIONS else {key: value}
    return [f"{flag}: true" for flag in filter(_UNFINISHED_FLAGS.__contains__, flags) if text_of(flags[flag]) == "true"]


def _failed_parts(key: str, parts: dict[str, Any]) -> Iterator[str]:
    if failed := [name for name in _PARTS[key] if parts.get(name) and to_count(parts[name])]:
        yield from (f"{key}.{name}: {parts[name]}/{text_of(parts.get('total')) or '?'}" for name in failed)
        reasons = (child(failure, "reason") for failure in (as_list(parts.get("failures")) or [])[:_MOST_REASONS])
        yield from filter(None, (text_of(child(reason, "reason") or reason) for reason in reasons))
