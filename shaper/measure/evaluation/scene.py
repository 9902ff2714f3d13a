"""One response as a model is shown it: raw, and shaped in each format, with the tool that gives it."""

import copy
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from msgspec.structs import replace as with_fields

from shaper.authoring.samples import Sample
from shaper.calls.shape import finished
from shaper.calls.signature import description_with_want
from shaper.decoding.position import Layout
from shaper.decoding.reply import Reply
from shaper.inference.layout import infer_layout
from shaper.measure.common import UnusableInput
from shaper.measure.raw import RawResponse, raw_response, write_body
from shaper.paths.path import Path
from shaper.paths.trails import keys_in, leaves
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.page import Page
from shaper.pipeline.result import Shaped
from shaper.pipeline.shape import read, write
from shaper.pipeline.waiting import complete
from shaper.profile.fields import Column
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.values.inline import inline, scalar_text
from shaper.values.numbers import is_blank
from shaper.values.plain import plain
from shaper.wording.call import Call

# Were the label's time the clock's, or a handle random, no prompt would repeat, and no run could resume.
_NOW = datetime(2027, 1, 1, 9, tzinfo=UTC)


@dataclass(frozen=True)
class ShownText:
    text: str
    held: Mapping[str, bytes] = field(default_factory=dict)  # by the handle that the text gives
    language: str = "en"
    tool: "SampleTool | None" = None  # where a model may call the tool itself, and say what it wants


@dataclass(frozen=True)
class SampleTool:
    """A tool that gives one saved response."""

    sample: Sample
    plan: Plan

    @property
    def name(self) -> str:
        return re.sub(r"[^A-Za-z0-9_-]", "_", self.plan.source)[:64]

    @property
    def description(self) -> str:
        own = self.plan.profile.tool.description or "Gets the data that the question is about."
        return description_with_want(own, self.plan)

    def call(self, want: str) -> "ShownText":
        return show(self.sample, self.plan, holds=True, want=want)[0]


class _OpenStore(dict[str, bytes]):
    """A store that can be looked into."""

    def put(self, key: str, value: bytes, /) -> bool:
        self[key] = value
        return True

    def take(self, key: str, /) -> bytes | None:
        return self.pop(key, None)


def show(sample: Sample, plan: Plan, *, holds: bool, want: str = "") -> tuple[ShownText, Shaped]:
    """Shapes a sample as a tool would, with a store if it `holds`, and to the same text in every run."""
    call, store = with_fields(sample.call(plan, now=_NOW, holds=holds), want=want), _OpenStore()
    shaped = sample.shape(plan, call)
    text = complete(finished(shaped, store if holds else None, plan, call)).text
    held = {}
    for handle, value in store.items():
        lasting = _lasting(handle, sample)
        text, held[lasting] = text.replace(handle, lasting), value
    tool = SampleTool(sample, plan) if holds and not plan.writes else None
    return ShownText(text, held, plan.profile.language, tool), shaped


def _lasting(handle: str, sample: Sample) -> str:
    """A handle of the same form, whose digits follow from the response."""
    prefix, colon, digits = handle.rpartition(":")
    return prefix + colon + str(int.from_bytes(hashlib.sha256(sample.body).digest()))[-len(digits) :]


def first_rows(data: Any, layout: Layout | Plan, count: int) -> Any:
    """A copy of plain `data` with `count` rows. With none, its total and its sign of more are cleared too."""
    assert layout.rows
    data = copy.deepcopy(data)
    rows = layout.rows.get(data)
    if type(rows) is dict and layout.key:
        for key in list(rows)[count:]:
            del rows[key]
    elif type(rows) is list and rows is layout.rows.get(data):
        del rows[count:]
    elif type(rows) is list:
        # A projection builds a new list each time, so its rows are taken out of the lists that hold them.
        _remove(data, {id(row) for row in rows[count:] if type(row) in (dict, list)})
    if not count:
        _clear(data, layout.total, 0)
        _clear(data, layout.next, None)
    return data


def _remove(value: Any, unwanted: set[int]) -> bool:
    """Whether a list under `value` lost all its items. What held only those rows goes with them."""
    if type(value) is dict:
        return any([_remove(item, unwanted) for item in value.values()])  # noqa: C419
    if type(value) is not list or not value:
        return False
    value[:] = [
        item for item in value if id(item) not in unwanted and not (_remove(item, unwanted) and type(item) is dict)
    ]
    return not value


def _clear(data: Any, path: Path | None, blank: int | None) -> None:
    for *steps, last in filter(None, path.reads if path else ()):
        holder = data
        try:
            for step in steps:
                holder = holder[step]
            holder[last] = False if holder[last] is True else blank
        except (LookupError, TypeError):
            continue


