"""The base that an API's profiles share, and what a profile must say where it differs."""

from dataclasses import dataclass

from shaper.authoring.openapi.document import Document, Node
from shaper.authoring.openapi.operations import Operation
from shaper.authoring.openapi.servers import server_url
from shaper.authoring.openapi.sign_in import Security, SignIn, Way
from shaper.authoring.openapi.text import comment, toml_lines
from shaper.values.plain import as_object

BASE = "_base"


@dataclass(frozen=True)
class Connection:
    """Where an operation's requests go, and how they are signed."""

    url: str
    sign_in: SignIn

    @property
    def keys(self) -> Node:
        return merged({"request": {"base_url": self.url}}, self.sign_in.keys)


class Base:
    """Made from all of a document's operations, so that it is the same whichever are imported.

    OAuth2's scopes are the exception: only those that the `chosen` operations need are asked for.
    """

    def __init__(self, document: Document, operations: list[Operation], chosen: list[Operation], prefix: str) -> None:
        self._document, self._chosen, self._prefix = document, chosen, prefix
        self._security = Security(document, operations, prefix)
        self._connections: dict[tuple[str, Way], Connection] = {}
        self.shared = self._connection({}, self._security.shared)

    @property
    def variables(self) -> dict[str, str]:
        """What each variable that has been named so far holds."""
        found = {f"{self._prefix}_TOKEN_URL": "the URL that gives OAuth2 tokens"}
        for each in self._connections.values():
            found |= each.sign_in.variables
        example = self.shared.url.replace(f"${{{self._prefix}_URL}}", "https://HOST")
        return found | {f"{self._prefix}_URL": f"where the API is, as https://HOST in {example}"}

    def connection_for(self, operation: Operation) -> Connection:
        return self._connection(operation.keys, self._security.way_for(operation))

    def text(self, language: str) -> str:
        keys = ({} if language == "en" else {"language": language}) | self.shared.keys
        notes = [f"What the tools of {self._document.title or 'this API'} share: where it is, and how to sign in."]
        notes += [f"{name}: {meaning}" for name, meaning in self.shared.sign_in.variables.items()]
        return "\n".join([*map(comment, notes), *toml_lines(keys), *self._other_way(), ""])

    def _other_way(self) -> list[str]:
        """The second way to sign in, or a likely one where the document names none, as comments."""
        ways = self._security.ways
        if len(ways) == 1:
            return []
        likely = {"auth": {"type": "bearer", "token": f"${{{self._prefix}_TOKEN}}"}}
        keys = self._sign_in(ways[1], self.shared.url).keys if ways else likely
        heading = "Another way to sign in:" if ways else "The document names no sign-in. If the API takes a token:"
        return ["", comment(heading), *(f"# {line}" for line in toml_lines(keys) if line)]

    def _connection(self, operation_keys: Node, way: Way) -> Connection:
        url = server_url(self._document, operation_keys, f"{self._prefix}_URL")
        if (url, way) not in self._connections:
            self._connections[url, way] = Connection(url, self._sign_in(way, url))
        return self._connections[url, way]

    def _sign_in(self, way: Way, url: str) -> SignIn:
        return self._security.sign_in(way, url, self._chosen)


def overrides(base: Node, wanted: Node) -> Node:
    """The keys that turn `base` into `wanted` when a profile extends it."""
    changes: Node = {}
    for key in base | wanted:
        if key not in wanted:
            is_shared_table = key in ("query", "headers")  # a profile adds its own entries to these
            changes[key] = dict.fromkeys(base[key], False) if is_shared_table else False
        elif base.get(key) != wanted[key]:
            is_merged = isinstance(base.get(key), dict) and key != "auth"  # a sign-in is replaced whole
            changes[key] = overrides(base[key], wanted[key]) if is_merged else wanted[key]
    return changes


def merged(first: Node, second: Node) -> Node:
    """Both sets of keys, with the tables that they share merged."""
    return first | {
        key: merged(as_object(first.get(key)), value) if isinstance(value, dict) else value
        for key, value in second.items()
    }
