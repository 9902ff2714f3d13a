"""The arguments of one read_result call."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from shaper.errors import CallStopped, Phrase
from shaper.values.numbers import to_count, to_flag


class Asked(Struct, frozen=True):
    handle: str
    sql: str = ""
    path: str = ""
    search: str = ""
    offset: int = 0
    raw: bool = False

    @property
    def given(self) -> dict[str, Any]:
        """The arguments for the same call again."""
        return {name: value for name, value in asdict(self).items() if value}


def asked_in(arguments: dict[str, Any]) -> Asked:
    """Takes what a model sent. In strict mode it sends null, or an empty value, for an argument that it omits."""
    names, given = Asked.__struct_fields__, {}
    for name, value in arguments.items():
        if name not in names:
            raise CallStopped("bad_arguments", "argument_unknown", name=name, known=", ".join(names))
        if value:
            given[name] = _converted(name, value)
    if not given.get("handle"):
        raise CallStopped("bad_arguments", "argument_missing", name="handle", takes=Phrase("type_string"))
    return Asked(**given)


def _converted(name: str, value: Any) -> Any:
    if name not in ("offset", "raw"):
        return (" ".join(map(str, value)) if isinstance(value, list) else str(value)).strip()
    if (converted := to_count(value) if name == "offset" else to_flag(value)) is None:
        takes = Phrase("integer_from", least=0) if name == "offset" else "true, false"
        raise CallStopped("bad_arguments", "argument_wrong", name=name, takes=takes)
    return converted
