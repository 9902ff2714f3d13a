"""What a query names, and what it does with each name, read from DuckDB's syntax tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from shaper.errors import CallStopped
from shaper.held.sql import functions
from shaper.held.sql.engine import QueryRefused

Node = dict[str, Any]
Name = tuple[str, ...]  # the parts between its dots
Span = tuple[int, int]  # in the query's UTF-8 bytes

_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_EQUALITIES |= {"COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}
_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
MONTH = re.compile(r"\d{4}-\d\d", re.ASCII)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)


class Use(Enum):
    """What a query does with a column."""

    SHOWN = auto()  # passes it on, or matches it with another
    GROUPED = auto()
    BLANK = auto()  # compares it with ''
    SPELT = auto()  # needs it as the source spelt it, if that was text
    TEXT = auto()  # needs text, whatever it is
    VALUE = auto()  # orders it, or computes with it
    TIME = auto()  # needs a date or a time

    @property
    def computes(self) -> bool:
        return self in (Use.VALUE, Use.TIME)


class TableName(NamedTuple):
    name: Name
    alias: str


class Mention(NamedTuple):
    """One place where a query names a column."""

    name: Name
    use: Use
    scope: tuple[TableName, ...]  # the tables of its own FROM
    span: Span | None = None
    wants_list: bool = False
    literals: tuple[tuple[Span, str], ...] = ()  # the texts that it is compared with
    aggregate: str = ""  # sum, min or max, where it is the argument of one
    is_interpolated: bool = False


@dataclass
class Syntax:
    """All names but a mention's and a table's are in lower case."""

    tables: list[TableName] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    inner_fields: list[tuple[str, Use]] = field(default_factory=list)  # as `qty` in lines[1].qty
    matches: list[tuple[Mention, Mention]] = field(default_factory=list)  # columns that are joined
    relations: set[str] = field(default_factory=set)  # the names of its own subqueries
    aliases: dict[str, Mention | None] = field(default_factory=dict)  # each with the column that it stands for
    outputs: list[Mention | None] = field(default_factory=list)  # the same for each item of the outermost SELECT
    reads_all: bool = False
    computes_all: bool = False
    counts_rows: bool = False
    lacks_from: bool = False  # it needs rows, and does not say whose

    @property
    def held_tables(self) -> list[Name]:
        return list(dict.fromkeys(table.name for table in self.tables if not self.is_own(table.name)))

    def is_own(self, table: Name) -> bool:
        """Whether the query itself gives a table this name."""
        return len(table) == 1 and table[0].lower() in self.relations


def read_syntax(tree: Node) -> Syntax:
    """Raises unless the tree is one SELECT that reaches for nothing but tables."""
    if tree["error"] and tree["error_type"] == "parser":
        raise QueryRefused(tree["error_message"])
    if tree["error"] or len(tree["statements"]) != 1:
        raise CallStopped("bad_arguments", "sql_one_select")
    syntax, node = Syntax(), tree["statements"][0]["node"]
    walk = _Walk(syntax, ())
    walk.visit(node, Use.SHOWN)
    if not any(item["class"] == "STAR" for item in node.get("select_list", ())):
        syntax.outputs = list(map(walk.within(node).origin, node.get("select_list", ())))
    names_columns = any(mention.name[0].lower() not in functions.GIVE_TIME for mention in syntax.mentions)
    is_bare = node.get("from_table", {}).get("type") == "EMPTY" and not (syntax.tables or syntax.relations)
    syntax.lacks_from = is_bare and (names_columns or syntax.counts_rows or syntax.reads_all)
    return syntax


class _Walk(NamedTuple):
    """Visits every node. A column has the use that its parent gives it, and VALUE where nothing says otherwise."""

    syntax: Syntax
    scope: tuple[TableName, ...]

    def within(self, select: Node) -> "_Walk":
        return _Walk(self.syntax, tuple(_tables_in(select.get("from_table"))))

    def visit(self, node: Any, use: Use = Use.VALUE) -> None:
        if type(node) is list:
            for item in node:
                self.visit(item, use)
        elif type(node) is dict:
            self._define(node)
            kind = node.get("class") or node.get("type")
            if type(kind) is str and kind.endswith("_NODE") and kind not in _QUERIES:  # a DELETE inside a WITH
                raise CallStopped("bad_arguments", "sql_one_select")
            visited = _VISITS[kind](self, node, use) if type(kind) is str and kind in _VISITS else ()
            for key, child in node.items():
                if type(child) in (dict, list) and child and key not in visited and key != "cte_map":
                    self.visit(child)

    def origin(self, node: Node) -> Mention | None:
        """The column whose own values an expression gives, as `max(due)` does."""
        if node["class"] == "COLUMN_REF":
            return Mention(tuple(node["column_names"]), Use.SHOWN, self.scope, _span(node))
        if node.get("function_name") in functions.GIVE_A_VALUE_OF_THEIRS and (arguments := _arguments(node)):
            return self.origin(arguments[0])
        if node["type"] == "STRUCT_EXTRACT" and (key := _string(node["children"][1])):
            return Mention((key,), Use.SHOWN, ())
        return None

    def _define(self, node: Node) -> None:
        """Notes the names that the query itself gives."""
        for entry in node["cte_map"]["map"] if "cte_map" in node else ():
            self.syntax.relations.add(entry["key"].lower())
            self._add_aliases(entry["value"]["aliases"])
            self.visit(entry["value"]["query_node"], Use.VALUE if entry["value"]["aliases"] else Use.SHOWN)
            self.visit(entry["value"].get("key_targets"))
        if "class" in node and node["alias"]:
            self._add_aliases([node["alias"]], self.origin(node))

    def _add_aliases(self, names: list[str], origin: Mention | None = None) -> None:
        for name in map(str.lower, filter(None, names)):
            earlier = self.syntax.aliases.setdefault(name, origin)
            if origin and earlier != origin:  # one name for two things, so that its uses cannot be traced
                self.syntax.mentions.append(origin._replace(use=Use.VALUE, span=None))

    def select(self, node: Node, use: Use) -> tuple[str, ...]:
        inside, items = self.within(node), node["select_list"]
        inside.visit(items, use)
        inside.visit(node["group_expressions"], Use.GROUPED)
        inside._by_position(node["group_expressions"], items, Use.GROUPED)
        if node["aggregate_handling"] == "FORCE_AGGREGATES":
            inside._use_again([item for item in items if item["class"] == "COLUMN_REF"], Use.GROUPED)
        for modifier in node["modifiers"]:
            if modifier["type"] == "DISTINCT_MODIFIER":
                inside._use_again(items, Use.GROUPED)
            inside._by_position([order["expression"] for order in modifier.get("orders", ())], items, Use.VALUE)
        walked = ("select_list", "group_expressions")
        inside.visit([child for key, child in node.items() if key not in (*walked, "cte_map")])
        return tuple(node)

    def _by_position(self, terms: list[Node], items: list[Node], use: Use) -> None:
        """Gives the items that `order by 2` or `order by all` stand for their use."""
        numbers = (term["literal"] for term in terms if term["class"] == "CONSTANT")
        places = {int(number["text"]) for number in numbers if number["kind"] == "INTEGER" and len(number["text"]) < 9}
        may_be_any = any(node["class"] == "STAR" for node in (*terms, *items[: max(places, default=0)]))
        self._use_again([item for place, item in enumerate(items, 1) if may_be_any or place in places], use)

    def _use_again(self, items: list[Node], use: Use) -> None:
        self.syntax.computes_all |= use.computes and any(item["class"] == "STAR" for item in items)
        self.syntax.mentions += [each._replace(use=use, span=None) for each in map(self.origin, items) if each]

    def column(self, node: Node, use: Use, **more: Any) -> tuple[str, ...]:
        self.syntax.mentions.append(Mention(tuple(node["column_names"]), use, self.scope, _span(node), **more))
        return ()

    def star(self, node: Node, use: Use) -> tuple[str, ...]:
        is_order_by_all = node.get("columns") and not node["query_location_length"]
        self.syntax.reads_all |= not is_order_by_all
        self.syntax.computes_all |= not is_order_by_all and (use.computes or bool(node.get("rename_list")))
        return ()

    def whole_table(self, node: Node, use: Use) -> tuple[str, ...]:
        """For what reads columns without naming them, as UNPIVOT does."""
        self.syntax.reads_all = self.syntax.computes_all = True
        return ()

    def call(self, node: Node, use: Use) -> tuple[str, ...]:
        name, arguments = node["function_name"].lower(), _arguments(node)
        if functions.is_forbidden(name):
            raise CallStopped("bad_arguments", "sql_forbidden", name=name)
        self.syntax.counts_rows |= name == "count_star"
        if node.get("schema"):  # the function follows its first argument, as in name.lower()
            self.syntax.mentions.append(Mention(tuple(node["qualified_name"]["path"][:-1]), Use.SHOWN, self.scope))
            self.syntax.computes_all |= name not in functions.OF_TEXT
        first_inside = len(self.syntax.mentions)
        for place, argument in enumerate(arguments):
            own_use = _use_in(node, name, place, use)
            if place == 0 and argument["class"] == "COLUMN_REF":
                aggregate = name if name in ("sum", "min", "max") and not node["distinct"] else ""
                self.column(argument, own_use, wants_list=functions.takes_a_list(name), aggregate=aggregate)
            else:
                self.visit(argument, own_use)
        self.visit(node.get("order_bys"))
        if name in functions.INTERPOLATE:
            inside = self.syntax.mentions[first_inside:]
            self.syntax.mentions[first_inside:] = [mention._replace(is_interpolated=True) for mention in inside]
        return "arguments", "order_bys"

    def comparison(self, node: Node, use: Use) -> tuple[str, ...]:
        keys = tuple(key for key in ("left", "right", "input", "lower", "upper", "children") if key in node)
        operands = node.get("children") or [node[key] for key in keys]
        is_equality = node["type"] in _EQUALITIES
        own_use = _use_beside(operands, is_equality=is_equality)
        origins = list(map(self.origin, operands))
        if is_equality and all(operand["class"] == "COLUMN_REF" for operand in operands):
            own_use = Use.SHOWN
            self.syntax.matches += [(origins[0], other) for other in origins[1:] if origins[0] and other]
        texts = ((_span(operand), _string(operand)) for operand in operands)
        literals = tuple((span, text) for span, text in texts if span and text is not None)
        for operand in operands:
            if operand["class"] == "COLUMN_REF":
                self.column(operand, own_use, literals=literals)
            else:
                self.visit(operand, own_use)
        return keys

    def operator(self, node: Node, use: Use) -> tuple[str, ...]:
        children = node["children"]
        if node["type"] in _EQUALITIES:
            return self.comparison(node, use)
        if node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
            self.visit(children, Use.SHOWN)
        elif node["type"] == "OPERATOR_COALESCE":
            self.visit(children, _use_among(children))
        elif node["type"] == "ARRAY_EXTRACT" and children[0]["class"] == "COLUMN_REF" and _is_zero(children[1]):
            raise CallStopped("bad_arguments", "sql_index_zero")  # the engine would give null
        else:
            if node["type"] in ("STRUCT_EXTRACT", "ARRAY_EXTRACT") and (key := _string(children[1])):
                self.syntax.inner_fields.append((key.lower(), use))
            self.visit(children)
        return ("children",)

    def case(self, node: Node, use: Use) -> tuple[str, ...]:
        outcomes = [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
        self.visit([check["when_expr"] for check in node["case_checks"]])
        self.visit(outcomes, _use_among(outcomes))
        return "case_checks", "else_expr"

    def cast(self, node: Node, use: Use) -> tuple[str, ...]:
        is_text = _cast_type(node) in functions.TEXT_TYPES
        self.visit(node["child"], Use.TIME if _is_time(node) else Use.TEXT if is_text else Use.VALUE)
        return ("child",)

    def lambda_(self, node: Node, use: Use) -> tuple[str, ...]:
        if _string(node["expr"]) is not None:  # the arrow of JSON, as in meta -> 'key'
            return ()
        parameters = _arguments(node["lhs"]) or [node["lhs"]]
        self._add_aliases([name for each in parameters for name in each.get("column_names", ())])
        return ()

    def subquery(self, node: Node, use: Use) -> tuple[str, ...]:
        select = node["subquery"]["node"]
        if "class" not in node:  # in a FROM
            self.syntax.relations.add(node["alias"].lower())
            self._add_aliases(node["column_name_alias"])
            self.visit(select, Use.VALUE if node["column_name_alias"] else Use.SHOWN)
            return ("subquery",)
        items = select.get("select_list", ())
        is_membership = node["subquery_type"] == "ANY" and node["comparison_type"] in _EQUALITIES and len(items) == 1
        if is_membership and (left := self.origin(node["child"])) and (right := self.within(select).origin(items[0])):
            self.syntax.matches.append((left, right))
            self.visit([node["child"], select], Use.SHOWN)
            return "subquery", "child"
        self.visit(select, Use.SHOWN if "EXISTS" in node["subquery_type"] else Use.VALUE)
        return ("subquery",)

    def table(self, node: Node, use: Use) -> tuple[str, ...]:
        self.syntax.tables.append(_table_name(node))
        self._add_aliases(node["column_name_alias"])
        return self.whole_table(node, use) if node["column_name_alias"] else ()

    def table_function(self, node: Node, use: Use) -> tuple[str, ...]:
        function = node["function"]
        if function["function_name"].lower() not in functions.MAKE_TABLES:
            raise CallStopped("bad_arguments", "sql_forbidden", name=function["function_name"])
        self._add_aliases([node["alias"] or "unnest", *node["column_name_alias"]], self.origin(function))
        self.visit(function, Use.SHOWN)
        return ("function",)

    def join(self, node: Node, use: Use) -> tuple[str, ...]:
        sides = [tuple(_tables_in(node[side])) for side in ("left", "right")]
        for name in node["using_columns"]:
            left, right = (Mention((name,), Use.SHOWN, side) for side in sides)
            self.syntax.mentions += [left, right]
            self.syntax.matches.append((left, right))
        self.syntax.reads_all |= node["ref_type"] == "NATURAL"
        return ()

    def show(self, node: Node, use: Use) -> tuple[str, ...]:
        if not node["query"]:  # DESCRIBE and SUMMARIZE have one; the others tell of the engine
            raise CallStopped("bad_arguments", "sql_one_select")
        return ()


# Each visits a kind of node, and returns the keys under which it has visited the children.
_VISITS = {
    "SELECT_NODE": _Walk.select,
    "COLUMN_REF": _Walk.column,
    "STAR": _Walk.star,
    "POSITIONAL_REFERENCE": _Walk.whole_table,
    "PIVOT": _Walk.whole_table,
    "FUNCTION": _Walk.call,
    "WINDOW": _Walk.call,
    "COMPARISON": _Walk.comparison,
    "BETWEEN": _Walk.comparison,
    "OPERATOR": _Walk.operator,
    "CASE": _Walk.case,
    "CAST": _Walk.cast,
    "LAMBDA": _Walk.lambda_,
    "SUBQUERY": _Walk.subquery,
    "BASE_TABLE": _Walk.table,
    "TABLE_FUNCTION": _Walk.table_function,
    "JOIN": _Walk.join,
    "SHOW_REF": _Walk.show,
}


def _use_in(call: Node, name: str, place: int, use_of_result: Use) -> Use:
    """The use of a function's argument."""
    if name in functions.OF_TEXT:
        return Use.TEXT if place < functions.OF_TEXT[name] else Use.VALUE
    if name in functions.OF_TEXT_OR_LISTS:
        return Use.SPELT
    if name in functions.OF_TIME or (name in ("+", "-") and any(map(_is_time, _arguments(call)))):
        return Use.TIME
    if name == "count":
        return Use.GROUPED if call["distinct"] else Use.SHOWN
    if name in functions.COMPARE_THEIR_ARGUMENTS:
        return _use_beside(_arguments(call), is_equality=True)
    return use_of_result if place == 0 and name in functions.PASS_ON else Use.VALUE


