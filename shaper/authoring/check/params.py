"""Parameters that would go wrong only once a model calls the tool."""

from collections.abc import Iterator

from shaper.api.parameters import ToolArguments
from shaper.authoring.check.finding import Finding
from shaper.errors import CallStopped
from shaper.profile.model import Profile
from shaper.profile.request import arguments_in


def check_params(profile: Profile) -> Iterator[Finding]:
    if not profile.request:
        return
    sent = arguments_in(profile.request.templates)
    for name, param in profile.params.items():
        if name not in sent:
            yield Finding(f"params.{name}", f"is never sent, since the request has no {{{name}}}", "note")
        if param.default is not None:
            try:
                ToolArguments(Profile(params={name: param})).check({})
            except CallStopped as stop:
                yield Finding(f"params.{name}.default", f"does not fit: {stop.values['text']}")
