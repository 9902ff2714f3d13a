"""Where a page stands among its source's rows, by what its body and its headers say.

Their names are in lower case.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.paths.path import Path
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank, to_count, to_flag
from shaper.values.patterns import pattern
from shaper.values.plain import dump_json, plain, shallow


class Layout(Struct, frozen=True):
    rows: Path
    column_names: Path | None = None
    key: str | None = None
    total: Path | None = None
    next: Path | None = None


_FLAG_NAME = pattern(r"more|has_?next|truncated", re.IGNORECASE)


class Position(Struct, frozen=True):
    received: int
    total: int | None = None
    has_more: bool | None = None  # the source's own word, or what a look at the next page showed
    cursor: str | None = None
    finished: bool = True  # False for an iterator that was not read to its end
    start: int | None = None  # rows before this page, where that is known
    is_later_page: bool = False
    outruns_total: bool = False  # the source offers more than its total, which is therefore not kept

    # Known to a tool that does its own paging.
    skip: int = 0  # rows of this page that an earlier call has shown
    caveat: str = ""  # in words, why there may be rows besides these
    next_call: str | None = None
    all_pages_call: str | None = None
    resume_call: Callable[[int], str] | None = None  # the call that skips so many rows of this page

    @property
    def source_has_more(self) -> bool:
        if self.has_more is not None:
            return self.has_more
        return not self.finished or (self.total or 0) > (self.start or 0) + self.received

    @property
    def is_whole(self) -> bool:
        """Whether these are all the rows that there are."""
        return not (self.source_has_more or self.is_later_page or (self.total or 0) > self.received or self.caveat)

    @property
    def is_short_of_total(self) -> bool:
        """Whether the source counts more rows than are known to lie in this page and before it."""
        return (self.total or 0) > (self.start or 0) + self.received

    def with_caveat(self, caveat: str) -> "Position":
        return replace(self, caveat=f"{caveat} {self.caveat}".strip())


def stated_position(
    data: Any, received: int, total: int | None, next_path: Path | None, headers: Mapping[str, str], finished: bool
) -> Position:
    """The position that a response gives by its total, its sign of more and its headers."""
    if headers and total is None:
        total = total_in(headers)
    if total is not None and total < received:  # it counts something else, such as pages
        total = None
    has_more, cursor = _sign_of_more(data, next_path, (total or 0) > received) if next_path else (None, None)
    if headers:
        return reconciled(_with_headers(Position(received, total, has_more, cursor, finished), headers))
    if has_more and total == received:
        return Position(received, None, has_more, cursor, finished, outruns_total=True)
    return Position(received, total, has_more, cursor, finished)


def reconciled(position: Position) -> Position:
    """The position without a total that its rows, or the offer of more, have overtaken."""
    reached = (position.start or 0) + position.received
    if position.total is None or position.total > reached or (position.total == reached and not position.has_more):
        return position
    return replace(position, total=None, outruns_total=bool(position.has_more))


def _with_headers(position: Position, headers: Mapping[str, str]) -> Position:
    has_more = says_more(headers) if position.has_more is None else position.has_more
    start = start_in(headers)
    if has_more is position.has_more and not start:
        return position
    return replace(position, has_more=has_more, start=start, is_later_page=bool(start))


def _sign_of_more(data: Any, path: Path, total_says_more: bool) -> tuple[bool | None, str | None]:
    """Whether the value at `path` says that there is more, and the cursor if it is one."""
    value = shallow(path.get(data))
    flag = to_flag(value)
    # A 1 is a flag under "has_more", and a page's number under "next".
    is_page_one = flag and value is not True and str(value) == "1" and not _FLAG_NAME.search(path.text)
    if flag is not None and not is_page_one:
        return flag, None
    if is_blank(value):
        # A key that is absent may have been renamed, so it does not outrank a total.
        return None if total_says_more and not path.exists(data) else False, None
    return True, dump_json(NO_SECRETS.data(plain(value))) if type(value) in (dict, list) else scalar_text(plain(value))


# X-Total-Count, GitLab's X-Total, X-WP-Total and the like; never X-Total-Pages or X-RateLimit-Total.
_TOTAL = pattern(
    r"(?:x-)?(?:(?:wp|page|paging|pagination|results?)-)?total(?:-?(?:count|results|records|items|entries|rows))?"
    r"|(?:x-)?[a-z]+-total-?(?:count|results|records|items|entries|rows)"
)
_CONTENT_RANGE = pattern(r"\s*(?:(?P<unit>[\w-]+)[ =])?(?:(?P<first>\d+)-(?P<last>\d+)|\*)/(?P<total>\d+|\*)\s*")
_CURSORS = ("x-next-page", "x-next-cursor", "x-next-token", "x-ms-continuation")
_MORE_FLAGS = ("x-hasmore", "x-has-more", "x-has-next-page")


def total_in(headers: Mapping[str, str]) -> int | None:
    for name, value in headers.items():
        if "total" in name and _TOTAL.fullmatch(name):
            return to_count(value)
    rows = _row_range(headers)
    return to_count(rows["total"]) if rows else None


def start_in(headers: Mapping[str, str]) -> int | None:
    """The number of rows before these, by Content-Range."""
    rows = _row_range(headers)
    return to_count(rows["first"]) if rows else None


def says_more(headers: Mapping[str, str]) -> bool | None:
    """Whether more follows, or None where the headers do not say."""
    if ("link" in headers and next_link(headers)) or any(map(headers.get, _CURSORS)) or _is_part_of_a_file(headers):
        return True
    for name in _MORE_FLAGS:
        if name in headers:
            return to_flag(headers[name])
    return None


def next_link(headers: Mapping[str, str]) -> str | None:
    """The target of the Link header's rel="next" (RFC 8288)."""
    for target, parameters in re.findall(r"<([^<>]*)>([^<]*)", headers.get("link", "")):
        relation = re.search(r'rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters, re.IGNORECASE)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(target)
    return None


def _content_range(headers: Mapping[str, str]) -> re.Match[str] | None:
    return _CONTENT_RANGE.fullmatch(headers["content-range"]) if "content-range" in headers else None


def _row_range(headers: Mapping[str, str]) -> re.Match[str] | None:
    match = _content_range(headers)
    return match if match and match["unit"] != "bytes" else None


def _is_part_of_a_file(headers: Mapping[str, str]) -> bool:
    match = _content_range(headers)
    if not match or match["unit"] != "bytes":
        return False
    return (to_count(match["last"]) or 0) + 1 != to_count(match["total"])
