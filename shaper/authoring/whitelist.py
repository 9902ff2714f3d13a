"""A whitelist drafted from samples: the fields that automatic shaping would choose, and all the others."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from shaper.authoring.exposure import ColumnAudit, SampleSecrets
from shaper.authoring.samples import SampleData
from shaper.authoring.toml_text import toml_key, toml_value
from shaper.inference.fields import FoundField, fields_of
from shaper.inference.ranking import in_order, ranked, repeats_among
from shaper.inference.views import central_among
from shaper.inference.wrappers import MISSING, is_rich_text
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, keys_in
from shaper.profile.fields import Column
from shaper.values.dates import format_moment, is_time_name
from shaper.values.names import names, squashed, words_to_write
from shaper.values.numbers import is_blank
from shaper.values.plain import distinct, dump_json, plain

_COMMENT_COLUMN = 60
_ROWS_STUDIED = 100
_MOST_LISTED = 400
_MOST_CHOSEN = 15
_ABBREVIATIONS = {"cd": "code", "nm": "name", "dt": "date", "dtm": "time", "qty": "quantity", "amt": "amount"}
# What these hold stands for the object that has them: user.login is the user.
_LABELS = names("name displayname login username value")
_SPELT_OUT = re.compile(r"\\?/Date\(.*|[A-Z][a-z]{2},? .*")
_DAY = re.compile(r"(?:19|20|99)\d{6}")
_INSTANT = re.compile(r"(?:19|20|99)\d{12}|[12]\d{9}(?:\d{3})?(?:\.\d+)?")
_HTML = re.compile(r"\s*<(p|div|ul|ol|h[1-6]|span|a|b|table|blockquote|pre)[\s>].*</\w+>\s*", re.DOTALL)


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
    samples: list[SampleData],
    secrets: SampleSecrets,
    count_tokens: Callable[[str], int],
    most_others: int = _MOST_LISTED,
) -> DraftFields:
    """Every sample has rows."""
    rows = _interleaved(samples)
    exposure = ColumnAudit([row for sample in samples for row in sample.rows])

    unsafe: set[str] = set()

    def is_safe(field: FoundField) -> bool:
        """It is slow, so it is asked only of the fields that would be listed."""
        if secrets.are_in(_path(field)) or exposure.shows_credential(Column(field.name, _path(field))):
            unsafe.add(field.name)
        return field.name not in unsafe

    def is_leaf(field: FoundField) -> bool:
        """An object is none, since its keys could change under a whitelist."""
        column = Column(field.name, _path(field))
        return not exposure.objects(column) or conversion_for((), column.read(exposure.rows)) == "text"

    def drafted(name: str, field: FoundField) -> DraftField:
        path = compile_path(_path(field))
        values = path.column(rows)
        keys = {
            "path": path.text,
            "as": conversion_for(field.path.keys, values),
            "optional": not all(any(map(path.exists, sample.rows)) for sample in samples),
        }
        example = next((value for value in values if not is_blank(value)), None)
        sent = [{field.name: value} for value in field.values if value is not MISSING]
        return DraftField(
            name,
            {key: value for key, value in keys.items() if value},
            math.ceil(count_tokens(",".join(dump_json(each)[1:-1] for each in sent)) / len(rows)),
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


def _has_a_path(field: FoundField) -> bool:
    """A value that is unwrapped within each item of a list has no path that gives just that."""
    path = _path(field)
    return not ("[]" in path and ("|" in path or "(" in path))


def _path(field: FoundField) -> str:
    """For rich text, the spans themselves, which `as = "text"` joins."""
    return field.path.jmespath.removesuffix("[].plain_text") or "@"


def _chosen(fields: list[FoundField], is_allowed: Callable[[FoundField], bool]) -> list[FoundField]:
    scored = ranked(fields)
    repeats = repeats_among(scored)
    allowed = (each for each in scored if each not in repeats and is_allowed(each.field))
    return [each.field for each in in_order(central_among(list(islice(allowed, _MOST_CHOSEN))))]


def _is_constant(field: FoundField, rows: list[Any]) -> bool:
    values = compile_path(_path(field)).column(rows[:_ROWS_STUDIED])
    return len(values) > 1 and values.count(values[0]) == len(values)


def _interleaved(samples: list[SampleData]) -> list[Any]:
    """In turn from each sample, since the choice looks at the first rows only."""
    turns = chain.from_iterable(zip_longest(*(sample.rows for sample in samples)))
    rows: list[Any] = plain(list(islice((row for row in turns if row is not None), _ROWS_STUDIED)))
    return rows


def readable_names(chosen: Sequence[str], others: Sequence[str]) -> list[str]:
    """A distinct name for each field. Those of the chosen are not lengthened for the sake of the others."""
    return distinct([*_names(chosen), *_names([*chosen, *others])[len(chosen) :]])


def _names(full: Sequence[str]) -> list[str]:
    short = [_snake_case(_without_label(name)) for name in full]
    uses = Counter(short)
    return [brief if uses[brief] == 1 else _snake_case(name) for brief, name in zip(short, full, strict=True)]


def _without_label(name: str) -> str:
    parent, _, last = name.rpartition(".")
    return parent if parent and squashed(last) in _LABELS else name


def _snake_case(name: str) -> str:
    return "_".join(_ABBREVIATIONS.get(word, word) for word in words_to_write(name)) or "value"


def conversion_for(trail: Trail, values: list[Any]) -> str | None:
    """In doubt, none: a value as it came is never wrong."""
    present = [value for value in values if not is_blank(value)]
    if not present:
        return None
    if all(map(_is_rich_text, present)):
        return "text"
    if not all(format_moment(value, None, date_only=False) for value in present):
        return None
    texts = [str(value).strip() for value in present]
    if all(map(_SPELT_OUT.fullmatch, texts)):
        return "datetime"
    if not is_time_name(".".join(keys_in(trail))):
        return None
    return "date" if all(map(_DAY.fullmatch, texts)) else "datetime" if all(map(_INSTANT.fullmatch, texts)) else None


def _is_rich_text(value: Any) -> bool:
    return _HTML.fullmatch(value) is not None if isinstance(value, str) else is_rich_text(value)


def fields_lines(fields: DraftFields | None) -> Iterator[str]:
    if not fields:
        yield "# The samples have no rows, so there is no whitelist."
        return
    yield "# Beside each field: its tokens a row in the response, and an example."
    yield "[fields]" if fields.chosen else "# [fields]"
    yield from (_field_line(field, "") for field in fields.chosen)
    if fields.others:
        yield "\n# Left out. Remove the # to show one."
        yield from (_field_line(field, "# ") for field in fields.others)
    if fields.unlisted:
        yield f"# Further fields, not listed: {fields.unlisted}"
    if fields.credentials:
        yield f"# Fields that hold credentials, not listed: {fields.credentials}"


def _field_line(field: DraftField, prefix: str) -> str:
    setting = (
        f"{prefix}{toml_key(field.name)} = {toml_value(field.keys if len(field.keys) > 1 else field.keys['path'])}"
    )
    return f"{setting:<{_COMMENT_COLUMN}}  # {field.tokens:>3}  {field.example or '(no value)'}"
