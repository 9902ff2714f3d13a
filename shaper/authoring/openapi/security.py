"""Where an API is, and how to sign in to it.

No part of a variable's name comes from the document, which could otherwise ask for any secret of the environment.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from urllib.parse import quote, urljoin, urlsplit

from shaper.authoring.importing import Unsupported
from shaper.authoring.importing.descriptions import as_sentences, first_sentences
from shaper.authoring.openapi.document import Node, OpenApiDocument, PathOperation, listed, text
from shaper.authoring.openapi.inputs import parameters_of
from shaper.authoring.openapi.request import HEADER_NAME
from shaper.profile.request import literal
from shaper.redaction.credentials import Secrecy, is_credential_name, is_credential_parameter, secrecy_of
from shaper.values.plain import as_object

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?")
_NOTE_CHARS = 120
_TABLES = {"query": "query", "header": "headers", "cookie": "cookies"}

# The names of the schemes that are all needed at once.
Requirement = tuple[str, ...]


class _Rank(IntEnum):
    """Best first: what renews itself, then what needs no more explaining than its name."""

    CLIENT = 1
    BEARER = 2
    BASIC = 3
    HEADER = 4
    QUERY = 5
    USER_TOKEN = 6
    COOKIE = 7
    CERTIFICATE = 8


@dataclass(frozen=True)
class AuthKeys:
    """A profile's keys for a way to sign in, and what each of their variables holds."""

    keys: Node = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)

    def sends(self, place: str, name: str) -> bool:
        """Whether this parameter is one that signing in fills."""
        request = as_object(self.keys.get("request"))
        if place == "header":
            sent = [*as_object(request.get("headers")), *(["authorization"] if "auth" in self.keys else [])]
            return name.lower() in map(str.lower, sent)
        return name in as_object(request.get(_TABLES.get(place, "")))


