"""What a call's arguments say of the columns that it wants."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from shaper.inference import vocabulary as known
from shaper.inference.fields import Field
from shaper.inference.worth import is_link
from shaper.values.names import squashed, words_of
from shaper.wording.call import Call

_NAME = re.compile(r"""[^\W\d][\w.]*|"([^"\n]{1,80})"|`([^`\n]{1,80})`|\[([^\]\n]{1,80})\]""")
_SELECTS_ALL = re.compile(r"\bselect\s+(?:\w+\.)?\*", re.IGNORECASE)
_LONGEST_ARGUMENT = 5000


class Steering(Struct, frozen=True):
    names: frozenset[str] = frozenset()  # every word of the arguments that could be a column's name, in lower case
    is_search: bool = False
    asks_for_all: bool = False

    def asks_for(self, field: Field) -> bool:
        keys = field.place.keys[:-1] if field.place.is_label else field.place.keys
        return (
            (self.asks_for_all and not field.place.is_derived)
            or field.name.lower() in self.names
            or (len(keys) == 1 and keys[0].lower() in self.names)
        )


def steering_of(call: Call) -> Steering:
    arguments = call.echo()
    names = {name.lower() for text in _texts(list(arguments.values())) for name in _names_in(text)}
    is_query = any(squashed(name) in known.SEARCH_ARGUMENTS and type(value) is str for name, value in arguments.items())
    selects_all = any(map(_SELECTS_ALL.search, _texts(list(arguments.values()))))
    return Steering(frozenset(names), is_query or "search" in words_of(call.tool or ""), selects_all)


def _texts(value: Any) -> Iterator[str]:
    """The texts inside an argument. The keys of a projection or a sort order are names too."""
    if type(value) is str:
        yield value[:_LONGEST_ARGUMENT]
    elif type(value) is list:
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from value
        yield from _texts(list(value.values()))


def _names_in(text: str) -> Iterator[str]:
    yield from (part.strip() for part in text.split(","))
    for match in _NAME.finditer(text):
        name = match[match.lastindex or 0]
        yield from (name, name.partition(".")[2])  # o.total, where o is a table's alias


def own_link(fields: list[Field]) -> Field | None:
    """The link to the thing that a row is about. One for people comes before one for programs."""
    links = [
        (known.OWN_LINKS.index(name), index)
        for index, field in enumerate(fields)
        if len(field.place.keys) == 1
        and (name := squashed(field.place.keys[0])) in known.OWN_LINKS
        and any(map(is_link, field.values[:5]))
    ]
    return fields[min(links)[1]] if links else None
