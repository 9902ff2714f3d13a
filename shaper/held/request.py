"""One read_result call: its arguments, and what every answer has."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from shaper.decoding.position import Position
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped, Phrase
from shaper.failures.failure import Verdict, failure_for
from shaper.held.tables import HeldResult, HeldTable, column_of
from shaper.pipeline.page import Page, Reading
from shaper.pipeline.result import Shaped, shown
from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.render.draft import Draft, Fitted, Notices, Table, fit_lines
from shaper.render.fit import fit
from shaper.render.notices import heading, label, reader_call
from shaper.values.inline import escape
from shaper.values.numbers import to_count, to_flag
from shaper.values.plain import dump_json
from shaper.wording.call import Call
from shaper.wording.words import Words


class ReadArguments(Struct, frozen=True):
    handle: str
    sql: str = ""
    path: str = ""
    search: str = ""
    offset: int = 0
    raw: bool = False

    @property
    def given(self) -> dict[str, Any]:
        """The arguments for the same call again."""
        return {name: value for name, value in asdict(self).items() if value}


def read_arguments(arguments: dict[str, Any]) -> ReadArguments:
    """Takes what a model sent. In strict mode it sends null, or an empty value, for an argument that it omits."""
    names, given = ReadArguments.__struct_fields__, {}
    for name, value in arguments.items():
        if name not in names:
            raise CallStopped("bad_arguments", "argument_unknown", name=name, known=", ".join(names))
        if value:
            given[name] = _converted(name, value)
    if not given.get("handle"):
        raise CallStopped("bad_arguments", "argument_missing", name="handle", takes=Phrase("type_string"))
    return ReadArguments(**given)


def _converted(name: str, value: Any) -> Any:
    if name not in ("offset", "raw"):
        return (" ".join(map(str, value)) if isinstance(value, list) else str(value)).strip()
    if (converted := to_count(value) if name == "offset" else to_flag(value)) is None:
        takes = Phrase("integer_from", least=0) if name == "offset" else "true, false"
        raise CallStopped("bad_arguments", "argument_wrong", name=name, takes=takes)
    return converted


_LONGEST_NAME = 200
_NUMBERED_MASK = re.compile(rf"{re.escape(MASK)}#\d")


class ReadRequest(Struct, frozen=True):
    """One call on one held result."""

    result: HeldResult
    asked: ReadArguments
    call: Call
    # Where it is answered in the tool's own call: the lines that the ordinary text would have had around its rows.
    own_heading: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        partial = self.result.held.partial
        return Verdict("success") if partial is None else Verdict("partial", failure_for("rejected", partial))

    @property
    def heading(self) -> tuple[str, ...]:
        if self.own_heading is not None:
            return self.own_heading
        plan = self.result.plan
        return (*heading(self.verdict, label(plan, self.call), plan, self.call), *self.result.held.around[0])

    def again(self, offset: int, **changes: Any) -> str:
        """The same call, from another offset."""
        return reader_call(self.call, self.asked.given, offset=offset, **changes)

    def check_offset(self, size: int) -> None:
        if self.asked.offset >= max(size, 1):
            takes = Phrase("integer_below", limit=max(size, 1))
            raise CallStopped("bad_arguments", "argument_wrong", name="offset", takes=takes)

    def masking(self, text: str) -> list[str]:
        """The line that says that credentials were masked, if this text has a held mask."""
        return [self.result.plan.words("masked")] if _NUMBERED_MASK.search(text) else []

    def table(self, table: Table, position: Position, matched: int, notes: Sequence[str] = ()) -> Shaped:
        """A table, whose rows come after `position.skip` others of `matched`."""
        notes = (*table.notes, *notes, *self.masking(dump_json(list(table.values))), *self.result.held.around[1])
        notices = Notices(notes, position, matched, reader=self.asked.given if self.asked.handle else None)
        draft = Draft(table, self.heading, notices)
        return self.of_draft(draft, Page([], position), self.result.plan)

    def columns(self, columns: dict[str, list[Any]], count: int, notes: Sequence[str]) -> Shaped:
        """Rows that were asked for, from the offset on, of `count` in all. Only the budget cuts them."""
        plan, named = self.result.plan, []
        for name in columns:
            named.append(column := column_of(plan.words.clip(name, _LONGEST_NAME), ()))
            column.max_chars = plan.max_bytes
        position = Position(count, count, skip=self.asked.offset)
        return self.table(Table(named, list(map(_with_blanks_apart, columns.values()))), position, count, notes)

    def of_draft(self, draft: Draft, page: Page, plan: Plan) -> Shaped:
        return shown(fit(draft, plan, self.call), draft, page, Reading(Reply(), self.verdict), plan)

    def text(self, write: Callable[[int], list[str]], size: int) -> Shaped:
        """The lines that `write` gives for the largest size that fits, up to `size`."""
        plan = self.result.plan
        text = fit_lines(lambda limit: "\n".join(write(limit)), min(size, plan.max_bytes), plan)
        is_cut = size > plan.max_bytes or text != "\n".join(write(size))
        draft = Draft(Table(), (), Notices((), Position(1), 1))
        reading = Reading(Reply(), self.verdict)
        return shown(Fitted(text, 1, (), is_cut), draft, Page([], Position(1)), reading, plan)


def _with_blanks_apart(values: list[Any]) -> list[Any]:
    """Spells empty text where a column has nulls too, or two groups would look the same."""
    return ['""' if value == "" else value for value in values] if None in values else values


def coverage(table: HeldTable, result: HeldResult, name: str = "") -> list[str]:
    """Says which rows an answer was made from: all of them, or only those that are held of more."""
    words, position = result.plan.words, result.position
    name, rows = words.listing([name or table.name], 1, 120), len(table.rows)
    is_main = table is result.main and not result.held.is_record
    if position.is_whole and result.held.partial is None:
        lines = [words("covers_all", count=rows, table=name)]
    else:
        has_total = is_main and (position.total or 0) > position.received
        more = words("has_more") if position.source_has_more else ""
        more = words("source_total", total=position.total) if has_total else more
        parts = [words("covers_held", count=rows, table=name), more, position.caveat, *_ways_on(position, words)]
        lines = [" ".join(filter(None, parts))]
    if is_main and rows < position.received:
        lines.append(words("filtered", removed=position.received - rows, received=position.received))
    return lines + lacking(result)


def _ways_on(position: Position, words: Words) -> Iterator[str]:
    """How to get the rows that the source has not sent."""
    if not position.source_has_more:
        return
    if position.all_pages_call:
        yield words("all_pages", call=position.all_pages_call)
    if position.next_call and position.next_call not in position.caveat:
        yield words("call", call=position.next_call)
    elif position.cursor and not position.next_call:
        yield words("cursor", next=escape(position.cursor))


def lacking(result: HeldResult) -> list[str]:
    """A line for each field whose lists the source sent only the start of."""
    words = result.plan.words
    return [
        words("items_unsent", name=words.listing([name], 1), count=sum(counts.values()))
        for name, counts in result.held.unsent.items()
    ]
