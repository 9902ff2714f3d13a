"""`shaper import`: keeping a folder of profiles in step with an API's document, whatever its kind.

A kind of document, such as OpenAPI, supplies an `Api`. The names, the folder, its record and the report are shared.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Generic, Protocol, TypeVar

from shaper.authoring.toml_text import comment, toml_lines
from shaper.errors import ProfileError

BASE = "_base"
NO_WHITELIST = "# The fields are chosen from each response. A [fields] table fixes them."


class ImportRefused(ProfileError):
    """Nothing can be imported. The message says why."""


class Unsupported(Exception):
    """A part of the document that a profile cannot express. The message says why."""


@dataclass(frozen=True)
class Operation:
    name: str  # as a tool and as a file. One that is taken gains a number.
    title: str  # what it is known by from one import to the next, such as GET /orders/{id}
    description: str  # empty where the document says nothing
    writes: bool  # true unless it is known to be a read
    tags: tuple[str, ...]
    aliases: tuple[str, ...]  # what else a glob may match

    def matches(self, glob: str) -> bool:
        return any(fnmatchcase(each.casefold(), glob.casefold()) for each in (self.name, self.title, *self.aliases))


@dataclass(frozen=True)
class DraftProfile:
    keys: dict[str, Any]  # those that it adds to BASE
    gaps: Sequence[str]  # what it lacks of the operation, and why
    notes: Sequence[str]  # further comments above the keys
    closing: Sequence[str]  # the lines under them
    variables: Mapping[str, str]  # what each that it may read holds
    sample: str = ""  # a response, as JSON

    def text(self, title: str) -> str:
        comments = [title, *(f"Note: {gap}." for gap in self.gaps), *self.notes]
        closing = ["", *self.closing] if self.closing else []
        return "\n".join([*map(comment, comments), *toml_lines({"extends": BASE} | self.keys), *closing, ""])


AnyOperation = TypeVar("AnyOperation", bound=Operation)
_Drafted = TypeVar("_Drafted", bound=Operation, contravariant=True)


class Drafter(Protocol[_Drafted]):
    def base(self) -> str:
        """The TOML that the profiles share."""

    def draft(self, operation: _Drafted) -> DraftProfile:
        """Raises Unsupported. `operation.writes` is false for one that the user has named as a read."""


@dataclass(frozen=True)
class Api(Generic[AnyOperation]):
    title: str
    tells_reads: bool  # from writes. Where a document does not, its writes are imported without --writes.
    operations: list[AnyOperation]
    unread: dict[str, str]  # the parts of the document whose operations cannot be listed, each with the reason
    # Of the operations that the folder will hold, the prefix of every variable's name, and the tools' language.
    drafter: Callable[[list[AnyOperation], str, str], Drafter[AnyOperation]]
