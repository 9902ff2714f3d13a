"""A document's operations, and the name that each has as a tool and as a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from shaper.authoring.openapi.document import Document, Node, Unusable, listed, text
from shaper.values.names import words_to_write
from shaper.values.plain import as_object, distinct
from shaper.wording.call import READER

READS = ("get", "head")
WRITES = ("post", "put", "patch", "delete")
_METHODS = (*READS, *WRITES, "options", "trace", "query")
# Model providers take 64 characters, and a name that repeats another gains a number.
_NAME_CHARS = 60
# The reader's name, and those that Windows allows no file to have.
_TAKEN = re.compile(rf"{READER}.*|con|prn|aux|nul|com\d|lpt\d|\d.*")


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


def list_operations(document: Document) -> tuple[list[Operation], dict[str, str]]:
    """Every operation, and the paths that cannot be read, with the reason."""
    found: list[Operation] = []
    unread = {}
    for path, item in as_object(document.root.get("paths")).items():
        try:
            found += () if path.startswith("x-") else _operations_at(path, document.resolve(item))
        except Unusable as reason:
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