class Security:
    """The ways to sign in to one API. `prefix` begins each variable's name."""

    def __init__(self, document: OpenApiDocument, operations: list[PathOperation], prefix: str) -> None:
        self._document, self._prefix = document, prefix
        declared = as_object(document.root.get("components")).get(
            "securitySchemes", document.root.get("securityDefinitions")
        )
        self._schemes: dict[str, Node] = {}
        for name, scheme in as_object(declared).items():
            with suppress(Unsupported):
                self._schemes[name] = document.resolve(scheme)
        offers = Counter(way for operation in operations for way in self._ways(operation) or () if way)
        stated = {text(each.get("name")).lower() for each in self._schemes.values()} if offers else None
        unstated = _unstated_keys(document, operations, stated)
        self._schemes |= unstated
        self._beside = tuple(name for name in unstated if offers and self._can_take((name,)))  # whichever way is taken
        if unstated and not offers:
            offers[tuple(unstated)] = 1
        ways = filter(self._can_take, offers or [(name,) for name in self._schemes])
        self.ways = sorted(ways, key=lambda way: (-offers[way], self._rank(way)))
        for_writes = [
            each for operation in operations if operation.writes for each in self._requirements(operation) or ()
        ]
        self._writes = Counter(
            text(scope) for each in for_writes for scopes in each.values() for scope in listed(scopes)
        )
        self._keys = [name for name in dict.fromkeys(chain(*self.ways, self._beside)) if _is_key(self._schemes[name])]

    @property
    def shared(self) -> Requirement:
        """The way that serves the most operations."""
        return self.ways[0] if self.ways else ()

    def way_for(self, operation: PathOperation) -> Requirement:
        """Raises Unsupported where the operation needs a way that a profile cannot take."""
        ways = self._ways(operation)
        if ways is None or self.shared in ways:
            return self.shared
        if usable := [way for way in self.ways if way in ways]:
            return () if () in ways else usable[0]
        if all(name in self._schemes for way in ways for name in way) and () not in ways and ways:
            kinds = sorted({_kind(self._schemes[name]) for way in ways for name in way})
            raise Unsupported(f"it signs in by {' and '.join(kinds)}, which a profile cannot")
        return self.shared if any(ways) else ()

    def sign_in(self, way: Requirement, base_url: str, operations: list[PathOperation]) -> AuthKeys:
        """`operations` are those whose OAuth2 scopes are asked for."""
        keys: Node = {}
        variables: dict[str, str] = {}

        def variable(suffix: str, meaning: str) -> str:
            variables[f"{self._prefix}_{suffix}"] = meaning
            return f"${{{self._prefix}_{suffix}}}"

        for name in way and way + self._beside:
            scheme = self._schemes[name]
            rank = _rank(scheme)
            if rank is _Rank.CLIENT:
                keys["auth"] = {
                    "type": "oauth2",
                    "url": self._token_url(scheme, base_url),
                    "client_id": variable("CLIENT_ID", "the OAuth2 client's id"),
                    "client_secret": variable("CLIENT_SECRET", "the OAuth2 client's secret"),
                } | ({"scope": literal(" ".join(scopes))} if (scopes := self._scopes_of(name, way, operations)) else {})
            elif rank in (_Rank.BEARER, _Rank.USER_TOKEN):
                meaning = "a bearer token" if rank is _Rank.BEARER else "an OAuth2 access token, got by signing in"
                keys["auth"] = {"type": "bearer", "token": variable("TOKEN", meaning)}
            elif rank is _Rank.BASIC:
                username = variable("USERNAME", "the user's name")
                password = variable("PASSWORD", "the user's password, or a token where the API takes one for it")
                keys["auth"] = {"type": "basic", "username": username, "password": password}
            elif rank is _Rank.CERTIFICATE:
                cert = variable("CERT_FILE", "the path of the client's certificate")
                keys["tls"] = {"cert": cert, "key": variable("KEY_FILE", "the path of its private key")}
            else:
                number = self._keys.index(name) + 1
                table = keys.setdefault("request", {}).setdefault(_TABLES[scheme["in"]], {})
                suffix = "API_KEY" if number == 1 else f"API_KEY_{number}"
                table[text(scheme["name"])] = variable(suffix, _key_meaning(scheme))
        return AuthKeys(keys, variables)

    def _requirements(self, operation: PathOperation) -> list[Node] | None:
        stated = operation.keys.get("security", self._document.root.get("security") or None)
        return [as_object(each) for each in stated] if isinstance(stated, list) else None

    def _ways(self, operation: PathOperation) -> list[Requirement] | None:
        """None where the document does not say. The empty way is not to sign in."""
        requirements = self._requirements(operation)
        return None if requirements is None else [tuple(each) for each in requirements]

    def _can_take(self, way: Requirement) -> bool:
        """One Authorization header cannot hold a password and a token, but one token serves several schemes."""
        ranks = {_rank(self._schemes.get(name, {})) for name in way}
        has_token = not ranks.isdisjoint((_Rank.CLIENT, _Rank.BEARER, _Rank.USER_TOKEN))
        return None not in ranks and not (has_token and _Rank.BASIC in ranks)

    def _rank(self, way: Requirement) -> tuple[int, int]:
        return len(way), max(_rank(self._schemes[name]) or 0 for name in way)

    def _scopes_of(self, name: str, way: Requirement, operations: list[PathOperation]) -> list[str]:
        """Of each operation's alternatives, the one whose scopes allow the fewest writes, and then the shortest."""
        needed: set[str] = set()
        for operation in operations:
            stated = [each for each in self._requirements(operation) or () if tuple(each) == way]
            choices = [[text(scope) for scope in listed(each[name])] for each in stated]
            needed.update(
                min(choices, key=lambda each: (sum(self._writes[one] for one in each), len(each)), default=())
            )
        return sorted(needed)

    def _token_url(self, scheme: Node, base_url: str) -> str:
        stated = _client_token_url(scheme)
        if base_url.startswith("${") and "//" not in stated:
            beside, variable = f"https:{base_url.partition('}')[2]}/", f"{self._prefix}_URL"
        else:
            beside, variable = f"{base_url}/" if "//" not in stated else "https:", f"{self._prefix}_TOKEN_URL"
        return absolute_url(stated, beside, variable, as_written=True)


def _kind(scheme: Node) -> str:
    return text(scheme.get("scheme") if scheme.get("type") == "http" else scheme.get("type")).lower()


def _client_token_url(scheme: Node) -> str:
    flow = (
        scheme
        if scheme.get("flow") == "application"
        else as_object(as_object(scheme.get("flows")).get("clientCredentials"))
    )
    return text(flow.get("tokenUrl"))


def _is_key(scheme: Node) -> bool:
    return _kind(scheme) == "apikey"


