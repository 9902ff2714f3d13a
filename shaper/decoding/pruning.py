"""Decoding only the parts of a body that a profile reads, which is several times faster."""

import operator
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import reduce
from typing import Any, TypedDict

import msgspec

from shaper.decoding.body import Document, declared_charset, decode_body, read_json, text_of_body
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, Tree, Wildcard, keys_in, tree_of
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList

# Deferring rows scans the shown ones twice, which pays only where most rows are never shown.
_DEFER_FROM, _ALWAYS_DEFER_FROM = 20_000, 1_000_000
_PAGES_TO_DEFER = 3
_OPENS_A_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


class Pruner:
    """Decodes bodies for a plan that names its rows and fields. `signs` are further trails to keep."""

    def __init__(self, plan: Plan, signs: list[Trail]) -> None:
        assert plan.rows
        in_row, outside = _row_trails(plan), _envelope_trails(plan)
        inside = [(*head, *trail) for head in plan.rows.heads for trail in in_row]
        # Rows may stand under a key such as "message", which then is no sign and must not be decoded whole.
        signs = [sign for sign in signs if all(head[: len(sign)] != sign for head in plan.rows.heads)]
        self._wanted = tree_of(map(_up_to_any_key, [*inside, *outside, *signs]))
        self._at_once = _decoder(_root_type(inside + outside, signs))
        self._rows, self._shown = _decoder(list[_type(tree_of(in_row))]), plan.max_rows  # type: ignore[misc]
        self._steps, self._deferring = plan.rows.steps or (), None
        keys = keys_in(self._steps)
        reads_every_row = plan.query or plan.require or any(_overlap(self._steps, each) for each in outside)
        if plan.rows.steps is not None and self._steps[-1:] == keys[-1:] and not reads_every_row:
            self._deferring = _decoder(_root_type([keys, *outside], signs, raw=keys))
        self._defers_from = _ALWAYS_DEFER_FROM  # bytes

    def decode(self, body: bytes | str, plan: Plan, headers: Mapping[str, str], *, every_row: bool) -> Document | None:
        """The pruned data, or None where the body is not such JSON or XML as the profile expects."""
        raw = body if isinstance(body, bytes) else body.encode(errors="surrogatepass")
        if not raw.startswith((b"{", b"[")) and _OPENS_A_TAG.match(raw):
            return decode_body(body, plan, headers, self._wanted)
        if (headers or plan.encoding) and (declared_charset(plan, headers) or "utf-8").lower() != "utf-8":
            return None
        try:
            if len(raw) > self._defers_from and self._deferring and not every_row:
                return Document(self._with_rows_deferred(self._deferring.decode(raw)))
            return Document(self._at_once.decode(raw))
        except (ValueError, ArithmeticError, LookupError, TypeError):
            return None

    def note_rows(self, count: int, size: int) -> None:
        """A tool's rows are about as wide each time, so one body tells from what size the next has many rows.

        The data is the same whether they are deferred or not.
        """
        if size > _DEFER_FROM:
            many_rows = _PAGES_TO_DEFER * self._shown * size // count
            self._defers_from = min(max(many_rows, _DEFER_FROM), _ALWAYS_DEFER_FROM)

    def _with_rows_deferred(self, data: Any) -> Any:
        if not self._steps:
            return self._lazy_rows(data)
        holder = reduce(operator.getitem, self._steps[:-1], data)
        holder[self._steps[-1]] = self._lazy_rows(holder[self._steps[-1]])
        return data

    def _lazy_rows(self, items: list[msgspec.Raw]) -> LazyList:
        first: list[Any] = self._rows.decode(_array(items[: self._shown]))

        def build(part: slice) -> list[Any]:
            is_shown = part.stop is not None and 0 <= part.stop <= self._shown
            return first[part] if is_shown else read_json(text_of_body(_array(items[part]), None))

        return LazyList(len(items), build)


def _row_trails(plan: Plan) -> list[Trail]:
    if any(rule.on == "row" for rule in plan.require):
        return [()]
    columns = plan.columns + plan.extra_columns + (plan.query.named if plan.query else [])
    where = plan.query.where.reads if plan.query and plan.query.where else []
    return [trail for column in columns for trail in column.reads] + where


def _envelope_trails(plan: Plan) -> list[Trail]:
    """What is read outside the rows, or on the way to them."""
    profile, error = plan.profile, plan.error
    if any(rule.on == "response" for rule in plan.require):
        return [()]
    paths = [profile.total, profile.next, profile.timestamp, error.when, error.code]
    on_the_way = [trail for trail in plan.rows.reads if trail not in plan.rows.heads] if plan.rows else []
    return [trail for path in paths if path for trail in compile_path(path).reads] + on_the_way


def _up_to_any_key(trail: Trail) -> Trail:
    """The trail as far as its first `*`, below which XML is built whole."""
    return trail[: trail.index(Wildcard.VALUES)] if Wildcard.VALUES in trail else trail


def _array(items: list[msgspec.Raw]) -> bytes:
    return b"[%s]" % b",".join(items)


def _root_type(trails: list[Trail], signs: list[Trail], raw: tuple[str, ...] | None = None) -> Any:
    if raw == ():
        return list[msgspec.Raw]
    # Only an object at the top can be an error's envelope, so the rows of a bare list need no such keys.
    enveloped = tree_of(trails + signs)
    return Any if enveloped is None else _object_type(enveloped, raw) | _list_type(tree_of(trails), raw)


def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Decimal)


def _overlap(keys: Trail, trail: Trail) -> bool:
    return all(
        step == key or not isinstance(step, str) or not isinstance(key, str)
        for key, step in zip(keys, trail, strict=False)
    )


def _type(tree: Tree, raw: tuple[str, ...] | None = None) -> Any:
    if raw == ():
        return list[msgspec.Raw]
    if tree is None:
        return Any
    item = _object_type(tree, raw) | str | int | bool | None
    return item | list[item | list[item]]  # type: ignore[valid-type]


def _list_type(tree: Tree, raw: tuple[str, ...] | None = None) -> Any:
    if tree is None:
        return list[Any]
    item = _object_type(tree, raw) | str | int | bool | None
    return list[item | list[item]]  # type: ignore[valid-type]


def _object_type(tree: dict[str | Wildcard, Tree], raw: tuple[str, ...] | None = None) -> Any:
    if Wildcard.VALUES in tree:
        return dict[str, _type(tree[Wildcard.VALUES])]  # type: ignore[misc]
    keys = {key: _type(inner, raw[1:] if raw and raw[0] == key else None) for key, inner in tree.items()}
    return TypedDict("Wanted", keys, total=False)  # type: ignore[operator]
