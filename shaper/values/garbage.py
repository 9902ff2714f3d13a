"""Sparing Python's cycle collector the work of searching a large document, which has no cycles."""

import gc
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def uncollected(parse: Callable[..., T], *arguments: object) -> T:
    """Calls a parser, or other work that makes many objects and no cycles, with the collector paused."""
    if not gc.isenabled():
        return parse(*arguments)
    gc.disable()
    try:
        return parse(*arguments)
    finally:
        gc.enable()
