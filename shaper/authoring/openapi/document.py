"""An API's document as plain data, in which a `$ref` is looked up only when it is needed.

Real documents break their own specification, so each part is read through a function that gives the expected type.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from shaper.values.plain import as_object

Node = dict[str, Any]


class ImportRefused(Exception):
    """Nothing can be imported. The message says why."""


class Unusable(Exception):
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
class Document:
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
                raise Unusable(f"its $ref {reference} leads round in a circle")
            followed.add(reference)
            node = self.target(reference) | {key: item for key, item in node.items() if key != "$ref"}
        return node

    def target(self, reference: str) -> Node:
        if not reference.startswith("#"):
            raise Unusable(f"its $ref to {reference.partition('#')[0]} is outside the document")
        found: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            holder = (
                {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else as_object(found)
            )
            found = holder.get(step.replace("~1", "/").replace("~0", "~"))
        if found is None or found is self.root:
            raise Unusable(f"its $ref {reference} leads nowhere")
        return as_object(found)
