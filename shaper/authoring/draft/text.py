"""A draft as TOML with comments. A TOML library would write no comments, which are most of a draft."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shaper.authoring.draft.fields import DraftField, DraftFields
from shaper.values.escape import HIDDEN, code_point

_NEEDS_ESCAPE = re.compile(rf'["\\{HIDDEN}]')
_COMMENT_COLUMN = 60
_TOOL = """\
# What a model reads when it chooses among tools.
# [tool]
# description = ""
# use_when = \"\""""


def profile_text(keys: Mapping[str, Any], fields: DraftFields | None) -> str:
    lines = [f"{key} = {_value(value)}" for key, value in keys.items()]
    return "\n".join([*lines, "", *_fields_lines(fields), "", _TOOL, ""])


def _fields_lines(fields: DraftFields | None) -> Iterator[str]:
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
    name = field.name if re.fullmatch(r"\w+", field.name, re.ASCII) else _value(field.name)
    setting = f"{prefix}{name} = {_value(field.keys if len(field.keys) > 1 else field.keys['path'])}"
    return f"{setting:<{_COMMENT_COLUMN}}  # {field.tokens:>3}  {field.example or '(no value)'}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, bool):
        return str(value).lower()
    if '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda m: f"\\{m[0]}" if m[0] in '"\\' else code_point(m[0]), value) + '"'
