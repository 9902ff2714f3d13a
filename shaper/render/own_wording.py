"""Filling in the wording that a profile gives."""

from shaper.profile.plan import Plan
from shaper.render.budget import NO_LIMIT
from shaper.render.formats import mark_as_data
from shaper.values.escape import escape
from shaper.values.inline import inline
from shaper.wording.call import Call
from shaper.wording.template import Template

ARGUMENT_CHARS = 200


def own_wording(template: Template | None, plan: Plan, call: Call, limit: int = NO_LIMIT, /, **own: str) -> str | None:
    """The profile's wording, filled in; or None where a placeholder has no value, so that the built-in is used."""
    if template is None:
        return None
    if not own.keys() >= set(template.names):
        limit = min(limit, ARGUMENT_CHARS)
        own = {name: escape(plan.words.clip(inline(value), limit)) for name, value in call.echo().items()} | own
    if template.names and not template.literals[0] and (first := template.names[0]) in own:
        own[first] = mark_as_data(own[first], plan.own_lines)
    return template.fill(own)
