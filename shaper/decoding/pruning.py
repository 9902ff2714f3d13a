"""Decoding only the parts of a body that a profile reads, which is several times faster."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypedDict

import msgspec

from shaper.decoding.body import Document, decode_body
from shaper.decoding.charsets import declared_charset, text_of_body
from shaper.decoding.json_text import read_json
from shaper.decoding.wanted import Tree, envelope_trails, row_trails, tree_of
from shaper.paths.trails import Trail, Wildcard
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList

# Deferring rows scans the shown ones twice, which pays only where most rows are never shown.
_DEFER_FROM = 300_000
_OPENS_A_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


class Pruner:
    """Decodes bodies for a plan that names its rows and fields. `signs` are further trails to keep."""

    def __init__(self, plan: Plan, signs: list[Trail]) -> None:
        assert plan.rows
        in_row, outside = row_trails(plan), envelope_trails(plan)
        to_row = (Wildcard.VALUES,) if plan.key else ()
        inside = [(*head, *to_row, *trail) for head in plan.rows.heads for trail in in_row]
        self._wanted = tree_of([*inside, *outside, *signs])
        self._at_once = _decoder(_root_type(inside + outside, signs))
        self._rows, self._shown = _decoder(list[_type(tree_of(in_row))]), plan.max_rows  # type: ignore[misc]
        self._keys = keys = plan.rows.keys
        self._deferring = None
        reads_every_row = plan.query or plan.profile.require or to_row
        if keys is not None and not reads_every_row and not any(_overlap(keys, trail) for trail in outside):
            self._deferring = _decoder(_root_type([keys, *outside], signs, raw=keys))

    def decode(self, body: bytes | str, plan: Plan, headers: Mapping[str, str], *, every_row: bool) -> Document | None:
        """The pruned data, or None where the body is not such JSON or XML as the profile expects."""
        if _OPENS_A_TAG.match(body[:100] if isinstance(body, bytes) else body[:100].encode(errors="replace")):
            return decode_body(body, plan, headers, self._wanted)
        if (declared_charset(plan, headers) or "utf-8").lower() != "utf-8":
            return None
        try:
            if self._deferring and not every_row and len(body) > _DEFER_FROM:
                return Document(self._with_rows_deferred(self._deferring.decode(body), self._keys or ()))
            return Document(self._at_once.decode(body))
        except (ValueError, ArithmeticError, LookupError, TypeError):
            return None

    def _with_rows_deferred(self, data: Any, keys: tuple[str, ...]) -> Any:
        if keys:
            return {**data, keys[0]: self._with_rows_deferred(data[keys[0]], keys[1:])}
        first = self._rows.decode(_array(data[: self._shown]))

        def build(part: slice) -> list[Any]:
            if part.stop is not None and 0 <= part.stop <= self._shown:
                return first[part]  # type: ignore[no-any-return]
            return read_json(text_of_body(_array(data[part]), None))  # type: ignore[no-any-return]

        return LazyList(len(data), build)


def _array(items: list[msgspec.Raw]) -> bytes:
    return b"[%s]" % b",".join(items)


def _root_type(trails: list[Trail], signs: list[Trail], raw: tuple[str, ...] | None = None) -> Any:
    if raw == ():
        return list[msgspec.Raw]
    # Only an object at the top can be an error's envelope, so the rows of a bare list need no such keys.
    enveloped = tree_of(trails + signs)
    return Any if enveloped is None else _object_type(enveloped, raw) | _list_type(tree_of(trails))


def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Decimal)


def _overlap(keys: tuple[str, ...], trail: Trail) -> bool:
    return all(step == key or not isinstance(step, str) for key, step in zip(keys, trail, strict=False))


def _type(tree: Tree, raw: tuple[str, ...] | None = None) -> Any:
    if raw == ():
        return list[msgspec.Raw]
    return Any if tree is None else _object_type(tree, raw) | _list_type(tree) | str | int | bool | None


def _list_type(tree: Tree) -> Any:
    if tree is None:
        return list[Any]
    item = _object_type(tree) | str | int | bool | None
    return list[item | list[item]]  # type: ignore[valid-type]


def _object_type(tree: dict[str | Wildcard, Tree], raw: tuple[str, ...] | None = None) -> Any:
    if Wildcard.VALUES in tree:
        return dict[str, _type(tree[Wildcard.VALUES])]  # type: ignore[misc]
    keys = {key: _type(inner, raw[1:] if raw and raw[0] == key else None) for key, inner in tree.items()}
    return TypedDict("Wanted", keys, total=False)  # type: ignore[operator]
