"""Filling a request's templates with one call's arguments and variables."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
from shaper.api.serialization import (
    UNDECLARED,
    Encoder,
    Encoders,
    Unfit,
    in_text,
    is_spread,
    json_value,
    members_of,
    refuse_taken,
)
from shaper.callers import CALLER, CALLER_HEADER, CALLER_ID, current_caller
from shaper.errors import CallStopped, Phrase
from shaper.profile.request import PLACEHOLDER, Param, arguments_in

ABSENT: Any = object()  # stands for what is left out, since None is sent as null

_AS_IT_IS = Encoders()


def read_variables(names: Iterable[str]) -> dict[str, str]:
    """Read at each call, so that a rotated key is picked up."""
    return {name: _from_the_caller(name) if name.startswith(CALLER) else _from_the_environment(name) for name in names}


def _from_the_environment(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise CallStopped("credentials", "unset_variable", name=name)
    return value


def _from_the_caller(name: str) -> str:
    caller, header = current_caller.get(), name.removeprefix(CALLER_HEADER)
    value = caller.id if name == CALLER_ID else (caller.headers.get(header.lower()) or "").strip()
    if not value:
        raise CallStopped("credentials", "no_caller" if name == CALLER_ID else "no_caller_header", name=header)
    if not value.isprintable() or value != value.strip():  # a header would lose the spaces, and so name another
        raise unfit_caller_value(name)
    return value


def unfit_caller_value(name: str) -> CallStopped:
    return CallStopped("credentials", "unfit_caller_value", name=name)


def sole_argument(template: Any) -> str | None:
    """The argument's name, where a template is that and nothing else. Its value then keeps its type."""
    whole = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return whole["argument"] if whole else None


@contextmanager
def blaming(template: Any) -> Iterator[None]:
    """Stops the call in the name of a template's arguments, if a value is unfit for it."""
    try:
        yield
    except Unfit as unfit:
        raise unfit.blaming(", ".join(arguments_in(template))) from None


