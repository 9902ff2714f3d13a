"""Reading a document from a file or a URL, as JSON or YAML."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from shaper.authoring.openapi.document import ApiDocument, ImportRefused, is_api_document, text
from shaper.errors import CallStopped, Phrase
from shaper.values.exact_json import parse_json
from shaper.values.plain import as_object
from shaper.wording.words import words_for

_MAX_MEGABYTES = 128
_MAX_BYTES = _MAX_MEGABYTES << 20
_FETCH_SECONDS = 60
_VERSION_KEY = re.compile(rb"""(?:openapi|swagger)["']?\s*:""")


def read_document(source: str) -> ApiDocument:
    """`source` is a path, or an http or https URL. Raises ImportRefused or OSError."""
    if re.match(r"https?://", source, re.IGNORECASE):
        body, url = _fetch(source)
    else:
        with Path(source).open("rb") as file:
            body, url = file.read(_MAX_BYTES + 1), None
    root = _parse(body)
    if not is_api_document(root):
        raise ImportRefused("not an OpenAPI or Swagger document: it has no openapi or swagger version at its top")
    version = text(root.get("openapi") or root.get("swagger"))
    if not version.startswith("3" if "openapi" in root else "2"):
        raise ImportRefused(f"version {version[:20]!r} is not supported; convert it to OpenAPI 3 or Swagger 2.0")
    return ApiDocument(as_object(root), url)


def holds_api_document(body: bytes) -> bool:
    with suppress(ImportRefused):
        # Without its zero bytes, ASCII in UTF-16 reads as it does in UTF-8.
        return bool(_VERSION_KEY.search(body.replace(b"\0", b""))) and is_api_document(_parse(body))
    return False


def _fetch(url: str) -> tuple[bytes, str]:
    """The body, and the URL that it came from, without the credentials or the query that fetched it."""
    import httpx2  # here, like the YAML parser, since an import that does not need them starts sooner

    body, headers = bytearray(), {"accept": "application/json, */*;q=0.8"}
    try:
        with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=_FETCH_SECONDS) as response:
            if not response.is_success:
                raise ImportRefused(f"the server answered {response.status_code}; save the document and give the file")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_BYTES:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ImportRefused(f"the document could not be fetched: {error or type(error).__name__}") from None
    return bytes(body), str(response.url.copy_with(userinfo=b"", query=None, fragment=None))


def _parse(body: bytes) -> Any:
    if len(body) > _MAX_BYTES:
        raise ImportRefused(f"the document is larger than {_MAX_MEGABYTES} MB")
    try:
        content = body.decode(json.detect_encoding(body)).lstrip("\ufeff")
    except UnicodeDecodeError:
        raise ImportRefused("not UTF-8 text; save it as UTF-8") from None
    if content.lstrip().startswith("<"):
        raise ImportRefused("this is a web page or XML; give the JSON or YAML document itself, such as /openapi.json")
    if not content.lstrip().startswith(("{", "[")):
        return _parse_yaml(content)
    try:
        return parse_json(content)
    except (ValueError, ArithmeticError) as error:
        raise ImportRefused(f"not valid JSON: {error}") from None
    except RecursionError:
        raise ImportRefused("the document is nested too deeply") from None


def _parse_yaml(content: str) -> Any:
    from shaper.decoding.yaml import parse_yaml

    try:
        documents = [document for document in parse_yaml(content) if document is not None]
    except CallStopped as error:
        raise ImportRefused(words_for("en").say(Phrase(error.phrase, **error.values))) from None
    if len(documents) > 1:
        raise ImportRefused("the file has several YAML documents; give the API's alone")
    return next(iter(documents), None)
