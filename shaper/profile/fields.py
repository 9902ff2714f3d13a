"""The whitelist: as a profile declares it, and compiled into functions that read and convert a whole column."""

from collections.abc import Callable, Mapping
from datetime import tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PositiveInt, model_validator
from pydantic import Field as Key
from pydantic.json_schema import SkipJsonSchema

from shaper.errors import call_profile_code
from shaper.paths.evaluate import ColumnGetter
from shaper.paths.functions import Getter
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, column_names, path_text
from shaper.profile.base import AnyCase, Code, PathText, Section
from shaper.values.dates import format_moment
from shaper.values.identifiers import is_reference_name
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank, to_count, to_number
from shaper.values.plain import as_list, plain, shallow
from shaper.values.quantities import DECIMALS, format_money, with_currency
from shaper.values.richtext import to_text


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


# Takes a plain value and its row; None means that the value will not convert.
Conversion = Callable[[Any, Any], Any]


class Nested(list[Any]):
    """The rows of a nested list, and how many more its source says there are."""

    unsent = 0


class Column:
    """One column. `path` is None where a callable gives the value."""

    def __init__(self, name: str, source: str | Getter) -> None:
        self.name = name
        self.read: ColumnGetter
        self.path: Path | None = None
        if isinstance(source, str):
            self.path = compile_path(source)
            self.path_text, self.read, self.reads = source, self.path.column, list(self.path.reads)
        else:
            self.path_text, self.reads = f"{getattr(source, '__name__', 'callable')}()", [()]
            self.read = lambda rows: [call_profile_code(source, row) for row in rows]
        self.compared = self.read  # the same values, but money keeps its currency even where a cell does not show it
        self.is_numeric = False
        self.max_chars: int | None = None
        self.max_items: int | None = None
        self.optional = False
        self.inner: list[Column] = []
        self.identifies = is_reference_name(name) or is_reference_name(self.path_text)

    @property
    def is_plain(self) -> bool:
        """Whether it shows what its path finds, with no conversion."""
        return self.path is not None and self.read is self.path.column


def compile_columns(fields: Mapping[str, Field], zone: tzinfo | None) -> list[Column]:
    return [_compile(name, field, zone) for name, field in fields.items()]


def _compile(name: str, field: Field, zone: tzinfo | None) -> Column:
    column = Column(name, field.path)
    column.max_chars, column.max_items, column.optional = field.max_chars, field.max_items, field.optional
    column.is_numeric = field.as_ in ("number", "money")
    read = column.read
    column.read = column.compared = _converted(read, _conversions(column, field, zone))
    if field.as_ == "money":
        column.compared = _converted(read, [_money(with_currency, column, field)])
    return column


def _converted(read: ColumnGetter, steps: list[Conversion]) -> ColumnGetter:
    def converted(rows: list[Any]) -> list[Any]:
        values = read(rows)
        for step in steps:
            values = list(map(step, values, rows))
        return values

    return converted if steps else read


def _conversions(column: Column, field: Field, zone: tzinfo | None) -> list[Conversion]:
    if field.fields:
        return [_nested(column, compile_columns(field.fields, zone), field.total)]
    steps: list[Conversion] = []
    match field.as_:
        case "date" | "datetime":
            steps.append(_each(lambda value, _: format_moment(value, zone, date_only=field.as_ == "date")))
        case "number":
            steps.append(_each(lambda value, _: to_number(value)))
        case "money":
            steps.append(_money(format_money, column, field))
        case "count":
            steps.append(lambda value, _: _count(value))
        case "text":
            steps.append(lambda value, _: whole if (text := to_text(whole := plain(value))) is None else text)
    if codes := field.map:
        steps.append(_each(lambda value, _: codes.get(scalar_text(value))))
    if field.unit and field.as_ != "money":
        steps.append(_each(lambda v, _: None if to_number(v) is None else f"{scalar_text(v)} {field.unit}"))
    return steps


def _each(convert: Conversion) -> Conversion:
    """Applies `convert` to a value or to each item of a list, keeping what will not convert."""

    def apply(value: Any, row: Any) -> Any:
        value = value if type(value) is str else plain(value)
        if type(value) is list:
            return [apply(item, row) for item in value]
        converted = None if is_blank(value) or type(value) is dict else convert(value, row)
        return value if converted is None else converted

    return apply


def _count(value: Any) -> Any:
    value = shallow(value)
    return len(value) if type(value) is not str and hasattr(value, "__len__") else value


def _money(write: Callable[[Any, Any, Mapping[str, int]], str | None], column: Column, field: Field) -> Conversion:
    decimals = DECIMALS | {code.upper(): count for code, count in (field.decimals or {}).items()}
    currency = _currency(column, field.unit, decimals)
    return _each(lambda value, row: write(value, shallow(currency(row)), decimals))


def _currency(column: Column, unit: str | None, decimals: Mapping[str, int]) -> Getter:
    if unit and unit.upper() in decimals:
        return lambda _: unit
    beside: Trail = column.path.keys[:-1] if column.path and column.path.keys else ()
    path = compile_path(unit or f"{path_text((*beside, 'currency'))} || currency")
    column.reads += path.reads
    return path.get


def _nested(column: Column, inner: list[Column], total: str | None) -> Conversion:
    column.inner = inner
    names = [each.name for each in inner]
    total_path = compile_path(total) if total else None
    if column.path and column.path.heads:
        heads = column.path.heads
        column.reads = [trail for trail in column.reads if trail not in heads]
        column.reads += [(*head, Wildcard.ITEMS, *trail) for head in heads for each in inner for trail in each.reads]
    column.reads += total_path.reads if total_path else []

    def convert(value: Any, row: Any) -> Nested:
        items = as_list(value)
        if items is None:
            items = [] if is_blank(value) else [value]
        cells = zip(*(each.read(items) for each in inner), strict=True)
        nested = Nested(dict(zip(names, map(plain, line), strict=True)) for line in cells)
        if total_path:
            nested.unsent = max((to_count(total_path.get(row)) or 0) - len(nested), 0)
        return nested

    return convert
