"""A made-up response that has a schema's keys and types, so that it can be searched as a real one is."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from shaper.authoring.openapi.document import Unusable, text
from shaper.authoring.openapi.schemas import Schema, Schemas
from shaper.inference import vocabulary as known
from shaper.values.names import squashed

_URL = "https://example.com/"
_DEPTH = 5  # as deep as response.body.items.item[].id
_STAND_INS: dict[str, Any] = {"string": "x", "integer": 1, "number": Decimal("1.5"), "boolean": True}
_TOTAL = 0  # neither the number of the rows nor the sum of anything in them, which would count as evidence
_NAMES_A_URL = re.compile(r"\b(?:url|uri|link)\b", re.IGNORECASE)


class Skeletons:
    """The skeletons of one document. They share their parts, which must not be changed."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._made: dict[tuple[Schema, int], Any] = {}

    def of(self, schema: Schema, depth: int = _DEPTH) -> Any:
        """None where the type is unknown."""
        if (schema, depth) not in self._made:
            self._made[schema, depth] = self._make(schema, depth)
        return self._made[schema, depth]

    def _make(self, schema: Schema, depth: int) -> Any:
        if schema.type == "array":
            return [self._inner("", schema.keys.get("items"), min(depth - 1, 1))] if depth else []
        if schema.type == "object":
            return {name: self._inner(name, each, depth - 1) for name, each in schema.properties.items() if depth}
        return _URL if _is_url(schema) else _STAND_INS.get(schema.type)

    def _inner(self, name: str, value: object, depth: int) -> Any:
        with suppress(Unusable):
            schema = self._schemas.simple(value)
            # Some documents type every value as text or as a number, but a bare "total" of that kind is likely money.
            counting = ("integer",) if squashed(name) == "total" else ("integer", "string", "number")
            return _TOTAL if squashed(name) in known.TOTALS and schema.type in counting else self.of(schema, depth)
        return None


def _is_url(schema: Schema) -> bool:
    if schema.type != "string":
        return False
    if schema.examples:
        return text(schema.examples[0]).startswith(("http", "/"))
    is_token = re.search(r"token|cursor", schema.description, re.IGNORECASE)
    return text(schema.keys.get("format")).startswith(("uri", "url")) or bool(
        _NAMES_A_URL.search(schema.description) and not is_token
    )
