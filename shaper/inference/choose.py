"""Choosing what to show of a response: all of it where that is cheap, and otherwise the best of it."""

import math
from typing import Any

from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.inference.contents import MAIN_CLAIM, MINOR_CLAIM, Contents, contents_of, scored, write_contents
from shaper.inference.fields import FieldPath, FoundField, field_of, keys_of
from shaper.inference.names import MOST_NAMES
from shaper.inference.outline import Outline
from shaper.inference.overview import notable_rows
from shaper.inference.ranking import ranked, requested_by
from shaper.inference.text.first_text import table_for_an_envelope
from shaper.inference.views import OVERVIEW_SHARE, ROWS_BESIDE_MATCHES, Limits, ScoredTable, View
from shaper.inference.want import want_of
from shaper.inference.wrappers import take, without_missing
from shaper.inference.writer import Writer
from shaper.profile.plan import Plan
from shaper.render.draft import AIM, NO_LIMIT, Table
from shaper.render.echoes import without_echoes
from shaper.render.table import lay_out, mark_as_data
from shaper.tokens import rough_count, rough_size
from shaper.values.inline import escape, escape_json, inline
from shaper.values.plain import as_plain, dump_json
from shaper.wording.call import Call

# All in tokens.
_FRAME = 70  # the label, the count and the call for more
_AIM_WITH_MATCHES = 1000
_WHOLE_PAGE = 750  # the most that one page of many may take in order to be whole
_USUAL_NAMING = 300
_LEAST_FOR_A_TABLE, _LEAST_FOR_AN_ASIDE = 90, 450  # with fewer, it is only named
_MOST_FOR_A_SAMPLE = 300  # of a minor table that cannot be whole
_SMALLEST_TABLE = 20
_BUDGET_FOR_EACH_NAME = 10

_FEW_BYTES_A_TOKEN, _MOST_CHARS_A_TOKEN = 3.2, 5
_FOR_THE_DATA = 0.93  # of a text; the rest goes to the words that introduce its lines
_SMALL_TABLES_SHARE = 0.55
_TRIES = 4
_SURELY_TOO_MUCH, _TOLERANCE, _WELL_SPENT = 1.3, 1.1, 0.75
_SURELY_CHEAPER = 0.7
_CLEARLY_CHEAPER = 0.85  # a size is only a guess, so a table must be this much smaller to stand for the response
_SHORT_CURSOR = 40
_COLUMNS_OF_A_LIST = 12


def choose_automatically(outline: Outline, position: Position, plan: Plan, call: Call) -> Table:
    """The main table, with the rest of the response in the lines around it. All of it, if that fits."""
    if outline.is_record and not position.resume_call and (table := table_for_an_envelope(outline, plan, call)):
        return table
    most, writer = _room(plan), _writer(plan, call)
    limits = _limits(position, plan, call, writer)
    requested = requested_by(call)
    requested = replace(requested, every_field=True) if plan.every_field else requested
    whole = most if plan.every_field else min(most, _WHOLE_PAGE if limits.only_central else plan.whole_up_to)
    contents = contents_of(outline, position, limits, requested, writer, int(max(whole, AIM) / _SMALLEST_TABLE))
    if contents.has_matches and contents.outline.main and not plan.every_field:
        whole = min(whole, AIM)
    return _whole(contents, writer, call, whole) or _the_best_of(contents, writer, most)


def _room(plan: Plan) -> float:
    """The tokens that the profile's hard limits leave for tables."""
    limit = min(plan.max_bytes / _FEW_BYTES_A_TOKEN, plan.max_tokens or plan.max_bytes)
    return max(limit - _FRAME, limit / 2)


def _writer(plan: Plan, call: Call) -> Writer:
    want = want_of(call.want) if call.want and not call.wants_all else None
    return Writer(plan, call.redactor, want, max(min(MOST_NAMES, int(_room(plan) / _BUDGET_FOR_EACH_NAME)), 1))


def _limits(position: Position, plan: Plan, call: Call, writer: Writer) -> Limits:
    profile, pages_itself = plan.profile, position.resume_call is not None
    # One page of many pays for every further field again on the next, where a query has them all.
    is_one_of_many = call.holds and pages_itself and not position.is_whole
    return Limits(
        plan.max_rows,
        is_capped=profile.sets_max_rows or plan.every_field,
        chars=profile.max_chars if "max_chars" in profile.model_fields_set else NO_LIMIT,
        names=writer.most_names,
        skip=position.skip,
        folds=profile.fold is not False,
        describes=profile.overview is not False,
        looks_ahead=not pages_itself,  # such a tool comes to each row in its turn, and must not show it twice
        only_central=is_one_of_many and not plan.every_field and "whole_up_to" not in profile.model_fields_set,
    )


