"""The fields of a draft: those that automatic shaping would choose, and all the others."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from shaper.authoring.contents import Contents
from shaper.authoring.draft.conversions import conversion_for
from shaper.authoring.draft.names import readable_names
from shaper.authoring.draft.secrets import Secrets
from shaper.authoring.exposure import Exposure
from shaper.inference.fields import Field, fields_of
from shaper.inference.offers import in_order, offers_for
from shaper.inference.repeats import repeats_among
from shaper.inference.rows import central_among
from shaper.inference.steering import Steering
from shaper.inference.steps import MISSING
from shaper.paths.path import compile_path
from shaper.profile.fields import Column
from shaper.tokens import Tokenizer
from shaper.values.numbers import is_blank
from shaper.values.plain import dump_json, plain

_ROWS_STUDIED = 100
_MOST_LISTED = 400
_MOST_CHOSEN = 15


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


def draft_fields(
    samples: list[Contents], secrets: Secrets, tokenizer: Tokenizer, most_others: int = _MOST_LISTED
) -> DraftFields:
    """Every sample has rows."""
    rows = _interleaved(samples)
    exposure = Exposure([row for sample in samples for row in sample.rows])

    unsafe: set[str] = set()

    def is_safe(field: Field) -> bool:
        """It is slow, so it is asked only of the fields that would be listed."""
        if secrets.are_in(_path(field)) or exposure.shows_credential(Column(field.name, _path(field))):
            unsafe.add(field.name)
        return field.name not in unsafe

    def is_leaf(field: Field) -> bool:
        """An object is none, since its keys could change under a whitelist."""
        column = Column(field.name, _path(field))
        return not exposure.objects(column) or conversion_for((), column.read(exposure.rows)) == "text"

    def drafted(name: str, field: Field) -> DraftField:
        path = compile_path(_path(field))
        values = path.column(rows)
        keys = {
            "path": path.text,
            "as": conversion_for(field.place.keys, values),
            "optional": not all(any(map(path.exists, sample.rows)) for sample in samples),
        }
        example = next((value for value in values if not is_blank(value)), None)
        sent = [{field.name: value} for value in field.values if value is not MISSING]
        return DraftField(
            name,
            {key: value for key, value in keys.items() if value},
            math.ceil(tokenizer.count(",".join(dump_json(each)[1:-1] for each in sent)) / len(rows)),
            secrets.example(example),
        )

    own = list(filter(_has_a_path, fields_of(rows)))
    candidates = own[:_MOST_LISTED]
    chosen = _chosen(candidates, lambda field: is_safe(field) and is_leaf(field))
    taken = {field.name for field in chosen}
    others = list(islice((field for field in candidates if field.name not in taken and is_safe(field)), most_others))
    names = readable_names([field.name for field in chosen], [field.name for field in others])
    fields = list(map(drafted, names, chosen + others))
    return DraftFields(
        chosen=fields[: len(chosen)],
        others=fields[len(chosen) :],
        unlisted=len(own) - len(unsafe) - len(fields),
        credentials=len(unsafe),
        has_constants=any(_is_constant(field, sample.rows) for sample in samples for field in chosen),
    )


def _has_a_path(field: Field) -> bool:
    """A value that is unwrapped within each item of a list has no path that gives just that."""
    path = _path(field)
    return not field.place.is_derived and not ("[]" in path and ("|" in path or "(" in path))


def _path(field: Field) -> str:
    """For rich text, the spans themselves, which `as = "text"` joins."""
    return field.place.path.removesuffix("[].plain_text") or "@"


def _chosen(fields: list[Field], is_allowed: Callable[[Field], bool]) -> list[Field]:
    offers = offers_for(fields, (), Steering())
    repeats = repeats_among(offers)
    allowed = (offer for offer in offers if offer not in repeats and is_allowed(offer.field))
    return [offer.field for offer in in_order(central_among(list(islice(allowed, _MOST_CHOSEN))))]


def _is_constant(field: Field, rows: list[Any]) -> bool:
    values = compile_path(_path(field)).column(rows[:_ROWS_STUDIED])
    return len(values) > 1 and values.count(values[0]) == len(values)


def _interleaved(samples: list[Contents]) -> list[Any]:
    """In turn from each sample, since the choice looks at the first rows only."""
    turns = chain.from_iterable(zip_longest(*(sample.rows for sample in samples)))
    rows: list[Any] = plain(list(islice((row for row in turns if row is not None), _ROWS_STUDIED)))
    return rows
