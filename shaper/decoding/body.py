"""A whole body, as bytes or text, turned into data."""

import html
import io
import json
import pkgutil
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct

from shaper.decoding.embedded import SurroundingText, data_in, json_in
from shaper.decoding.xml import read_xml
from shaper.errors import CallStopped, Phrase
from shaper.paths.trails import Tree
from shaper.profile.formats import INPUT_FORMATS, format_declared_by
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
    r"<(?:!doctype\s+html(?!\s*\[)|html|head|script|meta|h1|center|br|body>\s*<(?:h1|p|div|center))[\s>/]",
    re.IGNORECASE | re.DOTALL,
)


def is_html(text: str) -> bool:
    return _HTML.match(text) is not None


def html_page_error(text: str) -> CallStopped:
    match = re.search(r"<(?:title|h1)[^<>]*>([^<]{1,200})", text[:20_000], re.IGNORECASE)
    return CallStopped("undecodable", "html_page", title=html.unescape(match[1]).strip() if match else "")


# Text opens with brackets too: "[INFO] ready", "[ ] buy milk", "[[Home]]".
_STARTS_JSON = re.compile(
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
            return _read_lines(text)
        cause = Phrase("syntax_at", fault=error.msg.removesuffix(" at"), line=error.lineno, column=error.colno)
    except ArithmeticError:
        cause = Phrase("number_out_of_range")
    raise CallStopped("undecodable", "broken", kind="JSON", cause=cause)


def _read_lines(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            rows += [parse_json(line)] if line.strip() else []
        except (ValueError, ArithmeticError):
            raise CallStopped("undecodable", "broken", kind="NDJSON", cause=Phrase("on_line", line=number)) from None
    return rows


_OPENS_AS_DATA = re.compile(r'\{|\[\s*(?:[\]\[{"]|$)|<\?xml')
_OPENING = 2000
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
    html: str = ""  # the page that the data was read from, where it may be held


def decode_body(body: bytes | str, plan: Plan, headers: Mapping[str, str], wanted: Tree = None) -> Document:
    """Decodes a body in whatever format it has. Of XML, only the `wanted` keys are built."""
    text = _text(body, plan, headers)
    if not text or text.isspace():
        raise CallStopped("undecodable", "empty_body")
    declared = _declared_kind(plan, headers)
    expects_data = bool(declared or plan.columns or plan.rows)
    kind = _kind(text, declared, plan)
    may_be_embedded = declared not in ("text", "xml") and kind in ("text", "json", "ndjson", "xml")
    parses_as_no_data = kind == "text" or (kind == "xml" and _is_only_a_wrapper(text, plan))
    if may_be_embedded and parses_as_no_data and (embedded := _embedded(text, plan)):
        return embedded
    try:
        document = _reader(kind)(text, plan, wanted)
    except CallStopped:
        if may_be_embedded and (embedded := _embedded(text, plan)):
            return embedded
        if expects_data or _is_plainly_data(text):
            raise
        return Document(text, "text", text)  # prose that opens with a tag or a bracket
    is_quoted_body = kind == "json" and isinstance(document.data, str) and _STARTS_JSON.match(text)
    return decode_body(document.data, plan, headers) if is_quoted_body else document


def undeclared_text(body: bytes | str, plan: Plan, headers: Mapping[str, str]) -> str | None:
    """The body's text, if nothing says what format it is in and it does not open as JSON or XML does."""
    opening = (body[:_OPENING] if isinstance(body, str) else body[:_OPENING].decode("latin-1")).lstrip()
    if _OPENS_AS_DATA.match(opening) and not (opening[0] == "<" and is_html(opening)):  # XHTML opens as XML does
        return None
    return None if _declared_kind(plan, headers) else _text(body, plan, headers)


def _text(body: bytes | str, plan: Plan, headers: Mapping[str, str]) -> str:
    return body.removeprefix("\ufeff") if isinstance(body, str) else text_of_body(body, declared_charset(plan, headers))


def _declared_kind(plan: Plan, headers: Mapping[str, str]) -> str | None:
    return plan.profile.input or format_declared_by(headers.get("content-type", ""))


def _kind(text: str, declared: str | None, plan: Plan) -> str:
    """The body's format. How it begins outranks what was declared: old servers send errors in another format."""
    if declared == "text" or (declared == "html" and not _STARTS_JSON.match(text)):
        return declared
    if is_html(text):
        raise html_page_error(text)
    if _STARTS_JSON.match(text):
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


def text_document(text: str, _plan: Plan, _wanted: Tree) -> Document:
    return Document(text, "text", text)


def json_document(text: str, _plan: Plan, _wanted: Tree) -> Document:
    return Document(read_json(text))


def ndjson_document(text: str, _plan: Plan, _wanted: Tree) -> Document:
    return Document(_read_lines(text))


def xml_document(text: str, plan: Plan, wanted: Tree) -> Document:
    return Document(read_xml(text, wanted, plan.key_names), "xml", text)


@cache
def _reader(kind: str) -> Callable[[str, Plan, Tree], Document]:
    return pkgutil.resolve_name(INPUT_FORMATS[kind].reader)  # type: ignore[no-any-return]
