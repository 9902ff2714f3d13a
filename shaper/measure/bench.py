"""Where a response's tokens go: what each step saves, what each format costs, and which fields cost most."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from shaper.authoring.samples import Sample
from shaper.decoding.reply import Reply
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.select import select
from shaper.pipeline.shape import read
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.render.draft import POSITIONS, Extent, Table
from shaper.render.table import write_table
from shaper.tokens import Tokenizer, get_tokenizer
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Call

FORMATS = ("markdown", "tsv", "csv", "records", "json", "plain", "grid")


@dataclass
class FieldCost:
    path: str
    tokens: int
    used: bool


@dataclass
class Measurement:
    """`steps` are the tokens that each step saves, so they add up to `before - after`."""

    name: str
    profile: str | None
    status: str
    before: int
    after: int
    exact: bool
    tokenizer: str
    baseline: str
    shown: int
    received: int
    attributes_present: int = 0
    attributes_used: int = 0
    steps: dict[str, int] = field(default_factory=dict)
    formats: dict[str, int] = field(default_factory=dict)
    costliest: list[FieldCost] = field(default_factory=list)
    text: str = ""


def measure(sample: Sample, plan: Plan) -> Measurement:
    plan = plan.labelled(sample.path.stem)
    shaped = sample.shape(plan)
    result = shaped.result
    savings, tokenizer = result.savings, get_tokenizer(plan.profile.tokenizer)
    found = Measurement(
        sample.path.name,
        plan.profile.name,
        result.status,
        savings.before,
        savings.after,
        savings.exact,
        savings.tokenizer,
        savings.baseline,
        result.shown,
        result.received,
        text=result.text,
    )
    if shaped.draft and result.shown and not shaped.page.is_text:
        # Shaping a body decodes only the whitelist, and the fields outside it are measured too.
        whole = read(Reply(decode_whole(sample.reply, plan).data), plan, Call()).page
        rows = plain(select(whole, plan, Call()).rows[: result.shown])
        _break_down(found, shaped.draft.table, rows, plan, tokenizer)
    return found


def _break_down(found: Measurement, table: Table, rows: list[Any], plan: Plan, tokenizer: Tokenizer) -> None:
    # The rows' positions are no field of the response, so they count as a cost of the format.
    cells = {
        column.name: plain(values[: len(rows)])
        for column, values in zip(table.columns, table.values, strict=True)
        if column is not POSITIONS
    }
    chosen = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    capped, whitelisted = tokenizer.count(dump_json(rows)), tokenizer.count(dump_json(chosen))
    if found.baseline != "minified JSON":
        # XML and CSV cannot be cut down as they came, so they take the shares that JSON shows.
        in_source = found.before * len(rows) // max(found.received, 1)
        capped, whitelisted = in_source, in_source * whitelisted // max(capped, 1)
    if found.shown == found.received:  # no row was cut: what stood around the rows is the whitelist's doing
        capped = found.before
    clipped = tokenizer.count(_table_alone(table, len(rows), plan, plan.format, clip=True))
    unclipped = tokenizer.count(_table_alone(table, len(rows), plan, plan.format, clip=False))
    found.steps = {
        "row cap": found.before - capped,
        "whitelist": capped - whitelisted,
        "clipping": unclipped - clipped,
        "format": whitelisted - unclipped,
        "label and notices": clipped - found.after,
    }
    found.formats = {name: tokenizer.count(_table_alone(table, len(rows), plan, name, clip=True)) for name in FORMATS}

    costs = _field_costs(rows, tokenizer)
    read = [_keys(trail) for column in table.columns for trail in column.reads]
    used = {trail for trail in costs if any(_keys(trail)[: len(keys)] == keys for keys in read)}
    found.attributes_present, found.attributes_used = len(costs), len(used)
    found.costliest = [FieldCost(path_text(trail), tokens, trail in used) for trail, tokens in costs.most_common()]


def _table_alone(table: Table, rows: int, plan: Plan, format: str, *, clip: bool) -> str:
    """The same cells with no label, notices or budget."""
    changes: dict[str, Any] = {"format": format, "template": plan.profile.template if format == "sentence" else None}
    changes |= {"max_bytes": 10**9, "max_tokens": None} | ({} if clip else {"max_chars": 10**9})
    if not clip:
        table = replace(table, columns=[copy.copy(column) for column in table.columns])
        for column in table.columns:
            column.max_chars = column.max_items = None
    unbounded = Plan(plan.profile.model_copy(update=changes))
    return write_table(table, Extent(rows, len(table.columns)), {}, unbounded, NO_SECRETS)[0]


def _keys(trail: Trail) -> Trail:
    """Without the steps into lists, except that a row's own cells are told apart by position."""
    return tuple(
        step for index, step in enumerate(trail) if isinstance(step, str) or (index == 0 and isinstance(step, int))
    )


def _field_costs(rows: list[Any], tokenizer: Tokenizer) -> Counter[Trail]:
    """The tokens of each leaf of plain rows, with its key, as minified JSON."""
    texts: dict[Trail, list[str]] = {}

    def walk(value: Any, trail: Trail) -> None:
        if type(value) is dict and value:
            for key, item in value.items():
                walk(item, (*trail, key))
        elif type(value) is list and value and (not trail or type(value[0]) is dict):
            for index, item in enumerate(value):
                walk(item, (*trail, Wildcard.ITEMS if trail else index))
        else:
            key = trail[-1] if trail else None
            texts.setdefault(trail, []).append(
                dump_json({key: value})[1:-1] if isinstance(key, str) else dump_json(value)
            )

    for row in rows:
        walk(row, ())
    return Counter({trail: tokenizer.count(",".join(each)) for trail, each in texts.items()})
