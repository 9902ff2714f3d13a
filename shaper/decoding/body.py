"""A whole body, as bytes or text, turned into data."""

import html
import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from shaper.decoding.embedded import SurroundingText, data_in, json_in
from shaper.decoding.xml import read_xml
from shaper.errors import CallStopped, Phrase
from shaper.paths.trails import Tree
from shaper.profile.plan import Plan
from shaper.values.charset_labels import codec_for
from shaper.values.exact_json import parse_json
from shaper.values.patterns import pattern
from shaper.values.plain import Rows

_CHARSET = re.compile(r"""charset\s*+=\s*+["']?([\w.:-]+)""", re.IGNORECASE)


_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")


# Two syllables of EUC-KR, or an accented letter of UTF-8.
_MISREAD_AS_LATIN = re.compile(r"(?:[°-È][¡-þ]){2}|[Â-Å][\xa0-\xbf]")


def declared_charset(plan: Plan, headers: Mapping[str, str]) -> str | None:
    match = _CHARSET.search(headers.get("content-type", "")) if headers else None
    return plan.encoding or (match[1] if match else None)


def text_of_body(body: bytes, charset: str | None) -> str:
    codec: str = json.detect_encoding(body)
    declaration = _DECLARATION.match(body)
    charset = charset or (declaration[1].decode() if declaration else None)
    with suppress(LookupError):  # as in a browser, a label that names no charset is passed over
        codec = codec_for(charset) if charset and codec == "utf-8" else codec
    try:
        text = body.decode(codec, "surrogatepass")
    except UnicodeError:
        raise CallStopped("undecodable", "wrong_charset", charset=charset or "UTF-8") from None
    if not codec.startswith("utf") and not body.isascii() and _is_misread(body, text):
        raise CallStopped("undecodable", "wrong_charset", charset=charset)
    return text


def _is_misread(body: bytes, text: str) -> bool:
    """A legacy charset accepts almost any bytes, so a wrong one shows only in what comes out."""
    if _MISREAD_AS_LATIN.search(text):
        return True
    as_utf8 = body.decode(errors="replace")
    return "\ufffd" not in as_utf8 and max(as_utf8) >= "\u0800"


_HTML = pattern(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?><!--.{0,2000}?-->\s*+){0,5}"
    r"<(?:!doctype\s+html|html|head|script|meta|h1|center|br|body>\s*<(?:h1|p|div|center))[\s>/]",
    re.IGNORECASE | re.DOTALL,
)


def is_html(text: str) -> bool:
    return _HTML.match(text) is not None


def page_title(text: str) -> str:
    match = re.search(r"<(?:title|h1)[^<>]*>([^<]{1,200})", text[:20_000], re.IGNORECASE)
    return html.unescape(match[1]).strip() if match else ""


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


_KINDS = {"ndjson": "ndjson", "jsonl": "ndjson", "csv": "csv", "tab-separated": "csv", "json": "json", "xml": "xml"}
_OPENS_AN_OBJECT = re.compile(r"[\s\[]*+(?:\{|$)")
_TAG_AROUND_DATA = pattern(r"\s*+<(?P<tag>[\w-]++)(?![^<>]*xmlns)[^<>]*+>\s*+[\[{]")


class Document(Struct, frozen=True):
    data: Any
    kind: str = "json"
    text: str | None = None  # the body as it came, where it is not JSON
    notes: tuple[str, ...] = ()  # on the lines of a CSV that were not taken as rows
    rows: Rows | dict[str, Any] | None = None  # what the profile's path finds, where pruning had to look
    around: SurroundingText | None = None  # the source's words, where the data stood among them
    separator: str = ""  # between the cells of a CSV


