"""An outlined response as the scored tables that share a text, and their sections in that text."""

from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.inference import vocabulary as known
from shaper.inference.fields import FieldPath, FoundField, fields_at, fields_of, named
from shaper.inference.names import NameTree, keys_of_table
from shaper.inference.nesting import only_wraps, without_moved
from shaper.inference.outline import Outline
from shaper.inference.ranking import Requested, ranked, with_wanted_first
from shaper.inference.tables import FoundTable
from shaper.inference.views import Limits, ScoredTable, View
from shaper.inference.want import Matches, Want
from shaper.inference.writer import Writer
from shaper.paths.trails import Trail, Wildcard
from shaper.profile.fields import Column
from shaper.render.draft import NO_LIMIT, Table
from shaper.render.notices import standing_out_line
from shaper.render.table import mark_as_data
from shaper.tokens import rough_size
from shaper.values.inline import escape, scalar_text
from shaper.values.names import squashed, words_of
from shaper.wording.words import masking_notice

# The claims on the budget of the main table, a table of like size, any other, and the values beside them.
MAIN_CLAIM, PEER_CLAIM, MINOR_CLAIM, VALUES_CLAIM = 6.0, 4.0, 1.0, 1.5
NAMED_CLAIM = 24.0  # of a table that the call's want names

_LIKE_SIZE = 0.25
_WIDEST_LONE_ROW = 8
_LONGEST_CURSOR = 500
_CURSOR_NAMES = frozenset({*known.CURSORS, *known.CURSOR_PARAMETERS})


class Contents(Struct, frozen=True):
    outline: Outline
    position: Position
    tables: list[ScoredTable]  # the main table first, and the values last
    cursors: list[FoundField]  # the values that could lead to the next page, and so past the rows that are cut here
    is_complete: bool  # every table that has rows is among the scored ones

    @property
    def has_matches(self) -> bool:
        """Whether the call's want is met by some rows, or by values beside the tables alone."""
        wanted = [each for each in self.tables if each.has_wanted_fields]
        return any(each.matches.rows for each in wanted) or (bool(wanted) and not any(each.found for each in wanted))


def contents_of(
    outline: Outline, position: Position, limits: Limits, requested: Requested, writer: Writer, most_tables: int
) -> Contents:
    """`limits` are those of the main table."""
    main, want = outline.main, writer.want
    found = [table for table in outline.tables if table.rows]
    if main and writer.plan.rows:  # the profile says which list is wanted, so the others are only named
        found = [table for table in found if table is main or table.is_inside(main)]
    values: list[FoundField] = []
    cursors: list[FoundField] = []
    paths = (_path_of(trail, is_header=trail in outline.headers) for trail, _ in outline.values)
    for field in named(chain.from_iterable(map(fields_at, ([value] for _, value in outline.values), paths))):
        (cursors if main and _is_cursor(field, position.cursor) else values).append(field)
    fields = [fields_of(without_moved(table)) for table in found[:most_tables]]
    if want:
        want = want.knowing(
            [*(table.name for table in found), *(each.name for each in chain(values, cursors, *fields))]
        )
    of_others = replace(limits, skip=0, looks_ahead=True, only_central=False)
    tables = [
        scored(table, own, limits if table is main else of_others, claim, requested, want)
        for table, own, claim in zip(found, fields, _claims(found[:most_tables]), strict=False)
    ]
    is_complete = len(tables) == len(found)
    if values:
        claim, requested = (VALUES_CLAIM, replace(requested, every_field=False)) if main else (MAIN_CLAIM, requested)
        tables.append(scored(None, values, replace(of_others, chars=NO_LIMIT), claim, requested, want))
    return Contents(outline, position, tables, cursors, is_complete)


def scored(
    found: FoundTable | None,
    fields: list[FoundField],
    limits: Limits,
    claim: float = MAIN_CLAIM,
    requested: Requested | None = None,
    want: Want | None = None,
) -> ScoredTable:
    length = len(found.rows) if found else len(fields[0].values)
    best_first = ranked(fields, found.labels if found else (), requested)
    if want is None:
        return ScoredTable(found, best_first, length, limits, claim)
    matches = want.matches([each.field.values for each in best_first])
    best_first = with_wanted_first(best_first, want, [best_first[at] for at in matches.columns])
    if found and want.words_in_name(found.name):
        claim = NAMED_CLAIM
    elif matches.rows or any(each.is_wanted for each in best_first):
        claim = max(claim, PEER_CLAIM)
    return ScoredTable(found, best_first, length, limits, claim, matches if found or length > 1 else Matches())


def _claims(tables: list[FoundTable]) -> list[float]:
    """The first table is the main one."""
    sizes = [
        rough_size(without_moved(replace(table, rows=table.rows[:3]))) * max(len(table.rows) / 3, 1)
        if not (table.is_aside or (table.moved and only_wraps(table)))
        else 0
        for table in tables
    ]
    like_size = _LIKE_SIZE * max(sizes, default=0)
    return [MAIN_CLAIM, *(PEER_CLAIM if size > like_size else MINOR_CLAIM for size in sizes[1:])][: len(tables)]


def _path_of(trail: Trail, *, is_header: bool) -> FieldPath:
    path = FieldPath(is_metadata=is_header)
    for step in trail:
        assert not isinstance(step, Wildcard)
        path = path.under(step, step) if isinstance(step, str) else path.as_a_list().under(step)
    return path


def _is_cursor(field: FoundField, cursor: str | None) -> bool:
    value, words = field.values[0], words_of(field.name)
    if type(value) is int:
        return str(value) == cursor and "next" in words
    is_named_so = any(squashed(key) in _CURSOR_NAMES for key in field.path.keys) or known.CURSOR_WORDS & set(words)
    return type(value) is str and bool(value) and (value == cursor or bool(is_named_so))


