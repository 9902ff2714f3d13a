"""What a call yields to have done, so that it is written once for sync and async and does no I/O itself."""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

import httpx2

from shaper.api.request import Outgoing
from shaper.pipeline.waiting import Wait
from shaper.redaction.redactor import Redactor


class Send(NamedTuple):
    """Answered with an Exchange."""

    request: Outgoing | httpx2.Request
    redactor: Redactor


class Sleep(NamedTuple):
    seconds: float


class Approve(NamedTuple):
    """Answered with the application's yes or no."""

    preview: str


T = TypeVar("T")
Steps = Generator[Send | Sleep | Approve | Wait, Any, T]
