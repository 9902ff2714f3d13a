"""What is known of how a call went: the verdict, and the failure if there is one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from shaper.errors import Retry

Layer = Literal["arguments", "transport", "upstream", "decoding", "shape", "validation", "tool", "shaper"]

_REASONS: dict[str, tuple[Layer, Retry]] = {
    "bad_arguments": ("arguments", "fix"),
    "refused": ("arguments", "fix"),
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
    "internal": ("shaper", "never"),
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
