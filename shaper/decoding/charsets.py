"""A body's bytes as text."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from shaper.errors import CallStopped
from shaper.profile.plan import Plan
from shaper.values.charset_labels import codec_for

_CHARSET = re.compile(r"""charset\s*+=\s*+["']?([\w.:-]+)""", re.IGNORECASE)


_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")


# Two syllables of EUC-KR, or an accented letter of UTF-8.
_MISREAD_AS_LATIN = re.compile(r"(?:[°-È][¡-þ]){2}|[Â-Å][\xa0-\xbf]")


def declared_charset(plan: Plan, headers: Mapping[str, str]) -> str | None:
    match = _CHARSET.search(headers.get("content-type", "")) if headers else None
    return plan.encoding or (match[1] if match else None)


def text_of_body(body: bytes, charset: str | None) -> str:
    codec: str = json.detect_encoding(body)
    declaration = _DECLARATION.match(body)
    charset = charset or (declaration[1].decode() if declaration else None)
    with suppress(LookupError):  # as in a browser, a label that names no charset is passed over
        codec = codec_for(charset) if charset and codec == "utf-8" else codec
    try:
        text = body.decode(codec, "surrogatepass")
    except UnicodeError:
        raise CallStopped("undecodable", "wrong_charset", charset=charset or "UTF-8") from None
    if not codec.startswith("utf") and not body.isascii() and _is_misread(body, text):
        raise CallStopped("undecodable", "wrong_charset", charset=charset)
    return text


def _is_misread(body: bytes, text: str) -> bool:
    """A legacy charset accepts almost any bytes, so a wrong one shows only in what comes out."""
    if _MISREAD_AS_LATIN.search(text):
        return True
    as_utf8 = body.decode(errors="replace")
    return "\ufffd" not in as_utf8 and max(as_utf8) >= "\u0800"
