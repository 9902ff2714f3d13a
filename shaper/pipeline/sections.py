"""The text of some views of a response's parts: a section for each, and the account of the rest."""

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference.sharing import Part
from shaper.inference.tables import FoundTable
from shaper.inference.view import View
from shaper.paths.trails import path_text
from shaper.pipeline.parts import Parts
from shaper.render.draft import Table
from shaper.render.table import mark_as_data
from shaper.render.view import Writer
from shaper.values.inline import escape, scalar_text
from shaper.wording.words import masking_notice

_LONGEST_CURSOR = 500


class Written(Struct, frozen=True):
    table: Table  # for the later steps: the main section's, with all the other lines before it or in its notes
    text: str  # about what that will come to


class _Section(Struct, frozen=True):
    table: Table
    before: list[str]
    text: str
    after: list[str]
    is_cut: bool

    @property
    def lines(self) -> list[str]:
        return [*self.before, self.text, *self.after]


def write_parts(parts: Parts, views: dict[Part, View], writer: Writer, budget: float) -> Written:
    """The values come first and the main table last, next to the line that counts its rows."""
    shown = sorted((part for part in parts.all if part in views), key=lambda part: part.table is not None)
    sections = {part: _section(part, views[part], writer, budget, _is_titled(part, parts, writer)) for part in shown}
    main = next((part for part in shown if part.table is parts.main), None)
    others = [section for part, section in sections.items() if part is not main]
    lines = [line for section in others for line in section.lines]
    has_cut_rows = main is not None and len(views[main].leading) < main.rows
    cursors = [] if has_cut_rows else _cursor_lines(parts, writer)

    unshown = [table for table in parts.tables if not any(table is part.table for part in shown)]
    names = [name for table in unshown for name in _names_for(table, parts.main)]
    names += [name for part in shown if part.table is None for name in writer.account(views[part], budget)]
    account = writer.listed("not_shown", names if cursors else [*names, *(field.name for field in parts.cursors)])
    if parts.page.is_masked:
        account += masking_notice("".join(line for each in sections.values() for line in each.lines), writer.plan.words)

    own = sections[main] if main else _Section(Table(is_automatic=True), [], "", [], False)
    before, after = [*lines, *cursors, *own.before], own.after
    # A record leads its own tables, and a program may read JSON from the start of the text.
    if main is None or main.table is None or writer.plan.format == "json":
        before, after = [], [*after, *before]
    leaves_out = (
        any(table.rows for table in unshown)
        or any(view.hidden for view in views.values())
        or any(section.is_cut for section in others)
    )
    records = [section.table for section in others if section.table.is_record]
    values = [column for record in records for column in (*record.columns, *record.stated)]
    table = replace(
        own.table,
        before=tuple(before),
        notes=(*after, *account),
        leaves_out=leaves_out,
        stated=[*own.table.stated, *values],
    )
    return Written(table, "\n".join([*before, own.text, *table.notes]))


def _names_for(table: FoundTable, main: FoundTable | None) -> list[str]:
    """What names a table that is not shown."""
    if table is main and not table.rows:
        return []
    if main and main.is_inside(table):
        return [f"{table.name}[].*"]
    return [f"{name} ({len(table.rows)})" for name in map(path_text, table.zipped)] or [
        f"{table.name} ({len(table.rows)})"
    ]


def _is_titled(part: Part, parts: Parts, writer: Writer) -> bool:
    """Every table is, but a lone one that is the whole response or that the profile names."""
    if part.table is None:
        return False
    is_expected = part.table is parts.main and (writer.plan.rows is not None or not part.table.trail)
    return not is_expected or sum(each.table is not None for each in parts.all) > 1


def _cursor_lines(parts: Parts, writer: Writer) -> list[str]:
    """No line, for a tool that pages by itself. The cursor that the last line gives is not spelt twice."""
    position, words, lines = parts.page.position, writer.plan.words, []
    for field in () if position.resume_call else parts.cursors:
        value = scalar_text(field.values[0])
        text = words("below") if value == position.cursor else words.clip(writer.redactor.link(value), _LONGEST_CURSOR)
        lines.append(mark_as_data(escape(f"{field.name}: {text}"), writer.plan.own_lines))
    return lines


def _section(part: Part, view: View, writer: Writer, budget: float, is_titled: bool) -> _Section:
    table = writer.table(view, is_record=part.table is None)
    text, is_shortened = writer.text(table) if table.length else ("", False)
    is_cut = is_shortened or len(view.leading) < part.rows
    if part.table is None:
        return _Section(table, [], text, [], is_cut)
    title = [writer.title(part.table.name, len(view.leading), part.rows)] if is_titled else []
    wrappers = dict.fromkeys(name for field in part.fields for name in field.place.wrappers)
    standing_out = writer.standing_out(view.reasons)
    if_shrunk = dict.fromkeys(title, writer.title(part.table.name, part.rows, part.rows)) | dict.fromkeys(
        standing_out, ""
    )
    after = [
        *standing_out,
        *writer.in_brief(view.brief),
        *writer.overview(view.spreads, part.rows),
        *writer.listed("inside", list(wrappers)),
        *writer.listed("left_out", writer.account(view, 0 if part.limits.is_lean else budget)),
    ]
    if part.table.key and not part.table.trail:  # its keys are the response's own, so each is owed its name
        shown = {*view.leading, *view.standing_out}
        keys = [row[part.table.key] for index, row in enumerate(part.table.rows) if index not in shown]
        after += writer.listed("keys_not_shown", keys)
    return _Section(
        replace(table, if_shrunk=if_shrunk), [*title, *writer.constants(view, part.rows)], text, after, is_cut
    )
