"""Answering one read_result call from held rows."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from shaper.decoding.reply import Reply
from shaper.errors import CallStopped, nearest
from shaper.failures.failure import failure_for
from shaper.failures.judge import failure_in_words
from shaper.failures.verdict import Verdict
from shaper.inference.choose import choose_fields
from shaper.inference.position import Position
from shaper.paths.trails import path_text
from shaper.pipeline.choose import cap, choose, read_columns
from shaper.pipeline.frame import label_for, notices_for
from shaper.pipeline.locate import keys_of
from shaper.pipeline.page import Page, Reading
from shaper.pipeline.select import aggregate, apply_query, sort_by, summary_line
from shaper.pipeline.shaped import Shaped, advised, refused, shown
from shaper.profile.columns import Column
from shaper.profile.plan import Plan
from shaper.profile.query import Query
from shaper.redaction.redactor import NO_SECRETS
from shaper.render.draft import Draft, Table
from shaper.render.fit import fit
from shaper.values.inline import inline
from shaper.wording.call import Call


def answer(snapshot: dict[str, Any], asked: dict[str, Any], plan: Plan, call: Call) -> Shaped:
    failure = snapshot["partial"] is not None and failure_for("rejected", snapshot["partial"])
    verdict = Verdict("partial", failure) if failure else Verdict("success")
    try:
        page, table = _answer(snapshot, asked, plan, call)
    except (ValueError, CallStopped) as error:
        why = failure_in_words(error, plan.words).message if isinstance(error, CallStopped) else str(error)
        next_step = plan.words("where_syntax") if "where" in asked else None
        return advised(refused(failure_for("bad_arguments", why, next_step=next_step), call), plan, call)
    reading = Reading(Reply(), verdict, page)
    notices = replace(notices_for(page, table, reading, call), reader=asked)
    draft = Draft(table, label_for(page, verdict, plan, call), notices)
    return shown(fit(draft, plan, call), draft, page, reading, plan, call)


def _answer(snapshot: dict[str, Any], asked: dict[str, Any], plan: Plan, call: Call) -> tuple[Page, Table]:
    page, known, columns = _held_page(snapshot, asked.get("part"), plan)
    is_automatic = snapshot["is_automatic"]
    expressions, _, group_by = re.sub(r"(?i)\s+by\s+", "\n", asked.get("summary", "")).partition("\n")
    sort, summary = _split(asked.get("sort", ""), known), _split(expressions, known)
    query = Query(
        asked.get("where"), [] if summary else sort, summary, list(known.values()), whitelisted=not is_automatic
    )
    groups = [query.column(name) for name in _split(group_by, known)]
    query.summary, aggregates = [], query.summary
    for path in query.required if page.rows else ():
        if not path.exists_in(page.rows):
            raise CallStopped("changed_shape", "no_fields", names=path.text, keys=keys_of(page.rows, plan))
    page = apply_query(page, query, plan.words, call.redactor)
    if words := asked.get("search", "").casefold().split():
        rows = [row for row in page.rows if all(map(_searchable(row).__contains__, words))]
        note = plan.words("searched", count=len(rows), received=page.position.received)
        page = replace(page, rows=rows, notes=(*page.notes, note))
    if aggregates:
        page, columns = _summary_page(page, aggregates, groups, sort, plan)
    page = replace(page, position=replace(page.position, skip=asked.get("offset", 0)))
    rows = cap(page, plan)
    if not aggregates and (names := asked.get("fields")):
        columns = _columns(page, names, known, is_automatic, plan)
    if not columns:
        return page, choose(rows, page, plan, call)
    table = Table(columns, read_columns(rows, columns), page.is_record, is_automatic=is_automatic and not aggregates)
    return page, _piece(table, asked["char"]) if "char" in asked and rows and not aggregates else table


def _held_page(
    snapshot: dict[str, Any], part: str | None, plan: Plan
) -> tuple[Page, dict[str, Column], Sequence[Column]]:
    """The rows, their columns by name, and the columns that the first text showed."""
    if part:
        if part not in snapshot["others"]:
            parts = plan.words.listing(list(snapshot["others"]), 100) or "-"
            raise CallStopped("bad_arguments", "field_unknown", name=part, known=parts)
        value = snapshot["others"][part]
        rows = value if isinstance(value, list) else [value]
        return Page(rows, Position(len(rows)), is_record=rows is not value), {}, ()
    known = {name: Column(name, path) for name, path in snapshot["fields"].items()}
    for name, (max_chars, max_items) in snapshot["shown"].items():
        known[name].max_chars, known[name].max_items = max_chars, max_items
    page = Page(snapshot["rows"], Position(**snapshot["position"]), is_record=snapshot["is_record"])
    return page, known, [known[name] for name in snapshot["shown"]]


def _split(text: str, known: dict[str, Column]) -> list[str]:
    return [text] if text in known else [part.strip() for part in text.split(",") if part.strip()]


def _searchable(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_searchable, value.values() if isinstance(value, dict) else value))
    return inline(value).casefold()


def _columns(page: Page, names: str, known: dict[str, Column], is_automatic: bool, plan: Plan) -> Sequence[Column]:
    if names != "*" and all(name in known for name in _split(names, known)):
        return [known[name] for name in dict.fromkeys(_split(names, known))]
    if is_automatic:  # every field is open, under the name that "*" gives it or by its path
        rows = cap(page, plan) or page.rows[:1]
        every = choose_fields(rows, keep_all=True).columns
        if names == "*":
            return every
        known = {column.name: column for column in every} | known
    elif names == "*":
        return list(known.values())
    return [
        column
        for name in dict.fromkeys(_split(names, known))
        for column in _named(name, page, known, is_automatic, plan)
    ]


def _named(name: str, page: Page, known: dict[str, Column], is_automatic: bool, plan: Plan) -> list[Column]:
    if name in known:
        return [known[name]]
    if is_automatic:
        inside = [column for column in known.values() if column.path_text.startswith(name.removesuffix("*"))]
        if name.endswith(".*") and inside:
            return list({column.path_text: column for column in inside}.values())
        column = Column(name, name.removesuffix(".*").removesuffix("[]"))
        if column.path and any(map(column.path.exists, page.rows)):
            return [column]
    close = nearest(name, known)
    names = [close, *(each for each in known if each != close)] if close else list(known)
    raise CallStopped("bad_arguments", "field_unknown", name=name, known=plan.words.listing(names, 30))


def _piece(table: Table, char: int) -> Table:
    """One value, from the character asked for."""
    if len(table.columns) != 1:
        raise CallStopped("bad_arguments", "argument_wrong", name="char", takes="fields = one field")
    text = inline(table.values[0][0])
    if char > len(text):
        raise CallStopped("bad_arguments", "argument_wrong", name="char", takes=f"integer <= {len(text)}")
    return Table(table.columns, [[text[char - 1 :]]], is_text=True)


def _summary_page(
    page: Page, aggregates: list[Any], groups: list[Column], sort: list[str], plan: Plan
) -> tuple[Page, list[Column]]:
    rows = list(page.rows)
    keys = zip(*(map(inline, column.read(rows)) for column in groups), strict=True) if groups else [()] * len(rows)
    members: dict[tuple[str, ...], list[Any]] = {} if groups else {(): []}
    for key, row in zip(keys, rows, strict=True):
        members.setdefault(key, []).append(row)
    names = [*(column.name for column in groups), *map(str, aggregates)]
    table = [
        dict(zip(names, [*key, *(aggregate(each, group, plan.words, NO_SECRETS) for each in aggregates)], strict=True))
        for key, group in sorted(members.items(), key=lambda pair: -len(pair[1]))
    ]
    columns = [Column(name, path_text([name])) for name in dict.fromkeys(names)]
    for column, descending in reversed(Query(None, sort, [], columns, whitelisted=True).sort):
        if column not in columns:
            raise CallStopped("bad_arguments", "field_unknown", name=column.name, known=", ".join(names))
        table = sort_by(table, column.read(table), descending=descending)
    note = summary_line(len(rows), page.position, plan.words.listing(list(map(str, aggregates)), 10), plan.words)
    return Page(table, Position(len(table)), is_record=not groups, notes=(*page.notes, note)), columns
