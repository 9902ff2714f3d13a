"""What a tool gave back, whatever form it came in, and the limits on its size and depth."""

import io
import re
from collections.abc import Mapping
from itertools import accumulate
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.errors import CallStopped
from shaper.values.plain import MAX_DEPTH, shallow

if TYPE_CHECKING:
    from shaper.decoding.body import Document

MAX_BODY = 64 * 1024 * 1024
_WITHIN_IN_ANY_CHARSET = MAX_BODY // 4
_STRIDE = MAX_DEPTH // 3
_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+', re.DOTALL)


def too_deep() -> CallStopped:
    return CallStopped("undecodable", "too_deep", levels=MAX_DEPTH)


def too_large() -> CallStopped:
    return CallStopped("undecodable", "too_large", megabytes=MAX_BODY >> 20)


def is_too_large(body: bytes | str) -> bool:
    return len(body) > _WITHIN_IN_ANY_CHARSET and (len(body) > MAX_BODY or len(_bytes(body)) > MAX_BODY)


def check_limits(body: bytes | str) -> None:
    if is_too_large(body):
        raise too_large()
    # Measuring depth costs more than shaping, so it is done where a sample of the body shows a long run
    # of closing brackets. Other deep nesting is refused by the code that would have to read it.
    if _bytes(body[::_STRIDE]).replace(b"}", b"]").count(b"]]]") and _depth(_bytes(body)) > MAX_DEPTH:
        raise too_deep()


def _bytes(body: bytes | str) -> bytes:
    return body if isinstance(body, bytes) else body.encode(errors="replace")


def _depth(body: bytes) -> int:
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", body)), default=0)


PLAIN_BODIES = frozenset({bytes, str, dict, list})
NO_HEADERS: Mapping[str, str] = MappingProxyType({})
_CLIENTS = ("requests", "httpx", "httpx2")


class Redacted(Struct, frozen=True):
    """What a reply gains when the data that its profile denies or masks is taken out of its body."""

    original: Any  # only to be measured and hashed
    document: "Document | None"  # where the body had to be decoded
    notes: tuple[str, ...]  # the lines that say what was withheld


class Reply(Struct, frozen=True):
    body: Any = None  # bytes, text or Python data
    status: int | None = None
    headers: Mapping[str, str] = NO_HEADERS  # with their names in lower case
    method: str | None = None
    error: Exception | None = None  # what was raised in place of an answer
    redacted: Redacted | None = None

    @property
    def as_sent(self) -> "Reply":
        return replace(self, body=self.redacted.original, redacted=None) if self.redacted else self


# Stands for the reply where data that is already plain goes through the stages again.
DECODED = Reply(b"")


def reply_from(data: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> Reply:
    """Takes a body, Python data, an open file, an exception, or a response of requests, httpx or httpx2."""
    status, headers = int(status) if status else None, _lower_cased(headers) if headers else NO_HEADERS
    if type(data) in PLAIN_BODIES:
        return Reply(data, status, headers)
    if isinstance(data, Exception):
        response = getattr(data, "response", None)
        if _is_response(response):
            return replace(reply_from(response), error=data)
        return Reply(None, _status_of(data) or status, headers, _method_of(data), data)
    try:
        if _is_response(data):
            return Reply(_content_of(data), data.status_code, _lower_cased(data.headers), _method_of(data))
        return Reply(_body_of(data), status, headers)
    except Exception as error:  # reading a file or a stream can fail
        return reply_from(error)


def _lower_cased(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def _body_of(data: object) -> object:
    if isinstance(data, io.BufferedIOBase | io.RawIOBase | io.TextIOBase):
        return data.read(MAX_BODY + 1)
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    return shallow(data) if isinstance(data, str) else data


def _is_response(value: object) -> bool:
    return any(
        base.__name__ == "Response" and base.__module__.partition(".")[0] in _CLIENTS for base in type(value).__mro__
    )


def _content_of(response: Any) -> object:
    try:
        return response.content
    except RuntimeError:  # a streamed response that nobody has read
        if response.status_code < 300:
            raise
        return b""


def _method_of(holder: Any) -> str | None:
    """The method of the request behind a response or a client's exception."""
    try:
        return str(holder.request.method).upper()
    except (AttributeError, RuntimeError):  # httpx raises the latter where no request was set
        return None


def _status_of(error: Exception) -> int | None:
    """The HTTP status of an error from urllib, aiohttp or an API's own SDK."""
    codes = (getattr(error, name, None) for name in ("status_code", "status", "http_status"))
    return next((code for code in codes if isinstance(code, int) and 400 <= code < 600), None)
