"""The one place that decides how much masking each kind of text gets."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from shaper.redaction import forms
from shaper.redaction.forms import MASK

__all__ = ["MASK", "NO_SECRETS", "Redactor"]


class Redactor(Struct, frozen=True):
    """Masks credentials. Each method is named for the kind of text that it takes."""

    secrets: tuple[str, ...] = ()  # the call's own credentials, masked wherever they appear
    private: tuple[str, ...] = ()  # masked in failures and logs only, since a region or a host may also be data

    def also_private(self, values: Iterable[str]) -> "Redactor":
        return Redactor(self.secrets, (*self.private, *values))

    def wording(self, text: str) -> str:
        """A line that shaper wrote, which may quote a value."""
        return forms.mask_secrets(text, self.secrets) if self.secrets else text

    def whitelisted(self, text: str) -> str:
        """A value that a profile names."""
        return forms.mask_urls(self.wording(text))

    def unvetted(self, text: str) -> str:
        """A value or a key that nobody has chosen to show."""
        return forms.mask_data(self.wording(text))

    def link(self, url: str) -> str:
        """A URL that a tool calls, or a cursor."""
        return forms.mask_urls(self.wording(url), strict=True)

    def message(self, text: str) -> str:
        """The text of a failure, or a line of a log."""
        return forms.mask_message(text, self.secrets + self.private)

    def data(self, value: Any) -> Any:
        """Plain data, whose keys may name credentials too."""
        return forms.mask_structure(self._without_secrets(value) if self.secrets else value)

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without_secrets(item) for key, item in value.items()}
        if type(value) is list:
            return list(map(self._without_secrets, value))
        return self.wording(value) if type(value) is str else value


NO_SECRETS = Redactor()
