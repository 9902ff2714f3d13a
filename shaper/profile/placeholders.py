"""How a request's text names an argument or a variable, and how it says that it does not."""

import re
from collections.abc import Iterator
from typing import Any

# `${NAME}` is an environment variable, `{name}` an argument, and `{{}` and `{$}` are `{` and `$`.
# Any other brace is text, so JSON and GraphQL need no doubling.
PLACEHOLDER = re.compile(r"\$\{(?P<variable>[A-Za-z_]\w*)\}|\{(?P<argument>\w+)\}|\{(?P<literal>[{$])\}")
_NEEDS_ESCAPE = re.compile(r"\{(?=(?:\w*|[{$])(?:\}|\Z))|[{$]\Z")
_GRAPHQL_TOKEN = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"|#[^\n]*|[()]|(?<!\$)\{\w+\}')


def literal(text: str) -> str:
    """The template that stands for exactly this text, whatever placeholder is written after it."""
    return _NEEDS_ESCAPE.sub(r"{\g<0>}", text)


def arguments_in(template: Any) -> list[str]:
    """The arguments that a text, or the texts of a table or list, name."""
    return _named("argument", template)


def variables_in(template: Any) -> list[str]:
    """The same for environment variables."""
    return _named("variable", template)


def with_selections_as_text(document: str) -> str:
    """A GraphQL document as a template. Values stand in parentheses, so `{name}` outside them selects a field."""
    depth = 0

    def rewrite(token: re.Match[str]) -> str:
        nonlocal depth
        depth += (token[0] == "(") - (token[0] == ")")
        return token[0] if depth else literal(token[0])

    return document if PLACEHOLDER.fullmatch(document) else _GRAPHQL_TOKEN.sub(rewrite, document)


def _named(kind: str, template: Any) -> list[str]:
    found = (match[kind] for text in _texts(template) for match in PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(filter(None, found)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
