"""Where a response keeps its rows, its total and its sign of more. In doubt it is a record, and nothing is declared."""

from dataclasses import dataclass
from typing import Any

from shaper.inference import vocabulary as known
from shaper.inference.paging_signs import find_next, find_total, paging_holders
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import path_text
from shaper.values.names import squashed, words_of
from shaper.values.numbers import to_count
from shaper.values.plain import as_object

_DEPTH = 4
_LONG_PAGE = 2**63


@dataclass(frozen=True)
class Envelope:
    data: Any  # the skeleton or the example that it was found in
    trail: tuple[str, ...]  # to the rows
    total: Path | None = None
    next: Path | None = None
    beside: tuple[str, ...] = ()  # the keys around the rows that are more than bookkeeping

    @property
    def rows(self) -> Path:
        return compile_path(path_text(self.trail))


def find_envelope(data: Any, example: Any, *, is_paged: bool) -> Envelope | None:
    """`data` is a skeleton or an example. `is_paged` says that the request takes a position."""
    if isinstance(data, list):
        return Envelope(data, ())
    along = _way_to_rows(data, (), is_paged)
    if not along:
        return None
    *holders, (trail, rows) = along
    searched = paging_holders([*holders])
    # Where the request is paged, a total is surely of rows and not of their amounts, as it is beside a long page.
    received = _LONG_PAGE if is_paged else len(rows)
    total = find_total(searched, received) or _count_of_all(holders[-1], trail, example)
    following = find_next(searched, has_total=total is not None)
    is_only_content = len(holders[-1][1]) == 1 or squashed(trail[-1]) in known.COLLECTIONS
    if not (is_paged or total or following or is_only_content):
        return None
    beside = [path_text((*place, key)) for place, holder in holders for key in _facts(holder, trail[len(place)])]
    return Envelope(data, trail, total, following, tuple(beside))


def _way_to_rows(value: Any, trail: tuple[str, ...], is_paged: bool) -> list[tuple[tuple[str, ...], Any]]:
    """Each object on the way to the one list that can be the rows, and then that list."""
    if isinstance(value, list):
        return [(trail, value)]
    holder = as_object(value) if len(trail) < _DEPTH else {}
    lists = [key for key, item in holder.items() if isinstance(item, list)]
    tables = [key for key in lists if all(isinstance(row, dict) for row in holder[key][:1])]
    wrappers = [
        key for key, item in holder.items() if isinstance(item, dict) and squashed(key) not in known.PAGING_HOLDERS
    ]
    # The first of these kinds that has any member must have just one.
    for kind in (
        [key for key in lists if squashed(key) in known.COLLECTIONS and squashed(key) not in known.ASIDES],
        [key for key in tables if squashed(key) not in known.ASIDES],
        [key for key in wrappers if squashed(key) not in known.ASIDES],
        lists if is_paged or len(holder) == 1 or any(squashed(key) in known.TOTALS for key in holder) else [],
    ):
        ways = [way for key in kind if (way := _way_to_rows(holder[key], (*trail, key), is_paged))]
        if ways:
            is_record = not is_paged and _facts(holder, ways[0][0][0][-1])
            return [(trail, holder), *ways[0]] if len(ways) == 1 and not is_record else []
    return []


def _facts(holder: dict[str, Any], rows_key: str) -> list[str]:
    return [key for key in holder if key != rows_key and not _is_bookkeeping(key)]


def _is_bookkeeping(key: str) -> bool:
    return squashed(key) in known.PAGING_HOLDERS | known.PAGING or not known.ENVELOPE_WORDS.isdisjoint(words_of(key))


def _count_of_all(place: tuple[tuple[str, ...], Any], rows: tuple[str, ...], example: Any) -> Path | None:
    """A "count" is as often the size of the page. It is the total beside links both ways, or as an example shows."""
    trail, holder = place
    if "count" not in holder:
        return None
    count, shown = compile_path(path_text((*trail, "count"))), compile_path(path_text(rows)).get(example)
    exceeds_page = isinstance(shown, list) and (to_count(count.get(example)) or 0) > len(shown)
    return count if exceeds_page or {"next", "previous"} <= holder.keys() else None
