"""One quick look that rules out any credential, which is the usual case.

A text with no sign has nothing that forms.py, assignments.py or markdown.py would find, and JSON with no sign has no
key that names a credential.
"""

from collections.abc import Callable
from functools import cache

from pydantic_core import SchemaValidator, core_schema

from shaper.redaction.credentials import NAME_SIGN
from shaper.redaction.forms import FORM_SIGN

_NAME_ENDS = r"""(?:["'=:>|]|value|type=)"""
SIGNS = (
    rf"(?i:(?:{NAME_SIGN}){_NAME_ENDS}|--[^ ]*(?:{NAME_SIGN}) "
    rf"|[?&;#](?:key|sig|appid|hmac|sessionid|[^ =]*signature)=)|{FORM_SIGN}"
)


@cache
def searcher(pattern: str) -> Callable[[str | bytes], bool]:
    """Tells whether a text, which must have no lone surrogate, has a match of `pattern`.

    pydantic's engine is Rust's regex crate. It reads a byte in about a nanosecond however many alternatives the
    pattern has, where Python's `re` tries each of them at each character.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python


def has_signs(text: str | bytes) -> bool:
    return searcher(SIGNS)(text if isinstance(text, bytes) or text.isascii() else text.encode(errors="replace"))
