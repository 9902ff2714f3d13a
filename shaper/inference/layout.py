"""Where a response keeps its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from shaper.inference import vocabulary as known
from shaper.inference.paging_signs import find_next, find_total, paging_holders
from shaper.inference.survey import MAX_DEPTH, MAX_KEYS, SMALL_BYTES, Candidate, share_matched, subject_keys, survey
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.profile.plan import Plan
from shaper.redaction.credentials import is_credential_name
from shaper.values.names import squashed, words_of
from shaper.values.plain import LazyList, shallow


@dataclass
class Layout:
    """The parts of a profile that say where things are, and what else the response holds."""

    rows: Path | None
    column_names: Path | None = None
    key: str | None = None
    total: Path | None = None
    next: Path | None = None
    is_small: bool = False
    others: list[str] = field(default_factory=list)  # the path of everything outside the rows
    notable: list[str] = field(default_factory=list)  # of those, all but the envelope's own bookkeeping
    context: list[str] = field(default_factory=list)  # of those, the short facts about the subject


def infer_layout(data: Any, plan: Plan) -> Layout:
    """Whatever the profile declares is kept."""
    candidates, size = survey(data, (), plan)
    layout = Layout(
        plan.rows, plan.column_names, plan.key, plan.total, plan.next, size <= SMALL_BYTES and not plan.columns
    )
    if plan.rows:
        trail = plan.rows.heads[0] if plan.rows.heads else ()
    else:
        best = _choose(data, candidates, plan)
        trail = best.trail if best else _record_trail(data, plan)
        flattened = any(isinstance(step, Wildcard) for step in trail)
        layout.rows = compile_path(path_text(trail) + ("[]" if flattened else ""))
        if best and best.is_map:
            layout.key = plan.key or ("key" if "key" not in best.first else "map_key")
        if best and type(best.first) is list:
            layout.column_names = plan.column_names or _find_names(data, trail, len(best.first))
    holders = list(_along(data, trail))
    if holders:
        assert layout.rows
        searched = paging_holders(holders)
        rows = shallow(layout.rows.get(data))
        if type(rows) is not dict or layout.key or squashed(str(trail[-1])) in known.LONE_ROWS:
            layout.total = layout.total or find_total(searched, len(rows) if isinstance(rows, list | LazyList) else 0)
            layout.next = layout.next or find_next(searched, has_total=layout.total is not None)
        _list_others(layout, holders, trail)
    return layout


def _choose(data: Any, candidates: list[Candidate], plan: Plan) -> Candidate | None:
    best = max(candidates, key=lambda each: each.merit, default=None)
    if best and plan.columns and type(data) is dict:
        own = share_matched(compile_path(path_text(_record_trail(data, plan))).get(data), plan)
        if own and (best.first is None or own >= share_matched(best.first, plan)):
            return None
    return best


def _record_trail(data: Any, plan: Plan) -> Trail:
    """Steps inside envelopes such as {"data": {"user": ...}}."""
    trail: Trail = ()
    while type(data) is dict and len(trail) < MAX_DEPTH:
        objects = {key: shallow(item) for key, item in data.items() if type(key) is str}
        objects = {key: item for key, item in objects.items() if type(item) is dict and item}
        inner = [key for key in objects if squashed(key) not in known.PAGING_HOLDERS - {"metadata", "info"}]
        if len(inner) != 1 or is_credential_name(inner[0]):
            break
        if share_matched(data, plan) if plan.columns else subject_keys(data):
            break
        trail, data = (*trail, inner[0]), objects[inner[0]]
    return trail


def _along(data: Any, trail: Trail) -> Iterator[tuple[Trail, Any]]:
    """Each container on the way to the rows. Past a wildcard, the first one stands for them all."""
    for depth, step in enumerate(trail):
        data = shallow(data)
        if type(data) not in (dict, list) or not data:
            return
        yield trail[:depth], data
        if type(data) is dict:
            data = next(iter(data.values())) if step is Wildcard.VALUES else data.get(step)
        else:
            data = data[step] if isinstance(step, int) and -len(data) <= step < len(data) else data[0]


def _find_names(data: Any, trail: Trail, width: int) -> Path | None:
    for place, holder in _along(data, trail):
        for key, item in holder.items() if type(holder) is dict else ():
            if isinstance(item, list | LazyList) and len(item) == width and key != trail[len(place)]:
                if all(type(name) is str for name in item):
                    return compile_path(path_text((*place, key)))
                for name in ("name", "label", "title", "id"):
                    if all(type(each) is dict and type(each.get(name)) is str for each in item):
                        return compile_path(path_text((*place, key, Wildcard.ITEMS, name)))
    return None


def _is_notable(key: str, value: Any, *, nested: bool) -> bool:
    """All but the envelope's bookkeeping. A cursor that was not understood is named, since it may mean more."""
    words = words_of(key)
    if squashed(key) in ("message", "msg") or (type(value) is str and not known.CURSOR_WORDS.isdisjoint(words)):
        return True
    is_known = squashed(key) in known.PAGING_HOLDERS or not known.ENVELOPE_WORDS.isdisjoint(words)
    return not (nested or is_known or key.startswith(("@", "_")) or key.isdigit())


def _list_others(layout: Layout, holders: list[tuple[Trail, Any]], trail: Trail) -> None:
    used = [read for path in (layout.total, layout.next, layout.column_names) if path for read in path.reads]
    room = 200
    for place, holder in holders:
        if isinstance(trail[len(place)], Wildcard):
            continue
        for here, item, is_subject in _beside(place, holder, trail, used):
            layout.others.append(path_text(here))
            if isinstance(item, list | LazyList) or _is_notable(str(here[-1]), item, nested=len(here) > len(place) + 1):
                layout.notable.append(path_text(here))
            if is_subject and (room := room - len(str(here[-1])) - len(str(item))) > 0:
                layout.context.append(path_text(here))


def _beside(place: Trail, holder: Any, rows: Trail, used: list[Trail]) -> Iterator[tuple[Trail, Any, bool]]:
    """What a container holds besides the rows, the total and the cursor, which have their own lines."""
    is_object = type(holder) is dict
    subject = subject_keys(holder) if is_object and Wildcard.ITEMS not in place and rows[: len(place)] == place else []
    for key, item in islice(holder.items() if is_object else enumerate(holder), MAX_KEYS):
        here = (*place, key)
        if here == rows[: len(here)] or here in used or (is_object and type(key) is not str):
            continue
        if not any(read[: len(here)] == here for read in used):
            yield here, item, key in subject
        elif isinstance(item, dict):
            yield from _beside(here, shallow(item), rows, used)
