"""How a call went."""

from typing import Literal

from msgspec import Struct

from shaper.failures.failure import Failure


class Verdict(Struct, frozen=True):
    """A success has a `failure` only where a write went through and its reply cannot be shown."""

    outcome: Literal["success", "partial", "failure", "unknown"]
    failure: Failure | None = None
    is_write: bool = False
    nothing_found: bool = False  # the source says so by a code, whatever else it sent

    @property
    def has_data(self) -> bool:
        return self.failure is None or self.outcome == "partial"