def _whole(contents: Contents, writer: Writer, call: Call, budget: float) -> Table | None:
    """Every row and field: as tables, or as the response came where that costs no more."""
    if not all(each.may_be_whole for each in contents.tables):
        return None
    plan, cost = writer.plan, sum(each.whole_cost for each in contents.tables)
    # Tables of many rows are nearly always far cheaper than their JSON, which then need not be written and measured.
    own = _as_it_came(contents, plan, call, most_tokens=min(budget, (cost + _FRAME) / _SURELY_CHEAPER))
    own_tokens = rough_count(own)
    has_own = bool(own) and _fits(own, own_tokens, budget, plan)
    cost = min(cost, own_tokens) if own else cost  # tables seldom cost more than their JSON, whatever their samples say
    if not has_own and (cost > _SURELY_TOO_MUCH * budget or not contents.is_complete):
        return None
    table, text = write_contents(contents, {each: each.whole for each in contents.tables}, writer)
    tokens = rough_count(text)
    fits = contents.is_complete and _fits(text, tokens, budget, plan)
    if not has_own:
        return table if fits else None
    # A long cursor or link to the next page is in the response already, and the last line would spell it again.
    cursor = contents.position.cursor or ""
    has_the_link = len(cursor) > _SHORT_CURSOR and cursor in own and not contents.position.caveat
    is_cheaper = tokens + rough_count(cursor * has_the_link) < _CLEARLY_CHEAPER * own_tokens
    if fits and (is_cheaper or table.positions):
        return table
    notes = (plan.words("masked"),) if contents.outline.is_masked else ()
    return replace(table, verbatim=own, tells_its_position=has_the_link, before=(), notes=notes, leaves_out=False)


def _fits(text: str, tokens: float, budget: float, plan: Plan) -> bool:
    return tokens <= budget and plan.fits(text + " x" * _FRAME)


def _as_it_came(contents: Contents, plan: Plan, call: Call, most_tokens: float) -> str:
    """The response as CSV or minified JSON. Empty where that is surely too long, or the profile asks for tables."""
    outline = contents.outline
    if outline.data is None or plan.query or plan.template or contents.position.resume_call or not contents.tables:
        return ""
    data = without_echoes(outline.data, call, plan.words)
    if data is outline.data and (plan.rows or not plan.has_default_format):
        return ""
    if outline.is_csv and data is outline.data:
        return _as_csv(data, plan) if rough_size(data) <= _MOST_CHARS_A_TOKEN * plan.max_bytes else ""
    return escape_json(dump_json(data)) if rough_size(data) <= _MOST_CHARS_A_TOKEN * most_tokens else ""


def _as_csv(rows: list[Any], plan: Plan) -> str:
    names = keys_of(rows)
    columns = [[escape(inline(cell)) for cell in without_missing(take(rows, name))] for name in names]
    return mark_as_data(lay_out("csv", list(map(escape, names)), columns), plan.own_lines)


def _the_best_of(contents: Contents, writer: Writer, most: float) -> Table:
    # Every field is owed its name. Where that alone takes much of the room, it must not crowd out the rows.
    naming = min(sum(each.naming_cost for each in contents.tables), 3 * MOST_NAMES)
    # Rows that match exactly are shown in full, and take no more than that needs.
    is_short = contents.has_matches and not any(each.matches.is_exact for each in contents.tables)
    budget = (_AIM_WITH_MATCHES if is_short else AIM) - _FRAME + max(naming - _USUAL_NAMING, 0)
    shares = _shares(min(most, budget) * _FOR_THE_DATA, contents.tables, most)
    aim, scale = max(sum(shares.values()), min(most, budget)), 1.0
    # The shares rest on sampled cells, so the text is measured, and tried again where it is far off.
    for _ in range(_TRIES):
        views = {each: _view_of(each, share, scale) for each, share in shares.items()}
        table, text = write_contents(contents, views, writer)
        size = rough_count(text)
        if size > aim * _TOLERANCE or not writer.plan.fits(text + " x" * _FRAME):
            scale *= min(aim / size, 0.93) if size > aim else 0.75
        else:
            break
    return table


def _shares(budget: float, tables: list[ScoredTable], most: float) -> dict[ScoredTable, float]:
    """Each table's tokens, by its claim. One that needs fewer leaves the rest to the others.

    Where a profile asks for so many rows, they get what they need beyond `budget`, up to `most` in all.
    """
    shares: dict[ScoredTable, float] = {}
    room = budget
    for each in sorted(tables, key=lambda each: each.whole_cost):  # a small one is worth far more whole than in pieces
        is_small = each.may_be_whole and budget - room + each.whole_cost <= budget * _SMALL_TABLES_SHARE
        if is_small and not (each.found and each.found.is_aside):
            shares[each] = each.whole_cost + (_SMALLEST_TABLE / 2 if each.found else 0)
            room -= shares[each]
    others = [each for each in tables if each not in shares]
    claims = sum(each.claim for each in others)
    for each in sorted(others, key=lambda each: each.need / each.claim):
        share = min(each.need, room * each.claim / claims)
        if not _is_only_named(each, share):
            is_a_sample = each.claim == MINOR_CLAIM and share < each.whole_cost
            shares[each] = min(share, _MOST_FOR_A_SAMPLE) if is_a_sample else share
            room -= shares[each]
        claims -= each.claim
    if tables and (main := tables[0]).limits.is_capped:
        shares[main] = max(shares[main], min(main.cost_of_the_cap(), shares[main] + room + most - budget))
    return shares


