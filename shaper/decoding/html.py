"""The HTML pages that come in place of data."""

import html
import re

from shaper.values.patterns import pattern

_HTML = pattern(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?><!--.{0,2000}?-->\s*+){0,5}"
    r"<(?:!doctype\s+html|html|head|script|meta|h1|center|br|body>\s*<(?:h1|p|div|center))[\s>/]",
    re.IGNORECASE | re.DOTALL,
)


def is_html(text: str) -> bool:
    return _HTML.match(text) is not None


def page_title(text: str) -> str:
    match = re.search(r"<(?:title|h1)[^<>]*>([^<]{1,200})", text[:20_000], re.IGNORECASE)
    return html.unescape(match[1]).strip() if match else ""
