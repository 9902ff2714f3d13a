"""What a response's headers say of its place among the source's rows. Their names are in lower case."""

import re
from collections.abc import Mapping

from shaper.values.numbers import to_count, to_flag
from shaper.values.patterns import pattern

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
