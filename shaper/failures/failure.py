"""What is known of how a call went: the verdict, and the failure if there is one."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from shaper.errors import Retry

Layer = Literal["arguments", "transport", "upstream", "decoding", "shape", "validation", "tool"]

_REASONS: dict[str, tuple[Layer, Retry]] = {
    "bad_arguments": ("arguments", "fix"),
    "not_found": ("arguments", "fix"),
    "expired": ("arguments", "never"),
    "not_sent": ("arguments", "fix"),
    "already_sent": ("arguments", "never"),
    "timeout": ("transport", "later"),
    "connection": ("transport", "later"),
    "tls": ("transport", "never"),
    "rate_limit": ("upstream", "later"),
    "quota": ("upstream", "never"),
    "unavailable": ("upstream", "later"),
    "pending": ("upstream", "later"),
    "unconfirmed": ("upstream", "unknown"),
    "credentials": ("upstream", "never"),
    "forbidden": ("upstream", "never"),
    "rejected": ("upstream", "never"),
    "undecodable": ("decoding", "never"),
    "changed_shape": ("shape", "never"),
    "incomparable": ("shape", "never"),
    "invalid": ("validation", "never"),
    "tool_error": ("tool", "never"),
}

_BY_STATUS = {
    **dict.fromkeys((400, 409, 412, 413, 414, 416, 422), "bad_arguments"),
    401: "credentials",
    407: "credentials",
    403: "forbidden",
    404: "not_found",
    410: "not_found",
    408: "timeout",
    423: "unavailable",
    425: "unavailable",
    429: "rate_limit",
    501: "rejected",
}

# In order: "invalid token" is about credentials, though "invalid" alone is about arguments.
_BY_WORDS = {
    "quota": r"(daily|monthly) .{0,20}(limit|quota)|(daily|monthly)limit|(limit|quota).{0,120} per (day|month)"
    r"|insufficient quota|service requests exceeds|(일일|하루|일별|월간|월별).{0,16}(초과|한도)",
    "rate_limit": r"rate ?limit|abuse detection|too many requests|throttl|quota exceeded|resource exhausted"
    r"|requests? ?limit ?exceeded|requests exceeds|(호출|요청|트래픽).{0,12}(초과|한도)",
    "credentials": r"unauthori[sz]ed|unauthenticated|authenticat|not authed|invalid auth|credential|api ?key"
    r"|login required|service ?key|(?<!page )token.{0,12}(expired|revoked)"
    r"|(invalid|expired) (access )?token|인증|로그인",
    "forbidden": r"forbidden|permission|access ?denied|not allowed|missing scope|권한",
    "not_found": r"not ?found|no such|does not exist|could not resolve|존재하지 않|찾을 수 없",
    "unavailable": r"unavailable|internal (server )?error|time ?out|timed out|try again|temporar|maintenance"
    r"|overloaded|점검|잠시 후",
    "bad_arguments": r"invalid|missing|required|validat|malformed|bad ?request|bad user input|must be|param"
    r"|argument|cannot query|syntax|:client|:sender|필수|잘못|올바르지|파라미터",
}


@dataclass(frozen=True)
class Failure:
    """Why a call failed. `layer` says where to look; `retry` is what the model was told."""

    reason: str
    layer: Layer
    retry: Retry
    message: str = ""
    details: list[str] = field(default_factory=list)
    code: str | None = None
    http_status: int | None = None
    wait: float | None = None
    next_step: str | None = None
    matches: tuple[str, ...] = ()


def failure_for(reason: str, message: str = "", *, retry: Retry | None = None, **facts: Any) -> Failure:
    """A failure with the layer of its reason and, unless another is given, its usual answer on retrying."""
    layer, usual_retry = _REASONS[reason]
    return Failure(reason, layer, retry or usual_retry, message, **facts)


def reason_for(status: int | None, said: str) -> str:
    """The kind of failure, from an HTTP status if there is one, and the source's code and message."""
    said = said[:1000].lower().replace("_", " ")
    by_words = next((reason for reason, words in _BY_WORDS.items() if re.search(words, said)), None)
    if not status or status < 300:
        return by_words or "rejected"
    # Rate limits arrive as 403, and SOAP sends every fault, even the caller's own, as 500.
    is_a_limit = by_words == "rate_limit" or (by_words == "quota" and status not in (400, 422))
    if by_words and (is_a_limit or (status == 500 and re.search(r"^\w+:\w+", said))):
        return by_words
    return _BY_STATUS.get(status, "unavailable" if status >= 500 else "rejected")


# "accepted" is HTTP's 202. "unconfirmed" is a reply that is shown as it is, with no claim that the call did its work.
Outcome = Literal["success", "accepted", "unconfirmed", "partial", "failure", "unknown"]


class Verdict(Struct, frozen=True):
    """A `failure` beside a write's success is why its reply cannot be shown."""

    outcome: Outcome
    failure: Failure | None = None
    is_write: bool = False
    nothing_found: bool = False  # there are no rows to show, whatever else the source sent
    said: str = ""  # a sentence that quotes the source's own status and message, where the text needs it

    @property
    def has_data(self) -> bool:
        return self.failure is None or self.outcome == "partial"

    @property
    def is_error(self) -> bool:
        return self.outcome in ("failure", "unknown")


SUCCESS = Verdict("success")
