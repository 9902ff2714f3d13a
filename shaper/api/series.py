"""The pages of one search: how each is asked for, of the source by the tool, and of the tool by a model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from shaper.api.links import Links
from shaper.api.request import Outgoing, RequestTemplate
from shaper.errors import CallStopped, Phrase
from shaper.pipeline.page import Reading
from shaper.profile.plan import Plan
from shaper.profile.request import Paging, Param, arguments_in
from shaper.values.plain import plain
from shaper.wording.call import Call, arguments_text


class Place(NamedTuple):
    start: Any  # a page's number, a row's offset or a cursor
    per_page: int | None = None


class Series:
    def __init__(
        self, template: RequestTemplate, arguments: dict[str, Any], environment: dict[str, str], plan: Plan, call: Call
    ) -> None:
        paging, request = plan.profile.paging, plan.profile.request
        assert paging
        assert request
        self.paging: Paging = paging
        self._template, self._arguments, self._environment = template, arguments, environment
        self._plan, self._call = plan, call
        self.takes_a_size = bool(paging.size) or not {"max_rows", "per_page"}.isdisjoint(
            arguments_in(request.templates)
        )
        self.first = Place(paging.first_start)
        start = arguments[paging.argument]
        self.asked = Place(self.first.start if start in (None, "") else start, arguments.get("per_page"))
        self.skip: int = arguments["skip"] or 0
        for name, least in (("page", self.first.start), ("offset", self.first.start), ("skip", 0), ("per_page", 1)):
            if name in paging.arguments and arguments[name] is not None and arguments[name] < least:
                takes = Phrase("integer_from", least=least)
                raise CallStopped("bad_arguments", "argument_wrong", name=name, takes=takes)
        self._links = None
        if paging.style == "link":
            self._links = Links(self._built(self.first), template.secret_query_keys, list(call.redactor.secrets))

    def is_first(self, place: Place) -> bool:
        return bool(place.start == self.first.start)

    def size(self, place: Place) -> int:
        """The size that is asked of the source, which may give another."""
        return place.per_page or self.paging.page_size or self._plan.max_rows

    def request(self, place: Place) -> Outgoing:
        return self._links.follow(place.start, self._call) if self._links and place.start else self._built(place)

    def after(self, place: Place, reading: Reading) -> Place | None:
        """Where the next page would be. None where nothing leads there, or only back to this same page."""
        position = reading.page.position
        if self.paging.style == "page":
            return Place(place.start + 1, place.per_page if self.takes_a_size else None)
        if self.paging.style == "offset":
            return Place(place.start + position.received) if position.received else None
        cursor = self._links.cursor(reading, self._call, self.request(place)) if self._links else position.cursor
        return Place(cursor) if cursor and cursor != place.start else None

    def call_text(self, place: Place | None, **more: Any) -> str:
        """The call for a place, as a model should write it."""
        given, echoed = plain(self._call.arguments()), self._call.echo()
        declared: Mapping[str, Param] = self._plan.profile.params
        named = {
            name: given[name] if echoed[name] == given[name] else self._plan.words("same_value")
            for name in given
            if name in declared and given[name] != declared[name].default
        }
        named |= {self.paging.argument: place.start, "per_page": place.per_page} if place else {}
        named = {name: value for name, value in (named | more).items() if value is not None}
        return f"{self._call.tool}({arguments_text(named)})"

    def _built(self, place: Place) -> Outgoing:
        paging = {self.paging.argument: place.start, "max_rows": self.size(place)}
        paging |= {"per_page": self.size(place)} if self.paging.style == "page" else {}
        return self._template.build(self._arguments | paging, self._environment)
