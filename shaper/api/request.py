"""A request, from its template and the arguments. Each value is encoded for where it goes."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote
from xml.sax.saxutils import escape as escape_xml

from shaper.errors import CallStopped
from shaper.profile.base import codec_for
from shaper.profile.placeholders import PLACEHOLDER, variables_in
from shaper.profile.request import Request
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.variables import names_sent_under
from shaper.values.inline import scalar_text
from shaper.values.plain import dump_json, plain

_CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded", "xml": "text/xml"}
_CLIMBS = re.compile(r"(?:^|[/\\])\.\.?(?:$|[/\\;])")


@dataclass
class Outgoing:
    method: str
    address: str  # the URL up to its query
    query: str
    headers: dict[str, str]
    body: bytes | None

    @property
    def url(self) -> str:
        return f"{self.address}?{self.query}" if self.query else self.address


class RequestTemplate:
    def __init__(self, request: Request, added_query: Mapping[str, str]) -> None:
        self._request = request
        self._query = {**request.query, **added_query}
        self.codec = codec_for(request.encoding)
        self.variables = sorted(variables_in(request.templates))
        self.sent_under = names_sent_under(request.address, self._query, request.headers, request.body_template)
        self.secret_query_keys = {
            key for key, value in self._query.items() if "${" in str(value) or is_credential_parameter(key)
        }

    def environment(self) -> dict[str, str]:
        """Read at each call, so that a rotated key is picked up."""
        found = {name: os.environ.get(name, "").strip() for name in self.variables}
        for name, value in found.items():
            if not value:
                raise CallStopped("credentials", "unset_variable", name=name)
        return found

    def build(self, arguments: Mapping[str, Any], environment: Mapping[str, str]) -> Outgoing:
        request, filler = self._request, _Filler(arguments, environment, self.codec)
        headers = {name: text for name, value in request.headers.items() if (text := filler.header(value))}
        body = None
        if request.body is not None:
            body = self._body(filler)
            if "content-type" not in map(str.lower, headers):
                charset = "" if request.format == "json" else f"; charset={request.encoding}"
                headers["Content-Type"] = _CONTENT_TYPES[request.format] + charset
        return Outgoing(request.method.upper(), filler.url(request.address), filler.form(self._query), headers, body)

    def _body(self, filler: "_Filler") -> bytes:
        body: Any = self._request.body_template
        if self._request.format == "xml":
            return filler.text(body, _for_xml, _for_xml).encode(self.codec, "xmlcharrefreplace")
        if self._request.format == "form":
            return filler.form(body).encode()
        return dump_json(plain(filler.structure(body))).encode()


class _Filler:
    """Fills placeholders in one pass, so that an argument that holds `${NAME}` stays text."""

    def __init__(self, arguments: Mapping[str, Any], environment: Mapping[str, str], codec: str) -> None:
        self._arguments, self._environment, self._codec = arguments, environment, codec

    def text(self, template: str, argument: Callable[[str], str] = str, variable: Callable[[str], str] = str) -> str:
        def fill(match: re.Match[str]) -> str:
            if match["literal"]:
                return match["literal"]
            if match[1]:
                return variable(self._environment[match[1]])
            try:
                return argument(_as_text(self._arguments[match[2]]))
            except ValueError as error:
                takes = f"text in {self._codec}" if isinstance(error, UnicodeError) else error
                raise CallStopped("bad_arguments", "argument_wrong", name=match[2], takes=takes) from None

        return PLACEHOLDER.sub(fill, template) if "{" in template else template

    def structure(self, value: Any, variable: Callable[[str], str] = str) -> Any:
        """A value that is just a placeholder keeps its type, and is left out if there is no argument."""
        if isinstance(value, dict):
            return {
                key: filled for key, item in value.items() if (filled := self.structure(item, variable)) is not None
            }
        if isinstance(value, list):
            return [filled for item in value if (filled := self.structure(item, variable)) is not None]
        if not isinstance(value, str) or "{" not in value:
            return value
        whole = PLACEHOLDER.fullmatch(value)
        return self._arguments[whole[2]] if whole and whole[2] else self.text(value, str, variable)

    def form(self, table: Mapping[str, Any]) -> str:
        pairs = []
        for key, value in self.structure(table, _decoded_once).items():
            try:
                for item in value if isinstance(value, list) else (value,):
                    pairs.append(f"{self._encoded(key)}={self._encoded(_as_text(item))}")
            except UnicodeError:
                names = [match[2] for match in PLACEHOLDER.finditer(str(table[key])) if match[2]]
                raise CallStopped(
                    "bad_arguments", "argument_wrong", name=", ".join(names), takes=f"text in {self._codec}"
                ) from None
        return "&".join(pairs)

    def _encoded(self, text: str) -> str:
        return text if text.isascii() and text.isalnum() else quote(text, safe="*", encoding=self._codec)

    def url(self, template: str) -> str:
        def segment(text: str) -> str:
            # Escaping the slashes is not enough: some servers decode them before they resolve "..".
            if not text or _CLIMBS.search(unquote(text)):
                raise ValueError("a name that is not empty and has no . or .. part")
            return quote(text, safe="", encoding=self._codec)

        return self.text(template, segment, lambda value: value.rstrip("/"))

    def header(self, template: str) -> str:
        return self.text(template, _for_header).strip()


def _as_text(value: Any) -> str:
    if type(value) is str or type(value) is int:
        return str(value)
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return "" if value is None else dump_json(plain(value)) if isinstance(value, dict) else scalar_text(plain(value))


def _decoded_once(key: str) -> str:
    """data.go.kr hands out each key both plain and URL-encoded. Encoded twice, it is refused."""
    return unquote(key) if re.fullmatch(r"(?:[A-Za-z0-9]|%2[BF]|%3D)+", key) else key


def _for_header(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("one line of ASCII text")
    return text


def _for_xml(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
        raise ValueError("text without control characters")
    return escape_xml(text, {'"': "&quot;", "'": "&apos;"})
