"""Keeping a sample's credentials out of a draft, which will be committed."""

import re
from typing import Any

from shaper.redaction.forms import MASK
from shaper.redaction.redactor import NO_SECRETS, Redactor, masked_values
from shaper.values.inline import escape, inline
from shaper.values.plain import plain

_EXAMPLE_CHARS = 48
# Shorter than this, a credential that matches a key is a coincidence, as with the password "name".
_LEAST_IN_KEY, _LEAST_ELSEWHERE = 8, 4
# Under a neutral name, nothing tells a key from a hash or an id, so only the start of any is shown.
_OPAQUE = re.compile(r"(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[\w+=-]{21,}", re.ASCII)


class Secrets:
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
        text = Redactor(tuple(secret for secret in self._values if secret in text)).message(text)
        text = _OPAQUE.sub(lambda match: f"{match[0][:6]}…", text[: 4 * _EXAMPLE_CHARS])
        return escape(text if len(text) <= _EXAMPLE_CHARS else f"{text[:_EXAMPLE_CHARS]}…")
