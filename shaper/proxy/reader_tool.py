"""read_result for the places that take a JSON Schema and not a function."""

from typing import Any, Unpack

from shaper.calls.reader import DESCRIPTION, SIGNATURE, Reader
from shaper.calls.runner import Options

NAME = "read_result"

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": {str: "string", int: "integer", bool: "boolean"}[parameter.annotation]}
        for name, parameter in SIGNATURE.parameters.items()
    },
    "required": [name for name, parameter in SIGNATURE.parameters.items() if parameter.default is parameter.empty],
}

MCP_TOOL: dict[str, Any] = {
    "name": NAME,
    "description": DESCRIPTION,
    "inputSchema": SCHEMA,
    "annotations": {"readOnlyHint": True},
}


def reader_for(**options: Unpack[Options]) -> Reader | None:
    """The reader that goes with tools that have these options, if they hold anything."""
    store = options.pop("store", None)
    return None if store is None else Reader(store, **options)