RAW = "raw"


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
    forms: dict[str, ShownText]  # under RAW, or a format's name
    data: Any  # what the raw text holds
    page: Page
    table: Table
    emptied: "Scene | None" = None  # the same response with no rows

    @cached_property
    def rows(self) -> list[Any]:
        """The first rows, as far as the table shows them in their turn."""
        rows: list[Any] = plain(self.page.rows[: self.table.length - len(self.table.reasons)])
        return rows

    @cached_property
    def columns(self) -> dict[Column, list[Cell]]:
        return {
            column: [
                Cell(_text(column.path.get(row) if column.path else value), _text(value))
                for row, value in zip(self.rows, values, strict=False)
            ]
            for column, values in zip(self.table.columns, self.table.values, strict=True)
        }


def _text(value: Any) -> str:
    return "" if is_blank(value := plain(value)) else inline(value)


def texts_by_keys(value: Any) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value's text, with the keys that lead to it."""
    return ((keys_in(trail), scalar_text(leaf)) for trail, leaf in leaves(value) if leaf is not None)


def stage_whole(sample: Sample, profile: Profile, formats: Sequence[str] = (), *, holds: bool = False) -> Scene:
    """The response as an agent meets it: all of it raw, and shaped under the profile's own limits."""
    raw, plan, _ = _read(sample, profile)
    return _scene(Sample(sample.path, raw.text.encode()), _plans(plan, raw, formats), raw.data, holds)[0]


def stage(
    sample: Sample, profile: Profile, formats: Sequence[str] = (), rows: int | None = None, *, holds: bool = False
) -> Scene:
    """The response cut to the rows that every format shows, `rows` at most."""
    raw, plan, received = _read(sample, profile.replace(max_rows=rows) if rows else profile)
    if (kind := raw.kind) is None:
        raise UnusableInput(
            f"{sample.path}: only JSON, XML and CSV can be cut to rows; give --questions, and no --rows"
        )
    layout, plans = infer_layout(raw.data, plan), _plans(plan, raw, formats)

    def with_rows(count: int) -> Scene | None:
        data = first_rows(raw.data, layout, count)
        cut = Sample(sample.path, write_body(data, kind, raw.data).encode())
        try:
            scene, shows_every_row = _scene(cut, plans, data, holds)
        except UnusableInput:
            return None
        return scene if shows_every_row and scene.page.position.received == count else None

    most = min(received, plan.max_rows)
    scene = next(filter(None, map(with_rows, range(most, 0, -1) if most else [0])), None)
    if scene is None:
        raise UnusableInput(f"{sample.path}: cannot cut the raw response to the rows that the shaped text shows")
    if most and (emptied := with_rows(0)) and emptied.page.position.is_whole:
        emptied.name += " (emptied)"
        scene.emptied = emptied
    return scene


def _read(sample: Sample, profile: Profile) -> tuple[RawResponse, Plan, int]:
    """The response, the plan that reads it, and the number of its rows."""
    plan = Plan(profile.replace(where=None))  # a filter would hide rows that the raw response has
    sample = sample.redacted(plan)  # the raw form goes to a model too
    shaped = sample.shape(plan)
    _table_of(shaped, sample)
    return raw_response(sample, plan), plan, shaped.result.received


def _plans(plan: Plan, raw: RawResponse, formats: Sequence[str]) -> dict[str, Plan]:
    """For shaping the raw text, in each format."""
    profile = plan.profile.replace(encoding=None, **{"input": raw.kind} if raw.kind else {})
    return {
        format: Plan(profile.replace(format=format, template=profile.template if format == "sentence" else None))
        for format in formats or [profile.format]
    }


def _scene(sample: Sample, plans: dict[str, Plan], data: Any, holds: bool) -> tuple[Scene, bool]:
    """The scene, and whether every format shows every row."""
    forms, shows_every_row = {RAW: ShownText(sample.body.decode())}, True
    for format, unlabelled in plans.items():
        plan = unlabelled.labelled(sample.path.stem)
        forms[format], shaped = show(sample, plan, holds=holds)
        _table_of(shaped, sample)
        shows_every_row &= shaped.result.shown == shaped.result.received
    # Shaping a body decodes only the whitelist, and look-alike fields are outside it.
    whole = write(read(Reply(decode_whole(sample.reply, plan).data), plan, Call()), plan, Call())
    return Scene(sample.path.name, forms, data, whole.page, _table_of(whole, sample)), shows_every_row


def _table_of(shaped: Shaped, sample: Sample) -> Table:
    """Refuses a response that gives none."""
    if shaped.draft is None or shaped.page.is_text:
        why = shaped.result.failure.message if shaped.result.failure else "it is plain text"
        raise UnusableInput(f"{sample.path}: no rows to ask about: {why}")
    return shaped.draft.table
