"""The whitelist, as a profile declares it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PositiveInt, model_validator
from pydantic import Field as Key
from pydantic.json_schema import SkipJsonSchema

from shaper.paths.naming import column_names
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.base import AnyCase, Code, PathText, Section


def _by_name(fields: Any) -> Any:
    """Any way of writing a whitelist, as a table of column name to field."""
    if isinstance(fields, list | tuple):
        specs = [_spec(field) for field in fields]
        return dict(zip(column_names([_trail(spec) for spec in specs]), specs, strict=True))
    if isinstance(fields, dict):
        return {name: {"path": path_text([name])} | _spec(field) for name, field in fields.items()}
    return fields


def _spec(field: Any) -> dict[str, Any]:
    if isinstance(field, Field):
        return field.model_dump(by_alias=True, exclude_unset=True)
    return field if isinstance(field, dict) else {"path": field}


def _trail(spec: dict[str, Any]) -> Trail:
    path = spec.get("path")
    if not isinstance(path, str):
        return (getattr(path, "__name__", "value").strip("<>"),)
    compiled = compile_path(path)
    return compiled.heads[0] if compiled.heads else (path,)


class Field(Section):
    """One column: where its value is, and how it is shown."""

    path: PathText | SkipJsonSchema[Callable[[Any], Any]] = Key(
        default="@", description="JMESPath within the row; the column's name by default."
    )
    as_: Annotated[Literal["date", "datetime", "number", "money", "count", "text"] | None, AnyCase] = Key(
        default=None, alias="as"
    )
    unit: str | None = Key(default=None, description="A suffix; for money, a currency code or the path to one.")
    decimals: dict[str, Annotated[int, Key(ge=0, le=30)]] | None = Key(
        default=None, description="For money: the source's decimals by currency, where they are not ISO 4217's."
    )
    map: dict[Code, str] | None = Key(default=None, description="Codes and the words to show for them.")
    max_chars: PositiveInt | None = None
    max_items: PositiveInt | None = None
    optional: bool = Key(default=False, description="No notice when no row has this field.")
    fields: "Fields | None" = Key(default=None, description="Makes this a nested list with these columns.")
    total: PathText | None = Key(default=None, description="Path, within the row, to a nested list's total.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fields and any(field.fields for field in self.fields.values()):
            raise ValueError("lists nest one level deep")
        if self.fields and (self.as_ or self.map or self.unit):
            raise ValueError("a nested list takes no as, map or unit; put them on its fields")
        if self.total and not self.fields:
            raise ValueError("total belongs to a nested list, which needs fields")
        if self.decimals and self.as_ != "money":
            raise ValueError('decimals belongs to as = "money"')
        if self.as_ == "money" and self.unit:
            compile_path(self.unit)
        return self


Fields = Annotated[
    dict[str, Field],
    Key(min_length=1),
    BeforeValidator(_by_name, json_schema_input_type=list[str | Field] | dict[str, str | Literal[False] | Field]),
]
