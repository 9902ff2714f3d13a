"""Every path of a profile, against its samples: whether it leads anywhere, and what it lets through."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from shaper.authoring.check import Finding
from shaper.authoring.check.matching import BrokenPath, advice, find_break, trails_in, typo_of
from shaper.authoring.exposure import ColumnAudit, names_credential
from shaper.authoring.samples import SampleData
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.fields import Field, compile_columns
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank
from shaper.values.plain import as_list
from shaper.wording.words import words_for

_LEAVES_NAMED = 6
# A "conditional" path is absent from many a good response, as a cursor is from the last page.
Need = Literal["required", "conditional", "optional"]

_ALTERNATIVES = re.compile(r"\|\||\bnot_null\(")


class _DeclaredField(NamedTuple):
    place: str
    field: Field
    path: Path
    rows: list[Any]  # what the path is read from: for a nested list's field, that list's items


def check_paths(plan: Plan, successes: list[SampleData], failures: list[SampleData]) -> Iterator[Finding]:
    responses = [each.data for each in successes]
    rows = [row for each in successes for row in each.rows]
    if responses:
        yield from _response_paths(plan, responses, [each.data for each in failures])
    if rows:
        yield from _row_paths(plan, rows)
    elif plan.columns and all(each.layout for each in successes):
        yield Finding("fields", "no sample has a row, so no field can be checked; add one that has")


def _response_paths(plan: Plan, responses: list[Any], failures: list[Any]) -> Iterator[Finding]:
    profile = plan.profile
    for key in ("rows", "columns", "total", "timestamp", "next"):
        if text := getattr(profile, key):
            yield from _path(key, compile_path(text), responses, "conditional" if key == "next" else "required")
    for key in ("when", "code", "message"):
        if text := getattr(profile.error, key):
            yield from _path(f"error.{key}", compile_path(text), responses + failures, "conditional")
    yield from _rule_paths(plan, "response", responses)


def _row_paths(plan: Plan, rows: list[Any]) -> Iterator[Finding]:
    for declared in _declared_fields(plan.profile, rows):
        yield from _field_paths(declared)
    if query := plan.query:
        # Shaping needs every key that a filter reads, even one on either side of an ||.
        for trail in query.where.reads if query.where else ():
            yield from _trails("where", [trail], rows, "required")
        for column, _ in query.sort:
            if column.path and column not in plan.columns + plan.extra_columns:
                yield from _path("sort", column.path, rows, "required")
    yield from _rule_paths(plan, "row", rows)


def _field_paths(declared: _DeclaredField) -> Iterator[Finding]:
    place, field, path, rows = declared
    need: Need = "optional" if field.optional else "required"
    yield from _path(place, path, rows, need)
    if field.total:
        yield from _path(f"{place}.total", compile_path(field.total), rows, need)
    if field.as_ == "money":
        reads = compile_columns({place: field}, None)[0].reads
        if currency := reads[len(path.reads) :]:
            yield from _trails(f"{place}.unit", currency, rows, need)


def _rule_paths(plan: Plan, on: str, subjects: list[Any]) -> Iterator[Finding]:
    """A rule on dates holds where either is blank, so a misspelt one would never fail."""
    for number, rule in enumerate(plan.require, 1):
        for text in rule.paths if rule.on == on else ():
            yield from _path(f"require {number}", compile_path(text), subjects, "required")


def _path(place: str, path: Path, subjects: list[Any], need: Need) -> Iterator[Finding]:
    if path.heads and not all(map(is_blank, path.column(subjects))):
        return
    trails = list(dict.fromkeys(path.reads))
    for group in [trails] if _ALTERNATIVES.search(path.text) else [[trail] for trail in trails]:
        # One message a path: a filter's key and its result's usually break at the same place.
        if findings := list(_trails(place, group, subjects, need)):
            yield from findings
            return


def _trails(place: str, alternatives: list[Trail], subjects: list[Any], need: Need) -> Iterator[Finding]:
    breaks = [broken for trail in alternatives if (broken := find_break(trail, subjects))]
    if not breaks or len(breaks) < len(alternatives):
        return
    broken = min(breaks, key=lambda each: bool(each.holders))
    text = path_text(broken.trail)
    if not broken.holders:
        empty = path_text(broken.trail[: broken.depth])
        yield Finding(place, f"{text!r} is untested, since {empty!r} is empty in every sample", "note")
    elif need == "required" or (need == "conditional" and (typo_of(broken) or _is_in_last_row(broken))):
        yield Finding(place, f"{text!r} matches nothing in the samples{advice(broken, subjects)}")
    else:
        hint = f"; did you mean {real!r}?" if (real := typo_of(broken)) else ""
        yield Finding(place, f"{text!r} is untested, since no sample has it{hint}", "note")


def _is_in_last_row(broken: BrokenPath) -> bool:
    """A cursor such as data[-1].id is a key of the rows, which the last page has too."""
    return -1 in broken.trail[: broken.depth]


def _declared_fields(profile: Profile, rows: list[Any]) -> Iterator[_DeclaredField]:
    yield from _declared("fields", profile.whitelist, rows)
    yield from _declared("extra_fields", profile.extra_fields or {}, rows)


def _declared(table: str, fields: Mapping[str, Field], rows: list[Any]) -> Iterator[_DeclaredField]:
    for name, field in fields.items():
        assert isinstance(field.path, str)  # a file cannot hold a callable
        place, path = f"{table}.{name}", compile_path(field.path)
        yield _DeclaredField(place, field, path, rows)
        if field.fields:
            items = [item for value in path.column(rows) if value for item in as_list(value) or [value]]
            yield from _declared(f"{place}.fields", field.fields, items) if items else ()


def check_whitelist(profile: Profile, rows: list[Any]) -> Iterator[Finding]:
    """No message holds a value, since it may be the credential."""
    for key in ("total", "next", "timestamp"):
        if (text := getattr(profile, key)) and any(map(names_credential, compile_path(text).reads)):
            yield Finding(key, f"{text!r} would show a credential to the model; remove it")
    exposure = ColumnAudit(rows)
    for place, field, path, own_rows in _declared_fields(profile, rows):
        if field.fields or field.as_ == "count":
            continue
        column = compile_columns({place: field}, None)[0]
        judge = exposure if own_rows is rows else ColumnAudit(own_rows)
        if objects := judge.objects(column):
            yield Finding(place, _name_the_leaves(path, objects))
        elif judge.shows_credential(column):
            yield Finding(place, f"{path.text!r} would show a credential to the model; remove it")


def _name_the_leaves(path: Path, objects: list[dict[str, Any]]) -> str:
    trails = dict.fromkeys(trails_in(objects))
    parents = {trail[:depth] for trail in trails for depth in range(len(trail))}
    leaves = words_for("en").listing([path_text(trail) for trail in trails if trail not in parents], _LEAVES_NAMED)
    return f"{path.text!r} is an object, which admits whatever the source puts in it; name its leaves: {leaves}"
