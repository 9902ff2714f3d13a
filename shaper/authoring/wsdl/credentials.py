"""The elements of a request that sign its caller in. They come from the environment, and no model sees them.

No part of a variable's name comes from the document, which could otherwise ask for any secret of the environment.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from shaper.authoring.importing import Unsupported
from shaper.authoring.wsdl.document import SoapOperation
from shaper.authoring.wsdl.schemas import Group, Part, SchemaSet
from shaper.redaction.credentials import Secrecy, is_credential_name, is_credential_parameter, secrecy_of
from shaper.values.names import names, squashed, words_of

Place = tuple[str, ...]  # the names that lead to an element or an attribute, from Header or Body

_DEPTH, _MOST_FOUND = 5, 50
_FOR_SIGNING_IN = names("auth authentication authorization credential credentials login 인증")
_USER = re.compile(r"(?:api|login)?user(?:name|id)?|login(?:name|id)?|(?:client|site)id|아이디|사용자(?:id|아이디)")
# A card's PIN, a new password and a session's id differ from call to call.
_OF_ONE_CALL = re.compile(r"card|cv[vc]|^otp|otp$|^new|sessionid|카드")
_LOGS_IN = re.compile(r"log_?[io]n|sign_?[io]n|authenticate")
_SETS_A_PASSWORD = re.compile(
    r"(?:create|add|insert|new|set|update|modify|change).*(?:user|account|member|login|password)|regist|sign_?up"
)


class _Credential(NamedTuple):
    place: Place
    variable: str  # its name, after the prefix
    optional: int = 0  # how many of the parts around it may be left out
    is_alternative: bool = False  # to one that comes before it in a choice

    @property
    def named(self) -> Place:
        """Text beside attributes goes by its element's name."""
        return self.place[:-1] if self.place[2:] and self.place[-1] == "value" else self.place

    @property
    def is_among_credentials(self) -> bool:
        return self.place[0] == "Header" or _is_for_signing_in(self.named[-2])

    @property
    def name(self) -> str:
        return squashed(self.named[-1])


class Credentials:
    """Those of one document: any in a header, and any that a login or most operations have in the body."""

    def __init__(self, operations: Sequence[SoapOperation], schemas: SchemaSet, prefix: str) -> None:
        self._schemas, self._prefix, self._in = schemas, prefix, cache(self._find)
        self._variables: dict[tuple[str, str], str] = {}  # by their kind, and their element's name
        self.meanings: dict[str, str] = {}
        others = [each for each in operations if not (_SETS_A_PASSWORD.search(each.name) or _LOGS_IN.match(each.name))]
        uses = Counter(name for each in others for name in {found.name for found in self._under("Body", each.body)})
        self._usual = {name for name, count in uses.items() if 2 * count > len(others)}
        for operation in operations:  # so that a variable's number does not depend on which are imported
            self.of(operation)

    def of(self, operation: SoapOperation) -> dict[Place, str | None]:
        """The variable for each, or None for one that another takes the place of."""
        found = self._under("Header", operation.headers)
        found += [each for each in self._under("Body", operation.body) if self._is_the_callers(each, operation)]
        secrets = [each for each in found if each.variable != "USERNAME"]
        least = min((each.optional for each in secrets if not each.is_alternative), default=0)
        sent: dict[str, _Credential] = {}
        variables: dict[Place, str | None] = {}
        for each in sorted(secrets, key=lambda each: not each.is_among_credentials):
            if each.optional == least and not each.is_alternative:
                sent.setdefault(each.name, each)
            elif each.is_among_credentials:
                variables[each.place] = None
        holders = {each.named[:-1] for each in sent.values() if each.variable == "PASSWORD"}
        users = [each for each in found if each.variable == "USERNAME" and each.named[:-1] in holders]
        return variables | {each.place: self._variable(each) for each in (*users, *sent.values())}

    def _is_the_callers(self, found: _Credential, operation: SoapOperation) -> bool:
        if found.variable == "PASSWORD" and _SETS_A_PASSWORD.search(operation.name) and not found.is_among_credentials:
            return False  # that of CreateUser is its data
        return found.name in self._usual or _LOGS_IN.match(operation.name) is not None

    def _variable(self, found: _Credential) -> str:
        if (key := (found.variable, found.name)) not in self._variables:
            number = 1 + sum(kind == found.variable for kind, _ in self._variables)
            name = self._variables[key] = f"{self._prefix}_{found.variable}" + (f"_{number}" if number > 1 else "")
            self.meanings[name] = f"{found.named[-1]}, in the request's {found.place[0].lower()}"
        return self._variables[key]

    def _under(self, root: str, parts: tuple[Part, ...]) -> list[_Credential]:
        # Every header counts as optional, and a service that takes a credential in one needs it.
        found = chain.from_iterable(self._in(part, root, root == "Header", _DEPTH) for part in parts)
        return [each._replace(place=(root, *each.place), optional=each.optional - (root == "Header")) for each in found]

    def _find(self, part: Part, holder: str, in_header: bool, depth: int) -> list[_Credential]:
        """Nothing in a list is the caller's own."""
        with suppress(Unsupported, RecursionError):  # which writing the request reports
            found = () if part.is_repeated or not depth else self._inside(part, holder, in_header, depth)
            return [each._replace(optional=each.optional + part.is_optional) for each in islice(found, _MOST_FOUND)]
        return []

    def _inside(self, part: Part, holder: str, in_header: bool, depth: int) -> Iterator[_Credential]:
        if isinstance(part, Group):
            found = filter(None, (self._in(each, holder, in_header, depth) for each in part.parts))
            for index, some in enumerate(found):
                yield from (each._replace(is_alternative=True) if index and part.is_choice else each for each in some)
            return
        name, content = part.name.localname, self._schemas.inside(part)
        if isinstance(content, Group):
            inner = self._in(content, name, in_header, depth - 1)
            yield from (each._replace(place=(name, *each.place)) for each in inner)
        elif content.type == "string" and not (content.enum or part.fixed):
            variable = _variable_for(holder if part.kind == "text" else name, holder, in_header)
            yield from [_Credential((name,), variable)] if variable else ()


def _is_for_signing_in(holder: str) -> bool:
    return not _FOR_SIGNING_IN.isdisjoint(words_of(holder))


def _variable_for(name: str, holder: str, in_header: bool) -> str | None:
    """A `Key` or a `ProfileToken` is as often a thing's id, unless it stands where credentials do."""
    if _OF_ONE_CALL.search(squashed(name)) or _OF_ONE_CALL.search(squashed(holder)):
        return None
    if _USER.fullmatch(squashed(name)):
        return "USERNAME"
    secrecy, is_among_credentials = secrecy_of(name), in_header or _is_for_signing_in(holder)
    if secrecy is Secrecy.PASSWORD:
        return "PASSWORD"
    if words_of(name)[-1:] == ("token",):
        return "TOKEN" if secrecy >= Secrecy.KEY or (secrecy and is_among_credentials) else None
    return "API_KEY" if (is_credential_parameter if is_among_credentials else is_credential_name)(name) else None
