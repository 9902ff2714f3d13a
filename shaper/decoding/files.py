"""A body that is a file, such as an image or a PDF, and so has no text to decode."""

import json
import re
from codecs import getincrementaldecoder
from collections.abc import Mapping
from typing import NamedTuple

from shaper.decoding.body import Document
from shaper.errors import CallStopped
from shaper.profile.formats import format_declared_by
from shaper.profile.plan import Plan

# The images that models take, by how they begin: a host refuses a whole request for one under a wrong type.
_IMAGES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}
_SIGNATURES = _IMAGES | {"application/pdf": re.compile(rb"%PDF-\d")}
_LARGEST_IMAGE = 3_750_000  # bytes; 5 MB in base64, which is Anthropic's limit
_UNKNOWN = "application/octet-stream"
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
# Old servers send a CSV as a download or as Excel's, and a failure to read it is then about its charset.
_MAY_BE_TEXT = re.compile(r"^text/|charset|script|octet-stream|download|ms-excel|urlencoded")
_OPENINGS_OF_TEXT = frozenset({b"", b"{", b"[", b'"', b"<"})
_BYTES_READ = 8000


class File(NamedTuple):
    media_type: str
    content: bytes

    @property
    def is_image(self) -> bool:
        """Whether a model can be shown it."""
        signature = _IMAGES.get(self.media_type)
        return bool(signature and signature.match(self.content)) and len(self.content) <= _LARGEST_IMAGE


def file_in(body: object, headers: Mapping[str, str]) -> File | None:
    if not isinstance(body, bytes) or body[:1] in _OPENINGS_OF_TEXT:
        return None
    if known := next((kind for kind, signature in _SIGNATURES.items() if signature.match(body)), None):
        return File(known, body)
    declared, codec = headers.get("content-type", "").lower(), json.detect_encoding(body)
    head = getincrementaldecoder(codec)("replace").decode(body[:_BYTES_READ])
    is_garbled = "\ufffd" in head and (codec != "utf-8" or _is_binary(declared))
    if not (is_garbled or ("\0" in head and "charset" not in declared)):
        return None
    return File(found[0] if (found := _MEDIA_TYPE.match(declared)) else _UNKNOWN, body)


def _is_binary(content_type: str) -> bool:
    if "openxmlformats" in content_type:  # a zip, for all the "xml" in its name
        return True
    return bool(content_type) and not (format_declared_by(content_type) or _MAY_BE_TEXT.search(content_type))


def described(file: File, plan: Plan) -> Document:
    """The file as a sentence. Stops a call whose profile expects data."""
    facts = {"type": file.media_type, "size": len(file.content)}
    if plan.columns or plan.rows:
        raise CallStopped("undecodable", "is_a_file", **facts)
    return Document(plan.words("is_a_file", **facts), "text")
