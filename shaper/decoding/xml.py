"""XML bodies, and the HTML pages that come in place of data."""

import html
import re
from typing import Any
from xml.parsers.expat import ExpatError

from shaper.failures.failure import Failed
from shaper.paths.evaluate import XmlElement
from shaper.values.plain import MAX_DEPTH

_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,5}"
    r"<(?:!doctype\s+html|html|head|script|meta|h1|center|br|body>\s*<(?:h1|p|div|center))[\s>/]",
    re.IGNORECASE | re.DOTALL,
)


def is_html(text: str) -> bool:
    return _HTML.match(text) is not None


def page_title(text: str) -> str:
    match = re.search(r"<(?:title|h1)[^<>]*>([^<]{1,200})", text[:20_000], re.IGNORECASE)
    return html.unescape(match[1]).strip() if match else ""


def read_xml(text: str) -> Any:
    import xmltodict

    try:
        return xmltodict.parse(
            text.lstrip(), dict_constructor=XmlElement, postprocessor=_element, disable_entities=True
        )
    except (ExpatError, ValueError) as error:
        raise Failed("undecodable", "broken", kind="XML", cause=error) from None


def _element(path: Any, key: str, value: Any) -> tuple[str, Any]:
    if len(path) > MAX_DEPTH:
        raise RecursionError
    # <items/> is there and empty, as "items": "" is; a null would say that it is missing.
    return key, "" if value is None else value
