"""Answering from held rows: one read_result call, or a SELECT in a tool's own `want`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from shaper.callers import callers_key
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.exceptions import failure_from, log_exception
from shaper.failures.failure import Failure, failure_for
from shaper.failures.judge import judge_unshaped
from shaper.held.pages import json_piece, page_of_rows, shaped_part, text_piece
from shaper.held.request import ReadArguments, ReadRequest, coverage, lacking, read_arguments
from shaper.held.search import Search, matching_blocks, matching_rows
from shaper.held.sql import query as sql
from shaper.held.tables import MAIN, HeldResult, HeldTable, plan_with
from shaper.inference.text.first_text import main_text
from shaper.inference.vocabulary import COLLECTIONS
from shaper.paths.trails import Trail, keys_in, path_text
from shaper.pipeline.choose import cap, choose
from shaper.pipeline.held_result import HANDLE, NO_TOOL, handle_in, read_held
from shaper.pipeline.holding import Store, handle_for, hold, keep, log_fault, snapshot
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Result, Shaped, advised, refused, shown
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.plan import Plan
from shaper.render.draft import Draft, largest_fitting
from shaper.render.fit import fit
from shaper.render.notices import reader_call
from shaper.values.inline import scalar_text
from shaper.values.names import squashed
from shaper.wording.call import Call

_MOST_NAMES, _LONGEST_NAME = 200, 400
_ONE_PLACE = re.compile(r'(?:[\w.]|"[^"]*"|\[\d+\])+')  # a path with no function, wildcard or filter
_MOST_TABLES_NAMED = 10
_MOST_RAW_CHARS = 8 * 1024 * 1024


class Answer(NamedTuple):
    shaped: Shaped
    plan: Plan
    lists: tuple[tuple[str, list[str]], ...] = ()  # after a mistake: a line's opening, and the names that it lists

    def with_lists(self, text: str) -> str:
        """The text, and as much of each list as the budget has room for."""

        def write(count: int) -> str:
            listed = (
                f"{opening} {self.plan.words.listing(names, count, _LONGEST_NAME)}" for opening, names in self.lists
            )
            return "\n".join([text, *listed])

        count = largest_fitting(1, _MOST_NAMES, write, self.plan) if self.lists else None
        return write(count) if count else text


class _Expired(Exception):
    """The store has nothing under the handle that is its text."""


def answer(arguments: dict[str, Any], store: Store | None, call: Call, language: str) -> Waiting[Answer]:
    """Never raises for what a model sent. `language` is for a call with none."""
    handle = handle_in(arguments)
    plan = plan_with(f"[{call.reader}]", language=(handle["language"] or "en") if handle else language)
    try:
        asked = read_arguments(arguments)
        result = yield from _open(asked.handle, store)
        plan = result.plan
        echoed = {name: value for name, value in asked.given.items() if name in ("sql", "path", "search")}
        request = ReadRequest(result, asked, replace(call, args=echoed))
        shaped = yield from (_queried(request, store) if asked.sql else wait_for(_read, request))
        return Answer(shaped, plan)
    except _Expired as expired:
        return _refusal(_gone(str(expired), plan), plan, call)
    except sql.QueryMistake as mistake:
        lists = yield from wait_for(_names_to_use, mistake.sources, plan)
        return _refusal(failure_from(mistake, plan.words), plan, call)._replace(lists=lists)
    except CallStopped as stop:
        return _refusal(failure_from(stop, plan.words), plan, call)
    except RecursionError:
        return _refusal(failure_for("bad_arguments", plan.words("too_nested")), plan, call)
    except Exception as error:
        return Answer(advised(Reading(Reply(), judge_unshaped(error, Reply(), plan, call)), plan, call), plan)


def _open(handle: str, store: Store | None) -> Waiting[HeldResult]:
    try:
        key = HANDLE.fullmatch(handle) and callers_key(handle)
        stored = store is not None and key and (yield from wait_for(store.get, key))
    except Exception as error:
        log_exception(error, "the store")
        stored = None
    if not (held := read_held(stored) if stored else None):
        raise _Expired(handle)
    return HeldResult(handle, held)


def _read(request: ReadRequest) -> Shaped:
    """The answer to a call with no query."""
    result, asked = request.result, request.asked
    if result.has_rows and not (asked.path or asked.search or asked.raw):
        return page_of_rows(request)
    part = _part_asked_for(result, asked)
    if asked.search and type(part) is str:
        return matching_blocks(part, request)
    if asked.search and not asked.raw:
        return matching_rows(next(result.tables_at(asked.path)), request)
    if asked.search:
        part = next(_tables_asked_for(result, asked)).rows
    is_one_place = type(part) is not list and _ONE_PLACE.fullmatch(asked.path)
    notes = [] if is_one_place or result.position.is_whole else coverage(result.main, result)[:1]
    if asked.raw or part is None or part in ("", [], {}):
        return json_piece(part, request, notes + lacking(result))
    if type(part) in (dict, list):
        return shaped_part(part, request, notes)
    return text_piece(scalar_text(part), request, notes)


def _part_asked_for(result: HeldResult, asked: ReadArguments) -> Any:
    """A table's name outranks the same path, whose data the text may have shown in another form; but not for raw."""
    if not asked.path and (asked.search or asked.offset) and not asked.raw and (text := main_text(result.data)):
        return text[1]
    if not asked.path:
        return result.main.rows if asked.offset and result.outline and not asked.raw else result.data
    table = None if asked.raw else result.table(asked.path)
    return table.rows if table else result.at(asked.path)


