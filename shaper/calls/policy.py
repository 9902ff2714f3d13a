"""Keeping `deny`, `mask` and masks true around a call: inside a hook, behind a proxy, and in what a model sends."""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.pipeline.held_result import HANDLE
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.forms import MASK
from shaper.redaction.personal import PERSONAL_MASK
from shaper.redaction.redactor import credentials_in_text
from shaper.values.names import name_key, names, words_of
from shaper.values.patterns import pattern
from shaper.wording.call import Arguments, Call

_NESTS = frozenset({dict, list, tuple})
_NUMBERED_MASK = pattern(r"\*\*\*#\d{9}")
_EMPHASIS = pattern(r"(?<!\S)\*\*\*\w[^*\n]*+\*\*\*")
_BARE_MASK = pattern(r"(?<!\*)\*\*\*(?!\*)")
_A_CREDENTIAL = "q7Zx9Kw2Rt5Yb8Nc3Vm6Hd4J"
_FOR_PEOPLE = names("message comment reply answer mail email issue ticket")
_SEARCHES = names("search grep")


class HookedCall(NamedTuple):
    tool: str
    plan: Plan


hooked_call: ContextVar[HookedCall | None] = ContextVar("hooked_call", default=None)
"""The call that a hook is making, where its plan withholds something."""


def withholding(profile: ProfileLike, deny: Sequence[str], mask: Sequence[str]) -> ProfileLike:
    """The profile with these keys and forms added to its own."""
    if not (deny or mask):
        return profile
    declared = plan_for(profile).profile
    return declared.replace(deny=[*declared.deny, *deny], mask=[*dict.fromkeys([*declared.mask, *mask])])


def in_force(plan: Plan) -> Plan:
    """The plan under the hook that is calling, if any. The hook sees only the text, and not what is held or queried."""
    hook = hooked_call.get()
    return plan if hook is None else _under(hook, plan)


@lru_cache(maxsize=1024)
def _under(hook: HookedCall, plan: Plan) -> Plan:
    is_the_tool_itself = name_key(plan.source) == name_key(hook.tool)
    if hook.plan.columns and is_the_tool_itself and not plan.profile.model_fields_set:
        return hook.plan
    outer = hook.plan.profile
    return plan_for(withholding(plan.profile, outer.deny, outer.mask)).labelled(plan.source)


def tools_read_by(tool: str, arguments: Arguments, *, is_reader: bool) -> list[str]:
    """The tools whose rows a call asks a shaper for, by a handle or a query. Either can rename any key."""
    want = arguments.get("want")
    if not (is_reader and "handle" in arguments) and not (isinstance(want, str) and Call(want=want).query):
        return []
    return [tool, *(found["tool"] or "" for text in _texts_in(dict(arguments)) for found in HANDLE.finditer(text))]


def masked_argument(tool: str, arguments: Arguments, *, is_for_a_file: bool = False) -> str | None:
    """The name of an argument that holds a mask, which would find nothing, or be saved in place of the value.

    Asterisks are the model's own text in a file that reached it with its credentials, in a message or a search that
    quotes a masked line, and as the whole of an argument such as `stars` or `replacement`.
    """
    words = words_of(tool)
    quotes = not _FOR_PEOPLE.isdisjoint(words[-1:]) or (not _SEARCHES.isdisjoint(words) and "replace" not in words)
    for name, value in arguments.items():
        if name == "want" or (type(value) is str and value == MASK and not _may_take_a_credential(name)):
            continue
        if has_mask(value, is_for_a_file or (quotes and type(value) is str and value != MASK)):
            return name
    return None


def _may_take_a_credential(name: str) -> bool:
    return is_credential_parameter(name) or words_of(name)[-1:] in (("value",), ("key",))


def has_mask(value: Any, owns_asterisks: bool = False) -> bool:
    if type(value) is not str:
        return type(value) in _NESTS and any(has_mask(text, owns_asterisks) for text in _texts_in(value))
    if "#" in value and (PERSONAL_MASK.search(value) or _NUMBERED_MASK.search(value)):
        return True
    return MASK in value and not owns_asterisks and (value == MASK or _has_mask_for_a_credential(value))


def _has_mask_for_a_credential(text: str) -> bool:
    """Markdown has asterisks too. They are a mask where a credential in their place would be masked."""
    return _A_CREDENTIAL in credentials_in_text(_BARE_MASK.sub(_A_CREDENTIAL, _EMPHASIS.sub("", text)))


def _texts_in(value: Any) -> Iterator[str]:
    nests, seen = [value], {id(value)}  # a function's argument may hold itself
    for nest in nests:
        for item in nest.values() if type(nest) is dict else nest:
            if type(item) is str:
                yield item
            elif type(item) in _NESTS and id(item) not in seen:
                seen.add(id(item))
                nests.append(item)
