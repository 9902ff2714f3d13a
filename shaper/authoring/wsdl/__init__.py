"""Profiles from a WSDL 1.1 document. Writing them needs the `soap` extra, and running them does not."""

import re

_ROOT = re.compile(rb"<(?:[\w.-]+:)?(?:definitions|description)\s[^<>]*(?:xmlsoap\.org/wsdl/|w3\.org/ns/wsdl)")
_OPENING_BYTES = 1 << 16


def is_wsdl(body: bytes) -> bool:
    """Also true of WSDL 2.0, so that it is refused by name."""
    # Without its zero bytes, ASCII in UTF-16 reads as it does in UTF-8.
    opening = body[:_OPENING_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    return opening.startswith(b"<") and _ROOT.search(opening) is not None
