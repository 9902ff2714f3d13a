"""Steps 1 and 2 where there is no whitelist: the rows and fields that make the most of a first text."""

from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.fields import Field, Place, fields_at, fields_of, named
from shaper.inference.nesting import without_moved
from shaper.inference.sharing import Part, claims_of, part_for, share_out, view_of
from shaper.inference.size import AIM, WHOLE, tokens_in
from shaper.inference.steering import Steering, steering_of
from shaper.inference.tables import FoundTable
from shaper.inference.view import UNCLIPPED, Limits, View, cost_of, cost_of_naming
from shaper.paths.trails import Trail, Wildcard
from shaper.pipeline.page import Page
from shaper.pipeline.verbatim import no_costlier
from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.render.draft import Table
from shaper.render.formats import mark_as_data
from shaper.render.view import Writer
from shaper.values.escape import escape
from shaper.values.inline import scalar_text
from shaper.values.names import words_of
from shaper.wording.call import Call

_FRAME_TOKENS = 70  # the label, the count and the hint
_BYTES_A_TOKEN = 3.2
_USUAL_NAMING = 250
_TRIES = 4
_SURELY_TOO_MUCH = 1.3
_TOLERANCE, _WELL_SPENT = 1.06, 0.8


def choose_automatically(page: Page, plan: Plan, call: Call) -> Table:
    """The main table, with the rest of the response in the lines around it. All of it, if that fits."""
    assert page.outline
    most = min(plan.max_bytes / _BYTES_A_TOKEN, plan.profile.max_tokens or plan.max_bytes) - _FRAME_TOKENS
    budget = most if plan.every_field else min(most, WHOLE - _FRAME_TOKENS)
    if not page.rows and page.outline.is_record and (plan.query or not page.data):
        return Table()
    text, writer = _Text(page, plan, call), Writer(plan, call.redactor)
    if text.may_be_whole:
        for trimmings in (True, False):
            views = {part: part.whole(trimmings=trimmings) for part in text.parts}
            if sum(map(cost_of, views.values())) < _SURELY_TOO_MUCH * budget:
                table, written = text.write(views, writer, budget)
                if tokens_in(written) <= budget and _leaves_room(written, plan):
                    return table if table.leaves_out else no_costlier(table, written, page, plan)
    # Every field is owed its name. Where that alone takes much of the room, it must not crowd out the rows.
    naming = sum(cost_of_naming(part.offers, []) for part in text.parts)
    shares = share_out(min(most, AIM + max(naming - _USUAL_NAMING, 0)), text.parts, most)
    aim, scale = sum(shares.values()), 1.0
    for attempt in range(_TRIES):
        views = {part: view_of(part, share * scale) for part, share in shares.items()}
        table, written = text.write(views, writer, aim)
        size = tokens_in(written)
        if size > aim * _TOLERANCE or not _leaves_room(written, plan):
            scale *= min(aim / size, 0.93) if size > aim else 0.75
        elif attempt or size > aim * _WELL_SPENT:
            break
        else:  # the costs were reckoned too high
            scale *= min(aim / size, 1.5)
    return table


def _leaves_room(text: str, plan: Plan) -> bool:
    return plan.fits(text + " x" * _FRAME_TOKENS)


