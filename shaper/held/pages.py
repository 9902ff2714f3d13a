"""Reading on: more rows of what the first text showed, a part of the response, or one long value in pieces."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import DECODED, Reply
from shaper.errors import CallStopped
from shaper.held.request import ReadRequest, lacking
from shaper.held.tables import MAIN, HeldResult, HeldTable
from shaper.inference.choose import later_page
from shaper.inference.fields import field_of, fields_of
from shaper.inference.text.first_text import chars_for, has_own_budget
from shaper.inference.wrappers import take_all
from shaper.pipeline.held_result import Shown
from shaper.pipeline.locate import locate
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Shaped
from shaper.pipeline.shape import write
from shaper.profile.fields import Column, Nested
from shaper.profile.plan import Plan
from shaper.render.draft import AIM, Table
from shaper.render.images import is_image, without_images
from shaper.render.table import mark_as_data
from shaper.values.inline import escape_json, escape_prose
from shaper.values.plain import dump_json
from shaper.wording.call import Call

_MOST_ROWS_A_PAGE = 2000


def page_of_rows(request: ReadRequest) -> Shaped:
    """The rows from the offset on. The last page hands over the source's own way on."""
    result, skip = request.result, request.asked.offset
    is_capped = result.held.whitelist is not None or result.plan.profile.sets_max_rows
    most = min(result.plan.max_rows, result.plan.max_bytes) if is_capped else _MOST_ROWS_A_PAGE
    rows, count = result.some_rows(slice(skip, skip + most))
    table = as_first_shown(rows, result, request.call)
    unsent = (result.held.unsent.get(column.name) for column in table.columns)
    table = replace(table, values=[_with_unsent(*each, skip) for each in zip(table.values, unsent, strict=True)])
    return request.table(table, replace(result.position, skip=skip), count)


def as_first_shown(rows: list[Any], result: HeldResult, call: Call) -> Table:
    """Some rows of the main table, in the columns that the first text had."""
    held = result.held
    if held.whitelist is not None:
        by_name = {column.name: column for column in HeldTable(MAIN, rows, held.whitelist).columns}
        columns = [_as_shown(by_name[name], shown) for name, shown in held.shown.items()]
        return Table(columns, [column.read(rows) for column in columns], held.is_record)
    # Finding the fields of a few rows is far quicker, and nearly always finds the same ones.
    fields = fields_of(rows)
    paths = {field.name: field.path.jmespath or "@" for field in fields}
    if any(paths.get(name) != shown.path for name, shown in held.shown.items()):
        of_all = fields_of(result.main.rows)
        fields = [field_of(take_all(rows, field.path.steps), field.path, field.name) for field in of_all]
    chars = {name: shown.max_chars or result.plan.max_chars for name, shown in held.shown.items()}
    return later_page(fields, chars, result.plan, call)


def _as_shown(column: Column, shown: Shown) -> Column:
    column.max_chars, column.max_items = shown.max_chars, shown.max_items
    return column


def shaped_part(part: Any, request: ReadRequest, notes: list[str]) -> Shaped:
    """A list or an object through the stages that choose what to show of any response."""
    result, plan = request.result, request.result.plan_for(part)
    page = locate(Document(part), DECODED, plan, request.call)
    if isinstance(page, CallStopped):
        raise page
    request.check_offset(len(page.rows))
    page = replace(page, position=replace(page.position, skip=request.asked.offset))
    shaped = write(Reading(Reply(), request.verdict, page), plan, request.call)
    if shaped.draft is None:
        return shaped
    notes = [
        *shaped.draft.notices.notes,
        *notes,
        *lacking(result),
        *request.masking(shaped.result.text),
        *result.held.around[1],
    ]
    notices = replace(shaped.draft.notices, notes=tuple(notes), reader=request.asked.given)
    return request.of_draft(replace(shaped.draft, heading=request.heading, notices=notices), page, plan)


def _with_unsent(values: list[Any], unsent: dict[int, int] | None, skip: int) -> list[Any]:
    if not unsent:
        return values
    lists = list(map(Nested, values))
    for row, items in enumerate(lists, skip):
        items.unsent = unsent.get(row, 0)
    return lists


def json_piece(value: Any, request: ReadRequest, notes: Sequence[str] = ()) -> Shaped:
    """Minified JSON from the offset on. Where it is whole and nothing must be said of it, the text is that alone."""
    # An image is spelt out only where it is all that was asked for.
    text = _json(value if is_image(value) else without_images(value, request.result.plan.words, keeps_lines=True))
    held = request.result.held
    is_alone = not (notes or request.asked.offset or held.partial or any(held.around) or request.masking(text))
    if is_alone and request.result.plan.fits(text):
        return request.text(lambda _: [text], 0)
    return _characters(text, request, notes, str, len(text))


def text_piece(text: str, request: ReadRequest, notes: Sequence[str] = ()) -> Shaped:
    """Whole lines from the offset on. In a text of one line, the offset counts characters."""
    plan, skip = request.result.plan, request.asked.offset
    text = without_images(text, plan.words, keeps_lines=True).removesuffix("\n")
    if "\n" not in text:
        return _characters(text, request, notes, escape_prose, page_size(text, plan))
    request.check_offset(len(lines := text.split("\n")))
    rest = "\n".join(lines[skip : skip + plan.max_bytes])[: plan.max_bytes + 1]
    line_ends = list(accumulate(len(line) + 1 for line in lines[skip : skip + rest.count("\n") + 1]))

    def write(limit: int) -> list[str]:
        count = bisect_right(line_ends, limit + 1)
        if not count:  # JSON is read by the character, so the rest of so long a line is there
            start = len(_json("\n".join([*lines[:skip], rest[:limit]]))) - len('"')
            more = plan.words("read_whole", call=request.again(start, raw=True))
            return _framed(escape_prose(plan.words.clip(lines[skip], limit)), request, [*notes, more])
        footer = _footer("lines_shown", skip, skip + count, len(lines), request)
        return _framed(escape_prose(rest[: line_ends[count - 1] - 1]), request, [*notes, *footer])

    return request.text(write, min(len(rest), page_size(rest, plan)))


def page_size(text: str, plan: Plan) -> int:
    """The characters of a text that one call reads."""
    return plan.max_bytes if has_own_budget(plan) else chars_for(max(plan.whole_up_to, AIM), text)


def _characters(
    text: str, request: ReadRequest, notes: Sequence[str], escape: Callable[[str], str], most: int
) -> Shaped:
    skip = request.asked.offset
    request.check_offset(len(text))

    def write(limit: int) -> list[str]:
        footer = _footer("characters_shown", skip, skip + limit, len(text), request)
        return _framed(escape(text[skip : skip + limit]), request, [*notes, *footer])

    return request.text(write, min(len(text) - skip, most))


def _json(value: Any) -> str:
    return escape_json(dump_json(value))


def _footer(phrase: str, start: int, end: int, size: int, request: ReadRequest) -> list[str]:
    words = request.result.plan.words
    if end - start == size:
        return []
    onward = words("call", call=request.again(end)) if end < size else words("last_page")
    return [f"{words(phrase, first=start + 1, last=end, count=size)} {onward}"]


def _framed(piece: str, request: ReadRequest, notes: list[str]) -> list[str]:
    marked = mark_as_data(piece, request.result.plan.own_lines)
    return [*request.heading, marked, *request.masking(piece), *request.result.held.around[1], *notes]
