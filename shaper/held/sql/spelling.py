"""Names in a query's text: quoting them, and putting in the quotes that a model left out."""

import re
from collections.abc import Collection

from shaper.render.notices import quoted

_QUOTED = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*+`|--[^\n]*+|/\*.*?\*/"""
_HANDLE = r"(?:[\w-]{0,64}+(?:\.ko)?:)?[0-9]{27}"
# After one of these comes a value, so that a word there is a column even if SQL reserves it.
_BEFORE_A_VALUE = r"(?:[,(=<>+/|-]|\b(?:select|distinct|where|and|or|not|by|on|having|when|then|else))\s*+"
_WORD = re.compile(r"(?![0-9])\w+")
_IS_SQL_ALREADY = re.compile(r".*[()'\"].*|[\d.]*|\*", re.DOTALL)


def with_quotes(sql: str, names: Collection[str]) -> str:
    """The query with each handle, and each of these names that stands in it, in double quotes."""
    lowered = sql.lower()
    present = [name for name in names if name.lower() in lowered and not _IS_SQL_ALREADY.fullmatch(name)]
    present.sort(key=len, reverse=True)
    odd = "|".join([_HANDLE, *(re.escape(name) for name in present if not _WORD.fullmatch(name))])
    words = "|".join(re.escape(name) for name in present if _WORD.fullmatch(name)) or "(?!)"
    pattern = rf"{_QUOTED}|(?<!\w)({odd})(?![\w(])|({_BEFORE_A_VALUE})(?!(?:{odd})(?!\w))({words})(?![\w(]|\s+by\b)"

    def quote(match: re.Match[str]) -> str:
        name = match[1] or match[3]
        return (match[2] or "") + quoted(name) if name else match[0]

    return re.sub(pattern, quote, sql, flags=re.IGNORECASE | re.DOTALL)


def with_members(sql: str, columns: Collection[str]) -> str:
    """The query with `owner.*` and `*.source`, as notices name several columns, spelt out."""

    def members(match: re.Match[str]) -> str:
        prefix, member = (match[1] or "").replace('"', "").lower(), (match[2] or "").lower()
        found = (
            name
            for name in columns
            if (prefix and name.lower().startswith(prefix)) or (member and member in name.lower().split(".")[1:])
        )
        return ", ".join(map(quoted, found)) or match[0]

    pattern = rf'(?<![\w.])(?:((?:[\w.]+?|"[^"]*+")\.)\*|\*\.(\w+))|{_QUOTED}'
    return re.sub(pattern, members, sql, flags=re.DOTALL)


def without_ends(sql: str) -> str:
    """The query without its comments and its semicolon, so that it can stand in brackets."""
    bare = re.sub(_QUOTED, lambda match: " " if match[0][0] in "-/" else match[0], sql, flags=re.DOTALL)
    return bare.strip("; \t\r\n")
