"""What a sample would give away through a column or a draft: a credential, or a whole object."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.fields import Column
from shaper.redaction.credentials import is_credential_name
from shaper.redaction.forms import MASK, known_tokens
from shaper.redaction.redactor import NO_SECRETS, Redactor, masked_values
from shaper.values.inline import escape, inline
from shaper.values.plain import dump_json, plain

_EXAMPLE_CHARS = 48
# Shorter than this, a credential that matches a key is a coincidence, as with the password "name".
_LEAST_IN_KEY, _LEAST_ELSEWHERE = 8, 4
# Under a neutral name, nothing tells a key from a hash or an id, so only the start of any is shown.
_OPAQUE = re.compile(r"(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[\w+=-]{21,}", re.ASCII)


class ColumnAudit:
    """Judges columns by what they read from a set of rows."""

    def __init__(self, rows: list[Any]) -> None:
        self.rows: list[Any] = plain(rows)
        self.masked: list[Any] = NO_SECRETS.data(self.rows)

    def shows_credential(self, column: Column) -> bool:
        """By its values, or by its name, since a sample's credential is often blanked out.

        Text that only quotes a password, such as an issue's body, does not count: it is masked wherever it is shown.
        """
        values = plain(column.read(self.rows))
        if self.masked is not self.rows:
            is_masked_for_its_key = NO_SECRETS.data(values) != plain(column.read(self.masked))
            if is_masked_for_its_key or (any(known_tokens(dump_json(values))) and NO_SECRETS.field(values) != values):
                return True
        heads = column.path.heads if column.path else []
        return any(map(names_credential, heads)) and not any(type(value) in (bool, int) for value in values)

    def objects(self, column: Column) -> list[dict[str, Any]]:
        """The source's objects that the column shows whole. One that its path builds names its leaves already."""
        assert column.path
        sources = [compile_path(path_text(trail)).column(self.rows) for trail in column.path.reads]
        is_selection = bool(column.path.heads)
        return list(_objects_in(column.read(self.rows))) if is_selection or any(_objects_in(sources)) else []


def names_credential(trail: Trail) -> bool:
    keys = [step for step in trail if isinstance(step, str) and step != "#text"]
    return bool(keys) and is_credential_name(keys[-1])


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)
    elif isinstance(value, dict) and value:
        yield value


class SampleSecrets:
    """The credentials in some responses, wherever else they turn up."""

    def __init__(self, responses: list[Any]) -> None:
        data = plain(responses)
        whole = (str(value) for value, masked in masked_values(data, NO_SECRETS.data(data)) if masked == MASK)
        self._values = {value for value in whole if len(value) >= _LEAST_ELSEWHERE}

    def are_in(self, key_or_path: str) -> bool:
        known = (value for value in self._values if len(value) >= _LEAST_IN_KEY)
        return NO_SECRETS.unvetted(key_or_path) != key_or_path or any(value in key_or_path for value in known)

    def example(self, value: Any) -> str:
        """One short line. It is masked before it is cut, since half a credential has no form to be known by."""
        text = inline(NO_SECRETS.data(value))
        return _masked_line(text, tuple(secret for secret in self._values if secret in text))


@lru_cache(maxsize=4096)  # the examples of one document have most of their values in common
def _masked_line(text: str, secrets: tuple[str, ...]) -> str:
    text = Redactor(secrets).message(text)
    text = _OPAQUE.sub(lambda match: f"{match[0][:6]}…", text[: 4 * _EXAMPLE_CHARS])
    return escape(text if len(text) <= _EXAMPLE_CHARS else f"{text[:_EXAMPLE_CHARS]}…")
