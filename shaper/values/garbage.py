"""Sparing Python's cycle collector the work of searching a large document, which has no cycles."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def uncollected(parse: Callable[..., T], *arguments: object) -> T:
    """Calls a parser with the collector paused."""
    if not gc.isenabled():
        return parse(*arguments)
    gc.disable()
    try:
        return parse(*arguments)
    finally:
        gc.enable()


@contextmanager
def kept_for_good() -> Iterator[None]:
    """For a command that keeps what it makes until it exits. Searching all that would take a fifth of its time."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