class _WrittenView(Struct, frozen=True):
    table: Table
    before: list[str] = []
    text: str = ""
    after: list[str] = []
    is_cut: bool = False

    @property
    def lines(self) -> list[str]:
        return [*self.before, self.text, *self.after]

    @property
    def record_columns(self) -> list[Column]:
        return [*self.table.columns, *self.table.stated] if self.table.is_record else []


def write_contents(contents: Contents, views: dict[ScoredTable, View], writer: Writer) -> tuple[Table, str]:
    """The main table with all the other lines around it, and about what its text will come to.

    The values come first and the main table last, next to the line that counts its rows.
    """
    shown = sorted((each for each in contents.tables if each in views), key=lambda each: each.found is not None)
    main = next((each for each in shown if each.found is contents.outline.main), None)
    own = _written(main, views[main], contents, writer) if main else _WrittenView(Table(is_automatic=True))
    others = [_written(each, views[each], contents, writer) for each in shown if each is not main]
    other_lines = [line for each in others for line in each.lines]

    has_cut_rows = main is not None and len(views[main].rows) < main.length
    cursors = [] if has_cut_rows else _cursor_lines(contents, writer)
    unshown = _unshown(contents, views, writer)
    leaves_out = bool(unshown.size) or any(each.is_cut for each in others) or any(map(_leaves_out, views.values()))
    for field in () if cursors else contents.cursors:
        unshown.add_field(field)

    before, after = [*other_lines, *cursors, *own.before], own.after
    # A record leads its own tables, and a program may read JSON from the start of the text.
    if main is None or main.found is None or writer.plan.format == "json":
        before, after = [], [*after, *before]
    notes = (*after, *writer.naming("not_shown", unshown), *_closing_lines(contents, own.lines + other_lines, writer))
    stated = [*own.table.stated, *chain.from_iterable(each.record_columns for each in others)]
    table = replace(own.table, before=tuple(before), notes=notes, leaves_out=leaves_out, stated=stated)
    return table, "\n".join([*before, own.text, *notes])


def _closing_lines(contents: Contents, written: list[str], writer: Writer) -> list[str]:
    """That no row matches the call's want, and that something is masked."""
    lines = []
    if writer.want and contents.outline.main and not any(each.matches.rows for each in contents.tables):
        is_met = any(each.has_wanted_fields or each.claim == NAMED_CLAIM for each in contents.tables)
        lines.append(writer.plan.words("names_match" if is_met else "no_match"))
    if contents.outline.is_masked:
        lines += masking_notice("".join(written), writer.plan.words)
    return lines


def _leaves_out(view: View) -> bool:
    return bool(view.hidden) or any(stats.of not in view.columns for stats in view.stats)


def _written(each: ScoredTable, view: View, contents: Contents, writer: Writer) -> _WrittenView:
    found = each.found
    table = writer.table(view, is_record=found is None or (each.length == 1 and len(view.columns) > _WIDEST_LONE_ROW))
    text, is_shortened = writer.text(table) if table.length else ("", False)
    is_cut = is_shortened or len(view.rows) < each.length
    if found is None:
        return _WrittenView(table, [], text, writer.opened(view.columns), is_cut)
    before = [*writer.matches(each.matches, each.length), *writer.constants(view, each.length)]
    is_main = found is contents.outline.main
    is_expected = is_main and (writer.plan.rows is not None or not found.trail)
    if not is_expected or sum(other.found is not None for other in contents.tables) > 1:
        # The last line counts the main table's rows, once it is known how many fit.
        before.insert(0, writer.title(found.name, each.length, each.length if is_main else len(view.rows)))
    after = [
        *([] if is_main else standing_out_line(table, table.length, writer.plan.words)),
        *writer.overview(view.stats, each.length),
        *writer.opened([*view.columns, *view.constants]),
        *writer.naming("left_out", writer.names_of(view.hidden)),
    ]
    shown = set(view.rows)
    after += writer.listing("keys_not_shown", [key for at, key in enumerate(each.top_level_keys) if at not in shown])
    return _WrittenView(table, before, text, after, is_cut)


def _unshown(contents: Contents, views: dict[ScoredTable, View], writer: Writer) -> NameTree:
    """The values and the tables that no view shows."""
    values = next((view for each, view in views.items() if each.found is None), None)
    names, main = writer.names_of(values.hidden if values else ()), contents.outline.main
    shown = {id(each.found) for each in views}
    for found in contents.outline.tables:
        if id(found) in shown or (found is main and not found.rows):
            continue
        keys = keys_of_table(found.trail)
        is_around_the_rows = main is not None and main.is_inside(found)
        names.add(keys, [len(keys)], "" if is_around_the_rows else str(len(found.rows)))
        has_room = names.size < writer.most_names
        fields = fields_of(without_moved(found)) if has_room else []
        for field in (field for field in fields if field.path.keys):
            names.add_field(field, under=keys)
    return names


def _cursor_lines(contents: Contents, writer: Writer) -> list[str]:
    """No line, for a tool that pages by itself. The cursor that the last line gives is not spelt twice."""
    position, words, lines = contents.position, writer.plan.words, []
    for field in () if position.resume_call else contents.cursors:
        value = scalar_text(field.values[0])
        text = words("below") if value == position.cursor else words.clip(writer.redactor.link(value), _LONGEST_CURSOR)
        lines.append(mark_as_data(escape(f"{field.name}: {text}"), writer.plan.own_lines))
    return lines
