"""All that a sample holds, whatever a profile's whitelist and filter would make of it."""

from typing import Any, NamedTuple

from shaper.authoring.samples import Sample
from shaper.errors import CallStopped
from shaper.inference.layout import Layout, infer_layout
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.locate import rows_in
from shaper.profile.plan import Plan
from shaper.values.numbers import to_count
from shaper.values.plain import LazyList


class Contents(NamedTuple):
    data: Any
    kind: str
    layout: Layout | None = None  # None for text, and where the rows are not where the profile says
    rows: list[Any] = []
    is_record: bool = False


def read_contents(sample: Sample, plan: Plan) -> Contents | None:
    """None for a body that cannot be decoded."""
    try:
        document = decode_whole(sample.reply, plan)
        if not isinstance(data := document.data, dict | list | LazyList):
            return Contents(data, document.kind)
        layout = infer_layout(data, plan)
    except (CallStopped, RecursionError):
        return None
    try:
        total = to_count(layout.total.get(data)) if layout.total else None
        rows, is_record, _ = rows_in(data, layout, total, plan, holding=False)
        return Contents(data, document.kind, layout, list(rows), is_record)
    except CallStopped:
        return Contents(data, document.kind)
