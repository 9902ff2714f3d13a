"""Filling a request's templates with one call's arguments and variables."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from re import Match
from typing import Any

from shaper.api.query_text import (
    between_quotes,
    is_ambiguous,
    is_code,
    quotes_around,
    reads_well_blank,
    without_arguments,
)
from shaper.errors import CallStopped, Phrase
from shaper.profile.request import PLACEHOLDER, Param, arguments_in
from shaper.values.inline import scalar_text
from shaper.values.plain import dump_json, plain

Encoder = Callable[[str], str]


class Unfit(Exception):
    """Raised by an encoder for a text that cannot go where it is wanted. `phrase` says what could."""

    def __init__(self, phrase: str, **values: object) -> None:
        self.phrase, self.values = phrase, values

    def blaming(self, name: str) -> CallStopped:
        return CallStopped("bad_arguments", self.phrase, name=name, **self.values)


def read_variables(names: Iterable[str]) -> dict[str, str]:
    """Read at each call, so that a rotated key is picked up."""
    found = {name: os.environ.get(name, "").strip() for name in names}
    for name, value in found.items():
        if not value:
            raise CallStopped("credentials", "unset_variable", name=name)
    return found


@dataclass
class Filler:
    """Fills placeholders in one pass, so that an argument that holds `${NAME}` stays text."""

    arguments: Mapping[str, Any]
    environment: Mapping[str, str]
    params: Mapping[str, Param] = field(default_factory=dict)
    quote_escape: str | None = None
    is_write: bool = False
    is_odata: bool = False  # whose quotes are known: it is never prose, and a backslash in '...' is only itself

    def structure(self, template: Any, variable: Encoder = str) -> Any:
        """A table, a list or a text. None if it is left out, as is a table or list whose every entry is."""
        if isinstance(template, dict):
            pairs = ((key, self.structure(item, variable)) for key, item in template.items())
            return {key: item for key, item in pairs if item is not None} or (None if template else {})
        if isinstance(template, list):
            items = (self.structure(item, variable) for item in template)
            return [item for item in items if item is not None] or (None if template else [])
        if not isinstance(template, str) or "{" not in template:
            return template
        if (whole := PLACEHOLDER.fullmatch(template)) and (name := whole["argument"]):
            return _with_joins(self.arguments[name], self.params.get(name))
        return self.text(template, str, variable)

    def text(self, template: str, argument: Encoder = str, variable: Encoder = str) -> str | None:
        """None if it is left out, for want of an argument."""
        kept = self.kept(template)
        return None if kept is None else self.filled(kept, argument, variable, self.quotes_in(kept))

    def filled(self, template: str, argument: Encoder, variable: Encoder, quotes: Mapping[int, str]) -> str:
        def fill(place: Match[str]) -> str:
            if not (name := place["argument"]):
                return place["literal"] or variable(self.environment[place["variable"]])
            try:
                return argument(self._argument(name, quotes.get(place.start(), "")))
            except Unfit as unfit:
                raise unfit.blaming(name) from None

        return PLACEHOLDER.sub(fill, template)

    def kept(self, template: str) -> str | None:
        """The template without the parts whose arguments are absent. Stops a call that would lose more than those."""
        names = arguments_in(template) if "{" in template else []
        if not (absent := [name for name in names if self._is_absent(name, template)]):
            return template
        kept = without_arguments(absent, template, is_write=self.is_write)
        lost = [name for name in names if name not in (*absent, *arguments_in(kept)) and self._was_given(name)]
        if kept is not None and not lost:
            return kept or None
        needed = [name for name in absent if name in self.params]  # the first page's position may be blank
        if not needed or reads_well_blank(absent, template):
            return template
        if others := [name for name in lost if name in self.params]:
            raise CallStopped("bad_arguments", "argument_goes_with", name=needed[0], other=others[0])
        takes = Phrase(f"type_{self.params[needed[0]].type}")
        raise CallStopped("bad_arguments", "argument_missing", name=needed[0], takes=takes)

    @property
    def _knows_the_language(self) -> bool:
        return self.is_odata or self.quote_escape is not None

    def _is_absent(self, name: str, template: str) -> bool:
        """Beside other text, a blank for an optional argument is how a model leaves it out."""
        value, param = self.arguments[name], self.params.get(name)
        is_blank = value in ("", []) and param is not None and param.may_be_absent and template != f"{{{name}}}"
        return value is None or is_blank

    def _was_given(self, name: str) -> bool:
        return name not in self.params or self.arguments[name] != self.params[name].default

    def quotes_in(self, template: str) -> Mapping[int, str]:
        if self.quote_escape == "none" or ("'" not in template and '"' not in template):
            return {}
        is_prose = self.is_write and not self._knows_the_language and not is_code(template)
        return {} if is_prose else quotes_around(template, self.quote_escape)

    def _argument(self, name: str, quotes: str) -> str:
        value, param = self.arguments[name], self.params.get(name)
        if not isinstance(value, list) or any(isinstance(item, dict | list) for item in value):
            return self._quoted(as_text(_with_joins(value, param)), quotes)
        # Each item by itself, since the separator may be the template's own: '{names}' joined by ','.
        return ((param and param.join) or ",").join(self._quoted(as_text(item), quotes) for item in value)

    def _quoted(self, text: str, quotes: str) -> str:
        for mark in quotes:
            if not self._knows_the_language and is_ambiguous(text, mark):
                raise Unfit("takes_no_backslash")
            text = between_quotes(text, mark, self.quote_escape)
        return text


def as_text(value: Any) -> str:
    if type(value) is str or type(value) is int:
        return str(value)
    return dump_json(plain(value)) if isinstance(value, dict | list) else scalar_text(plain(value))


def _with_joins(value: Any, param: Param | None) -> Any:
    """An argument with each array that has a `join` as one text."""
    if param and param.join is not None and isinstance(value, list):
        return param.join.join(map(as_text, value)) if value else None
    if param and param.items and isinstance(value, list):
        return [_with_joins(item, param.items) for item in value]
    if param and param.properties and isinstance(value, dict):
        pairs = ((key, _with_joins(item, param.properties.get(key))) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None}
    return value
