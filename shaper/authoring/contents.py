"""All that a sample holds, whatever a profile's whitelist and filter would make of it."""

from typing import Any, NamedTuple

from shaper.authoring.samples import Sample
from shaper.decoding.body import decode, open_strings
from shaper.failures.failure import Failed
from shaper.inference.layout import Layout, infer_layout
from shaper.pipeline.locate import read_page
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList, shallow


class Contents(NamedTuple):
    data: Any
    kind: str
    layout: Layout | None = None  # None for text, and where the rows are not where the profile says
    rows: list[Any] = []
    is_record: bool = False


def read_contents(sample: Sample, plan: Plan) -> Contents | None:
    """None for a body that cannot be decoded."""
    try:
        document = decode(sample.body, plan, sample.prepare(plan)[1])
        data = shallow(document.data)
        if not isinstance(data, dict | list | LazyList):
            return Contents(data, document.kind)
        opened = open_strings(data)
        layout = infer_layout(opened, plan)
    except (Failed, RecursionError):
        return None
    # JSON inside a string is parsed only where the rows cannot be reached otherwise, as in shaping.
    for candidate in (data, opened):
        try:
            page = read_page(candidate, layout, plan, holding=False)
            return Contents(candidate, document.kind, layout, list(page.rows), page.is_record)
        except Failed:
            continue
    return Contents(data, document.kind)
