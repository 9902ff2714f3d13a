"""What the wording may know of one call."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from shaper.redaction.credentials import credentials_in
from shaper.redaction.forms import MASK
from shaper.redaction.personal import HIDDEN
from shaper.redaction.redactor import NO_SECRETS, Redactor
from shaper.values.inline import escape_json
from shaper.values.patterns import pattern
from shaper.values.plain import dump_json, plain

Arguments = Mapping[str, Any]

READER = "read_result"

# Anything else may be a client, a session or a framework's context, which is not the model's to read.
_ECHOED = (str, int, float, Decimal, date, Enum, UUID)
_DEEPEST_ARGUMENT = 5

# Words may open as a query does: "select committee members", "with attachments", "from Seoul".
_QUERY = pattern(
    r"""[\s(]*+(?:select\b(?=.*?(?:[(*,"]|\b(?:from|where|limit|(?:group|order)\s+by)\b))"""
    r"""|with\s+(?:recursive\s+)?\w+\s*(?:\([^()]*\)\s*)?as\s*(?:(?:not\s+)?materialized\s*)?\("""
    r"""|from\s+(?:t\b(?![-.'])|[("]|\S+\s+(?:\w+\s+)?(?:select|where|limit|(?:group|order)\s+by)\b))""",
    re.IGNORECASE | re.DOTALL,
)
_SQL_WORD = pattern(
    r"""\w+\s*\(|\b(?:select|distinct|from|t|where|and|or|not|in|is|null|i?like|between|as|group|order|by|asc|desc"""
    r"""|having|with|join|on|case|when|then|else|end|(?:limit|offset)\s+\d+)\b|[%*=<>!(),;'"]""",
    re.IGNORECASE,
)


class Call(Struct, frozen=True):
    args: Arguments | Callable[[], Arguments] | None = None  # a callable is asked only if the wording needs them
    now: datetime | None = None
    tool: str | None = None
    holds: bool = False  # whether what is cut will be held
    reraises: bool = False  # whether the tool's exceptions are raised, not worded
    redactor: Redactor = NO_SECRETS
    reader: str = READER  # the name under which the model knows the tool that reads what is held
    want: str = ""  # what the model said that it needs of the result: words, a SELECT, or "all"
    trace: Any = None  # its CallTrace, where it is logged or traced

    @property
    def needs_every_row(self) -> bool:
        """Whether the rows past the cap are used too: they are held, or a want chooses among them."""
        return self.holds or bool(self.want)

    @property
    def wants_all(self) -> bool:
        return self.want.strip(" .\"'").lower() in ("all", "*")

    @property
    def query(self) -> str:
        """The want, if it is a query."""
        text = self.want and self.want.strip().removeprefix("```sql").removeprefix("```").removesuffix("```").strip()
        return text if text and _QUERY.match(text) else ""

    @property
    def keywords(self) -> str:
        """The want as words. Those of a query order the text that stands in for its answer, should it be refused."""
        return " ".join(_SQL_WORD.sub(" ", query).split()) if (query := self.query) else self.want

    def arguments(self) -> Arguments:
        return (self.args() if callable(self.args) else self.args) or {}

    def echo(self) -> dict[str, Any]:
        """The arguments that may be repeated to the model, with credentials masked."""
        if not self.args:
            return {}
        by_form = Redactor(masks=self.redactor.masks)  # whoever watches the call's masks learns of these too
        shown = by_form.data(self._plain_arguments())
        if self.redactor.privacy and (quoted := self.redactor.privacy.quoted(shown)) is not shown:
            shown = quoted
            if by_form.masks is not None:
                by_form.masks.add(HIDDEN)
        return {name: MASK if self._holds_a_secret(value) else value for name, value in shown.items()}

    def failure_redactor(self) -> Redactor:
        """The call's redactor, which also knows the credentials and the denied values among the arguments."""
        redactor = self.redactor.also_private(credentials_in(self._data_arguments()))
        privacy = redactor.privacy
        return replace(redactor, denied=privacy.denied_in(self._plain_arguments())) if privacy else redactor

    def _plain_arguments(self) -> dict[str, Any]:
        return {str(name): plain(value) for name, value in self._data_arguments().items()}

    def _data_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments().items() if _is_data(value, _DEEPEST_ARGUMENT)}

    def _holds_a_secret(self, value: Any) -> bool:
        return bool(self.redactor.secrets) and self.redactor.wording(text := dump_json(value)) != text


def _is_data(value: object, depth: int) -> bool:
    if isinstance(value, list | tuple | set | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_is_data(item, depth - 1) for item in items)
    return value is None or isinstance(value, _ECHOED)


def arguments_text(arguments: Arguments) -> str:
    """Plain values as a model would write them in a call."""
    return escape_json(", ".join(f"{name}={dump_json(value)}" for name, value in arguments.items()))
