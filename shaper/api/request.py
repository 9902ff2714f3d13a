"""A request, from its template and the arguments. Each value is encoded for where it goes."""

import hashlib
import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self
from urllib.parse import quote, unquote

import httpx2

from shaper.api.serialization import (
    UNDECLARED,
    Encoder,
    Encoders,
    FormPart,
    Unfit,
    as_text,
    form_part,
    form_parts,
    pairs,
    unpaired,
)
from shaper.api.templates import ABSENT, Filler, blaming, read_variables, sole_argument
from shaper.api.xml_body import fill_xml, with_elements
from shaper.callers import CALLER
from shaper.profile.request import (
    CONTENT_TYPES,
    PLACEHOLDER,
    Param,
    Request,
    arguments_in,
    body_as_template,
    variables_in,
)
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.variables import names_sent_under
from shaper.values.charset_labels import codec_for
from shaper.values.exact_json import parse_json
from shaper.values.plain import dump_json, plain

_CLIMBS = re.compile(r"(?:^|[/\\])\.\.?(?:$|[/\\;])")
_NOTHING: Mapping[str, Any] = {}
# With allow_reserved these stay as they are. The other reserved characters would end the value, or change it.
_RESERVED_IN_A_QUERY = ":/?@!$'()*,;=%"
_RESERVED_IN_A_PATH = ":/@!$&'()*+,;=%"
_LONE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_COOKIE_OCTETS = "".join(set(string.punctuation) - set('",;\\'))  # RFC 6265


@dataclass
class Outgoing:
    method: str
    address: str  # the URL up to its query
    query: str
    headers: dict[str, str]
    body: bytes | None
    # Arguments that were given and had no form here. They are no part of what a confirmation is for.
    unsent: Sequence[str] = field(default=(), repr=False)

    @staticmethod
    def following(request: httpx2.Request) -> "Outgoing":
        """The request that a client made to follow a redirect."""
        address, _, query = str(request.url).partition("#")[0].partition("?")
        return Outgoing(request.method, address, query, dict(request.headers), request.read() or None)

    @property
    def url(self) -> str:
        return f"{self.address}?{self.query}" if self.query else self.address

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers.items() if key.lower() == name), "")

    def with_headers(self, added: Mapping[str, str]) -> Self:
        replaced = set(map(str.lower, added))
        kept = {name: value for name, value in self.headers.items() if name.lower() not in replaced}
        return replace(self, headers={**kept, **added})

    def with_query(self, added: str) -> Self:
        return replace(self, query=_with_pairs(self.query, added, "&"))

    def with_cookies(self, added: str) -> Self:
        return self.with_headers({"Cookie": _with_pairs(self.header("cookie"), added, "; ")}) if added else self


