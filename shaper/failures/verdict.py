"""What is known of how a call went."""

from typing import Literal

from msgspec import Struct

from shaper.failures.failure import Failure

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
