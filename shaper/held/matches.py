"""The answer to a search: the matching rows or lines, each with its position and a little context."""

from itertools import islice
from typing import Any

from shaper.held.answering import Answering, coverage
from shaper.held.pages import first_columns
from shaper.held.search import Search
from shaper.held.tables import HeldTable, column_of
from shaper.inference.position import Position
from shaper.pipeline.shaped import Shaped
from shaper.render.draft import Table
from shaper.render.hints import POSITION
from shaper.values.escape import escape
from shaper.values.inline import inline
from shaper.values.plain import distinct

_MOST_PLACES_IN_A_ROW, _MOST_PLACES_ELSEWHERE = 3, 10
_MOST_LINES, _LINE_CONTEXT_CHARS = 40, 150


def matching_rows(table: HeldTable, answering: Answering) -> Shaped:
    """The rows as the first text showed them, and where the match is if that does not show it."""
    result, skip, search = answering.result, answering.asked.offset, Search(answering.asked.search)
    plan, found = result.plan, [place for place, row in enumerate(table.rows) if search.matches(row)]
    places = found[skip : skip + plan.max_rows]
    rows = [table.rows[place] for place in places]
    columns = [column_of(POSITION, [place + 1 for place in places]), *first_columns(table, rows, result)]
    values = [column.read(rows) for column in columns]
    visible = ([inline(cell)[: plan.profile.max_chars] for cell in cells] for cells in zip(*values[1:], strict=True))
    hidden = [_where(row, search.without_those_in(cells), answering) for row, cells in zip(rows, visible, strict=False)]
    if any(hidden):
        columns.append(column := column_of(distinct([*(each.name for each in columns), plan.words("match")])[-1], ()))
        column.max_chars = plan.max_bytes
        values.append(hidden)
    notes = [plan.words("searched", count=len(found), received=len(table.rows))]
    notes += (
        [] if result.position.is_whole else coverage(table.name, len(table.rows), result, is_main=table is result.main)
    )
    notes += _elsewhere(table, search, answering) if not (skip or answering.asked.path) else []
    position = Position(len(found), len(found), skip=skip)
    return answering.table(
        Table(columns, values, is_automatic=result.held.whitelist is None), position, len(found), notes
    )


def matching_lines(text: str, answering: Answering) -> Shaped:
    """Each matching line by its number, with the line before it and the line after."""
    words, skip, search = answering.result.plan.words, answering.asked.offset, Search(answering.asked.search)
    lines = text.split("\n")
    found = [place for place, line in enumerate(lines) if search.matches(line)]
    places = found[skip : skip + _MOST_LINES]

    def line_at(place: int) -> str:
        return search.excerpt(lines[place], words, _LINE_CONTEXT_CHARS).rstrip("\r") if 0 <= place < len(lines) else ""

    def write(count: int) -> list[str]:
        some = set(places[:count])
        near = sorted({place + step for place in some for step in (-1, 0, 1)})
        shown = [
            f"{place + 1}{':' if place in some else '-'} {escape(line_at(place))}" for place in near if line_at(place)
        ]
        footer = words("searched_lines", count=len(found), lines=len(lines))
        if count < len(found):
            footer += " " + words("of_matching", shown=count, matched=len(found))
        if skip + count < len(found):
            footer += " " + words("call", call=answering.again(skip + count))
        return [
            *answering.heading,
            *shown,
            *answering.masking("".join(shown)),
            *answering.result.held.around[1],
            footer,
        ]

    return answering.text(write, len(places))


def _where(row: Any, search: Search, answering: Answering) -> str:
    """The places in a row that have the words which its cells do not show."""
    places = islice(search.places(row), _MOST_PLACES_IN_A_ROW)
    return "; ".join(f"{path}: {search.excerpt(text, answering.result.plan.words)}" for path, text in places)


def _elsewhere(table: HeldTable, search: Search, answering: Answering) -> list[str]:
    """The line for the matches in the rest of the response."""
    result, words = answering.result, answering.result.plan.words
    if result.held.whitelist is not None or result.held.is_record:
        return []
    places = [(path, text) for path, text in search.places(result.beside(table)) if search.matches(text)]
    listed = [f"{path}: {search.excerpt(text, words)}" for path, text in places[:_MOST_PLACES_ELSEWHERE]]
    listed += [""] * (len(places) - len(listed))
    return [words("matched_elsewhere", places=words.listing(listed, _MOST_PLACES_ELSEWHERE, 400))] if places else []
