"""Reads shaped text back, as a careful reader would, without any of shaper's code."""

import csv
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from shaper import Profile, shape

NOW = datetime(2027, 1, 2, 9, 30, tzinfo=UTC)


def shaped_text(data, args=None, **keys):
    """The text without its label, for a whitelist over top-level rows unless the keys say otherwise."""
    return shape(data, Profile(**{"rows": "@", "label": False} | keys), args=args).text


def unescape(cell):
    """In the default format, a text with a backslash or with a space at an edge is quoted as in JSON."""
    if re.fullmatch(r'"(?:\s.*|.*\s|.*\\.*)"', cell):
        with suppress(ValueError):
            return json.loads(cell)
    return unescaped(cell)


def unescaped(cell):
    def character(match):
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)

    return re.sub(r"\\(u[0-9a-f]{4}|U[0-9a-f]{8}|.)", character, cell)


def markdown_cells(line, read=unescape):
    return [read(cell) for cell in re.findall(r" ((?:\\.|[^|\\])*) \|", line[1:])]


def table(text):
    """The rows of the last Markdown table in `text`, as dicts. A tiny response stands there as JSON instead."""
    tables = re.findall(r"(?:^\| .*\n?)+", text, re.MULTILINE)
    if not tables and (parted := re.findall(r"(?:^.*\t.*\n?)+", text, re.MULTILINE)):  # some value has a |
        names, *lines = ([unescape(cell) for cell in line.split("\t")] for line in parted[-1].splitlines())
        return [dict(zip(names, line, strict=True)) for line in lines]
    if not tables:
        found = re.search(r'^(?:\{.*?)?(\[\{".*)', text, re.MULTILINE)
        rows = json.JSONDecoder(parse_float=str).raw_decode(found[1])[0] if found else []
        return [{name: _as_cell(value) for name, value in row.items()} for row in rows]
    lines = tables[-1].rstrip("\n").split("\n")
    return [dict(zip(markdown_cells(lines[0]), markdown_cells(line), strict=True)) for line in lines[2:]]


def _as_cell(value):
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def grid(text, format, rows):
    """The header and the first `rows` rows of a text that begins with its table."""
    lines = text.split("\n")
    if format == "markdown":
        return [markdown_cells(line, unescaped) for line in [lines[0], *lines[2 : rows + 2]]]
    if format == "json":
        objects = json.loads("\n".join(lines[:rows]), parse_float=Decimal)
        return [list(objects[0]), *(list(each.values()) for each in objects)]
    cells = csv.reader(lines[: rows + 1]) if format == "csv" else (line.split("\t") for line in lines[: rows + 1])
    return [[unescaped(cell) for cell in line] for line in cells]


def suggested_call(text, after="For more, call "):
    """The name and arguments of the call that a text tells the model to make, or None."""
    match = re.search(rf"^.*{after}(\w+)\((.*)\)$", text, re.MULTILINE)
    if not match:
        return None
    arguments, rest = {}, match[2]
    while rest:
        name, _, rest = rest.partition("=")
        arguments[name], end = json.JSONDecoder().raw_decode(rest)
        rest = rest[end:].removeprefix(", ")
    return match[1], arguments