class RequestTemplate:
    def __init__(
        self,
        request: Request,
        added_query: Mapping[str, str] = _NOTHING,
        params: Mapping[str, Param] = _NOTHING,
        *,
        is_write: bool = False,
    ) -> None:
        self._request, self._params, self._is_write = request, params, is_write
        self._address, self._query = request.address, {**request.query, **added_query}
        self._body: Any = body_as_template(request.body)
        self.codec = codec_for(request.encoding)
        self.variables = sorted(variables_in(request.templates))
        self.sent_under = names_sent_under(self._address, self._query, request.headers, request.cookies, self._body)
        self.takes_a_size = not {"max_rows", "per_page"}.isdisjoint(arguments_in([request.templates, self._query]))
        self.secret_query_keys = {
            key for key, value in self._query.items() if variables_in(value) or is_credential_parameter(key)
        }
        self._in_a_path = Encoders(
            self._segment, self._keeping(",;="), partial(self._segment, safe=_RESERVED_IN_A_PATH)
        )
        self._in_a_query = Encoders(self._encoded, self._keeping(","), self._keeping(_RESERVED_IN_A_QUERY))
        self._in_a_cookie = Encoders(self._keeping(_COOKIE_OCTETS), self._keeping(","))

    def environment(self) -> dict[str, str]:
        return read_variables(self.variables)

    def build(self, arguments: Mapping[str, Any], environment: Mapping[str, str]) -> Outgoing:
        request = self._request
        filler = Filler(arguments, environment, self._params, request.quote_escape, self._is_write)
        address, _, own_query = self._url(filler).partition("?")
        query = "&".join(filter(None, [own_query, *self._pairs(self._query, filler, self._in_a_query)]))
        outgoing = Outgoing(request.method.upper(), address, query, self._headers(filler), None, filler.unsent)
        if request.cookies:
            outgoing = outgoing.with_cookies("; ".join(self._pairs(request.cookies, filler, self._in_a_cookie)))
        if self._body is not None and (body := self._filled_body(filler)):
            outgoing.body, content_type = body
            if request.format == "multipart" or not outgoing.header("content-type"):  # only ours has the boundary
                outgoing = outgoing.with_headers({"Content-Type": content_type})
        return outgoing

    def with_more(
        self, outgoing: Outgoing, headers: Mapping[str, str], query: Mapping[str, str], body: Mapping[str, str]
    ) -> Outgoing:
        """A built request, with these values as well."""
        outgoing = outgoing.with_headers(headers).with_query(self._plain_pairs(query))
        if not body or outgoing.body is None:
            return outgoing
        if self._request.format == "json":
            content = dump_json({**parse_json(outgoing.body), **body}).encode()
        elif self._request.format == "form":
            content = _with_pairs(outgoing.body.decode(), self._plain_pairs(body), "&").encode()
        elif self._request.format == "multipart":
            boundary = outgoing.header("content-type").rpartition("=")[2]
            added = [(key, FormPart(None, text.encode(self.codec), None)) for key, text in body.items()]
            content = _multipart(added, boundary).removesuffix(_multipart([], boundary)) + outgoing.body
        else:
            content = with_elements(outgoing.body.decode(self.codec), body).encode(self.codec)
        return replace(outgoing, body=content)

    def _url(self, filler: Filler) -> str:
        if "'" in self._address:  # as in Customers('{id}')
            filler = replace(filler, is_odata=True)
        # A variable's own slash at its end gives way only to one that the template puts after it.
        for name, value in filler.environment.items():
            if value.endswith("/") and f"${{{name}}}/" in self._address and not name.startswith(CALLER):
                filler = replace(filler, environment={**filler.environment, name: value.rstrip("/")})
        return filler.filled(self._address, self._in_a_path, str, filler.quotes_in(self._address))

    def _segment(self, text: str, safe: str = "") -> str:
        # Escaping the slashes is not enough: some servers decode them before they resolve "..".
        if not text or _CLIMBS.search(unquote(text)):
            raise Unfit("takes_a_name")
        return self._encoded(text, safe)

    def _headers(self, filler: Filler) -> dict[str, str]:
        headers = {}
        for name, template in self._request.headers.items():
            is_one_cookie = name.lower() == "cookie" and not PLACEHOLDER.fullmatch(template)
            if text := (filler.text(template, self._in_a_cookie if is_one_cookie else _IN_A_HEADER) or "").strip():
                headers[name] = text
            else:
                filler.unsent += [argument for argument in arguments_in(template) if argument in filler.arguments]
        return headers

    def _pairs(self, table: Mapping[str, Any] | str, filler: Filler, place: Encoders) -> list[str]:
        written, variable = [], _decoded_once if place is self._in_a_query else str
        for key, value, param, template in filler.entries(table, variable, is_query=True):
            # A table that the profile itself writes out is sent as JSON.
            if isinstance(template, dict | list):
                value = list(map(as_text, value)) if isinstance(value, list) else as_text(value)
            with blaming(template):
                written += pairs(key, value, param, place)
            if isinstance(value, dict | list) and (name := sole_argument(template)):
                filler.unsent += unpaired(
                    name if template is not table and key in table else f"{name}.{key}", value, param
                )
        return written

    def _plain_pairs(self, table: Mapping[str, str]) -> str:
        return "&".join(pair for key, text in table.items() for pair in pairs(key, text, UNDECLARED, self._in_a_query))

    def _filled_body(self, filler: Filler) -> tuple[bytes, str] | None:
        """The body and its type. None where it is one argument, and that is absent."""
        template, kind, charset = self._body, self._request.format, f"; charset={self._request.encoding}"
        name = sole_argument(template) or ""
        if name and name not in filler.arguments and kind != "xml":
            return None
        if kind == "xml":
            return fill_xml(template, filler).encode(self.codec, "xmlcharrefreplace"), CONTENT_TYPES[kind] + charset
        if kind == "form":
            return "&".join(self._pairs(template, filler, self._in_a_query)).encode(), CONTENT_TYPES[kind] + charset
        if kind == "multipart":
            return self._multipart(filler)
        if kind == "raw":
            with blaming(template):
                part = form_part(name, filler.arguments[name], filler.param(name), self.codec)
            return part.content, part.content_type or f"text/plain{charset}"
        value = filler.structure(template)
        return dump_json(type(template)() if value is ABSENT else plain(value)).encode(), CONTENT_TYPES[kind]

    def _multipart(self, filler: Filler) -> tuple[bytes, str]:
        parts = []
        for key, value, param, template in filler.entries(self._body):
            with blaming(template):
                parts += (own := form_parts(key, value, param, self.codec))
            filler.unsent += [] if own else arguments_in(template)
        # The same for a preview and its confirmed call, and never inside the content that it is made from.
        boundary = hashlib.sha256(b"".join(part.content for _, part in parts)).hexdigest()[:32]
        return _multipart(parts, boundary), f"multipart/form-data; boundary={boundary}"

    def _keeping(self, safe: str) -> Encoder:
        return partial(self._encoded, safe=safe)

    def _encoded(self, text: str, safe: str = "*") -> str:
        if text.isascii() and text.isalnum():
            return text
        if safe in (_RESERVED_IN_A_QUERY, _RESERVED_IN_A_PATH):
            text = _LONE_PERCENT.sub("%25", text)
        try:
            return quote(text, safe=safe, encoding=self.codec)
        except UnicodeError:
            raise Unfit("takes_charset", charset=self.codec) from None


def _multipart(parts: list[tuple[str, FormPart]], boundary: str) -> bytes:
    if not parts:  # httpx would write no body at all
        return f"--{boundary}--\r\n".encode()
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return httpx2.Request("POST", "/", files=parts, headers=headers).read()


def _with_pairs(pairs: str, added: str, separator: str) -> str:
    """`name=value` pairs, with those added in place of any of the same name."""
    names = {pair.partition("=")[0] for pair in added.split(separator)}
    kept = [pair for pair in pairs.split(separator) if pair.partition("=")[0] not in names]
    return separator.join(filter(None, [*kept, added]))


def _decoded_once(key: str) -> str:
    """data.go.kr hands out each key both plain and URL-encoded. Encoded twice, it is refused."""
    return unquote(key) if re.fullmatch(r"(?:[A-Za-z0-9]|%2[BF]|%3D)+", key) else key


def _for_header(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise Unfit("takes_one_line")
    return text


_IN_A_HEADER = Encoders(_for_header)
