"""Finished cells, laid out in each format."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from shaper.values.escape import code_point, escape_json
from shaper.values.plain import dump_json

# Takes the column names and each column's cells.
_Layout = Callable[[Sequence[str], Sequence[list[str]]], str]


def _markdown(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    rows = " |\n| ".join(map(" | ".join, zip(*columns, strict=True)))
    return f"| {' | '.join(names)} |\n|{' --- |' * len(names)}\n| {rows} |"


def _tsv(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    return "\n".join(map("\t".join, [names, *zip(*columns, strict=True)]))


def _csv(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([names, *zip(*columns, strict=True)])
    return out.getvalue()[:-1]


def _records(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    return "\n".join(pairs(names, row) for row in zip(*columns, strict=True))


def pairs(names: Sequence[str], cells: Sequence[str], separator: str = " | ") -> str:
    if all(cells):
        return separator.join(map(": ".join, zip(names, cells, strict=True)))
    return separator.join([f"{name}: {cell}" if cell else f"{name}:" for name, cell in zip(names, cells, strict=True)])


def json_objects(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    keys = [escape_json(dump_json(name)) + ":" for name in names]
    return ",\n".join("{" + ",".join(map(str.__add__, keys, row)) + "}" for row in zip(*columns, strict=True))


_LAYOUTS: dict[str, _Layout] = {
    "markdown": _markdown,
    "tsv": _tsv,
    "csv": _csv,
    "records": _records,
    "json": lambda names, columns: f"[{json_objects(names, columns)}]",
}


def lay_out(format: str, names: Sequence[str], columns: Sequence[list[str]]) -> str:
    if layout := _LAYOUTS.get(format):
        return layout(names, columns)
    from tabulate import tabulate

    rows = list(zip(*columns, strict=True))
    return tabulate(rows, names, tablefmt=format, disable_numparse=True, preserve_whitespace=True)


def mark_as_data(table: str, own_lines: re.Pattern[str]) -> str:
    """Puts a backslash before any line of data that opens like a label or a notice."""
    return own_lines.sub(_marked, "\n" + table)[1:]


def _marked(match: re.Match[str]) -> str:
    first = match[1]
    return "\n" + (code_point(first) if first in "nrtuU" else "\\" + first)
