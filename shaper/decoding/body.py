"""A body, as bytes or text, turned into data."""

import io
import json
import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec

from shaper.decoding.delimited import read_delimited
from shaper.decoding.xml import is_html, page_title, read_xml
from shaper.failures.failure import Failed
from shaper.profile.base import codec_for
from shaper.profile.plan import Plan
from shaper.values.plain import MAX_DEPTH
from shaper.wording.call import Call

MAX_BODY = 64 * 1024 * 1024

_JSON = msgspec.json.Decoder(float_hook=Decimal)
# Text opens with brackets too: "[INFO] ready", "[ ] buy milk", "[[Home]]".
_STARTS_JSON = re.compile(
    r"""\s* (?:\[\s*){0,4} (?:
        \{\s* (?:["}]|$)
      | \[\s* (?: " | $ | (?:\[\s*){4} | (?:[-+.\deE]+|true|false|null)? \s* (?: , | \]\s*(?:$|[,\]]) ) )
    ) | \s*"[\[{<]""",
    re.VERBOSE,
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
# Two syllables of EUC-KR, or an accented letter of UTF-8.
_MISREAD_AS_LATIN = re.compile(r"(?:[°-È][¡-þ]){2}|[Â-Å][\xa0-\xbf]")
_CLOSING_RUN = re.compile(rb"[\]}]{3}")
_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+', re.DOTALL)
_KINDS = {
    "ndjson": "ndjson",
    "jsonl": "ndjson",
    "csv": "csv",
    "tab-separated": "csv",
    "json": "json",
    "xml": "xml",
}


class Document(NamedTuple):
    data: Any
    kind: str = "json"
    text: str | None = None  # the body as it came, where it is not JSON
    has_total_row: bool = False


def too_deep() -> Failed:
    return Failed("undecodable", "too_deep", levels=MAX_DEPTH)


def too_large() -> Failed:
    return Failed("undecodable", "too_large", megabytes=MAX_BODY >> 20)


def check_limits(body: bytes | str) -> None:
    if len(body) > MAX_BODY or (len(body) > MAX_BODY // 4 and isinstance(body, str) and len(_bytes(body)) > MAX_BODY):
        raise too_large()
    # Measuring depth costs more than shaping, so it is done where a sample of the body shows a long run
    # of closing brackets. Other deep nesting is refused by the code that would have to read it.
    if _CLOSING_RUN.search(_bytes(body[:: MAX_DEPTH // 3 - 1])) and _depth(_bytes(body)) > MAX_DEPTH:
        raise too_deep()


def _bytes(body: bytes | str) -> bytes:
    return body if isinstance(body, bytes) else body.encode(errors="replace")


def _depth(body: bytes) -> int:
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", body)), default=0)


def declared_charset(plan: Plan, call: Call) -> str | None:
    match = _CHARSET.search(call.headers.get("content-type", "")) if call.headers else None
    return plan.profile.encoding or (match[1] if match else None)


def decode(body: bytes | str, plan: Plan, call: Call) -> Document:
    text = body.removeprefix("\ufeff") if isinstance(body, str) else _to_text(body, declared_charset(plan, call))
    if not text or text.isspace():
        raise Failed("undecodable", "empty_body")
    kind = _kind(text, plan, call)
    if kind == "text":
        return Document(text, kind, text)
    if kind == "xml":
        try:
            return Document(read_xml(text), kind, text)
        except Failed:
            is_expected = (
                plan.columns or plan.rows or plan.profile.input or "xml" in call.headers.get("content-type", "")
            )
            if is_expected or text.lstrip().startswith(("<?", "<!")):
                raise
            return Document(text, "text", text)  # prose that opens with a tag
    if kind == "csv":
        rows, has_total_row = read_delimited(text, _wanted_keys(plan))
        return Document(rows, kind, text, has_total_row)
    data = _read_lines(text) if kind == "ndjson" else _read_json(text)
    if isinstance(data, str) and _STARTS_JSON.match(text):
        return decode(data, plan, call)
    return Document(data)


def _to_text(body: bytes, charset: str | None) -> str:
    codec: str = json.detect_encoding(body)
    declaration = _DECLARATION.match(body)
    charset = charset or (declaration[1].decode() if declaration else None)
    try:
        codec = codec_for(charset) if charset and codec == "utf-8" else codec
        text = body.decode(codec, "surrogatepass")
    except (LookupError, UnicodeError):
        raise Failed("undecodable", "wrong_charset", charset=charset or "UTF-8") from None
    if not codec.startswith("utf") and not body.isascii() and _is_misread(body, text):
        raise Failed("undecodable", "wrong_charset", charset=charset)
    return text


def _is_misread(body: bytes, text: str) -> bool:
    """A legacy charset accepts almost any bytes, so a wrong one shows only in what comes out."""
    if _MISREAD_AS_LATIN.search(text):
        return True
    as_utf8 = body.decode(errors="replace")
    return "\ufffd" not in as_utf8 and max(as_utf8) >= "\u0800"


def _kind(text: str, plan: Plan, call: Call) -> str:
    """How the body begins outranks what was declared: old servers send errors in another format."""
    if plan.profile.input == "text":
        return "text"
    content_type = call.headers.get("content-type", "").lower()
    declared: str | None = plan.profile.input
    declared = declared or next((kind for sign, kind in _KINDS.items() if sign in content_type), None)
    if is_html(text):
        raise Failed("undecodable", "html_page", title=page_title(text))
    if _STARTS_JSON.match(text):
        return "ndjson" if declared == "ndjson" and not re.match(r"\s*\[\s*\{", text) else "json"
    if re.match(r"\s*<[?!\w]", text) and (declared or plan.columns or text.rstrip().endswith(">")):
        return "xml"
    return declared or ("json" if plan.columns or plan.rows or text.strip() == "null" else "text")


def parse_json(text: str | bytes) -> Any:
    """JSON with exact numbers. Raises ValueError or ArithmeticError."""
    try:
        return _JSON.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        # The standard parser is slower, but takes NaN, lone surrogates and raw tabs inside strings.
        return json.loads(text, parse_float=Decimal, parse_int=_integer, parse_constant=str, strict=False)


def _integer(digits: str) -> int | Decimal:
    return int(digits) if len(digits) < 4000 else Decimal(digits)


def _read_json(text: str) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in text[: error.pos].strip() and "\n" in text[: error.pos]:
            return _read_lines(text)
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except ArithmeticError:
        cause = "a number is out of range"
    raise Failed("undecodable", "broken", kind="JSON", cause=cause)


def _read_lines(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            rows += [parse_json(line)] if line.strip() else []
        except (ValueError, ArithmeticError):
            raise Failed("undecodable", "broken", kind="NDJSON", cause=f"line {number}") from None
    return rows


def _wanted_keys(plan: Plan) -> Iterable[str]:
    trails = [trail for column in plan.columns + plan.extra_columns for trail in column.reads]
    return [trail[0] for trail in trails if trail and isinstance(trail[0], str)]


def open_strings(data: Any, depth: int = 4) -> Any:
    """`data` with JSON that was sent inside a string parsed, near the top; `data` itself if there is none."""
    if type(data) is str and data[:1] in ("[", "{") and _STARTS_JSON.match(data):
        try:
            return parse_json(data)
        except (ValueError, ArithmeticError):
            return data
    if not isinstance(data, dict) or not depth or len(data) > 50:
        return data
    opened = {key: open_strings(value, depth - 1) for key, value in data.items()}
    return data if all(opened[key] is value for key, value in data.items()) else opened
