"""Finding a response's rows, and their position in the source.

Here and in the other stages, inference is imported where it is needed: a profile that names its rows and fields never
loads it, which keeps `import shaper` quick.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.position import Position
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import path_text, with_value_at
from shaper.pipeline.held_result import encode
from shaper.pipeline.page import Page
from shaper.pipeline.rows import Collector, page_of
from shaper.profile.plan import Plan
from shaper.render.echoes import without_echoes
from shaper.render.images import has_image, without_images
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, as_plain
from shaper.wording.call import Call

_CONTAINERS = (dict, list, LazyList, Iterator)


def locate(document: Document, reply: Reply, plan: Plan, call: Call) -> Page | CallStopped:
    """The rows and their position; or else why they are not as the profile says, for the verdict to weigh."""
    data = document.data
    try:
        if document.rows is None and not isinstance(data, _CONTAINERS) and not is_blank(data):
            return _text_page(document, plan, call)
        if not plan.columns:
            return replace(_outlined_page(document, reply, plan, call), html=document.html)
        if plan.rows:
            return page_of(document, None, reply, plan, call)
        from shaper.inference.layout import infer_layout

        return page_of(document, infer_layout(data, plan), reply, plan, call)
    except CallStopped as mismatch:
        return mismatch


def _text_page(document: Document, plan: Plan, call: Call) -> Page:
    if plan.columns:
        raise CallStopped("changed_shape", "not_rows", path="@")
    rows = [{"text": without_echoes(scalar_text(document.data), call, plan.words)}]
    return Page(rows, Position(1), document.data, True, notes=document.notes, is_text=True, html=document.html)


def _outlined_page(document: Document, reply: Reply, plan: Plan, call: Call) -> Page:
    """The page of a response with no whitelist, all of which is outlined."""
    from shaper.inference.layout import stream_in
    from shaper.redaction.positional import without_credentials

    data, path, finished = document.data, plan.rows, True
    if (trail := stream_in(data, ())) is not None:
        collector, path = Collector(plan, holding=call.needs_every_row), compile_path(path_text(trail))
        finished = all(map(collector.add, path.get(data)))
        data = with_value_at(data, trail, collector.rows)
    is_decoded = (reply.redacted or type(reply.body) in (bytes, str)) and type(data) is not LazyList
    data = data if is_decoded else as_plain(data)
    page = _with_tables(replace(document, data=data), path, reply, plan, call)
    # The page keeps the values as they came, for its rules and for holding. Only its outline is shown.
    redactor = call.redactor.watching()
    json = encode(data)  # in which one quick look rules out most credentials and images; and holding needs it anyway
    masked = without_credentials(data, json, page.rows if plan.column_names else (), redactor)
    shown = without_images(masked, plan.words) if has_image(json) else masked
    if shown is not masked or redactor.has_masked:
        outline = _with_tables(replace(document, data=shown), path, reply, plan, call).outline
        page = replace(page, outline=outline and replace(outline, is_masked=redactor.has_masked))
    if call.holds and not page.is_masked and page.data is data:
        page = replace(page, json=json)
    return page if finished else replace(page, position=replace(page.position, finished=False))


def _with_tables(document: Document, path: Path | None, reply: Reply, plan: Plan, call: Call) -> Page:
    from shaper.inference.layout import find_tables, with_declared_rows

    data = document.data
    outline, layout = find_tables(data, path, plan)
    if path is None and data is not None:
        document = replace(document, rows=outline.main.rows) if outline.main else document
        page = page_of(document, replace(layout, key=None, column_names=None), reply, plan, call)
        page = replace(page, inferred=layout)
    else:
        page = page_of(document, layout, reply, plan, call)
        if not (page.is_record and outline.is_record):
            outline = with_declared_rows(outline, layout.rows, list(page.rows), data, plan)
    as_sent = list(page.rows) if page.separator else page.data
    return replace(page, outline=replace(outline, data=as_sent, is_csv=bool(page.separator)))
