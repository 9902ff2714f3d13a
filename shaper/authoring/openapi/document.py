"""An OpenAPI or Swagger document and its operations.

Real documents break their own specification, so each part is read through a function that gives the expected type.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from shaper.values.names import words_to_write
from shaper.values.plain import as_object, distinct
from shaper.wording.call import READER

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
READS = ("get", "head")
WRITES = ("post", "put", "patch", "delete")
_METHODS = (*READS, *WRITES, "options", "trace", "query")
# Model providers take 64 characters, and a name that repeats another gains a number.
_NAME_CHARS = 60
# The reader's name, and those that Windows allows no file to have.
_TAKEN = re.compile(rf"{READER}.*|con|prn|aux|nul|com\d|lpt\d|\d.*")
_BINARY = re.compile(r"(?:image|audio|video|font)/|application/.*(?:pdf|zip|tar|protobuf|officedocument|\.ms-)")

Node = dict[str, Any]


class ImportRefused(Exception):
    """Nothing can be imported. The message says why."""


class Unsupported(Exception):
    """A part of the document that a profile cannot express. The message says why."""


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    return str(value) if type(value) in (str, int, Decimal) else ""


def is_api_document(data: object) -> bool:
    root = as_object(data)
    states_version = text(root.get("openapi") or root.get("swagger"))[:1].isdigit()
    return states_version and any(isinstance(root.get(key), dict) for key in ("info", "paths"))


@dataclass(frozen=True)
class ApiDocument:
    root: Node
    url: str | None = None  # where it was fetched from, which a relative server's address starts from

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root

    @property
    def title(self) -> str:
        return text(as_object(self.root.get("info")).get("title"))

    def resolve(self, value: object) -> Node:
        """The object that `value` is or refers to. Keys beside a `$ref` are laid over those of its target."""
        node, followed = as_object(value), set()
        while isinstance(reference := node.get("$ref"), str):
            if reference in followed:
                raise Unsupported(f"its $ref {reference} leads round in a circle")
            followed.add(reference)
            node = self.target(reference) | {key: item for key, item in node.items() if key != "$ref"}
        return node

    def target(self, reference: str) -> Node:
        if not reference.startswith("#"):
            raise Unsupported(f"its $ref to {reference.partition('#')[0]} is outside the document")
        found: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            holder = (
                {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else as_object(found)
            )
            found = holder.get(step.replace("~1", "/").replace("~0", "~"))
        if found is None or found is self.root:
            raise Unsupported(f"its $ref {reference} leads nowhere")
        return as_object(found)


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    keys: Node  # its own, with the parameters and servers of its path

    @property
    def title(self) -> str:
        return f"{self.method.upper()} {self.path}"

    @property
    def tags(self) -> list[str]:
        return [text(tag) for tag in listed(self.keys.get("tags"))]

    def matches(self, glob: str) -> bool:
        spellings = (self.name, text(self.keys.get("operationId")), self.path, self.title)
        return any(fnmatchcase(spelling.casefold(), glob.casefold()) for spelling in spellings)


def list_operations(document: ApiDocument) -> tuple[list[Operation], dict[str, str]]:
    """Every operation, and the paths that cannot be read, with the reason."""
    found: list[Operation] = []
    unread = {}
    for path, item in as_object(document.root.get("paths")).items():
        try:
            found += () if path.startswith("x-") else _operations_at(path, document.resolve(item))
        except Unsupported as reason:
            unread[path] = str(reason)
    # All are named at once, so that a name does not depend on which of them are imported.
    names = distinct(operation.name for operation in found)
    return [replace(operation, name=name) for operation, name in zip(found, names, strict=True)], unread


def _operations_at(path: str, item: Node) -> Iterator[Operation]:
    for method in _METHODS:
        if isinstance(own := item.get(method), dict):
            parameters = listed(item.get("parameters")) + listed(own.get("parameters"))
            keys = own | {"parameters": parameters, "servers": own.get("servers") or item.get("servers")}
            yield Operation(_name(text(own.get("operationId")), method, path), method, path, keys)


def _name(operation_id: str, method: str, path: str) -> str:
    # FastAPI adds the path and the method to a function's name.
    operation_id = operation_id.removesuffix(re.sub(r"\W", "_", f"{path}_{method}"))
    name = (_snake_case(operation_id) if operation_id.isascii() else "") or _snake_case(f"{method} {path}")
    name = f"{method}_{name}" if _TAKEN.fullmatch(name) else name
    if len(name) <= _NAME_CHARS:
        return name
    # A long name's start says what is done, and its end to what.
    return f"{name[: _NAME_CHARS // 3].rpartition('_')[0]}_{name[-2 * _NAME_CHARS // 3 :].split('_', 1)[-1]}".lstrip(
        "_"
    )


def _snake_case(name: str) -> str:
    return "_".join(words_to_write(name.encode("ascii", "replace").decode()))


def media_essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_binary(media_type: str) -> bool:
    return _BINARY.match(media_essence(media_type)) is not None


def json_among(media_types: list[str]) -> str | None:
    """Plain JSON if it is offered, else the plainest kind of JSON, else a wildcard, which frameworks write for it."""
    for pattern in (JSON, r".*/merge-patch\+json", r"[^*]*[/+]json", r"\*/\*|application/\*(?:\+json)?"):
        for media_type in media_types:
            if re.fullmatch(pattern, media_essence(media_type)):
                return media_type
    return None