def _is_only_named(table: ScoredTable, share: float) -> bool:
    """Whether it is a lesser table that would be cut to too little."""
    if table.found is None or table.claim >= MAIN_CLAIM or table.matches.rows:
        return False
    if table.found.is_aside and table.claim == MINOR_CLAIM:
        return not table.may_be_whole or share < min(table.whole_cost, _LEAST_FOR_AN_ASIDE)
    return share < min(table.whole_cost, _LEAST_FOR_A_TABLE)


def _view_of(table: ScoredTable, share: float, scale: float) -> View:
    """The view for a share that is corrected by `scale`. A small table stays whole under a small correction."""
    is_small = share <= AIM * _SMALL_TABLES_SHARE and scale > _WELL_SPENT
    fits = table.whole_cost <= (share if is_small else share * scale)
    if fits and table.may_be_whole and not table.limits.only_central:
        return table.whole
    return table.view_within(share * scale)


def choose_rows(table: Table, extra: int, position: Position, plan: Plan, call: Call) -> Table:
    """Cuts a whitelist's table of all the rows down to the cap, for a call's `want` or a profile's overview.

    The last `extra` columns are extra fields, which are shown only where they match.
    """
    writer = _writer(plan, call)
    fields = [
        field_of(call.redactor.data(as_plain(cells)), FieldPath(keys=(column.name,)), column.name)
        for column, cells in zip(table.columns, table.values, strict=True)
    ]
    found = scored(
        None,
        fields,
        Limits(plan.max_rows, True, NO_LIMIT),
        want=writer.want and writer.want.knowing(column.name for column in table.columns),
    )
    whitelisted = len(fields) - extra
    shown = [each for each in found.fields if each.order < whitelisted or each.is_wanted]
    shown = [replace(each, is_epoch=False) for each in shown]  # a whitelist says itself what is to be converted
    matches, is_cut = found.matches, found.length > position.skip + plan.max_rows
    count = ROWS_BESIDE_MATCHES if matches.rows and is_cut else plan.max_rows
    leading = range(position.skip, min(position.skip + count, found.length))
    stats = found.overview.within(AIM * OVERVIEW_SHARE, shown, -math.inf) if plan.overview and is_cut else []
    looks_ahead = stats and position.resume_call is None and not plan.template and not matches.rows
    reasons = notable_rows(stats, shown, leading) if looks_ahead else {}
    first = matches.rows[: max(matches.good, ROWS_BESIDE_MATCHES)]
    rows = list(dict.fromkeys([*first, *leading[: plan.max_rows - len(reasons)], *sorted(reasons)]))[: plan.max_rows]
    kept = sorted(each.order for each in shown)
    has_no_match = writer.want and not matches.rows and not table.is_record
    no_match = [plan.words("names_match" if found.has_wanted_fields else "no_match")] if has_no_match else []
    table = replace(
        table,
        columns=[table.columns[at] for at in kept],
        values=[[table.values[at][row] for row in rows] for at in kept],
        notes=(*table.notes, *writer.matches(matches, found.length), *no_match, *writer.overview(stats, found.length)),
    )
    return writer.placed(table, View(rows, {}, reasons=reasons, skip=position.skip))


def later_page(fields: list[FoundField], chars: dict[str, int], plan: Plan, call: Call) -> Table:
    """Further rows, as many as fit `whole_up_to`, in the columns that `chars` names. With none, in the best few."""
    if not fields or not fields[0].values:
        return Table(is_automatic=True)
    writer, best_first = _writer(plan, call), ranked(fields)
    columns = {each: chars[each.field.name] for each in best_first if each.field.name in chars}
    columns = columns or dict.fromkeys(best_first[:_COLUMNS_OF_A_LIST], plan.max_chars)
    hidden = [each for each in best_first if each not in columns]
    notes = (*writer.opened(columns), *writer.naming("left_out", writer.names_of(hidden)))
    room = max(plan.whole_up_to, AIM) - _FRAME - rough_count("".join(notes))
    fitting = int(room / (1 + sum(each.cell_cost(limit) for each, limit in columns.items())))
    rows = range(min(max(fitting, 1), len(fields[0].values)))
    return replace(writer.table(View(list(rows), columns)), notes=notes)
