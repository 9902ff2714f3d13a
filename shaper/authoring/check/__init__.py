"""`shaper check`: what can be wrong with a profile that loads."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """A "note" does not fail the check. "invalid" is a profile that does not load."""

    place: str  # a key of the profile, or a sample's name
    message: str
    level: Literal["note", "failure", "invalid"] = "failure"

    def __str__(self) -> str:
        return ": ".join(filter(None, ["note" if self.level == "note" else "", self.place, self.message]))
