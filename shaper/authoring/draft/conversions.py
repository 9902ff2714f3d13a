"""The conversion that a field's name and values call for. In doubt, none: a value as it came is never wrong."""

import re
from typing import Any

from shaper.inference.times import names_a_moment
from shaper.inference.wrappers import is_rich_text
from shaper.paths.trails import Trail
from shaper.values.dates import format_moment
from shaper.values.numbers import is_blank

_SPELT_OUT = re.compile(r"\\?/Date\(.*|[A-Z][a-z]{2},? .*")
_DAY = re.compile(r"(?:19|20|99)\d{6}")
_INSTANT = re.compile(r"(?:19|20|99)\d{12}|[12]\d{9}(?:\d{3})?(?:\.\d+)?")
_HTML = re.compile(r"\s*<(p|div|ul|ol|h[1-6]|span|a|b|table|blockquote|pre)[\s>].*</\w+>\s*", re.DOTALL)


def conversion_for(trail: Trail, values: list[Any]) -> str | None:
    present = [value for value in values if not is_blank(value)]
    if not present:
        return None
    if all(map(_is_rich_text, present)):
        return "text"
    if not all(format_moment(value, None, date_only=False) for value in present):
        return None
    texts = [str(value).strip() for value in present]
    if all(map(_SPELT_OUT.fullmatch, texts)):
        return "datetime"
    if not names_a_moment(trail):
        return None
    return "date" if all(map(_DAY.fullmatch, texts)) else "datetime" if all(map(_INSTANT.fullmatch, texts)) else None


def _is_rich_text(value: Any) -> bool:
    return _HTML.fullmatch(value) is not None if isinstance(value, str) else is_rich_text(value)
