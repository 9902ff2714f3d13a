"""Profiles as commented TOML. A TOML library would write no comments, which are much of a draft."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from shaper.values.inline import HIDDEN, code_point, escape

_NEEDS_ESCAPE = re.compile(rf'["\\{HIDDEN}]')
_LINE_CHARS = 120
_COMMENT_CHARS = 400


def comment(line: str) -> str:
    return f"# {one_line(line)}".rstrip()


def one_line(line: str) -> str:
    """Text from the document, safe in a comment or on a terminal."""
    return escape(line if len(line) <= _COMMENT_CHARS else f"{line[:_COMMENT_CHARS]}…")


def toml_lines(keys: dict[str, Any], header: tuple[str, ...] = ()) -> Iterator[str]:
    """A table's keys. Each top-level table has its own header, and an inner one where it is too long for a line."""
    settings = {key: f"{toml_key(key)} = {toml_value(value)}" for key, value in keys.items()}
    tables = [
        key
        for key, value in keys.items()
        if isinstance(value, dict)
        and (not header or (len(settings[key]) > _LINE_CHARS and not _is_flat_param(header, value)))
    ]
    if tables and header[-1:] == ("properties",):  # XML is sent in their order, and a table comes after any line
        tables = [key for key in [*keys][[*keys].index(tables[0]) :] if isinstance(keys[key], dict)]
    if header and (len(tables) < len(keys) or not keys):
        yield from ("", f"[{'.'.join(map(toml_key, header))}]")
    yield from (setting for key, setting in settings.items() if key not in tables)
    for key in tables:
        yield from toml_lines(keys[key], (*header, key))


def _is_flat_param(header: tuple[str, ...], keys: dict[str, Any]) -> bool:
    """A parameter that only its description makes long keeps to one line, so that a list of them reads as a list."""
    return (
        header[0] == "params"
        and "properties" not in {*keys, *keys.get("items", ())}
        and header[-1] in ("params", "properties")
    )


@lru_cache(maxsize=1024)
def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else toml_value(key)


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if "\n" in value and "'" not in value and value.replace("\n", "").isprintable():
        return f"'''\n{value}'''"
    if '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda m: f"\\{m[0]}" if m[0] in '"\\' else code_point(m[0]), value) + '"'
