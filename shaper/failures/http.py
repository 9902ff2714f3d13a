"""An error response: the words in its body, and the kind of failure that its status and headers make it."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any, NamedTuple

from shaper.decoding.body import declared_charset, decode_body, text_of_body
from shaper.decoding.reply import Reply, check_limits
from shaper.errors import CallStopped
from shaper.failures.envelopes import portal_code, soap_fault
from shaper.failures.exceptions import message_of
from shaper.failures.failure import Failure, failure_for
from shaper.failures.statements import is_identified, is_section, said_by, text_at, text_of
from shaper.paths.evaluate import child
from shaper.paths.trails import Trail, leaves
from shaper.profile.model import Advice, Errors
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.inline import inline
from shaper.values.names import names, squashed
from shaper.values.numbers import to_count, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import as_list, as_object, plain

_BY_STATUS = {
    **dict.fromkeys((400, 409), "refused"),  # as often for the state of the data as for the arguments
    **dict.fromkeys((412, 413, 414, 416, 422), "bad_arguments"),
    **dict.fromkeys((401, 407), "credentials"),
    **dict.fromkeys((404, 410), "not_found"),
    **dict.fromkeys((423, 425), "unavailable"),
    403: "forbidden",
    408: "timeout",
    429: "rate_limit",
    501: "rejected",
}
# The published codes of data.go.kr. Those of its own faults are left out, since a code in a body starts no retry.
_BY_PORTAL_CODE = {
    **dict.fromkeys(("10", "11"), "bad_arguments"),
    **dict.fromkeys(("21", "30", "31", "32", "33"), "credentials"),
    "20": "forbidden",
    "22": "quota",
}
# SOAP sends even the caller's own fault as a 500.
_SOAP_CLIENT = pattern(r"(?:[\w.-]+:)?(?:Client|Sender)(?:\..+)?")
# With no status, only words tell a model that another call may do, as after a mistake in a GraphQL query.
_BAD_ARGUMENT = pattern(
    r"invalid|missing|required|validat|malformed|bad ?request|must be|param|argument|cannot query|syntax|not ?found"
    r"|no such|does not exist|could not resolve|필수|잘못|올바르지|파라미터|존재하지 않|찾을 수 없"
)
_ACCESS = pattern(r"auth|credential|(?:api|service) ?key|token|session|login|scope|permission|인증|로그인|권한")
# No status tells these apart: a rate limit may be sent as 403, and a quota that is used up as 429.
_QUOTA = pattern(
    r"(daily|monthly) .{0,20}(limit|quota)|(daily|monthly)limit|(limit|quota).{0,120} per (day|month)"
    r"|insufficient quota|service requests exceeds|(일일|하루|일별|월간|월별).{0,16}(초과|한도)"
)
_RATE_LIMIT = pattern(
    r"rate ?limit|abuse detection|too many requests|throttl|quota exceeded|resource exhausted"
    r"|requests? ?limit ?exceeded|requests exceeds|(호출|요청|트래픽).{0,12}(초과|한도)"
)
_DETAILS = names("detail details invalidparams fieldviolations violations rootcause causedby issue issues extras i")
_BY_FIELD = names("errors modelstate fielderrors validationerrors")
_PLACES = ("field", "invalid_field", "param", "target", "pointer")
_DEEPEST, _MOST_DETAILS, _READ_CHARS = 6, 50, 1000
_LONGEST_WAIT = 10**9  # seconds; a greater number is a moment, in seconds or milliseconds since 1970
_LINE_BYTES = 400


class BodyError(NamedTuple):
    """What a body says went wrong."""

    message: str = ""
    code: str | None = None
    details: tuple[str, ...] = ()
    status: int | None = None  # an HTTP status that it states
    reason: str | None = None  # where its code is a published one


def upstream_failure(error: BodyError, reply: Reply, declared: Errors, now: datetime | None) -> Failure:
    """The failure that an error status or an error in the body amounts to."""
    status = reply.status if reply.status and reply.status >= 300 else None
    wait, reason = wait_from(reply.headers, now), error.reason or _reason_for(error, status)
    if wait is not None and reason in ("forbidden", "rejected", "quota"):
        reason = "rate_limit"
    advice = declared.codes.get(error.code or "") or declared.codes.get(str(reply.status)) or Advice()
    return failure_for(
        reason,
        error.message,
        retry=advice.retry,
        details=list(error.details),
        code=error.code,
        http_status=status,
        wait=wait,
        next_step=advice.advice,
    )


def _reason_for(error: BodyError, status: int | None) -> str:
    said = f"{error.code or ''} {error.message}"[:_READ_CHARS].lower().replace("_", " ")
    if _QUOTA.search(said) and status not in (400, 422):
        return "quota"
    if _RATE_LIMIT.search(said):
        return "rate_limit"
    if status in (None, 500) and _SOAP_CLIENT.fullmatch(error.code or ""):
        return "rejected" if _ACCESS.search(said) else "refused"
    if status:
        return _BY_STATUS.get(status, "unavailable" if status >= 500 else "rejected")
    if not error.status:
        return "refused" if _BAD_ARGUMENT.search(said) and not _ACCESS.search(said) else "rejected"
    # A number in a body need not mean what it does in HTTP, so it starts no retry.
    reason = _BY_STATUS.get(error.status, "rejected")
    return "rejected" if failure_for(reason).retry == "later" else reason


def wait_from(headers: Mapping[str, str], now: datetime | None) -> float | None:
    """The seconds that lower-cased `headers` ask the caller to wait, by Retry-After or a limit that is used up."""
    after = headers.get("retry-after")
    if (seconds := to_number(after)) is not None:
        return float(min(max(seconds, 0), _LONGEST_WAIT))
    until = _moment(after) if after else _limit_reset(headers)
    if until is None or (until <= _LONGEST_WAIT and not after):
        return until
    return max(until - (now or datetime.now(UTC)).timestamp(), 0)


def _moment(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        # HTTP's dates are in GMT, though the asctime form does not say so.
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _limit_reset(headers: Mapping[str, str]) -> float | None:
    for name in ("x-ratelimit", "ratelimit", "x-rate-limit"):
        if headers.get(f"{name}-remaining") == "0" and (reset := to_number(headers.get(f"{name}-reset"))) is not None:
            return float(max(reset / 1000 if reset > 1000 * _LONGEST_WAIT else reset, 0))
    return None


def refusal_in(reply: Reply, plan: Plan) -> BodyError:
    """The source's own words in a reply that is known to be an error, where it has any."""
    data = reply.body if reply.body is not None or reply.error is None else message_of(reply.error)
    try:
        if isinstance(data, bytes | str):
            check_limits(data)
            document = decode_body(data, plan.for_error_body, reply.headers)
            data = document.data
            if document.around and not describe(data, plan.error).message:  # the words are the message
                data = document.around.before or document.around.after
        if isinstance(data, str):
            return BodyError(data.strip().partition("\n")[0])
        error = describe(data, plan.error)
        is_quoted_whole = data and not (error.message or plan.columns)
        return error._replace(message=inline(NO_SECRETS.data(plain(data)))) if is_quoted_whole else error
    except CallStopped as stop:
        return BodyError(str(stop.values.get("title", "")))
    except RecursionError:
        return BodyError()


