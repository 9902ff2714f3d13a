"""A tool's parameters as frameworks read them, and `want`, the one that shaper adds and the tool never receives."""

import inspect
import re
import sys
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import Field

from shaper.profile.plan import Plan
from shaper.values.plain import as_object, dump_json
from shaper.wording.call import Arguments
from shaper.wording.phrases import LANGUAGES
from shaper.wording.words import words_for

WANT = "want"

# With one of these, a schema's `properties` may not be all the arguments that it takes.
_COMPOSED = ("$ref", "allOf", "anyOf", "oneOf")
# Frameworks take a docstring's sections for its parameters, and drop what follows them.
_END_OF_SUMMARY = re.compile(r"\n\n|\n\w+:\n|\n:param|\Z")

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


def signature_with_want(signature: inspect.Signature, language: str) -> inspect.Signature:
    # Pydantic would add a title and a default, which say nothing and cost tokens in every tool.
    about = Field(description=words_for(language)("want_short_hint"), title="", json_schema_extra=_without_the_default)
    want = inspect.Parameter(WANT, inspect.Parameter.KEYWORD_ONLY, default="", annotation=Annotated[str, about])
    return signature.replace(parameters=sorted([*signature.parameters.values(), want], key=lambda each: each.kind))


def _without_the_default(schema: dict[str, Any]) -> None:
    schema.pop("default", None)


def has_room_for_want(schema: object) -> bool:
    """Whether a JSON Schema of arguments can gain `want`. A tool's own argument of that name wins."""
    if not isinstance(schema, dict) or any(key in schema for key in _COMPOSED):
        return False
    return WANT not in as_object(schema.get("properties"))


def schema_with_want(schema: Mapping[str, Any], language: str, *, strict: bool = False) -> dict[str, Any]:
    """In OpenAI's `strict` mode every argument is required, and a model that wants nothing sends an empty text."""
    want = {"type": "string", "description": words_for(language)("want_hint")}
    required = {"required": [*schema.get("required", ()), WANT]} if strict else {}
    return {**schema, "properties": as_object(schema.get("properties")) | {WANT: want}} | required


def has_shapers_want(schema: object) -> bool:
    """Whether a tool got its `want` from shaper, and so is shaped already."""
    hint = as_object(as_object(as_object(schema).get("properties")).get(WANT)).get("description")
    return any(hint == words_for(each)(key) for each in LANGUAGES for key in ("want_hint", "want_short_hint"))


def take_want(arguments: Arguments) -> tuple[dict[str, Any], str]:
    """The tool's own arguments, and the want as text, in whatever form a model sent it."""
    own = dict(arguments)
    if not (want := own.pop(WANT, None)):
        return own, ""
    parts = want if isinstance(want, list) else [want]
    return own, " ".join(part if isinstance(part, str) else dump_json(part) for part in parts).strip()


def description_with_want(description: str | None, plan: Plan, *, explains: bool = False) -> str:
    """A tool's description with its columns, where they are known, so that the first call can be a query.

    The reader's description explains `want` for all tools. Where there is no reader, a tool `explains` it.
    """
    names = [column.name for column in (*plan.columns, *plan.extra_columns)] if plan.columns else []
    tool = plan.profile.tool
    names = [] if "columns" in tool.model_fields_set and not tool.columns else names or tool.columns
    added = [plan.words("want_columns", names=", ".join(names))] if names else []
    if explains:
        added.append(plan.words("want_explained"))
    if not added:
        return description or ""
    text = inspect.cleandoc(description or "")
    end = next(_END_OF_SUMMARY.finditer(text)).start()
    return "\n".join(filter(None, [text[:end], *added])) + text[end:]
