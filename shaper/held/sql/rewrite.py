"""One walk over a query's tree, which binds its names to held columns and converts the operands that need it."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from shaper.errors import CallStopped
from shaper.held.sql import functions
from shaper.held.sql.columns import TEXT, TypedColumn, in_common
from shaper.held.sql.loading import AS_LIST, LoadedTable, Need
from shaper.held.sql.operands import Operands, is_a_time, is_zoned_type, need_to_match
from shaper.held.sql.scopes import Relation, Scope
from shaper.held.sql.syntax import (
    Name,
    Node,
    arguments_of,
    cast_type,
    column_node,
    conjunction_node,
    equality_node,
    function_name,
    integer_in,
    string_in,
    table_name,
    text_of,
)
from shaper.values.dates import is_iso_date
from shaper.values.numbers import is_plain_number

_EQUALITIES = {
    f"COMPARE_{kind}" for kind in ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
}
_NEGATIVES = ("COMPARE_NOTEQUAL", "COMPARE_NOT_IN", "COMPARE_DISTINCT_FROM", "!~~", "!~~*")
_NUMBERS = ("INTEGER", "NUMERIC")


class Rewriter:
    """Changes a tree in place. `tables` has a held table for each name in it but those of the query's own."""

    def __init__(self, sql: str, tables: Mapping[Name, LoadedTable], operands: Operands) -> None:
        self._sql, self._tables, self._operands = sql, tables, operands
        self.unknown: list[Name] = []

    # Queries and what they read

    def query(self, node: Node, outer: Scope | None = None) -> Relation:
        scope = Scope(outer)
        for entry in node["cte_map"]["map"]:
            relation = self.query(entry["value"]["query_node"], scope)
            scope.ctes[entry["key"].lower()] = relation.named("", entry["value"]["aliases"])
        relation = self._select(node, scope) if node["type"] == "SELECT_NODE" else self._combined(node, scope)
        for modifier in node["modifiers"]:
            self._modifier(modifier, relation, scope)
        return relation

    def _select(self, node: Node, scope: Scope) -> Relation:
        self._from(node["from_table"], scope)
        relation = Relation()
        for item in node["select_list"]:
            self._select_item(item, relation, scope)
        self.visit(node["where_clause"], scope)
        for term in node["group_expressions"]:
            self._group(self._output(term, relation) if term["class"] == "CONSTANT" else self.visit(term, scope))
        for item in node["select_list"] if node["aggregate_handling"] == "FORCE_AGGREGATES" else ():
            self._group(self._operands.column(item) if item["class"] == "COLUMN_REF" else None)
        for operand in _compared_in(node["having"]):
            self._prefer_alias(operand, scope)
        self.visit([node["having"], node["qualify"]], scope)
        return relation

    def _select_item(self, item: Node, relation: Relation, scope: Scope) -> None:
        if item["class"] == "STAR" and not item["columns"]:
            self._star(item, relation, scope)
            return
        written, edits = text_of(item, self._sql), self._operands.edits
        parts = item.get("column_names", [""])
        column = self.visit(item, scope)
        if item["alias"] and self._operands.edits > edits:
            scope.converted[item["alias"].lower()] = item
        elif self._operands.edits > edits:
            item["alias"] = ".".join(parts[len(parts) > 1 and bool(scope.relation(parts[0])) :]) or written
        if column and function_name(item) == "unnest" and len(item["arguments"]) > 1:  # recursive := true
            relation.outputs += _leaves(item["alias"], column)
        else:
            relation.outputs.append((item["alias"] or item.get("column_names", [written])[-1], column))
        if item["alias"]:
            scope.aliases.outputs.append((item["alias"], column))

    def _star(self, star: Node, relation: Relation, scope: Scope) -> None:
        starred = [each for each in scope.relations if star["relation_name"].lower() in ("", each.alias)]
        if not starred:  # the fields of an object
            found = scope.find((star["relation_name"],))
            starred = [Relation(outputs=[*found.column.fields.items()] if found and found.column else [])]
        if star["exclude_list"] or star["qualified_exclude_list"] or star["replace_list"] or star["rename_list"]:
            outputs = [output for each in starred for output in each.load_all()]
            replaced = {entry["key"].lower(): self.visit(entry["value"], scope) for entry in star["replace_list"]}
            starred = [Relation(outputs=[(name, replaced.get(name.lower(), column)) for name, column in outputs])]
        relation.star_at = relation.star_at if relation.starred else len(relation.outputs)
        relation.starred += starred

    def _combined(self, node: Node, scope: Scope) -> Relation:
        """A UNION, an INTERSECT or an EXCEPT."""
        if node["type"] == "RECURSIVE_CTE_NODE":
            scope.ctes[node["cte_name"].lower()] = Relation()
        parts = node.get("children") or [node["left"], node["right"]]
        outputs = [self.query(part, scope).load_all() for part in parts]
        if "BY_NAME" in node.get("setop_type", ""):
            return Relation()
        lists = [part.get("select_list", []) for part in parts]
        if all(len(items) == len(outputs[0]) and all(item["class"] != "STAR" for item in items) for items in lists):
            for place, (first, *others) in enumerate(zip(*lists, strict=True)):
                for other in others:
                    self._operands.match(first, other)
                first["alias"] = first["alias"] or outputs[0][place][0] * (first["class"] == "FUNCTION")
            columns = [[self._operands.column(item) for item in items] for items in lists]
        else:
            columns = [[column for _, column in each] for each in outputs]
        common = (in_common(each) if all(each) else None for each in zip(*columns, strict=False))
        relation = Relation(outputs=list(zip((name for name, _ in outputs[0]), common, strict=False)))
        scope.aliases = relation
        return relation

    def _modifier(self, modifier: Node, relation: Relation, scope: Scope) -> None:
        if modifier["type"] == "DISTINCT_MODIFIER" and not modifier["distinct_on_targets"]:
            for _, column in relation.load_all():
                self._group(column)
        for term in (order["expression"] for order in modifier.get("orders", ())):
            if term["class"] == "STAR":
                ordered = [column for _, column in relation.load_all()]
            else:
                ordered = [self._output(term, relation)]
                self._prefer_alias(term, scope)
            for column in filter(None, ordered):
                self._operands.check_order(column.parsed if column.parsed and len(column.parsed.units) > 1 else column)
        self.visit([modifier.get(key) for key in ("distinct_on_targets", "limit", "offset")], scope)
        self._orders([order for order in modifier.get("orders", ()) if order["expression"]["class"] != "STAR"], scope)

    def _orders(self, orders: list[Node], scope: Scope) -> None:
        for order in orders:
            self.visit(order["expression"], scope)
            self._operands.order(order["expression"])

    def _output(self, term: Node, relation: Relation) -> TypedColumn | None:
        """What `order by 2` stands for."""
        place = integer_in(term) or 0
        outputs = relation.load_all() if place > 0 else []
        return outputs[place - 1][1] if 0 < place <= len(outputs) else None

    def _prefer_alias(self, node: Node, scope: Scope) -> None:
        """In ORDER BY and HAVING a bare name is an alias before it is a column."""
        name = tuple(node.get("column_names", ()))
        if len(name) == 1 and (found := scope.aliases.find(name)):
            self._operands.note(node, found.column)

    def _group(self, column: TypedColumn | None) -> None:
        if column and column.is_flat_list:
            self._operands.uses.lists_grouped.append(column)

    def _from(self, node: Node, scope: Scope) -> None:
        if node["type"] == "JOIN":
            self._join(node, scope)
        elif node["type"] == "BASE_TABLE":
            name = table_name(node)
            relation = scope.cte(name) or Relation(held=self._tables.get(name))
            scope.relations.append(relation.named(node["alias"] or name[-1], node["column_name_alias"]))
        elif node["type"] == "SUBQUERY":
            relation = self.query(node["subquery"]["node"], scope)
            scope.relations.append(relation.named(node["alias"], node["column_name_alias"]))
        elif node["type"] == "TABLE_FUNCTION":
            item, given = self.visit(node["function"], scope), node["column_name_alias"]
            outputs = [(name, item) for name in given[:1] or [node["alias"], "unnest"]]
            scope.relations.append(
                Relation(node["alias"].lower(), outputs=outputs + [(name, None) for name in given[1:]])
            )
        else:  # PIVOT, DESCRIBE and VALUES, which read columns without naming them
            inner = Scope(scope)
            if node.get("source"):
                self._from(node["source"], inner)
            for relation in [self.query(node["query"], scope)] if node.get("query") else inner.relations:
                relation.load_all()
            self.visit([node.get("values"), node.get("aggregates")], inner)

    def _join(self, node: Node, scope: Scope) -> None:
        start = len(scope.relations)
        self._from(node["left"], scope)
        middle = len(scope.relations)
        self._from(node["right"], scope)
        sides, shared = (scope.relations[start:middle], scope.relations[middle:]), node["using_columns"]
        if node["ref_type"] == "NATURAL":
            left, right = ([name.lower() for name, _ in Relation(starred=side).load_all()] for side in sides)
            shared = [name for name in left if name in right]
        pairs = [[_qualified(name, side) for side in sides] for name in shared]
        columns = [[self.visit(operand, scope) for operand in pair] for pair in pairs]
        if any(one and other and need_to_match(one, other) for one, other in columns):
            conditions = [equality_node(*pair) for pair in pairs]
            node.update(using_columns=[], ref_type="REGULAR", condition=conjunction_node(conditions))
        self.visit(node["condition"], scope)

    # Expressions

    def visit(self, node: Any, scope: Scope) -> TypedColumn | None:
        """The held column whose own values an expression gives, as `due` and `max(due)` do."""
        if type(node) is list or (type(node) is dict and node.get("class") not in _VISITS):
            for child in node.values() if type(node) is dict else node:
                self.visit(child, scope)
        elif type(node) is dict and not self._operands.knows(node):
            self._operands.note(node, _VISITS[node["class"]](self, node, scope))
        return self._operands.column(node)

    def _column(self, node: Node, scope: Scope, *, as_list: bool = False) -> TypedColumn | None:
        name = tuple(node["column_names"])
        found = scope.find(name)
        if as_list and found and found.column and not found.column.items:
            found = scope.find((*name[:-1], name[-1] + AS_LIST)) or found
        if found is None:
            if len(name) == 1 and (row := scope.relation(name[0])):
                row.load_all()
            elif not is_a_time(node):
                self.unknown.append(name)
            return None
        if (item := scope.converted.get(".".join(name).lower())) and not Relation(starred=scope.relations).find(name):
            self._operands.replace(node, copy.deepcopy(item))  # the engine takes no alias for what has a lookup in it
        elif found.name != name:
            self._operands.replace(node, column_node(*found.name))
        if found.column:
            self._operands.uses.mentions[found.column] += 1
        return found.column

    def _list(self, node: Node, scope: Scope) -> TypedColumn | None:
        if node["class"] == "COLUMN_REF" and not self._operands.knows(node):
            self._operands.note(node, self._column(node, scope, as_list=True))
        return self.visit(node, scope)

    def _all_columns(self, node: Node, scope: Scope) -> None:
        Relation(starred=scope.relations).load_all()

    def _call(self, node: Node, scope: Scope) -> TypedColumn | None:
        name, path = function_name(node), node["qualified_name"]["path"]
        if len(path) > 1 and scope.find(tuple(path[:-1])):  # it follows its first argument, as in name.lower()
            node["arguments"].insert(0, {"expression": column_node(*path[:-1])})
            node.update(qualified_name={"path": path[-1:]}, schema="", catalog="")
            self._operands.edits += 1
        arguments = arguments_of(node)
        first = self._list(arguments[0], scope) if arguments and functions.takes_a_list(name) else None
        if name in functions.MATCH_A_PATTERN and len(arguments) > 1:
            self._pattern(node, arguments, scope)
            return None
        for argument in arguments:
            if argument["class"] == "LAMBDA" and string_in(argument["expr"]) is None:  # and not JSON's arrow
                self._lambda(argument, first and first.items, scope)
        self.visit([arguments, node.get("filter"), node.get("partitions")], scope)
        orders = [*node.get("orders", ()), *node.get("arg_orders", ()), *node.get("order_bys", {}).get("orders", ())]
        self._orders(orders, scope)
        return functions.prepare_call(node, [order["expression"] for order in orders], self._operands)

    def _lambda(self, node: Node, item: TypedColumn | None, scope: Scope) -> None:
        first, *others = (each["column_names"][-1] for each in arguments_of(node["lhs"]) or [node["lhs"]])
        parameters = Relation(outputs=[(first, item), *((name, None) for name in others)])
        self.visit(node["expr"], Scope(scope, [parameters]))
        self._operands.note(node["lhs"], None)

    def _pattern(self, node: Node, arguments: list[Node], scope: Scope) -> None:
        subject = _without_case(arguments[0])
        column = self.visit(subject, scope)
        self._operands.for_a_pattern(subject, string_in(arguments[1]))
        items = self._operands.take_items(subject, column) if column and column.is_flat_list else None
        self.visit(arguments, scope)
        for argument in arguments:
            self._operands.as_one_text(argument)
        if items:
            self._operands.any_item(node, items, is_negative=function_name(node) in _NEGATIVES)

    def _comparison(self, node: Node, scope: Scope) -> None:
        operands = node.get("children") or [
            node[key] for key in ("left", "right", "input", "lower", "upper") if key in node
        ]
        variables = [each for each in operands if each["class"] != "CONSTANT"]
        subject = _without_case(variables[0]) if len(variables) == 1 else None
        column, items = self.visit(subject, scope), None
        if subject and column and column.is_flat_list and subject is not variables[0]:
            self._operands.convert(subject, Need.TEXT)
            items = self._operands.take_items(subject, column)
        self.visit(operands, scope)
        self._operands.compare(operands, is_equality=node["type"] in _EQUALITIES)
        if subject and column and column.is_flat_list:
            items = items or self._operands.take_items(subject, column)
            self._operands.any_item(node, items, is_negative=node["type"] in _NEGATIVES)

    def _operator(self, node: Node, scope: Scope) -> TypedColumn | None:
        children = node["children"]
        if node["type"] in _EQUALITIES:
            self._comparison(node, scope)
            return None
        if node["type"] == "OPERATOR_COALESCE":
            return self._either(children, scope)
        if node["type"] not in ("ARRAY_EXTRACT", "STRUCT_EXTRACT", "ARRAY_SLICE"):
            return self.visit(children, scope)
        key = string_in(children[1])
        whole = self._list(children[0], scope) if key is None else self.visit(children[0], scope)
        self.visit(children, scope)
        if whole and type(whole.structure) is str:
            self._operands.convert(children[0], Need.TEXT)
        if node["type"] == "ARRAY_SLICE" or whole is None:
            return whole if whole and whole.items else None
        if whole.items and integer_in(children[1]) == 0:
            raise CallStopped("bad_arguments", "sql_index_zero")  # the engine would give null
        return whole.items if key is None else whole.field_named(key)

    def _case(self, node: Node, scope: Scope) -> TypedColumn | None:
        self.visit([check["when_expr"] for check in node["case_checks"]], scope)
        return self._either([*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]], scope)

    def _either(self, outcomes: list[Node], scope: Scope) -> TypedColumn | None:
        """One of several outcomes, which is text if another is, as in coalesce(zip, 'none')."""
        columns = [self.visit(outcome, scope) for outcome in outcomes]
        texts = [text for text in map(string_in, outcomes) if text is not None]
        numbers = [each for each in outcomes if each["class"] == "CONSTANT" and each["literal"]["kind"] in _NUMBERS]
        has_text = any(column and column.structure == TEXT and not column.parsed for column in columns)
        for outcome in outcomes:
            if has_text or not all(is_plain_number(text) or is_iso_date(text) for text in texts):
                self._operands.as_one_text(outcome)
            elif numbers or any(column and column.structure != TEXT for column in columns):
                self._operands.convert(outcome, Need.VALUE)
        return in_common(list(map(self._operands.column, outcomes)))

    def _cast(self, node: Node, scope: Scope) -> TypedColumn | None:
        child, target = node["child"], cast_type(node)
        column = self.visit(child, scope)
        if column is None or type(column.structure) is not str:
            return None
        if target in functions.TEXT_TYPES:
            self._operands.convert(child, Need.TEXT)
            return self._operands.column(child)
        if target.startswith(("date", "time")):
            self._operands.convert(child, Need.INSTANT if is_zoned_type(target) else Need.CALENDAR)
        elif target != "json":
            self._operands.convert(child, Need.VALUE)
            self._operands.order(child)  # for the notice, where try_cast would pass over "9,50"
        return None

    def _subquery(self, node: Node, scope: Scope) -> TypedColumn | None:
        query = node["subquery"]["node"]
        relation = self.query(query, scope)
        if "EXISTS" in node["subquery_type"]:
            return None
        outputs, items = relation.load_all(), query.get("select_list", ())
        self.visit(node["child"], scope)
        if node["child"] and len(items) == 1:
            self._operands.compare([node["child"], items[0]], is_equality=node["comparison_type"] in _EQUALITIES)
        return outputs[0][1] if outputs and not node["child"] else None


