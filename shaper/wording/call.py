"""What is known about one call, apart from its profile."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from types import MappingProxyType
from typing import Any, Protocol
from uuid import UUID

from shaper.failures.failure import Failure
from shaper.redaction.credentials import credentials_in
from shaper.redaction.forms import MASK, mask_secrets, mask_structure
from shaper.values.escape import escape_json
from shaper.values.plain import dump_json, plain

# Anything else may be a client, a session or a framework's context, which is not the model's to read.
_ECHOED = (str, int, float, Decimal, date, Enum, UUID)


class Store(Protocol):
    """Keeps bytes for a while. Any exception from it is taken to mean that it is down."""

    def put(self, key: str, value: bytes, /) -> bool:
        """Returns whether the value was kept."""

    def get(self, key: str, /) -> bytes | None: ...

    def take(self, key: str, /) -> bytes | None:
        """Gets and removes in one step, so that only one caller ever has the value."""


class Call:
    """The defaults live on the class, so that making one costs next to nothing."""

    args: Mapping[str, Any] | Callable[[], Mapping[str, Any]] | None = None
    now: datetime | None = None
    store: Store | None = None
    tool: str | None = None

    response: Any = None
    status: int | None = None
    headers: Mapping[str, str] = MappingProxyType({})
    method: str | None = None
    skip = 0
    reraises = False

    secrets: Sequence[str] = ()  # masked wherever they appear, even in data
    private: Sequence[str] = ()  # masked in failures and logs only: a region or a host may also be data
    count_repeats: Callable[[Failure], int] | None = None

    def arguments(self) -> Mapping[str, Any]:
        return (self.args() if callable(self.args) else self.args) or {}

    def hidden(self) -> list[str]:
        """Every value that failure text and logs must not hold."""
        given = {name: value for name, value in self.arguments().items() if _is_data(value, 5)}
        return [*self.secrets, *self.private, *credentials_in(given)]

    def echo(self) -> dict[str, Any]:
        """The arguments that may be repeated to the model."""
        shown = {str(name): plain(value) for name, value in self.arguments().items() if _is_data(value, 5)}
        masked: dict[str, Any] = mask_structure(shown)
        for name, value in masked.items():
            if self.secrets and mask_secrets(text := dump_json(value), self.secrets) != text:
                masked[name] = MASK
        return masked


def _is_data(value: Any, depth: int) -> bool:
    if isinstance(value, list | tuple | set | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_is_data(item, depth - 1) for item in items)
    return value is None or isinstance(value, _ECHOED)


def arguments_text(arguments: Mapping[str, Any]) -> str:
    """Plain values as a model would write them in a call."""
    return escape_json(", ".join(f"{name}={dump_json(value)}" for name, value in arguments.items()))
