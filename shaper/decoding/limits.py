"""The limits on a body's size and depth."""

import re
from itertools import accumulate

from shaper.errors import CallStopped
from shaper.values.plain import MAX_DEPTH

MAX_BODY = 64 * 1024 * 1024


_WITHIN_IN_ANY_CHARSET = MAX_BODY // 4
_STRIDE = MAX_DEPTH // 3
_AS_ONE_BRACKET = bytes.maketrans(b"}", b"]")


_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+', re.DOTALL)


def too_deep() -> CallStopped:
    return CallStopped("undecodable", "too_deep", levels=MAX_DEPTH)


def too_large() -> CallStopped:
    return CallStopped("undecodable", "too_large", megabytes=MAX_BODY >> 20)


def check_limits(body: bytes | str) -> None:
    if len(body) > _WITHIN_IN_ANY_CHARSET and (len(body) > MAX_BODY or len(_bytes(body)) > MAX_BODY):
        raise too_large()
    # Measuring depth costs more than shaping, so it is done where a sample of the body shows a long run
    # of closing brackets. Other deep nesting is refused by the code that would have to read it.
    if _bytes(body[::_STRIDE]).translate(_AS_ONE_BRACKET).count(b"]]]") and _depth(_bytes(body)) > MAX_DEPTH:
        raise too_deep()


def _bytes(body: bytes | str) -> bytes:
    return body if isinstance(body, bytes) else body.encode(errors="replace")


def _depth(body: bytes) -> int:
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", body)), default=0)
