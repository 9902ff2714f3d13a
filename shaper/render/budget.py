"""Making a text fit its budget."""

import sys
from collections.abc import Callable

from shaper.profile.plan import Plan

NO_LIMIT = sys.maxsize


def largest_fitting(low: int, high: int, write: Callable[[int], str], plan: Plan) -> int | None:
    """The largest size in the range whose text fits, or None. Only a size that was tried is returned."""
    best = None
    while low <= high:
        middle = (low + high) // 2
        if plan.fits(write(middle)):
            best, low = middle, middle + 1
        else:
            high = middle - 1
    return best


def fit_lines(write: Callable[[int], str], limit: int, plan: Plan) -> str:
    """`write(limit)`, with a lower limit on its variable parts if need be, and cut short as a last resort."""
    if plan.fits(text := write(limit)):
        return text
    if (size := largest_fitting(0, min(limit, plan.max_bytes), write, plan)) is not None:
        return write(size)
    text = write(0)
    size = largest_fitting(0, len(text), lambda end: text[:end] + "…", plan)
    return "" if size is None else text[:size] + "…"