def _tables_asked_for(result: HeldResult, asked: ReadArguments) -> Iterator[HeldTable]:
    tables = result.tables_at(asked.path)
    return (table.where(Search(asked.search).matches) for table in tables) if asked.search else tables


def _queried(request: ReadRequest, store: Store | None) -> Waiting[Shaped]:
    result = request.result
    query = yield from wait_for(sql.parse, request.asked.sql, result, request.asked.path)
    results = {result.handle: result}
    for handle in query.handles:
        results[handle] = results.get(handle) or (yield from _open(handle, store))
    if len({each.held.mask_key for each in results.values()} - {None}) > 1:
        raise CallStopped("bad_arguments", "masks_differ")
    shaped: Shaped = yield from wait_for(_rows_of, query, results, request)
    return shaped


def _rows_of(query: sql.Select, results: dict[str, HeldResult], request: ReadRequest) -> Shaped:
    result, asked, words = request.result, request.asked, request.result.plan.words
    offset, room = (0, _MOST_RAW_CHARS) if asked.raw else (asked.offset, 2 * result.plan.max_bytes)
    rows = sql.run(query, _tables_asked_for(result, asked), results, asked.path, offset, room)
    request = replace(request, asked=replace(asked, sql=query.sql))
    notes = [*rows.cautions]
    for read in rows.sources:
        if read.table.taken_from is not None:
            notes.append(words("searched", count=len(read.table.rows), received=read.table.taken_from))
        notes += coverage(read.table, read.result, read.name)
        if read.result is not result and read.result.held.partial is not None:
            notes.append(words("partial", why=words.listing([read.result.held.partial], 1, _LONGEST_NAME)))
    if request.own_heading is not None:
        notes += _what_t_is(rows.sources, query, result)
    notes = list(dict.fromkeys([*notes, *request.notes]))
    cells = list(rows.columns.values())
    is_one_value = rows.count == len(cells) == 1
    if not asked.raw and not (is_one_value and asked.offset):
        shaped = request.columns(rows.columns, rows.count, notes)
        if not (is_one_value and shaped.result.cut and asked.handle):  # which is then read in pieces
            return shaped
    if is_one_value:
        is_text = type(cells[0][0]) is str and not asked.raw
        return (text_piece if is_text else json_piece)(cells[0][0], request, notes)
    if len(cells[0]) < rows.count:
        raise CallStopped("bad_arguments", "sql_too_large")
    return json_piece([dict(zip(rows.columns, row, strict=True)) for row in zip(*cells, strict=True)], request, notes)


def _what_t_is(sources: list[sql.Source], query: sql.Select, result: HeldResult) -> list[str]:
    """A model that has not seen the response does not know which of its lists shaper took for the rows."""
    words, outline = result.plan.words, result.outline
    reads_t = any(".".join(name).lower() == MAIN for name in query.held_tables)
    if not (outline and outline.tables and reads_t and any(source.table is result.main for source in sources)):
        return []
    name = result.held.table or result.main.name
    empty = (value.trail for value in outline.values if value.value == [] and _names_rows(value.trail))
    if not _names_rows(outline.tables[0].trail) and (trail := next(empty, None)):
        raise CallStopped("bad_arguments", "rows_are_empty", name=path_text(trail))
    others = [each for each, table in result.named.items() if table is not result.main]
    lines = [] if name in (MAIN, "@", "[]") else [words("t_is", name=words.listing([name], 1, _LONGEST_NAME))]
    lines += [f"{words('other_tables')} {words.listing(others, _MOST_TABLES_NAMED)}"] if others else []
    return [" ".join(lines)] if lines else []


