"""An imported profile and its base, as commented TOML."""

from collections.abc import Iterable, Iterator

from shaper.authoring.draft.fields import DraftFields
from shaper.authoring.draft.text import fields_lines, toml_key, toml_value
from shaper.authoring.openapi.document import Node
from shaper.values.inline import escape

_LINE_CHARS = 120
_COMMENT_CHARS = 400


def profile_text(comments: Iterable[str], keys: Node, fields: DraftFields | None) -> str:
    whitelist = (
        fields_lines(fields) if fields else ["# The fields are chosen from each response. A [fields] table fixes them."]
    )
    return "\n".join([*map(comment, comments), *toml_lines(keys), "", *whitelist, ""])


def comment(line: str) -> str:
    return f"# {one_line(line)}".rstrip()


def one_line(line: str) -> str:
    """Text from the document, safe in a comment or on a terminal."""
    return escape(line if len(line) <= _COMMENT_CHARS else f"{line[:_COMMENT_CHARS]}…")


def toml_lines(keys: Node, header: tuple[str, ...] = ()) -> Iterator[str]:
    """A table's keys. Each top-level table has its own header, and an inner one where it is too long for a line."""
    settings = {key: f"{toml_key(key)} = {toml_value(value)}" for key, value in keys.items()}
    tables = [
        key
        for key, value in keys.items()
        if isinstance(value, dict)
        and (not header or (len(settings[key]) > _LINE_CHARS and not _is_flat_param(header, value)))
    ]
    if header and (len(tables) < len(keys) or not keys):
        yield from ("", f"[{'.'.join(map(toml_key, header))}]")
    yield from (setting for key, setting in settings.items() if key not in tables)
    for key in tables:
        yield from toml_lines(keys[key], (*header, key))


def _is_flat_param(header: tuple[str, ...], keys: Node) -> bool:
    """A parameter that only its description makes long keeps to one line, so that a list of them reads as a list."""
    return (
        header[0] == "params"
        and "properties" not in {*keys, *keys.get("items", ())}
        and header[-1] in ("params", "properties")
    )
