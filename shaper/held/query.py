"""Answering one read_result call from held rows."""

import re
from collections.abc import Sequence
from typing import Any

from shaper.errors import nearest
from shaper.failures.failure import Failed, Failure
from shaper.inference.choose import choose_fields
from shaper.paths.path import path_text
from shaper.pipeline.choose import read_chosen_fields, read_fields, window
from shaper.pipeline.faults import failure_of
from shaper.pipeline.page import Page
from shaper.pipeline.select import aggregate, apply_query, sort_by, summary_line
from shaper.profile.columns import Column
from shaper.profile.plan import Plan
from shaper.profile.query import Query
from shaper.render.cells import inline
from shaper.wording.call import Call


def answer(snapshot: dict[str, Any], asked: dict[str, Any], plan: Plan, call: Call) -> Page | Failure:
    known = {name: Column(name, path) for name, path in snapshot["fields"].items()}
    try:
        page = _held_page(snapshot, asked, known, plan)
        expressions, _, group_by = re.sub(r"(?i)\s+by\s+", "\n", asked.get("summary", "")).partition("\n")
        sort, summary = _split(asked.get("sort", ""), known), _split(expressions, known)
        query = Query(
            asked.get("where"),
            [] if summary else sort,
            summary,
            list(known.values()),
            whitelisted=not page.is_automatic,
        )
        groups = [query.column(name) for name in _split(group_by, known)]
        query.summary, aggregates = [], query.summary
        if page.received:
            apply_query(page, query, plan)
        if words := asked.get("search", "").casefold().split():
            page.rows = [row for row in page.rows if all(map(_searchable(row).__contains__, words))]
            page.note(plan.words("searched", count=len(page.rows), received=page.received))
        if aggregates:
            page = _summary_page(page, aggregates, groups, sort, plan)
            return _paged(page, page.columns, asked, plan)
        page.skip = asked.get("offset", 0)
        page = _paged(page, _columns(page, asked.get("fields", ""), known, plan), asked, plan)
        return _piece(page, asked) if "char" in asked and page.values and page.values[0] else page
    except (ValueError, Failed) as error:
        why = failure_of(error, plan, call).message if isinstance(error, Failed) else str(error)
        return Failure("bad_arguments", why, next_step=plan.words("where_syntax") if "where" in asked else None)
    except Exception as error:
        return failure_of(error, plan, call)


def _held_page(snapshot: dict[str, Any], asked: dict[str, Any], known: dict[str, Column], plan: Plan) -> Page:
    if part := asked.get("part"):
        if part not in snapshot["others"]:
            raise Failed(
                "bad_arguments",
                "field_unknown",
                name=part,
                known=plan.words.listing(list(snapshot["others"]), 100) or "-",
            )
        value = snapshot["others"][part]
        page = Page(value if isinstance(value, list) else [value])
        page.is_automatic, page.is_record = True, not isinstance(value, list)
        known.clear()
        return page
    page = Page(snapshot["rows"])
    vars(page).update(snapshot["page"], cursor=snapshot["cursor"])
    if snapshot["partial"] is not None:
        page.partial = Failure("rejected", snapshot["partial"])
    for name, (max_chars, max_items) in snapshot["shown"].items():
        known[name].max_chars, known[name].max_items = max_chars, max_items
    page.columns = [known[name] for name in snapshot["shown"]]
    return page


def _split(text: str, known: dict[str, Column]) -> list[str]:
    return [text] if text in known else [part.strip() for part in text.split(",") if part.strip()]


def _searchable(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_searchable, value.values() if isinstance(value, dict) else value))
    return inline(value).casefold()


def _columns(page: Page, names: str, known: dict[str, Column], plan: Plan) -> Sequence[Column]:
    if not names and not page.columns:
        read_chosen_fields(page, plan)
    if not names:
        return page.columns
    if names != "*" and all(name in known for name in _split(names, known)):
        return [known[name] for name in dict.fromkeys(_split(names, known))]
    if page.is_automatic:  # every field is open, under the name that "*" gives it or by its path
        rows = window(page, plan) or page.rows[:1]
        every = choose_fields(rows, keep_all=True).columns
        if names == "*":
            return every
        known = {column.name: column for column in every} | known
    elif names == "*":
        return list(known.values())
    return [column for name in dict.fromkeys(_split(names, known)) for column in _named(name, page, known, plan)]


def _named(name: str, page: Page, known: dict[str, Column], plan: Plan) -> list[Column]:
    if name in known:
        return [known[name]]
    if page.is_automatic:
        inside = [column for column in known.values() if column.path_text.startswith(name.removesuffix("*"))]
        if name.endswith(".*") and inside:
            return list({column.path_text: column for column in inside}.values())
        column = Column(name, name.removesuffix(".*").removesuffix("[]"))
        if column.path and any(map(column.path.exists, page.rows)):
            return [column]
    close = nearest(name, known)
    names = [close, *(each for each in known if each != close)] if close else list(known)
    raise Failed("bad_arguments", "field_unknown", name=name, known=plan.words.listing(names, 30))


def _paged(page: Page, columns: Sequence[Column], asked: dict[str, Any], plan: Plan) -> Page:
    page.skip, page.reader = asked.get("offset", 0), asked
    read_fields(page, columns, plan)
    return page


def _piece(page: Page, asked: dict[str, Any]) -> Page:
    """One value, from the character asked for."""
    if len(page.columns) != 1:
        raise Failed("bad_arguments", "argument_wrong", name="char", takes="fields = one field")
    text = inline(page.values[0][0])
    if asked["char"] > len(text):
        raise Failed("bad_arguments", "argument_wrong", name="char", takes=f"integer <= {len(text)}")
    piece = Page.of_text(text[asked["char"] - 1 :], page.columns[0].name, is_automatic=False)
    piece.reader = asked
    return piece


def _summary_page(page: Page, aggregates: list[Any], groups: list[Column], sort: list[str], plan: Plan) -> Page:
    rows = list(page.rows)
    keys = zip(*(map(inline, column.read(rows)) for column in groups), strict=True) if groups else [()] * len(rows)
    members: dict[tuple[str, ...], list[Any]] = {} if groups else {(): []}
    for key, row in zip(keys, rows, strict=True):
        members.setdefault(key, []).append(row)
    names = [*(column.name for column in groups), *map(str, aggregates)]
    table = [
        dict(zip(names, [*key, *(aggregate(each, group, plan.words) for each in aggregates)], strict=True))
        for key, group in sorted(members.items(), key=lambda pair: -len(pair[1]))
    ]
    columns = [Column(name, path_text([name])) for name in dict.fromkeys(names)]
    for column, descending in reversed(Query(None, sort, [], columns, whitelisted=True).sort):
        if column not in columns:
            raise Failed("bad_arguments", "field_unknown", name=column.name, known=", ".join(names))
        table = sort_by(table, column.read(table), descending=descending)
    summary = Page(table)
    summary.columns, summary.is_record, summary.partial = columns, not groups, page.partial
    summary.notes = [
        *page.notes,
        summary_line(page, plan.words.listing(list(map(str, aggregates)), 10), plan.words),
    ]
    return summary
