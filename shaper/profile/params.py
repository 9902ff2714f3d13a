"""A profile's [params]."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import FiniteFloat, model_validator

from shaper.errors import suggest
from shaper.profile.base import AnyCase, Section

ParamType = Literal["string", "integer", "number", "boolean", "date", "array", "object", "any"]

_TYPES_WITH_KEY = {
    "items": ("array",),
    "join": ("array",),
    "properties": ("object",),
    "required": ("object",),
    "minimum": ("integer", "number"),
    "maximum": ("integer", "number"),
}


class Param(Section):
    """One argument of the tool, or a part of one. It is required unless it has a default or is optional."""

    type: Annotated[ParamType, AnyCase] = "string"
    description: str = ""
    default: Any = None
    optional: bool = False
    enum: list[str | int | float] | None = None
    minimum: int | FiniteFloat | None = None
    maximum: int | FiniteFloat | None = None
    items: "Param | None" = Key(default=None, description="What each item of an array is; text by default.")
    join: str | None = Key(
        default=None, min_length=1, description="Sends an array as one text, with this between its items."
    )
    properties: "dict[str, Param] | None" = Key(default=None, description="An object's keys; any by default.")
    required: list[str] | None = Key(default=None, description="Makes an object's other properties optional.")
    secret: bool = Key(default=False, description="Never repeated in any text or log.")
    example: Any = Key(default=None, description="The value that `shaper check` shapes samples with.")

    @model_validator(mode="before")
    @classmethod
    def _required_is_no_flag(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and isinstance(keys.get("required"), bool):
            raise ValueError("required lists an object's properties; a parameter is required unless optional = true")
        return keys

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        for key, types in _TYPES_WITH_KEY.items():
            if self.type not in types and getattr(self, key) is not None:
                raise ValueError(f"{key} goes with type {' or '.join(types)}, not {self.type}")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("minimum is above maximum")
        if self.items and self.enum:
            raise ValueError("enum goes inside items")
        for name in self.required or ():
            if name not in (self.properties or {}):
                raise ValueError(f"required: no property {name!r}{suggest(name, self.properties or {})}")
        return self

    @property
    def is_required(self) -> bool:
        return self.default is None and not self.optional

    @property
    def may_be_absent(self) -> bool:
        return self.default is None and self.optional

    @property
    def item(self) -> "Param":
        """What each item of an array is. An `enum` on the array is its items'."""
        return self.items or Param(enum=self.enum)

    @property
    def members(self) -> "dict[str, Param]":
        """An object's properties, of which those that `required` leaves out are optional."""
        return {
            name: member
            if self.required is None or name in self.required
            else member.model_copy(update={"optional": True})
            for name, member in (self.properties or {}).items()
        }
