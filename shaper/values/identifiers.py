"""What an identifier is: a name that says so, and a value that looks like one."""

import re
from functools import lru_cache

from shaper.values.names import names, words_of
from shaper.values.patterns import pattern

ID_WORDS = names("id uid uuid guid key number no sha slug sku 품번")
_REFERENCE_WORDS = names(
    "id ids uid uuid guid key no sha sku 품번 arn urn uri url href link path ref hash digest etag cursor token code cd"
)
_LINK = pattern(r"(?:[a-z][a-z0-9+.-]{1,20}://|arn:|urn:)\S+")
_CODE = pattern(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[!-~]{1,512}")
_OPAQUE = pattern(r"(?=\D*\d)(?!\d{4}-\d\d-\d\d)[\w+/=:.-]+", re.ASCII)
_LEAST_OPAQUE, _LONGEST_CODE = 20, 512


@lru_cache(maxsize=8192)
def is_id_name(name: str) -> bool:
    """Whether the name says that its value tells one record from another: `id`, `orderNo`, `주문번호`."""
    return not ID_WORDS.isdisjoint(words_of(name)[-1:]) or name.endswith("번호")


@lru_cache(maxsize=8192)
def is_reference_name(name: str) -> bool:
    """Whether the name says that its value points at something, and is of no use in part: an id, a code, a link."""
    return not _REFERENCE_WORDS.isdisjoint(words_of(name)[-1:]) or name.endswith(("번호", "코드"))


def looks_like_id(text: str) -> bool:
    """Whether the text is a link, or one word of both letters and digits, such as `PO-0012`."""
    return " " not in text and bool(_LINK.fullmatch(text) or (len(text) <= _LONGEST_CODE and _CODE.fullmatch(text)))


def is_opaque(text: str) -> bool:
    """Whether the text is a long id that tells a reader nothing, such as a UUID or a hash."""
    return len(text) >= _LEAST_OPAQUE and _OPAQUE.fullmatch(text) is not None