class _Text:
    """A response's parts, and the text of some views of them."""

    def __init__(self, page: Page, plan: Plan, call: Call) -> None:
        assert page.outline
        self._page, self._plan = page, plan
        outline, steering, profile = page.outline, steering_of(call), plan.profile
        tables = list(outline.tables)
        if not outline.is_record and plan.query:  # the lists inside the rows that were filtered out must not show
            main = replace(tables[0], rows=call.redactor.data(list(page.rows)), moved=())
            tables = [main, *(table for table in tables[1:] if not _is_inside(table, main))]
        self._main, self._tables = None if outline.is_record else tables[0], tables
        chars = profile.max_chars if "max_chars" in profile.model_fields_set else UNCLIPPED
        limits = Limits(
            plan.max_rows,
            profile.sets_max_rows or plan.every_field,
            chars,
            folds=profile.fold is not False,
            describes=profile.overview is not False,
        )
        position = page.position
        # A tool that pages by itself will come to each row in its turn, and must not show it twice.
        own = replace(limits, skip=position.skip, samples=position.resume_call is None)
        chosen = [
            table
            for table in tables
            if table.rows and (table is self._main or not plan.rows or _is_inside(table, tables[0]))
        ]
        self.parts = [
            part_for(
                table,
                fields_of(without_moved(table)),
                own if table is self._main else limits,
                claim,
                _asking_all(steering, plan),
            )
            for table, claim in zip(chosen, claims_of(chosen), strict=False)
        ]
        self.parts = [part for part in self.parts if part.fields]
        self.may_be_whole = len(self.parts) == len(chosen) and all(part.may_be_whole for part in self.parts)
        fields = named(
            chain.from_iterable(
                fields_at([value], _place(trail, trail in outline.headers)) for trail, value in outline.values
            )
        )
        self._cursors = [field for field in fields if self._main and self._is_cursor(field)]
        if values := [field for field in fields if not any(field is cursor for cursor in self._cursors)]:
            claim = weights.RECORD_CLAIM if outline.is_record else weights.VALUES_CLAIM
            self.parts.append(
                part_for(
                    None,
                    values,
                    replace(limits, chars=UNCLIPPED),
                    claim,
                    _asking_all(steering, plan) if outline.is_record else steering,
                )
            )

    def _is_cursor(self, field: Field) -> bool:
        """Whether a value could lead to the next page, and so past the rows that are cut here."""
        value, cursor = field.values[0], self._page.position.cursor
        if type(value) is not str or not value:
            return cursor is not None and type(value) is int and str(value) == cursor and "next" in words_of(field.name)
        return value == cursor or not known.CURSOR_WORDS.isdisjoint(words_of(field.name))

    def write(self, views: dict[Part, View], writer: Writer, budget: float) -> tuple[Table, str]:
        """The table for the later steps, and about the text that it will come to."""
        sections = {
            part: _section(part, views[part], writer, budget, self._is_titled(part))
            for part in self.parts
            if part in views
        }
        main = next((part for part in sections if part.table is self._main), None)
        is_cut = main is not None and len(views[main].leading) < main.rows
        shown_tables = [part.table for part in sections]
        names = [
            f"{table.name}[].*" if self._main and _is_inside(self._main, table) else f"{table.name} ({len(table.rows)})"
            for table in self._tables
            if not any(table is each for each in shown_tables) and (table.rows or table is not self._main)
        ]
        names += [name for part in sections if part.table is None for name in writer.account(views[part], budget)]
        cursors = self._cursor_lines(writer, withheld=is_cut)
        names += [field.name for field in self._cursors] if not cursors else []
        others = [section for part, section in sections.items() if part is not main]
        # The values come first and the main table last, next to the line that counts its rows.
        lines = [
            line for section in sorted(others, key=lambda each: not each.table.is_record) for line in section.lines
        ]
        account = writer.listed("not_shown", names)
        leaves_out = (
            bool(names and any(table.rows for table in self._tables if not any(table is each for each in shown_tables)))
            or any(view.hidden for view in views.values())
            or any(each.is_cut for each in others)
        )
        stated = [column for section in others if section.table.is_record for column in section.table.columns]
        texts = [*lines, *(sections[main].lines if main else ())]
        if self._page.is_masked and any(MASK in text for text in texts):
            account.append(self._plan.words("masked"))
        if main is None:
            table = Table(is_automatic=True, leaves_out=leaves_out, notes=(*lines, *cursors, *account), stated=stated)
            return table, "\n".join(table.notes)
        own = sections[main]
        before, after = (
            ((), [*own.after, *lines]) if main.table is None else ((*lines, *cursors, *own.before), own.after)
        )
        if self._plan.profile.format == "json":  # a program may read it from the start of the text
            before, after = (), [*after, *before]
        table = replace(
            own.table,
            before=tuple(before),
            notes=(*after, *account),
            leaves_out=leaves_out,
            stated=[*own.table.stated, *stated],
        )
        return table, "\n".join([*before, own.text, *table.notes])

    def _cursor_lines(self, writer: Writer, *, withheld: bool) -> list[str]:
        position = self._page.position
        if withheld or position.resume_call or not self._cursors:
            return []
        words = self._plan.words
        pairs = [
            (
                field.name,
                words("below")
                if scalar_text(field.values[0]) == position.cursor
                else writer.redactor.link(field.values[0]),
            )
            for field in self._cursors
        ]
        return [
            mark_as_data(escape(f"{name}: {words.clip(value, 500)}"), self._plan.own_lines) for name, value in pairs
        ]

    def _is_titled(self, part: Part) -> bool:
        is_expected = part.table is self._main and (bool(self._plan.rows) or not (part.table and part.table.trail))
        return part.table is not None and (not is_expected or sum(each.table is not None for each in self.parts) > 1)


def _asking_all(steering: Steering, plan: Plan) -> Steering:
    return replace(steering, asks_for_all=True) if plan.every_field else steering


def _is_inside(table: FoundTable, outer: FoundTable) -> bool:
    return table.trail[: len(outer.trail)] == outer.trail and len(table.trail) > len(outer.trail)


def _place(trail: Trail, is_header: bool) -> Place:
    place = Place(is_trimming=is_header)
    for step in trail:
        assert not isinstance(step, Wildcard)
        place = place.under(step, *([step] if isinstance(step, str) else []))
    return place


class _Section(Struct, frozen=True):
    table: Table
    before: list[str]
    text: str
    after: list[str]
    is_cut: bool

    @property
    def lines(self) -> list[str]:
        return [*self.before, self.text, *self.after]


def _section(part: Part, view: View, writer: Writer, budget: float, is_titled: bool) -> _Section:
    table = writer.table(view, is_record=part.table is None)
    text, is_shortened = writer.text(table) if table.length else ("", False)
    is_cut = is_shortened or len(view.leading) < part.rows
    if part.table is None:
        return _Section(table, [], text, [], is_cut)
    title = [writer.title(part.table.name, view, part.rows)] if is_titled else []
    wrappers = dict.fromkeys(name for field in part.fields for name in field.place.wrappers)
    after = [
        *writer.standing_out(view.standing_out),
        *writer.in_brief(view.brief),
        *writer.overview(view.spreads, part.rows),
        *writer.listed("inside", list(wrappers)),
        *writer.listed("left_out", writer.account(view, budget)),
    ]
    if part.table.key and not part.table.trail:  # its keys are the response's own, so each is owed its name
        shown = {*view.leading, *view.standing_out}
        after += writer.listed(
            "keys_not_shown", [row[part.table.key] for index, row in enumerate(part.table.rows) if index not in shown]
        )
    return _Section(table, [*title, *writer.constants(view, part.rows)], text, after, is_cut)
