"""A request, from its template and the arguments. Each value is encoded for where it goes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import quote, unquote

import httpx2

from shaper.api.templates import Filler, Unfit, as_text, read_variables
from shaper.api.xml_body import fill_xml, with_elements
from shaper.profile.request import CONTENT_TYPES, Param, Request, arguments_in, body_as_template, variables_in
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.variables import names_sent_under
from shaper.values.charset_labels import codec_for
from shaper.values.exact_json import parse_json
from shaper.values.plain import dump_json, plain

_CLIMBS = re.compile(r"(?:^|[/\\])\.\.?(?:$|[/\\;])")
_NOTHING: Mapping[str, Any] = {}


@dataclass
class Outgoing:
    method: str
    address: str  # the URL up to its query
    query: str
    headers: dict[str, str]
    body: bytes | None

    @staticmethod
    def of(request: "Outgoing | httpx2.Request") -> "Outgoing":
        """The request itself, or the one that a client made to follow a redirect."""
        if isinstance(request, Outgoing):
            return request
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
        self._body = body_as_template(request.body)
        self.codec = codec_for(request.encoding)
        self.variables = sorted(variables_in(request.templates))
        self.sent_under = names_sent_under(self._address, self._query, request.headers, self._body)
        self.takes_a_size = not {"max_rows", "per_page"}.isdisjoint(arguments_in([request.templates, self._query]))
        self.secret_query_keys = {
            key for key, value in self._query.items() if variables_in(value) or is_credential_parameter(key)
        }

    def environment(self) -> dict[str, str]:
        return read_variables(self.variables)

    def build(self, arguments: Mapping[str, Any], environment: Mapping[str, str]) -> Outgoing:
        request = self._request
        filler = Filler(arguments, environment, self._params, request.quote_escape, self._is_write)
        headers = {name: text for name, value in request.headers.items() if (text := _header(value, filler))}
        body = None if self._body is None else self._filled_body(filler)
        if body is not None and "content-type" not in map(str.lower, headers):
            charset = "" if request.format == "json" else f"; charset={request.encoding}"
            headers["Content-Type"] = CONTENT_TYPES[request.format] + charset
        return Outgoing(request.method.upper(), self._url(filler), self._form(self._query, filler), headers, body)

    def with_more(
        self, outgoing: Outgoing, headers: Mapping[str, str], query: Mapping[str, str], body: Mapping[str, str]
    ) -> Outgoing:
        """A built request, with these values as well."""
        outgoing = outgoing.with_headers(headers).with_query(self._encoded_pairs(query))
        if not body or outgoing.body is None:
            return outgoing
        if self._request.format == "json":
            content = dump_json({**parse_json(outgoing.body), **body}).encode()
        elif self._request.format == "form":
            content = _with_pairs(outgoing.body.decode(), self._encoded_pairs(body), "&").encode()
        else:
            content = with_elements(outgoing.body.decode(self.codec), body).encode(self.codec)
        return replace(outgoing, body=content)

    def _form(self, table: Mapping[str, Any], filler: Filler) -> str:
        parts = []
        for key, template in table.items():
            own = replace(filler, is_odata=True) if key.startswith("$") else filler  # as in $filter
            value = own.structure(template, _decoded_once)
            # A table that the profile itself writes out is sent as JSON, and an argument's object in brackets.
            if isinstance(value, dict | list) and not isinstance(template, str):
                value = list(map(as_text, value)) if isinstance(value, list) else as_text(value)
            parts.append(self._blamed_pairs({key: value}, template))
        return "&".join(filter(None, parts))

    def _encoded_pairs(self, table: Mapping[str, Any]) -> str:
        pairs = (pair for key, value in table.items() for pair in _pairs(key, value))
        return "&".join(f"{self._encoded(key)}={self._encoded(text)}" for key, text in pairs)

    def _blamed_pairs(self, table: Mapping[str, Any], template: Any) -> str:
        try:
            return self._encoded_pairs(table)
        except Unfit as unfit:
            raise unfit.blaming(", ".join(arguments_in(template))) from None

    def _filled_body(self, filler: Filler) -> bytes | None:
        template: Any = self._body
        if self._request.format == "xml":
            return fill_xml(template, filler).encode(self.codec, "xmlcharrefreplace")
        if self._request.format == "form" and isinstance(template, dict):
            return self._form(template, filler).encode()
        if (value := filler.structure(template)) is None:
            return None if isinstance(template, str) else dump_json(type(template)()).encode()
        is_json = self._request.format == "json"
        return (dump_json(plain(value)) if is_json else self._blamed_pairs(value, template)).encode()

    def _url(self, filler: Filler) -> str:
        def segment(text: str) -> str:
            # Escaping the slashes is not enough: some servers decode them before they resolve "..".
            if not text or _CLIMBS.search(unquote(text)):
                raise Unfit("takes_a_name")
            return self._encoded(text, safe="")

        if "'" in self._address:  # as in Customers('{id}')
            filler = replace(filler, is_odata=True)
        return filler.filled(self._address, segment, lambda value: value.rstrip("/"), filler.quotes_in(self._address))

    def _encoded(self, text: str, safe: str = "*") -> str:
        try:
            return text if text.isascii() and text.isalnum() else quote(text, safe=safe, encoding=self.codec)
        except UnicodeError:
            raise Unfit("takes_charset", charset=self.codec) from None


def _pairs(key: str, value: Any, *, is_inner: bool = False) -> Iterator[tuple[str, str]]:
    """A plain array repeats its key. An object's members go in brackets, as OpenAPI's deepObject has them."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _pairs(f"{key}[{name}]", item, is_inner=True)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_numbered = is_inner or isinstance(item, dict | list)
            yield from _pairs(f"{key}[{index}]" if is_numbered else key, item, is_inner=True)
    elif value is not None:
        yield key, as_text(value)


def _with_pairs(pairs: str, added: str, separator: str) -> str:
    """`name=value` pairs, with those added in place of any of the same name."""
    names = {pair.partition("=")[0] for pair in added.split(separator)}
    kept = [pair for pair in pairs.split(separator) if pair.partition("=")[0] not in names]
    return separator.join(filter(None, [*kept, added]))


def _decoded_once(key: str) -> str:
    """data.go.kr hands out each key both plain and URL-encoded. Encoded twice, it is refused."""
    return unquote(key) if re.fullmatch(r"(?:[A-Za-z0-9]|%2[BF]|%3D)+", key) else key


def _header(template: str, filler: Filler) -> str:
    return (filler.text(template, _for_header) or "").strip()


def _for_header(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise Unfit("takes_one_line")
    return text
