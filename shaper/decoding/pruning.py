"""Decoding only the parts of a JSON body that a profile reads, which is several times faster."""

import math
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypedDict

import msgspec

from shaper.failures.envelopes import SIGN_TRAILS
from shaper.paths.path import Trail, Wildcard, compile_path
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList

# Deferring rows scans the shown ones twice, which pays only where most rows are never shown: in a body this
# large, or from a source whose last response had many rows. The data is the same either way.
_LAZY_FROM = 1_000_000

# The keys to decode under a value; None is the whole value.
Tree = dict[str | Wildcard, "Tree"] | None


class Skimmer:
    def __init__(self, plan: Plan) -> None:
        assert plan.rows
        in_row, outside = _row_trails(plan), _response_trails(plan)
        to_row = (Wildcard.VALUES,) if plan.profile.key else ()
        inside = [(*head, *to_row, *trail) for head in plan.rows.heads for trail in in_row]
        outside += [trail for trail in plan.rows.reads if trail not in plan.rows.heads]
        self._whole = _decoder(_root_type(inside + outside))
        self._keys = keys = plan.rows.keys
        self._lazy = None
        self._many = math.inf if plan.query or plan.profile.require else 3 * plan.profile.max_rows
        self._expects_many = False
        if keys is not None and not to_row and not any(_overlap(keys, trail) for trail in outside):
            self._rows = _decoder(list[_type(_tree(in_row))])  # type: ignore[misc]
            self._lazy = _decoder(_root_type([keys, *outside], raw=keys))

    def decode(self, body: bytes | str, *, defer: bool) -> Any:
        """The pruned data, or None where the body must be decoded in full."""
        try:
            if defer and self._lazy and (self._expects_many or len(body) > _LAZY_FROM):
                return self._defer(self._lazy.decode(body), self._keys or ())
            return self._whole.decode(body)
        except (ValueError, ArithmeticError, LookupError, TypeError):
            return None

    def saw(self, rows: int) -> None:
        self._expects_many = rows > self._many

    def _defer(self, data: Any, keys: tuple[str, ...]) -> Any:
        if keys:
            return {**data, keys[0]: self._defer(data[keys[0]], keys[1:])}
        return _deferred(data, self._rows)


class BlindSkimmer:
    """With no whitelist nothing can be pruned, but the long lists of a large body can still be deferred."""

    def __init__(self) -> None:
        self._level, self._whole = _decoder(dict[str, msgspec.Raw] | list[msgspec.Raw]), _decoder(Any)

    def decode(self, body: bytes | str, *, defer: bool) -> Any:
        try:
            return self._open(body, depth=6) if defer and len(body) > _LAZY_FROM // 2 else None
        except (ValueError, ArithmeticError):
            return None

    def saw(self, rows: int) -> None:
        pass

    def _open(self, body: Any, depth: int) -> Any:
        if depth and len(body) > _LAZY_FROM // 10:
            with suppress(msgspec.ValidationError):  # a long string
                level = self._level.decode(body)
                if type(level) is dict:
                    return {key: self._open(value, depth - 1) for key, value in level.items()}
                if len(level) <= 3:  # perhaps the parts of an envelope
                    return [self._open(item, depth - 1) for item in level]
                return _deferred(level, self._whole)
        return self._whole.decode(body)


def skimmer_for(plan: Plan) -> Skimmer | BlindSkimmer | None:
    if "skimmer" not in plan.derived:
        is_json = plan.profile.input in (None, "json")
        plan.derived["skimmer"] = is_json and (Skimmer(plan) if plan.rows and plan.columns else BlindSkimmer())
    return plan.derived["skimmer"] or None


def _deferred(items: list[msgspec.Raw], decoder: msgspec.json.Decoder[Any]) -> LazyList:
    return LazyList(len(items), lambda part: decoder.decode(b"[%s]" % b",".join(items[part])))


def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Decimal)


def _row_trails(plan: Plan) -> list[Trail]:
    if plan.column_names or any(rule.on == "row" for rule in plan.profile.require):
        return [()]
    columns = plan.columns + plan.extra_columns + (plan.query.named if plan.query else [])
    where = plan.query.where.reads if plan.query and plan.query.where else []
    return [trail for column in columns for trail in column.reads] + where


def _response_trails(plan: Plan) -> list[Trail]:
    profile = plan.profile
    if any(rule.on == "response" for rule in profile.require):
        return [()]
    paths = [
        profile.columns,
        profile.total,
        profile.next,
        profile.timestamp,
        profile.error.when,
        profile.error.code,
    ]
    return [trail for path in paths if path for trail in compile_path(path).reads]


def _overlap(keys: tuple[str, ...], trail: Trail) -> bool:
    return all(step == key or not isinstance(step, str) for key, step in zip(keys, trail, strict=False))


def _tree(trails: Iterable[Trail]) -> Tree:
    """Lists are transparent: the same keys are wanted of a value and of its items."""
    by_key: dict[str | Wildcard, list[Trail]] = {}
    for trail in trails:
        steps = [step for step in trail if isinstance(step, str) or step is Wildcard.VALUES]
        if not steps:
            return None
        by_key.setdefault(steps[0], []).append(tuple(steps[1:]))
    if Wildcard.VALUES in by_key and len(by_key) > 1:
        return None
    return {key: _tree(rest) for key, rest in by_key.items()}


def _root_type(trails: list[Trail], raw: tuple[str, ...] | None = None) -> Any:
    if raw == ():
        return list[msgspec.Raw]
    # Only an object at the top can be an error's envelope, so the rows of a bare list need no such keys.
    enveloped, bare = _tree([*trails, *SIGN_TRAILS]), _tree(trails)
    return Any if enveloped is None else _object_type(enveloped, raw) | _list_type(bare)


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
