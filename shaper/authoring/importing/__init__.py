"""`shaper import`: keeping a folder of profiles in step with an API's document, whatever its kind.

A kind of document, such as OpenAPI, supplies an `Api`. The names, the folder, its record and the report are shared.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Protocol, TypeVar

from shaper.errors import ProfileError

BASE = "_base"


class ImportRefused(ProfileError):
    """Nothing can be imported. The message says why."""


class Unsupported(Exception):
    """A part of the document that a profile cannot express. The message says why."""


@dataclass(frozen=True)
class Operation:
    name: str  # as a tool and as a file. One that is taken gains a number.
    title: str  # what it is known by from one import to the next, such as GET /orders/{id}
    writes: bool  # true unless it is known to be a read
    tags: tuple[str, ...]
    aliases: tuple[str, ...]  # what else a glob may match

    def matches(self, glob: str) -> bool:
        return any(fnmatchcase(each.casefold(), glob.casefold()) for each in (self.name, self.title, *self.aliases))


@dataclass(frozen=True)
class DraftProfile:
    text: str  # TOML that extends BASE, whose first line is the operation's title as a comment
    sample: str = ""  # a response, as JSON
    gaps: Sequence[str] = ()  # what the profile lacks of the operation, and why
    variables: Mapping[str, str] = field(default_factory=dict)  # what each that it may read holds


_Operation = TypeVar("_Operation", bound=Operation)
_Drafted = TypeVar("_Drafted", bound=Operation, contravariant=True)


class Drafter(Protocol[_Drafted]):
    def base(self) -> str:
        """The TOML that the profiles share."""

    def draft(self, operation: _Drafted) -> DraftProfile:
        """Raises Unsupported. `operation.writes` is false for one that the user has named as a read."""


class Api(Protocol[_Operation]):
    title: str
    language: str
    tells_reads: bool  # from writes. Where a document does not, its writes are imported without --writes.
    operations: list[_Operation]
    unread: dict[str, str]  # the parts of the document whose operations cannot be listed, each with the reason

    def drafter(self, served: list[_Operation], prefix: str) -> Drafter[_Operation]:
        """`served` are the operations that the folder will hold. `prefix` begins the name of every variable."""
