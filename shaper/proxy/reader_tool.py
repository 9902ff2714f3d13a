"""read_result for the places that take a JSON Schema and not a function."""

from typing import Any

from shaper.calls.reader import SIGNATURE, Reader, description
from shaper.calls.toolbox import Toolbox

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": {str: "string", int: "integer", bool: "boolean"}[parameter.annotation]}
        for name, parameter in SIGNATURE.parameters.items()
    },
    "required": [name for name, parameter in SIGNATURE.parameters.items() if parameter.default is parameter.empty],
}


def mcp_entry(name: str, language: str = "en") -> dict[str, Any]:
    hints = {"readOnlyHint": True}
    return {"name": name, "description": description(language), "inputSchema": SCHEMA, "annotations": hints}


def reader_for(toolbox: Toolbox) -> Reader | None:
    """The reader that goes with these tools, if they hold anything."""
    options = toolbox.options.copy()
    store = options.pop("store", None)
    return None if store is None else Reader(store, toolbox.language, **options)
