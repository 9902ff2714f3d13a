"""One response as a model is shown it: raw, and shaped in each format, over the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from shaper.authoring.samples import Sample
from shaper.decoding.body import decode_body
from shaper.decoding.reply import Reply
from shaper.inference.layout import infer_layout
from shaper.measure.evaluation.trim import first_rows
from shaper.measure.json_lines import UnusableInput
from shaper.measure.rewrite import write_body
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.page import Page
from shaper.pipeline.shape import read, write
from shaper.profile.columns import Column
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.render.draft import Table
from shaper.values.inline import inline
from shaper.values.numbers import is_blank
from shaper.values.plain import plain
from shaper.wording.call import Call

RAW = "raw"
# The label's time. Were it the clock's, no prompt would repeat, and no run could resume.
_NOW = datetime(2027, 1, 1, 9, tzinfo=UTC)


@dataclass(frozen=True)
class Cell:
    """One value, as the raw response and the shaped text each spell it."""

    raw: str
    shaped: str

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys((self.shaped, self.raw))))


@dataclass(eq=False)
class Scene:
    name: str
    texts: dict[str, str]  # by form: RAW, or a format's name
    page: Page
    table: Table
    emptied: "Scene | None" = None  # the same response with no rows

    @cached_property
    def rows(self) -> list[Any]:
        rows: list[Any] = plain(self.page.rows)
        return rows

    @cached_property
    def columns(self) -> dict[Column, list[Cell]]:
        return {
            column: [
                Cell(_text(column.path.get(row) if column.path else value), _text(value))
                for row, value in zip(self.rows, values, strict=True)
            ]
            for column, values in zip(self.table.columns, self.table.values, strict=True)
        }


def _text(value: Any) -> str:
    return "" if is_blank(value := plain(value)) else inline(value)


def stage(sample: Sample, profile: Profile, formats: Sequence[str] = (), rows: int | None = None) -> Scene:
    """Cuts the response to the rows that every format shows, `rows` at most. Credentials in it are masked."""
    # A filter would hide rows that the raw response has.
    profile = profile.replace(where=None, **({"max_rows": rows} if rows else {}))
    plan = Plan(profile)
    shaped = sample.shape(plan)
    if shaped.draft is None or shaped.page.is_text:
        why = shaped.result.failure.message if shaped.result.failure else "it is plain text"
        raise UnusableInput(f"{sample.path}: no rows to ask about: {why}")
    document = decode_body(sample.body, plan, sample.reply.headers)
    data = NO_SECRETS.data(plain(document.data))
    layout = infer_layout(data, plan)
    profile = profile.replace(input=document.kind, encoding=None)
    plans = {
        format: Plan(profile.replace(format=format, template=profile.template if format == "sentence" else None))
        for format in formats or [profile.format]
    }

    def with_rows(count: int) -> Scene | None:
        body = write_body(first_rows(data, layout, count), document.kind, data)
        scene = _scene(replace(sample, body=body.encode()), plans)
        return scene if scene and scene.page.position.received == count else None

    most = min(shaped.result.received, plan.max_rows)
    scene = next(filter(None, map(with_rows, range(most, 0, -1) if most else [0])), None)
    if scene is None:
        raise UnusableInput(f"{sample.path}: cannot cut the raw response to the rows that the shaped text shows")
    if most and (emptied := with_rows(0)) and emptied.page.position.is_whole:
        emptied.name += " (emptied)"
        scene.emptied = emptied
    return scene


def _scene(sample: Sample, plans: dict[str, Plan]) -> Scene | None:
    """None unless every format shows every row."""
    texts = {RAW: sample.body.decode()}
    for format, plan in plans.items():
        plan = plan.labelled(sample.path.stem)
        result = sample.shape(plan, now=_NOW).result
        if result.status == "error" or result.shown != result.received:
            return None
        texts[format] = result.text
    # Shaping a body decodes only the whitelist, and look-alike fields are outside it.
    whole = write(read(Reply(decode_whole(sample.reply, plan).data), plan, Call()), plan, Call())
    return Scene(sample.path.name, texts, whole.page, whole.draft.table) if whole.draft else None