def decode_body(body: bytes | str, plan: Plan, headers: Mapping[str, str], wanted: Tree = None) -> Document:
    """Decodes a body in whatever format it has. Of XML, only the `wanted` keys are built."""
    text = body.removeprefix("\ufeff") if isinstance(body, str) else text_of_body(body, declared_charset(plan, headers))
    if not text or text.isspace():
        raise CallStopped("undecodable", "empty_body")
    declared = _declared_kind(plan, headers)
    expects_data = bool(declared or plan.columns or plan.rows)
    kind = _kind(text, declared, plan)
    may_be_embedded = declared not in ("text", "xml") and kind != "csv"
    parses_as_no_data = kind == "text" or (kind == "xml" and _is_only_a_wrapper(text, plan))
    if may_be_embedded and parses_as_no_data and (embedded := _embedded(text, plan)):
        return embedded
    try:
        document = _parse(text, kind, plan, wanted)
    except CallStopped:
        if may_be_embedded and (embedded := _embedded(text, plan)):
            return embedded
        if expects_data or _is_plainly_data(text):
            raise
        return Document(text, "text", text)  # prose that opens with a tag or a bracket
    is_quoted_body = kind == "json" and isinstance(document.data, str) and STARTS_JSON.match(text)
    return decode_body(document.data, plan, headers) if is_quoted_body else document


def _declared_kind(plan: Plan, headers: Mapping[str, str]) -> str | None:
    content_type = headers.get("content-type", "").lower()
    return plan.profile.input or next((kind for sign, kind in _KINDS.items() if sign in content_type), None)


def _kind(text: str, declared: str | None, plan: Plan) -> str:
    """The body's format. How it begins outranks what was declared: old servers send errors in another format."""
    if declared == "text":
        return "text"
    if is_html(text):
        raise CallStopped("undecodable", "html_page", title=page_title(text))
    if STARTS_JSON.match(text):
        return "ndjson" if declared == "ndjson" and not re.match(r"\s*\[\s*\{", text) else "json"
    if re.match(r"\s*<[?!\w]", text) and (declared or plan.columns or text.rstrip().endswith(">")):
        return "xml"
    return declared or ("json" if plan.columns or plan.rows or text.strip() == "null" else "text")


def _is_only_a_wrapper(text: str, plan: Plan) -> bool:
    """Whether what opens like XML is a tag around JSON, and no step on the profile's way to the rows."""
    wrapper = _TAG_AROUND_DATA.match(text)
    return wrapper is not None and all(head[:1] != (wrapper["tag"],) for head in (plan.rows.heads if plan.rows else ()))


def _embedded(text: str, plan: Plan) -> Document | None:
    found = data_in(text, is_expected=bool(plan.columns or plan.rows))
    return found and Document(found.data, text=text, around=found.around)


def _is_plainly_data(text: str) -> bool:
    """Whether text that does not parse was meant as data all the same, and so is broken rather than prose."""
    if json_in(text.partition("\n")[0]):  # a log, some of whose lines are JSON
        return False
    return bool(_OPENS_AN_OBJECT.match(text)) or text.lstrip().startswith(("<?", "<!"))


def _parse(text: str, kind: str, plan: Plan, wanted: Tree) -> Document:
    match kind:
        case "text":
            return Document(text, kind, text)
        case "xml":
            return Document(read_xml(text, wanted, plan.key_names), kind, text)
        case "csv":
            return _sheet(text, plan)
    return Document(read_lines(text) if kind == "ndjson" else read_json(text))


def _sheet(text: str, plan: Plan) -> Document:
    """A CSV's rows. Its title and the units of other columns are outside a whitelist, as any other value is."""
    from shaper.decoding.csv import read_sheet

    trails = [trail for column in plan.columns + plan.extra_columns for trail in column.reads]
    wanted = [key for trail in trails for key in trail[:1] if type(key) is str]
    sheet, words = read_sheet(text, wanted), plan.words
    units = [f"{name}: {unit}" for name, unit in sheet.units.items() if name in wanted or not plan.columns]
    notes = [] if sheet.has_header else [words("no_header")]
    notes += [words("units_row", units=words.listing(units, len(units)))] if units else []
    notes += [words("subtotal_rows", count=sheet.subtotals)] if sheet.subtotals else []
    notes += [words("total_row")] if sheet.has_total_row else []
    notes += [words("footer_lines", count=len(sheet.footers))] if sheet.footers and plan.columns else []
    has_words = bool(sheet.titles or sheet.footers) and not plan.columns
    around = SurroundingText("\n".join(sheet.titles), "\n".join(sheet.footers)) if has_words else None
    return Document(sheet.rows, "csv", text, tuple(notes), around=around, separator=sheet.separator)
