"""Finding a response's rows, and their position in the source.

Here and in the other stages, inference is imported where it is needed: a profile that names its rows and fields never
loads it, which keeps `import shaper` quick.
"""

from collections.abc import Iterator
from typing import Any

from shaper.decoding.body import Document
from shaper.decoding.position import Position
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.pipeline.page import Page
from shaper.pipeline.rows import page_of
from shaper.profile.plan import Plan
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList
from shaper.wording.call import Call

_CONTAINERS = (dict, list, LazyList, Iterator)


def locate(document: Document, reply: Reply, plan: Plan, call: Call) -> Page | CallStopped:
    """The rows and their position; or else why they are not as the profile says, for the verdict to weigh."""
    data = document.data
    try:
        if document.rows is None and not isinstance(data, _CONTAINERS) and not is_blank(data):
            return _text_page(data, plan)
        if not plan.columns:
            from shaper.pipeline.outlined import outlined_page

            return outlined_page(document, reply, plan, call)
        if plan.rows:
            return page_of(document, None, reply, plan, call)
        from shaper.inference.layout import infer_layout

        return page_of(document, infer_layout(data, plan), reply, plan, call)
    except CallStopped as mismatch:
        return mismatch


def _text_page(value: Any, plan: Plan) -> Page:
    if plan.columns:
        raise CallStopped("changed_shape", "not_rows", path="@")
    return Page([{"text": scalar_text(value)}], Position(1), value, is_record=True, is_text=True)
