"""An outlined response as the parts that share a first text: its tables, and the values beside them."""

from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.fields import Field, Place, fields_at, fields_of, named
from shaper.inference.nesting import without_moved
from shaper.inference.outline import Outline
from shaper.inference.sharing import Part, claims_of, part_for
from shaper.inference.steering import Steering, steering_of
from shaper.inference.tables import FoundTable
from shaper.inference.view import UNCLIPPED, Limits
from shaper.paths.trails import Trail, Wildcard
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.values.names import squashed, words_of
from shaper.wording.call import Call

_CURSOR_NAMES = frozenset({*known.CURSORS, *known.CURSOR_PARAMETERS})


class Parts(Struct, frozen=True):
    page: Page
    all: list[Part]  # the main table first, and the values last
    main: FoundTable | None  # None where the response is one record
    tables: list[FoundTable]  # those too that can only be named
    cursors: list[Field]  # the values that could lead to the next page, and so past the rows that are cut here
    may_be_whole: bool
    is_lean: bool

    @property
    def has_trimmings(self) -> bool:
        return any(field.place.is_trimming for part in self.all for field in part.fields)


def parts_of(page: Page, plan: Plan, call: Call) -> Parts:
    outline, steering, limits = page.outline, steering_of(call), _limits(plan)
    assert outline
    tables = _tables(outline, page, plan, call)
    main = None if outline.is_record else tables[0]
    of_rows = replace(steering, asks_for_all=steering.asks_for_all or plan.every_field)
    of_values = replace(steering, asks_for_all=False)
    is_lean = _is_one_of_many_pages(page, call) and not plan.every_field
    # A tool that pages by itself will come to each row in its turn, and must not show it twice.
    own = replace(limits, skip=page.position.skip, samples=page.position.resume_call is None, is_lean=is_lean)
    wanted = [
        table for table in tables if table.rows and (table is main or not plan.rows or table.is_inside(tables[0]))
    ]
    parts = [
        part_for(table, fields_of(without_moved(table)), own if table is main else limits, claim, of_rows)
        for table, claim in zip(wanted, claims_of(wanted), strict=False)
    ]
    may_be_whole = len(parts) == len(wanted) and all(part.may_be_whole for part in parts)

    values: list[Field] = []
    cursors: list[Field] = []
    for field in _fields_of_values(outline):
        (cursors if main and _is_cursor(field, page.position.cursor) else values).append(field)
    if values:
        parts.append(_part_of_values(values, limits, of_rows if main is None else of_values, is_record=main is None))
    return Parts(page, parts, main, tables, cursors, may_be_whole, is_lean)


def _is_one_of_many_pages(page: Page, call: Call) -> bool:
    """Such a page is read for its rows, and pays for every further field again on the next, where a query has all."""
    return call.holds and page.position.resume_call is not None and not page.position.is_whole


def _limits(plan: Plan) -> Limits:
    profile = plan.profile
    return Limits(
        plan.max_rows,
        profile.sets_max_rows or plan.every_field,
        profile.max_chars if "max_chars" in profile.model_fields_set else UNCLIPPED,
        folds=profile.fold is not False,
        describes=profile.overview is not False,
    )


def _tables(outline: Outline, page: Page, plan: Plan, call: Call) -> list[FoundTable]:
    """After a filter, the lists inside the rows that it removed must not show as tables of their own."""
    if outline.is_record or not plan.query:
        return list(outline.tables)
    main = replace(outline.tables[0], rows=call.redactor.data(list(page.rows)), moved=())
    return [main, *(table for table in outline.tables[1:] if not table.is_inside(main))]


def _fields_of_values(outline: Outline) -> list[Field]:
    places = (_place(trail, is_header=trail in outline.headers) for trail, _ in outline.values)
    return named(chain.from_iterable(map(fields_at, ([value] for _, value in outline.values), places)))


def _place(trail: Trail, *, is_header: bool) -> Place:
    place = Place(is_trimming=is_header)
    for step in trail:
        assert not isinstance(step, Wildcard)
        place = place.under(step, step) if isinstance(step, str) else place.under(step)
    return place


def _is_cursor(field: Field, cursor: str | None) -> bool:
    value, words = field.values[0], words_of(field.name)
    if type(value) is int:
        return str(value) == cursor and "next" in words
    if type(value) is not str or not value:
        return False
    is_named_so = any(squashed(key) in _CURSOR_NAMES for key in field.place.keys) or not known.CURSOR_WORDS.isdisjoint(
        words
    )
    return value == cursor or is_named_so


def _part_of_values(values: list[Field], limits: Limits, steering: Steering, *, is_record: bool) -> Part:
    claim = weights.RECORD_CLAIM if is_record else weights.VALUES_CLAIM
    return part_for(None, values, replace(limits, chars=UNCLIPPED), claim, steering)
