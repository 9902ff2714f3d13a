"""A tool's parameters, as frameworks read them."""

import inspect
import sys
import typing
from collections.abc import Callable
from typing import Any

_READ_LAZILY: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    _READ_LAZILY["annotation_format"] = annotationlib.Format.FORWARDREF


def resolved_signature(function: Callable[..., Any]) -> inspect.Signature:
    """The parameters, with annotations that were strings resolved where the function was written."""
    signature = inspect.signature(function, **_READ_LAZILY)
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    return inspect.Signature([_resolved(parameter, namespace) for parameter in signature.parameters.values()])


def _resolved(parameter: inspect.Parameter, namespace: dict[str, Any]) -> inspect.Parameter:
    if parameter.annotation is parameter.empty:
        return parameter
    # One at a time, since a name that exists only for type checkers must not spoil the others.
    carrier = type("Carrier", (), {"__annotations__": {"it": parameter.annotation}})
    try:
        return parameter.replace(
            annotation=typing.get_type_hints(carrier, namespace, namespace, include_extras=True)["it"]
        )
    except (NameError, AttributeError, TypeError, SyntaxError):
        return parameter


def publish(function: Any, signature: inspect.Signature) -> None:
    """Sets both places that frameworks look in, with no return type.

    Given the old return type an MCP server fails, and given `str` it sends the text twice.
    """
    hints = {name: each.annotation for name, each in signature.parameters.items() if each.annotation is not each.empty}
    function.__signature__ = signature.replace(return_annotation=signature.empty)
    function.__annotations__ = hints
    if _READ_LAZILY:
        function.__annotate__ = lambda _format: dict(hints)
