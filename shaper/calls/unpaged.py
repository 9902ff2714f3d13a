"""A tool that takes an offset, a limit, a page or a cursor, and has no [paging]: its rows may not be all."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from shaper.decoding.embedded import json_in
from shaper.decoding.reply import Reply
from shaper.pipeline.page import Reading
from shaper.pipeline.shape import read
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.profile.request import Param, arguments_in
from shaper.values.names import names, squashed, words_of
from shaper.values.numbers import to_count
from shaper.values.plain import as_object
from shaper.wording.call import Call

Role = Literal["size", "page", "start"]

_ONLY_AS_NUMBERS = names("top take rows size count start from")  # as text, these may be a shoe's size or a date
_SMALLEST_CAP = 5  # rows; a page with fewer is not short because of a source's own limit


class PagingArgument(NamedTuple):
    name: str
    role: Role
    value: Any  # None where the source's default holds


@lru_cache(maxsize=4096)
def _role_of(name: str, is_number: bool) -> Role | None:
    from shaper.inference import vocabulary as known

    key = squashed(name.rpartition(".")[2])
    if key in _ONLY_AS_NUMBERS and not is_number:
        return None
    if key in (*known.SIZE_PARAMETERS, "maxrows"):
        return "size"
    if key in known.PAGE_PARAMETERS:
        return "page"
    starts = (*known.CURSOR_PARAMETERS, *known.AFTER_ROW_PARAMETERS, *known.OFFSET_PARAMETERS, *known.RANGE_STARTS)
    return "start" if key in (*starts, "nexttoken") or "cursor" in words_of(name) else None


def read_unpaged(reply: Reply, plan: Plan, call: Call) -> Reading:
    """Reads the reply of a tool that is not shaper's. Only of rows that are held would it be said that they are all."""
    reading = read(reply, plan, call)
    if not (call.holds or (call.want and call.query)) or reading.verdict.is_write:
        return reading
    return with_doubt_of_more(reading, paging_arguments(call.arguments()), plan)


def paging_arguments(arguments: Mapping[str, Any]) -> list[PagingArgument]:
    roles = ((name, _role_of(str(name), type(value) is int), value) for name, value in arguments.items())
    return [PagingArgument(name, role, value) for name, role, value in roles if role]


def may_be_one_of_pages(arguments: Mapping[str, Any], text: str) -> bool:
    """Whether the call asks for a later page, or its result has something beside its rows that may tell of more."""
    if not (paging := paging_arguments(arguments)):
        return False
    data = json_in(text)
    while type(data) is dict and len(data) == 1:
        [data] = data.values()
    is_only_rows = type(data) is list and list not in map(type, data)
    return not is_only_rows or any(map(_is_past_the_first, paging))


class PagingParameters:
    """What bears a name of paging in a profile's request: a parameter, the API's key for it, or a constant."""

    def __init__(self, profile: Profile) -> None:
        self._params = profile.params
        request = profile.request if not (profile.paging or profile.writes) else None
        found = [*self._in_tables(request.templates), *self._in_params(profile.params, ())] if request else []
        self._found = {each.name: each for each in found}.values()

    def values_in(self, arguments: Mapping[str, Any]) -> list[PagingArgument]:
        return [each._replace(value=_value_at(each.value, arguments)) for each in self._found]

    def _in_tables(self, template: Any) -> Iterator[PagingArgument]:
        items = (
            template.items() if isinstance(template, dict) else enumerate(template if type(template) is list else ())
        )
        for key, item in items:
            yield from self._in_tables(item)
            name = next(iter(arguments_in(item)), None) if isinstance(item, str) else None
            param = self._params.get(name or "")
            is_number = param.type == "integer" if param else name == "max_rows" or to_count(item) is not None
            if (param or is_number) and (role := _role_of(str(key), is_number)):
                yield PagingArgument(name if param and name else str(key), role, (name,) if name else item)

    def _in_params(self, params: Mapping[str, Param], path: tuple[str, ...]) -> Iterator[PagingArgument]:
        for name, param in params.items():
            yield from self._in_params(param.properties or {}, (*path, name))
            if role := _role_of(name, param.type == "integer"):
                yield PagingArgument(".".join((*path, name)), role, (*path, name))


def _value_at(source: Any, arguments: Any) -> Any:
    """`source` is an argument's path, or a constant."""
    if not isinstance(source, tuple):
        return source
    for key in source:
        arguments = as_object(arguments).get(key)
    return arguments


def with_doubt_of_more(reading: Reading, arguments: list[PagingArgument], plan: Plan) -> Reading:
    """Says that there may be more, unless the response shows that its rows are all."""
    page, position = reading.page, reading.page.position
    if not (arguments and reading.verdict.has_data and position.is_whole) or page.is_record or page.is_text:
        return reading
    size = next((to_count(each.value) for each in arguments if each.role == "size" and each.value), None)
    position = replace(position, is_later_page=any(map(_is_past_the_first, arguments)))
    is_short = position.received < min(size or 1, _SMALLEST_CAP)
    # A total that just fills the limit, or a later page, may count that page alone.
    is_counted = position.total is not None and position.received != size and not position.is_later_page
    if not (position.has_more is False or is_short or is_counted):
        named = plan.words.listing([each.name for each in arguments], 4)
        position = position.with_caveat(plan.words("may_be_more", names=named))
    return replace(reading, page=replace(page, position=position))


def _is_past_the_first(argument: PagingArgument) -> bool:
    if argument.role == "page":
        return (to_count(argument.value) or 0) > 1
    return argument.role == "start" and argument.value not in (None, "", 0, "0")