def describe(body: Any, declared: Errors) -> BodyError:
    """The message, code and details of a body that is an error. Nothing else in it may pass a whitelist."""
    body = plain(body)
    parts = list(islice(_parts(soap_fault(body) or body, _DEEPEST), _MOST_DETAILS))
    texts = [text for _, found in parts for text in found if text] or _sentences(body)
    message = text_at(declared.message, body) or next(iter(texts), "")
    codes = [code for found, _ in parts for code in found]
    status = next((number for number in map(to_count, codes) if number and 400 <= number < 600), None)
    code = next((code for code in codes if to_count(code) is None), None) or next(iter(codes), None)
    details = tuple(text for text in dict.fromkeys(texts) if text != message)
    portal = portal_code(body)
    return BodyError(
        message, text_at(declared.code, body) or portal or code, details, status, _BY_PORTAL_CODE.get(portal or "")
    )


def _parts(value: Any, depth: int, *, is_detail: bool = False) -> Iterator[tuple[list[str], list[str]]]:
    """The codes and the texts of an error, and of each of its details."""
    if type(value) is list:
        for item in value[:_MOST_DETAILS]:
            yield from [([], [item])] if type(item) is str else _parts(item, depth, is_detail=True)
    if type(value) is not dict:
        return
    codes, texts = _codes_and_texts(value)
    if (place := _place(value)) and is_detail:
        yield [], [f"{place}: {text}" for text in (texts or codes)[:1]]
    else:
        yield codes, [*texts, f"param: {place}"] if place else texts
    for key, item in value.items() if depth else ():
        is_by_field = squashed(key) in _BY_FIELD and type(item) is dict and "Error" not in item  # as EC2 wraps each
        if is_by_field and (by_field := _sentences(item, are_messages=True)):
            yield [], by_field
        elif type(item) in (dict, list) and (is_section(key, item) or squashed(key) in _DETAILS or _wraps(value, item)):
            yield from _parts(item, depth - 1, is_detail=squashed(key) in _DETAILS)


