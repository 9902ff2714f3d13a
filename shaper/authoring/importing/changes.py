"""What has changed in an operation between two imports, and whether an edited profile has followed.

Each profile is reduced to its contract: what it sends and where it finds the rows. Since a contract is read from a
profile's keys, it is the same for every kind of document, and an edited file has one too.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shaper.profile.folder import digest_of
from shaper.profile.request import arguments_in
from shaper.values.plain import as_object

# For example {"query status": "optional string: open | paid #a1b2c3", "paging.param": "page"}. A digest of the
# description follows the #.
Contract = dict[str, str]

_PLACES = {"query": "query", "headers": "header", "cookies": "cookie", "body": "body"}
_SETTINGS = {
    "": ("rows", "total", "next"),
    "request": ("base_url", "body_format"),
    "paging": ("style", "param", "size", "first"),
    "auth": ("type", "url", "scope"),
}
_DIGEST = re.compile(r" #[0-9a-f]{6}\Z")


class ContractChange(NamedTuple):
    place: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        before, after = _form(self.before), _form(self.after)
        if before is None or after is None:
            return f"{self.place} is removed" if after is None else f"{self.place} is added ({after})"
        if before == after:
            return f"the description of {self.place} has changed"
        return f"{self.place} has changed from ({before}) to ({after})"

    def is_missed_by(self, edited: Contract) -> bool:
        """Whether an edited profile still follows the older document. What it has its own form of is its own affair."""
        own, before, after = map(_form, (edited.get(self.place), self.before, self.after))
        if before == after:
            return False
        if own is None:
            return after is not None and after.startswith(("required ", "always "))
        return own == before or (after is None and self.place.partition(" ")[0] in _PLACES.values())


def changes_between(before: Contract, after: Contract) -> list[ContractChange]:
    """The members of an object that is added or removed go with it."""
    places = {place: None for place in before | after if before.get(place) != after.get(place)}
    whole = {place for place in places if place not in before or place not in after}
    return [
        ContractChange(place, before.get(place), after.get(place))
        for place in places
        if place.rpartition(" > ")[0] not in whole
    ]


def contract_of(keys: dict[str, Any]) -> Contract:
    """`keys` are those of one file, without its base's."""
    params, request = as_object(keys.get("params")), as_object(keys.get("request"))
    contract = {"the operation": _described("", as_object(keys.get("tool")))} if "url" in request else {}
    for number, name in enumerate(arguments_in(request.get("url")), 1):
        contract[f"path parameter {number}"] = f"{name}, {_signature(as_object(params.get(name)))}"
    for table, place in _PLACES.items():
        for name, template in _sent(request.get(table)):
            argument = next(iter(arguments_in(template)), None)
            if argument in params:
                contract.update(_parameter(f"{place} {name}".strip(), as_object(params[argument])))
            elif template is not False:
                contract[f"{place} {name}".strip()] = f"always {template}"
    for table, names in _SETTINGS.items():
        settings = as_object(keys.get(table)) if table else keys
        contract |= {f"{table}.{name}".lstrip("."): str(settings[name]) for name in names if name in settings}
    if str(keys.get("rows")).startswith("Envelope.Body"):  # a SOAP whitelist is the reply's schema, not a choice
        contract |= {f"reply {path}": "shown" for path in _paths(keys.get("fields"))}
    return contract


def likely_contract(edited: Contract, current: Contract) -> Contract:
    """What an edited profile was drafted with, where no record says.

    An optional parameter that it lacks was taken out by its user, unless it also sends one that the document lacks.
    """
    arguments = ("required ", "optional ")
    unknown = {place: form for place, form in edited.items() if place not in current and form.startswith(arguments)}
    new = arguments if unknown else ("required ",)
    return {place: form for place, form in current.items() if place in edited or not form.startswith(new)} | unknown


def _sent(template: Any, parent: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of a table with its name, or each argument of a text, such as an XML body."""
    if isinstance(template, dict):
        for key, value in template.items():
            name = parent + key.removesuffix("[]")
            yield from _sent(value, f"{name} > ") if isinstance(value, dict) else [(name, value)]
    else:
        yield from ((name, f"{{{name}}}") for name in arguments_in(template))


def _paths(fields: Any) -> Iterator[str]:
    for field in fields.values() if isinstance(fields, dict) else fields if isinstance(fields, list) else ():
        keys = field if isinstance(field, dict) else {"path": field}
        yield str(keys.get("path"))
        yield from (f"{keys.get('path')} > {inner}" for inner in _paths(keys.get("fields")))


def _parameter(place: str, param: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield place, _signature(param)
    while "items" in param:
        param = as_object(param["items"])
    for name, member in as_object(param.get("properties")).items():
        yield from _parameter(f"{place} > {name}", as_object(member))


def _signature(param: dict[str, Any]) -> str:
    need = "optional" if param.get("optional") or "default" in param else "required"
    return _described(f"{need} {_type(param)}", param)


def _type(param: dict[str, Any]) -> str:
    kind = f"array of {_type(as_object(param['items']))}" if "items" in param else str(param.get("type", "string"))
    choices = f": {' | '.join(map(str, param['enum']))}" if isinstance(param.get("enum"), list) else ""
    bounds = "".join(f", {key} {param[key]}" for key in ("minimum", "maximum") if key in param)
    return f"{kind}{choices}{bounds}{', or null' if param.get('nullable') else ''}"


def _described(form: str, table: dict[str, Any]) -> str:
    return f"{form} #{digest_of(str(table.get('description', '')))}"


def _form(value: str | None) -> str | None:
    return value and _DIGEST.sub("", value)