def _names_rows(trail: Trail) -> bool:
    return any(squashed(key) in COLLECTIONS for key in keys_in(trail)[-1:])


def _names_to_use(read: list[sql.Source], plan: Plan) -> tuple[tuple[str, list[str]], ...]:
    """The columns of each table that a query read, and the tables that it could."""
    lists = [
        (plan.words("columns_of", table=plan.words.listing([each.name], 1)), sql.described_columns(each))
        for each in read
    ]
    others = [name for each in read[:1] for name, table in each.result.named.items() if table is not each.table]
    return (*lists, (plan.words("other_tables"), others)) if others else tuple(lists)


def _gone(handle: str, plan: Plan) -> Failure:
    match = HANDLE.fullmatch(handle)
    tool = match["tool"] if match and match["tool"] not in (None, "", NO_TOOL) else plan.words("earlier_tool")
    return failure_for("expired", next_step=plan.words("step_repeat", tool=tool))


def _refusal(failure: Failure, plan: Plan, call: Call) -> Answer:
    return Answer(advised(refused(failure, plan, call), plan, call), plan)


def answer_want(shaped: Shaped, draft: Draft, store: Store | None, plan: Plan, call: Call) -> Waiting[Result]:
    """The query's answer. If it is refused, the ordinary text with the reason, so that a wrong guess costs no turn."""
    try:
        answer = yield from _wanted_rows(shaped, draft, store, plan, call)
        first = shaped.result  # which knows the response, and so what was saved
        return replace(
            first, text=answer.text, shown=answer.shown, cut=answer.cut, _columns=answer._columns, is_answer=True
        )
    except CallStopped as stop:
        why = failure_from(stop, plan.words).message
    except _Expired:
        why = plan.words("handle_gone")
    except RecursionError:
        why = plan.words("too_nested")
    except Exception as error:
        log_fault(error, shaped, plan, call)
        why = type(error).__name__
    note = plan.words("want_refused", why=plan.words.listing([call.redactor.wording(why)], 1, _LONGEST_NAME))
    try:
        shaped = _ordered_by_words(shaped, draft, note, plan, replace(call, want=call.keywords))
    except Exception as error:
        log_fault(error, shaped, plan, call)
    return shaped.result if store is None else (yield from hold(shaped, store, plan, call))


def _ordered_by_words(shaped: Shaped, draft: Draft, note: str, plan: Plan, call: Call) -> Shaped:
    table = choose(cap(shaped.page, plan), shaped.page, plan, call) if len(shaped.page.rows) else draft.table
    earlier = set(map(call.redactor.wording, draft.table.notes))
    others = (line for line in draft.notices.notes if line not in earlier)
    notices = replace(draft.notices, notes=(note, *map(call.redactor.wording, table.notes), *others))
    draft = replace(draft, table=table, notices=notices)
    return shown(fit(draft, plan, call), draft, shaped.page, shaped.reading, plan)


def _wanted_rows(shaped: Shaped, draft: Draft, store: Store | None, plan: Plan, call: Call) -> Waiting[Result]:
    if not len(shaped.page.rows):
        raise CallStopped("bad_arguments", "no_rows")
    held, handle = snapshot(shaped, draft.table, plan, call), handle_for(plan, call)
    is_kept = store is not None and (yield from keep(held, handle, store, call))
    notes = [*map(call.redactor.wording, shaped.page.notes), *filter(None, [shaped.reading.verdict.said])]
    notes = [note for note in notes if note not in held.around[1]]
    offer = plan.words("held", call=reader_call(call, {"handle": handle}, sql="select … from t"))
    notes += [offer] if is_kept else []
    asked = ReadArguments(handle if is_kept else "", call.query)
    request = ReadRequest(
        HeldResult(handle, held), asked, replace(call, args={"want": call.query}, want=""), draft.heading, tuple(notes)
    )
    answer = (yield from _queried(request, store)).result
    # Where the answer is cut, the call that reads on has the handle already.
    return replace(answer, text=answer.text.replace(f"\n{offer}", "")) if answer.text.count(handle) > 1 else answer
