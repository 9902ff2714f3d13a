"""Wording whose placeholders nothing fills, which shaping would quietly replace with its own."""

from collections.abc import Iterator

from shaper.authoring.check.finding import Finding
from shaper.errors import nearest
from shaper.profile.model import Profile
from shaper.wording.words import COUNTS, Template

_BUILT_IN = {"label": {"source", "time"}, "empty": {"shown", "received", "total"}, "more": COUNTS, "done": set()}


def check_placeholders(profile: Profile) -> Iterator[Finding]:
    arguments = {*profile.params, *(profile.paging.arguments if profile.paging else ())}
    # Without both rows and fields, the total and the cursor may be found in the data.
    undeclared = {key for key in ("total", "next") if profile.rows and profile.whitelist and not getattr(profile, key)}
    for key, built_in in _BUILT_IN.items():
        for name in dict.fromkeys(Template(getattr(profile, key) or "").names):
            param = profile.params.get(name)
            if name in arguments:
                if param and param.example is None and param.default is None:
                    yield Finding(key, f"{{{name}}} is untested; give params.{name} an example", "note")
            elif key == "more" and name in undeclared:
                yield Finding(key, f"nothing fills {{{name}}}; set {name}, the path to it")
            elif name not in built_in:
                near = nearest(name, sorted({*arguments, *built_in}))
                fix = f"did you mean {{{near}}}?" if near else f"if it is an argument, declare [params.{name}]"
                yield Finding(key, f"nothing fills {{{name}}}; {fix}")
