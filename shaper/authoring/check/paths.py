"""Every path of a profile, against its samples."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from shaper.authoring.check.finding import Finding
from shaper.authoring.check.matching import Gap, advice, find_gap, slip_of
from shaper.authoring.check.whitelist import DeclaredField, declared_fields
from shaper.authoring.contents import Contents
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.fields import compile_columns
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank

# A "conditional" path is absent from many a good response, as a cursor is from the last page.
Need = Literal["required", "conditional", "optional"]

_ALTERNATIVES = re.compile(r"\|\||\bnot_null\(")


def check_paths(plan: Plan, successes: list[Contents], failures: list[Contents]) -> Iterator[Finding]:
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
    for declared in declared_fields(plan.profile, rows):
        yield from _field_paths(declared)
    if query := plan.query:
        # Shaping needs every key that a filter reads, even one on either side of an ||.
        for trail in query.where.reads if query.where else ():
            yield from _trails("where", [trail], rows, "required")
        for column, _ in query.sort:
            if column.path and column not in plan.columns + plan.extra_columns:
                yield from _path("sort", column.path, rows, "required")
    yield from _rule_paths(plan, "row", rows)


def _field_paths(declared: DeclaredField) -> Iterator[Finding]:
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
    gaps = [gap for trail in alternatives if (gap := find_gap(trail, subjects))]
    if not gaps or len(gaps) < len(alternatives):
        return
    gap = min(gaps, key=lambda each: bool(each.holders))
    text = path_text(gap.trail)
    if not gap.holders:
        empty = path_text(gap.trail[: gap.depth])
        yield Finding(place, f"{text!r} is untested, since {empty!r} is empty in every sample", "note")
    elif need == "required" or (need == "conditional" and (slip_of(gap) or _is_in_last_row(gap))):
        yield Finding(place, f"{text!r} matches nothing in the samples{advice(gap, subjects)}")
    else:
        hint = f"; did you mean {real!r}?" if (real := slip_of(gap)) else ""
        yield Finding(place, f"{text!r} is untested, since no sample has it{hint}", "note")


def _is_in_last_row(gap: Gap) -> bool:
    """A cursor such as data[-1].id is a key of the rows, which the last page has too."""
    return -1 in gap.trail[: gap.depth]
