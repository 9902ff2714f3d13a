"""The fields of a draft: those that automatic shaping would choose, and all the others."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from shaper.authoring.contents import Contents
from shaper.authoring.draft.conversions import conversion_for
from shaper.authoring.draft.names import readable_names
from shaper.authoring.draft.secrets import Secrets
from shaper.authoring.exposure import Exposure
from shaper.authoring.field_costs import field_costs
from shaper.inference.choose import choose_fields
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.profile.columns import Column
from shaper.tokens import Tokenizer
from shaper.values.numbers import is_blank
from shaper.values.plain import plain

_ROWS_STUDIED = 100
_OTHERS_LISTED = 400


@dataclass
class DraftField:
    name: str
    keys: dict[str, Any]  # as in a profile's [fields]
    tokens: int  # a row, in the response
    example: str


@dataclass
class DraftFields:
    chosen: list[DraftField]
    others: list[DraftField]
    unlisted: int
    credentials: int
    has_constants: bool


def draft_fields(samples: list[Contents], secrets: Secrets, tokenizer: Tokenizer) -> DraftFields:
    """Every sample has rows."""
    rows = _interleaved(samples)
    exposure = Exposure([row for sample in samples for row in sample.rows])
    costs = field_costs(rows, tokenizer)

    def is_safe(trail: Trail) -> bool:
        path = path_text(trail)
        return not secrets.are_in(path) and not exposure.shows_credential(Column(path, path))

    def is_leaf(trail: Trail) -> bool:
        column = Column("", path_text(trail))
        return not exposure.objects(column) or conversion_for(trail, column.read(exposure.rows)) == "text"

    def field(name: str, trail: Trail) -> DraftField:
        path = compile_path(path_text(trail))
        values = path.column(rows)
        keys = {
            "path": path.text,
            "as": conversion_for(trail, values),
            "optional": not all(any(map(path.exists, sample.rows)) for sample in samples),
        }
        example = next((value for value in values if not is_blank(value)), None)
        return DraftField(
            name,
            {key: value for key, value in keys.items() if value},
            math.ceil(_cost(trail, costs) / len(rows)),
            secrets.example(example),
        )

    picked = _chosen_trails(rows, is_record=all(sample.is_record for sample in samples))
    leaves = chain.from_iterable([trail] if is_leaf(trail) else _chosen_inside(trail, rows) for trail in picked)
    chosen = [trail for trail in dict.fromkeys(leaves) if is_safe(trail) and is_leaf(trail)]
    rest = list(_other_trails(costs, chosen))
    others = list(filter(is_safe, rest[:_OTHERS_LISTED]))
    fields = list(map(field, readable_names(chosen, others), chosen + others))
    return DraftFields(
        chosen=fields[: len(chosen)],
        others=fields[len(chosen) :],
        unlisted=len(rest[_OTHERS_LISTED:]),
        credentials=len(rest[:_OTHERS_LISTED]) - len(others),
        has_constants=any(_is_constant(trail, sample.rows) for sample in samples for trail in chosen),
    )


def _interleaved(samples: list[Contents]) -> list[Any]:
    """In turn from each sample, since the choice looks at the first rows only."""
    turns = chain.from_iterable(zip_longest(*(sample.rows for sample in samples)))
    rows: list[Any] = plain(list(islice((row for row in turns if row is not None), _ROWS_STUDIED)))
    return rows


def _chosen_trails(rows: list[Any], *, is_record: bool = False) -> list[Trail]:
    paths = [column.path for column in choose_fields(rows, is_record=is_record).columns]
    return [path.heads[0] for path in paths if path and path.heads]


def _chosen_inside(trail: Trail, rows: list[Any]) -> list[Trail]:
    """The leaves to show in place of an object, or a list of them, that automatic shaping would show whole."""
    values = compile_path(path_text(trail)).column(rows)
    if any(isinstance(value, list) for value in values):
        trail = (*trail, Wildcard.ITEMS)
        values = [item for value in values if isinstance(value, list) for item in value]
    return [(*trail, *inner) for inner in _chosen_trails([value for value in values if isinstance(value, dict)])]


def _other_trails(costs: Counter[Trail], chosen: list[Trail]) -> Iterator[Trail]:
    """A null or [] in one row is no leaf where another row has keys under it."""
    parents = {trail[:depth] for trail in costs for depth in range(len(trail))}
    for trail in costs:
        if trail not in parents and not any(trail[: len(own)] == own for own in chosen):
            yield trail


def _cost(trail: Trail, costs: Counter[Trail]) -> int:
    return costs.get(trail) or sum(tokens for leaf, tokens in costs.items() if leaf[: len(trail)] == trail)


def _is_constant(trail: Trail, rows: list[Any]) -> bool:
    values = compile_path(path_text(trail)).column(rows[:_ROWS_STUDIED])
    return len(values) > 1 and values.count(values[0]) == len(values)
