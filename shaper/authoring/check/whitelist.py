"""What a whitelist lets through."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from shaper.authoring.check.finding import Finding
from shaper.authoring.check.matching import trails_in
from shaper.authoring.exposure import Exposure, names_credential
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import path_text
from shaper.profile.fields import Field, compile_columns
from shaper.profile.model import Profile
from shaper.values.plain import as_list
from shaper.wording.words import words_for

_LEAVES_NAMED = 6


class DeclaredField(NamedTuple):
    place: str
    field: Field
    path: Path
    rows: list[Any]  # what the path is read from: for a nested list's field, that list's items


def declared_fields(profile: Profile, rows: list[Any]) -> Iterator[DeclaredField]:
    yield from _declared("fields", profile.whitelist, rows)
    yield from _declared("extra_fields", profile.extra_fields or {}, rows)


def _declared(table: str, fields: Mapping[str, Field], rows: list[Any]) -> Iterator[DeclaredField]:
    for name, field in fields.items():
        assert isinstance(field.path, str)  # a file cannot hold a callable
        place, path = f"{table}.{name}", compile_path(field.path)
        yield DeclaredField(place, field, path, rows)
        if field.fields:
            items = [item for value in path.column(rows) if value for item in as_list(value) or [value]]
            yield from _declared(f"{place}.fields", field.fields, items) if items else ()


def check_whitelist(profile: Profile, rows: list[Any]) -> Iterator[Finding]:
    """No message holds a value, since it may be the credential."""
    for key in ("total", "next", "timestamp"):
        if (text := getattr(profile, key)) and any(map(names_credential, compile_path(text).reads)):
            yield Finding(key, f"{text!r} would show a credential to the model; remove it")
    exposure = Exposure(rows)
    for place, field, path, own_rows in declared_fields(profile, rows):
        if field.fields or field.as_ == "count":
            continue
        column = compile_columns({place: field}, None)[0]
        judge = exposure if own_rows is rows else Exposure(own_rows)
        if objects := judge.objects(column):
            yield Finding(place, _name_the_leaves(path, objects))
        elif judge.shows_credential(column):
            yield Finding(place, f"{path.text!r} would show a credential to the model; remove it")


def _name_the_leaves(path: Path, objects: list[dict[str, Any]]) -> str:
    trails = dict.fromkeys(trails_in(objects))
    parents = {trail[:depth] for trail in trails for depth in range(len(trail))}
    leaves = words_for("en").listing([path_text(trail) for trail in trails if trail not in parents], _LEAVES_NAMED)
    return f"{path.text!r} is an object, which admits whatever the source puts in it; name its leaves: {leaves}"
