"""What several commands read or print alike."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
from cyclopts import Parameter

from shaper.authoring.samples import Sample
from shaper.cli import UsageError
from shaper.decoding.reply import MAX_BODY
from shaper.pipeline.result import NO_BASELINE, Result
from shaper.tokens import HOW_TO_COUNT_EXACTLY

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

ProfileOption = Annotated[str | None, Parameter(name=["--profile", "-p"], help="A profile's name or path.")]
JsonOption = Annotated[bool, Parameter(name="--json", negative="", help="Print JSON.")]


def read_sample(file: Path) -> Sample:
    return Sample(Path("stdin"), sys.stdin.buffer.read(MAX_BODY + 1)) if str(file) == "-" else Sample.read(file)


def key_values(pairs: Iterable[str]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key:
            raise UsageError(f"{pair!r} is not of the form name=value")
        if key in found:
            raise UsageError(f'{key} is given twice; write several values as JSON, as in \'{key}=["a","b"]\'')
        found[key] = value
    return found


def print_json(value: Any) -> None:
    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def print_result(result: Result, *, as_json: bool) -> int:
    """The text on stdout and the savings on stderr, or both as JSON. Returns the exit status."""
    if as_json:
        keys = ("text", "status", "shown", "received", "total", "fields", "cut", "partial")
        failure = result.failure and {key: getattr(result.failure, key) for key in ("layer", "reason", "retry", "wait")}
        print_json(
            {key: getattr(result, key) for key in keys} | {"failure": failure, "savings": asdict(result.savings)}
        )
    else:
        print(result.text, flush=True)
        if result.status != "error" and result.savings.baseline != NO_BASELINE:
            print(result.savings, *([] if result.savings.exact else [HOW_TO_COUNT_EXACTLY]), sep="\n", file=sys.stderr)
    return int(result.status == "error")


def plain_console(*, stderr: bool = False) -> "Console":
    """Names and messages come from data, so nothing in them is read as markup."""
    from rich.console import Console  # here, so that the other commands do not load it

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def figures_table(first: str, *figures: str) -> "Table":
    """Where the terminal is narrow, the first column folds and the figures stay whole."""
    from rich.table import Table

    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column(first, overflow="fold")
    for title in figures:
        table.add_column(title, justify="right", no_wrap=True)
    return table
