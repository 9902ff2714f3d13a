"""The answer to a search: the matching rows or lines, each with its position and a little context."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from shaper.held.answering import Answering, coverage
from shaper.held.pages import as_first_shown, in_first_columns
from shaper.held.search import Search
from shaper.held.tables import HeldTable, column_of
from shaper.inference.position import Position
from shaper.pipeline.shaped import Shaped
from shaper.render.hints import POSITION
from shaper.values.escape import escape
from shaper.values.inline import inline
from shaper.values.plain import distinct

_MOST_PLACES_IN_A_ROW, _MOST_PLACES_ELSEWHERE = 3, 10
_LONGEST_PLACE = 400
_MOST_LINES, _LINE_CONTEXT_CHARS = 40, 150


def matching_rows(table: HeldTable, answering: Answering) -> Shaped:
    """The rows as the first text showed them, and where the match is if that does not show it."""
    result, skip, search = answering.result, answering.asked.offset, Search(answering.asked.search)
    plan, found = result.plan, [place for place, row in enumerate(table.rows) if search.matches(row)]
    places = found[skip : skip + plan.max_rows]
    rows = [table.rows[place] for place in places]
    shown = as_first_shown(rows, result) if table is result.main and result.has_rows else in_first_columns(rows, plan)
    columns, values = [column_of(POSITION, ()), *shown.columns], [[place + 1 for place in places], *shown.values]
    caps = [column.max_chars or plan.max_chars for column in shown.columns]
    visible = (
        [inline(cells[row])[:cap] for cells, cap in zip(shown.values, caps, strict=True)] for row in range(len(rows))
    )
    hidden = [_where(row, search.without_those_in(cells), answering) for row, cells in zip(rows, visible, strict=True)]
    if any(hidden):
        columns.append(column := column_of(distinct([*(each.name for each in columns), plan.words("match")])[-1], ()))
        column.max_chars = plan.max_bytes
        values.append(hidden)
    notes = [plan.words("searched", count=len(found), received=len(table.rows))]
    notes += [] if result.position.is_whole else coverage(table, result)
    notes += [] if skip or answering.asked.path else _elsewhere(search, answering)
    shown = replace(shown, columns=columns, values=values, is_record=False)
    return answering.table(shown, Position(len(found), len(found), skip=skip), len(found), notes)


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


def _elsewhere(search: Search, answering: Answering) -> list[str]:
    """The line for the matches in the other tables of the response, and in the values beside them."""
    result, words = answering.result, answering.result.plan.words
    if not (result.outline and result.outline.tables):
        return []
    places = [place for trail, value in result.outline.values for place in search.places(value, trail)]
    for name, table in result.named.items():
        for number, row in enumerate(table.rows, 1) if table is not result.main else ():
            places += [(f"{name} #{number} {path}", text) for path, text in search.places(row)]
    listed = [f"{path}: {search.excerpt(text, words)}" for path, text in places if search.matches(text)]
    lines = [words("matched_elsewhere", places=words.listing(listed, _MOST_PLACES_ELSEWHERE, _LONGEST_PLACE))]
    return [*lines, *answering.masking(lines[0])] if listed else []
