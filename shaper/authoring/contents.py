"""All that a sample holds, whatever a profile's whitelist and filter would make of it."""

from typing import Any, NamedTuple

from shaper.authoring.samples import Sample
from shaper.errors import CallStopped
from shaper.inference.layout import infer_layout
from shaper.inference.places import Layout
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.locate import locate
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList
from shaper.wording.call import Call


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
    # With no whitelist and no filter, a misspelt field does not hide the rows that would show the mistake.
    unfiltered: dict[str, Any] = {"fields": None, "extra_fields": None, "where": None, "sort": [], "summary": []}
    where = {"rows": layout.rows and layout.rows.text, "key": layout.key}
    page = locate(document, sample.reply, Plan(plan.profile.model_copy(update=unfiltered | where)), Call())
    if isinstance(page, CallStopped):
        return Contents(data, document.kind)
    return Contents(data, document.kind, layout, list(page.rows), page.is_record)