def _rank(scheme: Node) -> _Rank | None:
    """None for a scheme that a profile cannot use, such as digest."""
    if _is_key(scheme):
        place, name = text(scheme.get("in")), text(scheme.get("name"))
        is_sendable = name if place == "query" else HEADER_NAME.fullmatch(name)
        return (
            {"header": _Rank.HEADER, "query": _Rank.QUERY, "cookie": _Rank.COOKIE}.get(place) if is_sendable else None
        )
    if _client_token_url(scheme):
        return _Rank.CLIENT
    return {
        "bearer": _Rank.BEARER,
        "basic": _Rank.BASIC,
        "oauth2": _Rank.USER_TOKEN,
        "openidconnect": _Rank.USER_TOKEN,
        "mutualtls": _Rank.CERTIFICATE,
    }.get(_kind(scheme))


def _key_meaning(scheme: Node) -> str:
    place, name = scheme["in"], text(scheme["name"])
    what = f"the {name} {'query parameter' if place == 'query' else place}"
    whole = f"all of {what}, with any word such as Bearer before the key" if name.lower() == "authorization" else what
    return as_sentences([whole, first_sentences(text(scheme.get("description")), _NOTE_CHARS)])


def _unstated_keys(
    document: OpenApiDocument, operations: list[PathOperation], stated: set[str] | None
) -> dict[str, Node]:
    """The credentials that most operations list as parameters, as key schemes. `stated` are any that security names."""
    counts: Counter[tuple[str, str]] = Counter()
    for operation in operations:
        with suppress(Unsupported):
            for parameter in parameters_of(operation, document):
                place, name = text(parameter.get("in")), text(parameter.get("name"))
                # A bare `key` may be a thing's own, unless several operations share it.
                is_named = is_credential_name(name) or (is_credential_parameter(name) and len(operations) > 2)
                if stated is not None:  # then any other must plainly be one, and be needed
                    is_needed = parameter.get("required") is True and name.lower() not in stated
                    is_named = is_needed and secrecy_of(name) is Secrecy.KEY
                counts[place, name] += is_named and place in ("header", "query", "cookie")
    usual = [key for key, count in counts.items() if 2 * count > len(operations)]
    return {f"{name} in {place}": {"type": "apiKey", "in": place, "name": name} for place, name in usual}


def server_url(document: OpenApiDocument, operation_keys: Node, variable: str) -> str:
    """The template of the URL that paths follow. Where the document gives no host, `variable` stands for it."""
    if document.is_swagger:
        stated = _swagger_url(document, operation_keys)
    else:
        servers = listed(operation_keys.get("servers")) or listed(document.root.get("servers"))
        stated = _with_defaults(as_object(servers[0])) if servers else "/"
    return absolute_url(stated, document.url or "https:", variable)


def absolute_url(stated: str, beside: str, variable: str, *, as_written: bool = False) -> str:
    """`stated`, which may be relative to `beside`, as a template with no placeholder but `variable`.

    It has no final slash and no query, unless it is kept `as_written`.
    """
    unknown = f"${{{variable}}}"
    try:
        url = urlsplit(urljoin(beside, stated.strip()))
    except ValueError:
        return unknown
    path, host = url.path.lstrip("/"), url.netloc.rpartition("@")[2]
    if "{" in path or (not host and "." in path.partition("/")[0]):  # a part is unknown, or the host has no scheme
        return unknown
    origin = f"{url.scheme}://{host}" if url.scheme in ("http", "https") and _HOST.fullmatch(host) else unknown
    rest = f"/{path}?{url.query}".removesuffix("?") if as_written else f"/{path}".rstrip("/")
    return origin + quote(rest, safe="/%:@,;=+?&", errors="replace")


def _with_defaults(server: Node) -> str:
    variables = as_object(server.get("variables"))
    return _VARIABLE.sub(
        lambda match: text(as_object(variables.get(match[1])).get("default", match[0])), text(server.get("url"))
    )


def _swagger_url(document: OpenApiDocument, operation_keys: Node) -> str:
    host, path = text(document.root.get("host")), f"/{text(document.root.get('basePath')).lstrip('/')}"
    if not host:
        return path
    schemes = listed(operation_keys.get("schemes")) or listed(document.root.get("schemes"))
    return f"{'https:' if 'https' in schemes else 'http:' if 'http' in schemes else ''}//{host}{path}"
