"""The keys that a profile reads, so that a decoder can skip the rest."""

from collections.abc import Iterable

from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, Wildcard
from shaper.profile.plan import Plan

# The keys to decode under a value; None is the whole value.
Tree = dict[str | Wildcard, "Tree"] | None


def row_trails(plan: Plan) -> list[Trail]:
    if any(rule.on == "row" for rule in plan.require):
        return [()]
    columns = plan.columns + plan.extra_columns + (plan.query.named if plan.query else [])
    where = plan.query.where.reads if plan.query and plan.query.where else []
    return [trail for column in columns for trail in column.reads] + where


def envelope_trails(plan: Plan) -> list[Trail]:
    """What is read outside the rows, or on the way to them."""
    profile, error = plan.profile, plan.error
    if any(rule.on == "response" for rule in plan.require):
        return [()]
    paths = [profile.total, profile.next, profile.timestamp, error.when, error.code]
    on_the_way = [trail for trail in plan.rows.reads if trail not in plan.rows.heads] if plan.rows else []
    return [trail for path in paths if path for trail in compile_path(path).reads] + on_the_way


def tree_of(trails: Iterable[Trail]) -> Tree:
    """Lists are transparent: the same keys are wanted of a value and of its items."""
    by_key: dict[str | Wildcard, list[Trail]] = {}
    for trail in trails:
        steps = [step for step in trail if isinstance(step, str) or step is Wildcard.VALUES]
        if not steps:
            return None
        by_key.setdefault(steps[0], []).append(tuple(steps[1:]))
    if Wildcard.VALUES in by_key and len(by_key) > 1:
        return None
    return {key: tree_of(rest) for key, rest in by_key.items()}
