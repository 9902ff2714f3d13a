"""JSON and NDJSON, with exact numbers."""

import io
import json
import re
from typing import Any

from shaper.errors import CallStopped, Phrase
from shaper.values.exact_json import parse_json

# Text opens with brackets too: "[INFO] ready", "[ ] buy milk", "[[Home]]".
STARTS_JSON = re.compile(
    r"""\s*+ (?:\[\s*+){0,4} (?:
        \{\s*+ (?:["}]|$)
      | \[\s*+ (?: " | $ | (?:\[\s*+){4} | (?:[-+.\deE]++|true|false|null)? \s*+ (?: , | \]\s*+(?:$|[,\]]) ) )
    ) | \s*+"[\[{<]""",
    re.VERBOSE,
)


def read_json(text: str) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in text[: error.pos].strip() and "\n" in text[: error.pos]:
            return read_lines(text)
        cause = Phrase("syntax_at", fault=error.msg.removesuffix(" at"), line=error.lineno, column=error.colno)
    except ArithmeticError:
        cause = Phrase("number_out_of_range")
    raise CallStopped("undecodable", "broken", kind="JSON", cause=cause)


def read_lines(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            rows += [parse_json(line)] if line.strip() else []
        except (ValueError, ArithmeticError):
            raise CallStopped("undecodable", "broken", kind="NDJSON", cause=Phrase("on_line", line=number)) from None
    return rows