_VISITS: dict[str, Callable[[Rewriter, Node, Scope], TypedColumn | None]] = {
    "COLUMN_REF": Rewriter._column,
    "STAR": Rewriter._all_columns,
    "POSITIONAL_REFERENCE": Rewriter._all_columns,
    "FUNCTION": Rewriter._call,
    "WINDOW": Rewriter._call,
    "COMPARISON": Rewriter._comparison,
    "BETWEEN": Rewriter._comparison,
    "OPERATOR": Rewriter._operator,
    "CASE": Rewriter._case,
    "CAST": Rewriter._cast,
    "SUBQUERY": Rewriter._subquery,
}


def _without_case(node: Node) -> Node:
    """The `tags` of `lower(tags)`."""
    while function_name(node) in ("lower", "upper", "trim") and node["arguments"]:
        node = arguments_of(node)[0]
    return node


def _compared_in(condition: Node | None) -> list[Node]:
    """The operands of a condition that are in no function, and so in no aggregate."""
    if not condition or condition["class"] not in ("CONJUNCTION", "COMPARISON", "BETWEEN", "OPERATOR"):
        return [condition] if condition else []
    children = condition.get("children") or [condition.get(key) for key in ("left", "right", "input")]
    return [operand for child in children for operand in _compared_in(child)]


def _qualified(name: str, side: list[Relation]) -> Node:
    alias = next((relation.alias for relation in side if relation.find((name,))), "")
    return column_node(*filter(None, (alias, name)))


def _leaves(name: str, column: TypedColumn) -> list[tuple[str, TypedColumn | None]]:
    return [leaf for key, field in column.fields.items() for leaf in _leaves(key, field)] or [(name, column)]
