"""A query's text and DuckDB's syntax tree of it: what it may contain, and reading and changing its nodes."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from shaper.errors import CallStopped
from shaper.held.sql.engine import QueryRefused
from shaper.pipeline.held_result import HANDLE_PATTERN
from shaper.render.notices import quoted

Node = dict[str, Any]
Name = tuple[str, ...]  # the parts between its dots

_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")
_TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")
# These tell of the engine's settings and so of the machine, or run SQL that is given as text.
_FORBIDDEN = ("current_setting", "getvariable", "getenv", "get_block_size", "write_log", "json_serialize_", "pg_")


def checked(tree: Node) -> Node:
    """The query in a tree. Raises unless it is one SELECT that reaches for nothing but tables."""
    if tree["error"] and tree["error_type"] == "parser":
        raise QueryRefused(tree["error_message"])
    if tree["error"] or len(tree["statements"]) != 1:
        raise CallStopped("bad_arguments", "sql_one_select")
    query: Node = tree["statements"][0]["node"]
    for node in nodes_in(query):
        kind = str(node.get("type"))
        # A DELETE inside a WITH parses as a SELECT. DESCRIBE has a query, and any other SHOW tells of the engine.
        if (kind.endswith("_NODE") and kind not in _QUERIES) or (kind == "SHOW_REF" and not node["query"]):
            raise CallStopped("bad_arguments", "sql_one_select")
        if kind == "TABLE_FUNCTION" and function_name(node["function"]) not in _TABLE_FUNCTIONS:
            raise CallStopped("bad_arguments", "sql_forbidden", name=function_name(node["function"]))
        if function_name(node).startswith(_FORBIDDEN):
            raise CallStopped("bad_arguments", "sql_forbidden", name=function_name(node))
    return query


def nodes_in(value: Any) -> Iterator[Node]:
    if type(value) is dict:
        yield value
    for child in value.values() if type(value) is dict else value:
        if child and type(child) in (dict, list):
            yield from nodes_in(child)


def table_names(query: Node) -> list[Name]:
    return list(dict.fromkeys(table_name(node) for node in nodes_in(query) if node.get("type") == "BASE_TABLE"))


def cte_names(query: Node) -> set[str]:
    return {entry["key"].lower() for node in nodes_in(query) if "cte_map" in node for entry in node["cte_map"]["map"]}


def table_name(node: Node) -> Name:
    return tuple(node["qualified_name"]["path"])


def function_name(node: Node) -> str:
    return str(node.get("function_name", "")).lower()


def cast_type(node: Node) -> str:
    """Empty for anything but a cast."""
    return str(node["type_expr"].get("type_name", "")).lower() if node.get("class") == "CAST" else ""


def arguments_of(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node.get("arguments", ())]


def string_in(node: Node) -> str | None:
    is_string = node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING"
    return node["literal"].get("text", "") if is_string else None


def integer_in(node: Node) -> int | None:
    is_integer = node["class"] == "CONSTANT" and node["literal"]["kind"] == "INTEGER"
    return int(node["literal"]["text"][:20]) if is_integer else None


def text_of(node: Node, sql: str) -> str:
    """An expression as it was written. A node's own location may be only that of its operator."""
    spans = [
        (each["query_location"], each["query_location"] + length)
        for each in nodes_in(node)
        if (length := each.get("query_location_length"))
    ]
    return sql.encode()[min(spans)[0] : max(end for _, end in spans)].decode() if spans else ""


def column_node(*name: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": list(name)}


def constant_node(text: str, kind: str = "STRING") -> Node:
    return {"class": "CONSTANT", "type": "VALUE_CONSTANT", "alias": "", "literal": {"kind": kind, "text": text}}


def equality_node(left: Node, right: Node) -> Node:
    return {"class": "COMPARISON", "type": "COMPARE_EQUAL", "alias": "", "left": left, "right": right}


def conjunction_node(conditions: list[Node]) -> Node:
    return {"class": "CONJUNCTION", "type": "CONJUNCTION_AND", "alias": "", "children": conditions}


def lambda_node(parameter: str, body: Node) -> Node:
    lhs = column_node(parameter)
    return {"class": "LAMBDA", "type": "LAMBDA", "syntax_type": "LAMBDA_KEYWORD", "lhs": lhs, "expr": body}


def call_node(function: str, *arguments: Node) -> Node:
    return {
        "class": "FUNCTION",
        "type": "FUNCTION",
        "qualified_name": {"path": [function]},
        "order_bys": {"type": "ORDER_MODIFIER"},
        "arguments": [{"expression": argument | {"alias": ""}} for argument in arguments],
    }


_QUOTED = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*+`|--[^\n]*+|/\*.*?\*/"""
# After one of these comes a value, so that a word there is a column even if SQL reserves it.
_BEFORE_A_VALUE = r"(?:[,(=<>+/|-]|\b(?:select|distinct|where|and|or|not|by|on|having|when|then|else))\s*+"
_WORD = re.compile(r"(?![0-9])\w+")
_IS_SQL_ALREADY = re.compile(r".*[()'\"].*|[\d.]*|\*", re.DOTALL)


def with_quotes(sql: str, names: Collection[str]) -> str:
    """The query with each handle, and each of these names that stands in it, in double quotes."""
    lowered, known = sql.lower(), set(map(str.lower, names))
    present = [name for name in names if name.lower() in lowered and not _IS_SQL_ALREADY.fullmatch(name)]
    # Beside the columns `a` and `b`, `a-b` is their difference.
    present = [name for name in present if "-" not in name or not known.issuperset(name.lower().split("-"))]
    present.sort(key=len, reverse=True)
    odd = "|".join([HANDLE_PATTERN, *(re.escape(name) for name in present if not _WORD.fullmatch(name))])
    words = "|".join(re.escape(name) for name in present if _WORD.fullmatch(name)) or "(?!)"
    pattern = rf"{_QUOTED}|(?<!\w)({odd})(?![\w(])|({_BEFORE_A_VALUE})(?!(?:{odd})(?!\w))({words})(?![\w(]|\s+by\b)"

    def quote(match: re.Match[str]) -> str:
        name = match[1] or match[3]
        return (match[2] or "") + quoted(name) if name else match[0]

    return re.sub(pattern, quote, sql, flags=re.IGNORECASE | re.DOTALL)


def with_members(sql: str, columns: Collection[str]) -> str:
    """The query with each `owner.*`, as notices name several columns, spelt out."""

    def members(match: re.Match[str]) -> str:
        prefix = (match[1] or "").replace('"', "").lower()
        return ", ".join(quoted(name) for name in columns if prefix and name.lower().startswith(prefix)) or match[0]

    return re.sub(rf'(?<![\w.])((?:[\w.]+?|"[^"]*+")\.)\*|{_QUOTED}', members, sql, flags=re.DOTALL)


def without_ends(sql: str) -> str:
    """The query without its comments and its semicolon, so that it can stand in brackets."""
    bare = re.sub(_QUOTED, lambda match: " " if match[0][0] in "-/" else match[0], sql, flags=re.DOTALL)
    return bare.strip("; \t\r\n")
