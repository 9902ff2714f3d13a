"""The tables of a profile that describe its source: errors, rules and the tool."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Key
from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from shaper.errors import Retry
from shaper.profile.base import AnyCase, Code, OneOrMany, PathText, Section


class Advice(Section):
    advice: str | None = Key(default=None, description="What the model should do next.")
    retry: Annotated[Retry | None, AnyCase] = None


class Errors(Section):
    """How the source reports a failure inside a successful response."""

    when: PathText | None = Key(default=None, description="True for a failure.")
    code: PathText | None = None
    message: PathText | None = None
    success: Annotated[list[Code], OneOrMany] = Key(default=[], description="Any other code is a failure.")
    empty: Annotated[list[Code], OneOrMany] = Key(default=[], description='Codes that mean "nothing found".')
    codes: dict[Code, Advice] = Key(default={}, description="Advice by the source's code or HTTP status.")

    @model_validator(mode="after")
    def _codes_have_a_path(self) -> Self:
        if (self.success or self.empty) and not self.code:
            raise ValueError("success and empty need code, the path to the source's code")
        return self


class Rule(Section):
    """A condition that a well-formed response must also meet."""

    on: Annotated[Literal["row", "response"], AnyCase] = "row"
    present: PathText | None = None
    sum: PathText | None = None
    equals: PathText | None = None
    date: PathText | None = None
    not_before: PathText | None = None
    check: SkipJsonSchema[Callable[[Any], Any] | None] = None
    message: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {key for key, value in self if value is not None} - {"on", "message"}
        if given not in ({"present"}, {"sum", "equals"}, {"date", "not_before"}, {"check"}):
            raise ValueError("a rule is one of: present; sum with equals; date with not_before; check")
        return self

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.present, self.sum, self.equals, self.date, self.not_before) if path]


class Tool(Section):
    """What a model needs in order to choose this tool, and whether it changes data."""

    description: str = ""
    use_when: str = ""
    not_for: dict[str, str] = Key(default={}, description="Another tool's name, and the case that is its job.")
    writes: bool | None = None
    preview: bool = Key(default=True, description="Whether a write needs a confirmed preview.")