def _use_beside(operands: list[Node], *, is_equality: bool) -> Use:
    """The use of what is compared with these."""
    texts = [text for text in map(_string, operands) if text is not None]
    are_dates = all(_DATE.fullmatch(text) or (not is_equality and MONTH.fullmatch(text)) for text in texts)
    if any(map(_is_time, operands)) or (texts and are_dates):
        return Use.TIME
    if texts == [""]:
        return Use.BLANK
    return Use.SPELT if texts and is_equality else Use.VALUE


def _use_among(outcomes: list[Node]) -> Use:
    """The use of one of several outcomes, which is text if another is, as in coalesce(zip, 'none')."""
    texts = (text for text in map(_string, outcomes) if text is not None)
    return Use.VALUE if all(NUMBER.fullmatch(text) or _DATE.fullmatch(text) for text in texts) else Use.TEXT


def _is_time(node: Node) -> bool:
    """Whether an expression is plainly a date, a time or an interval."""
    if node["class"] == "CAST":
        return _cast_type(node).startswith(("date", "time", "interval"))
    if node["class"] == "COLUMN_REF":
        return node["column_names"][0].lower() in functions.GIVE_TIME
    name = node.get("function_name", "").lower()
    return name in functions.GIVE_TIME or (name in ("+", "-") and any(map(_is_time, _arguments(node))))


def _cast_type(node: Node) -> str:
    return str(node["type_expr"].get("type_name", "")).lower()


def _arguments(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node.get("arguments", ())]


def _string(node: Node) -> str | None:
    is_string = node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"
    return node["literal"].get("text", "") if is_string else None


def _is_zero(node: Node) -> bool:
    return bool(node.get("literal") == {"kind": "INTEGER", "text": "0"})


def _span(node: Node) -> Span | None:
    """None for a node that the parser made up."""
    start, length = node["query_location"], node["query_location_length"]
    return (start, start + length) if length else None


def _table_name(node: Node) -> TableName:
    name = tuple(node["qualified_name"]["path"])
    return TableName(name, (node["alias"] or name[-1]).lower())


def _tables_in(source: Node | None) -> Iterator[TableName]:
    if source and source["type"] == "BASE_TABLE":
        yield _table_name(source)
    elif source and source["type"] == "JOIN":
        yield from _tables_in(source["left"])
        yield from _tables_in(source["right"])