def _codes_and_texts(holder: dict[str, Any]) -> tuple[list[str], list[str]]:
    said = said_by({key: item for key, item in holder.items() if type(item) is not list})
    said = [each for each in said if each.text.lower() not in ("true", "y", "error", "fail", "failed")]
    # An `error` or a `reason` is a code if it is one word, as in OAuth, or stands beside a `message`, as in Spring.
    terms = [
        each for each in said if each.key in ("error", "reason") and (" " not in each.text or holder.get("message"))
    ]
    messages = [each.text for each in said if each.role in ("error", "message") and each not in terms]
    messages.sort(key=len, reverse=True)
    texts = messages or [each.text for each in said if each.role == "remark"][:1] or [text_of(holder.get("title"))]
    codes = [each.text for each in said if each.role == "code"] + [each.text for each in terms]
    codes += [kind] if re.fullmatch(r"[\w.-]+", kind := text_of(holder.get("type"))) and any(texts) else []
    return codes, texts if any(texts) else [each.text for each in terms]


def _place(holder: dict[str, Any]) -> str:
    """The argument that a detail is about."""
    places = (*(holder.get(key) for key in _PLACES), child(holder.get("source"), "pointer"))
    return next(filter(None, map(text_of, places)), "") or ".".join(map(text_of, as_list(holder.get("loc")) or ()))


def _wraps(holder: dict[str, Any], item: Any) -> bool:
    """Whether the item is all that there is, as an XML document's root is, and no record."""
    return len(holder) == 1 and type(item) is dict and not is_identified(item)


def _sentences(body: Any, *, are_messages: bool = False) -> list[str]:
    """Each text with its place, if there are only sentences and lists of messages, as in no record."""
    found = [(trail, value) for trail, value in islice(leaves(body), _MOST_DETAILS) if value not in (None, "")]
    for trail, value in found:
        is_a_message = are_messages or (trail and type(trail[-1]) is int)
        if type(value) is not str or not (
            is_a_message or (value.count(" ") > 1 and not is_identified(as_object(body)))
        ):
            return []
    places = (_dotted(trail[:-1] if trail and type(trail[-1]) is int else trail) for trail, _ in found)
    return [f"{place}: {text}" if place else text for place, (_, text) in zip(places, found, strict=True)]


def _dotted(trail: Trail) -> str:
    return "".join(f"[{step}]" if type(step) is int else f".{step}" for step in trail).lstrip(".")


def line_in(reply: Reply, plan: Plan) -> str:
    """The body, where it is one short line of words and so can only be the source's message."""
    body = reply.body
    if not isinstance(body, bytes | str) or len(body) > _LINE_BYTES:
        return ""
    try:
        text = (body if isinstance(body, str) else text_of_body(body, declared_charset(plan, reply.headers))).strip()
    except CallStopped:
        return ""
    return "" if re.search(r"[\n<]|^[\[{]", text) else re.split(r"\[?\{|\[[\[('\"]", text)[0].strip()