@dataclass
class Filler:
    """Fills placeholders in one pass, so that an argument that holds `${NAME}` stays text."""

    arguments: Mapping[str, Any]
    environment: Mapping[str, str]
    params: Mapping[str, Param] = field(default_factory=dict)
    quote_escape: str | None = None
    is_write: bool = False
    is_odata: bool = False  # whose quotes are known: it is never prose, and a backslash in '...' is only itself
    unsent: list[str] = field(default_factory=list)  # arguments that were given, and are too empty to be written

    def param(self, name: str) -> Param:
        return self.params.get(name, UNDECLARED)

    def structure(self, template: Any, variable: Encoder = str) -> Any:
        """A table, a list or a text as JSON has it. A table or list whose every entry is ABSENT is so too."""
        if isinstance(template, dict):
            table = {}
            for key, value, param, source in self.entries(template, variable):
                with blaming(source):
                    table[key] = json_value(value, param)
            return table or (ABSENT if template else {})
        if isinstance(template, list):
            items = (self.structure(item, variable) for item in template)
            return [item for item in items if item is not ABSENT] or (ABSENT if template else [])
        if not isinstance(template, str) or "{" not in template:
            return ABSENT if template is None else template
        if name := sole_argument(template):
            with blaming(template):
                return json_value(self.arguments.get(name, ABSENT), self.param(name))
        if all(self.arguments.get(name, "") is None for name in arguments_in(template) or [""]):
            return None  # as where the day in "{day}T00:00Z" is cleared
        text = self.text(template, _AS_IT_IS, variable)
        return ABSENT if text is None else text

    def entries(
        self, table: Mapping[str, Any] | str, variable: Encoder = str, *, is_query: bool = False
    ) -> Iterator[tuple[str, Any, Param, Any]]:
        """The key, value, parameter and template of each entry that is sent. One object may stand for the table."""
        for key, template in table.items() if isinstance(table, Mapping) else [("", table)]:
            name = sole_argument(template)
            own = replace(self, is_odata=True) if key.startswith("$") and is_query else self  # as in $filter
            value = self.arguments.get(name, ABSENT) if name else own.structure(template, variable)
            param = self.param(name or "")
            if value is ABSENT:
                continue
            if name and param.join and value == []:
                self.unsent.append(name)
            elif isinstance(value, dict) and (is_spread(param) or template is table):
                with blaming(template):
                    members = members_of(value, param)
                    refuse_taken((member[0] for member in members), set() if template is table else {*table} - {key})
                yield from ((*member, template) for member in members)
            else:
                yield key, value, param, template

    def text(self, template: str, place: Encoders = _AS_IT_IS, variable: Encoder = str) -> str | None:
        """None if it is left out, for want of an argument."""
        kept = self._kept(template)
        return None if kept is None else self.filled(kept, place, variable, self.quotes_in(kept))

    def filled(self, template: str, place: Encoders, variable: Encoder, quotes: Mapping[int, str]) -> str:
        def fill(found: Match[str]) -> str:
            name = found["argument"] or found["variable"]
            is_the_callers = not found["literal"] and name.startswith(CALLER)  # which is text, as an argument is
            if not (found["argument"] or is_the_callers):
                return found["literal"] or variable(self.environment[name])
            value = self.environment[name] if is_the_callers else self.arguments.get(name)
            param, marks = self.param(name), quotes.get(found.start(), "")
            encode = place.encoder_for(param)
            quoting = (
                Encoders(lambda text: encode(self._quoted(text, marks)), place.encode_delimiter) if marks else place
            )
            try:
                return in_text(param.name or name, value, param, quoting)
            except Unfit as unfit:
                raise (unfit_caller_value(name) if is_the_callers else unfit.blaming(name)) from None

        return PLACEHOLDER.sub(fill, template)

    def _kept(self, template: str) -> str | None:
        """The template without the parts whose arguments are absent. Stops a call that would lose more than those."""
        names = arguments_in(template) if "{" in template else []
        if not (absent := [name for name in names if self._is_absent(name, template)]):
            return template
        kept = without_arguments(absent, template, is_write=self.is_write)
        lost = [name for name in names if name not in (*absent, *arguments_in(kept)) and self._was_given(name)]
        # A condition on the caller that went with an absent argument would open everybody's rows.
        if kept is not None and not lost and kept.count("${" + CALLER) == template.count("${" + CALLER):
            self.unsent += [name for name in absent if name in self.arguments]
            return kept or None
        needed = [name for name in absent if name in self.params]  # the first page's position may be blank
        if not needed or reads_well_blank(absent, template):
            return template
        if others := [name for name in lost if name in self.params]:
            raise CallStopped("bad_arguments", "argument_goes_with", name=needed[0], other=others[0])
        takes = Phrase(f"type_{self.params[needed[0]].type}")
        raise CallStopped("bad_arguments", "argument_missing", name=needed[0], takes=takes)

    def _is_absent(self, name: str, template: str) -> bool:
        """Beside other text a null has no form, and a blank for an optional argument is how a model leaves it out."""
        if name not in self.arguments:
            return True
        value = self.arguments[name]
        is_blank = value is None or (value in ("", []) and self.param(name).may_be_absent)
        return is_blank and template != f"{{{name}}}"

    def _was_given(self, name: str) -> bool:
        return name not in self.params or self.arguments[name] != self.params[name].default

    @property
    def _knows_the_language(self) -> bool:
        return self.is_odata or self.quote_escape is not None

    def quotes_in(self, template: str) -> Mapping[int, str]:
        if self.quote_escape == "none" or ("'" not in template and '"' not in template):
            return {}
        is_prose = self.is_write and not self._knows_the_language and not is_code(template)
        return {} if is_prose else quotes_around(template, self.quote_escape)

    def _quoted(self, text: str, quotes: str) -> str:
        for mark in quotes:
            if not self._knows_the_language and is_ambiguous(text, mark):
                raise Unfit("takes_no_backslash")
            text = between_quotes(text, mark, self.quote_escape)
        return text
