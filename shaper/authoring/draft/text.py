"""A draft as TOML with comments. A TOML library would write no comments, which are most of a draft."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shaper.authoring.draft.fields import DraftField, DraftFields
from shaper.values.inline import HIDDEN, code_point

_NEEDS_ESCAPE = re.compile(rf'["\\{HIDDEN}]')
_COMMENT_COLUMN = 60
_TOOL = """\
# What a model reads when it chooses among tools.
# [tool]
# description = ""
# use_when = \"\""""


def profile_text(keys: Mapping[str, Any], fields: DraftFields | None) -> str:
    lines = [f"{key} = {toml_value(value)}" for key, value in keys.items()]
    return "\n".join([*lines, "", *fields_lines(fields), "", _TOOL, ""])


def fields_lines(fields: DraftFields | None) -> Iterator[str]:
    if not fields:
        yield "# The samples have no rows, so there is no whitelist."
        return
    yield "# Beside each field: its tokens a row in the response, and an example."
    yield "[fields]" if fields.chosen else "# [fields]"
    yield from (_field_line(field, "") for field in fields.chosen)
    if fields.others:
        yield "\n# Left out. Remove the # to show one."
        yield from (_field_line(field, "# ") for field in fields.others)
    if fields.unlisted:
        yield f"# Further fields, not listed: {fields.unlisted}"
    if fields.credentials:
        yield f"# Fields that hold credentials, not listed: {fields.credentials}"


def _field_line(field: DraftField, prefix: str) -> str:
    setting = (
        f"{prefix}{toml_key(field.name)} = {toml_value(field.keys if len(field.keys) > 1 else field.keys['path'])}"
    )
    return f"{setting:<{_COMMENT_COLUMN}}  # {field.tokens:>3}  {field.example or '(no value)'}"


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else toml_value(key)


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda m: f"\\{m[0]}" if m[0] in '"\\' else code_point(m[0]), value) + '"'
