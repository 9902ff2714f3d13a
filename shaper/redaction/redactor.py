"""The one place that decides how much masking each kind of text gets."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, TypeVar

import orjson
from msgspec import Struct
from msgspec.structs import force_setattr, replace

from shaper.redaction import forms
from shaper.redaction.assignments import named_credentials, tabled_credentials
from shaper.redaction.credentials import Secrecy, is_named_by_a_sibling, is_secret, secrecy_at, secret_arguments
from shaper.redaction.forms import MASK, Span, has_signs
from shaper.redaction.manifests import manifest_secrets
from shaper.redaction.personal import without_repeats
from shaper.values.plain import distinct, dump_json

if TYPE_CHECKING:
    from shaper.redaction.privacy import Privacy

KEY_VARIABLE = "SHAPER_MASK_KEY"
# A mask's number is a hash under a key that is in no text or store, so it tells nothing of the value.
_NUMBERING_KEY = blake2b(os.fsencode(os.environ.get(KEY_VARIABLE, "")) or os.urandom(32), person=b"numbers").digest()
NUMBERING_ID = blake2b(key=_NUMBERING_KEY, digest_size=8).hexdigest()  # the same where equal values get equal numbers
_NUMBER_BYTES = 6
_ITEMS_AT_ONCE = 256
_DEEPEST_LOOK = 8  # each quick look reads again all that lies below it

_Masked = dict[int, Any]  # of some values, the masked copy of each that has a credential, by its place
_Group = TypeVar("_Group")


class Redactor(Struct, frozen=True):
    """Masks credentials. Each method is named for the kind of text that it takes."""

    secrets: tuple[str, ...] = ()  # the call's own credentials, masked wherever they appear
    private: tuple[str, ...] = ()  # masked in failures and logs only, since a region or a host may also be data
    masks: set[str] | None = None  # those written so far, where somebody watches
    is_numbering: bool = False
    privacy: "Privacy | None" = None  # for messages and arguments; a response loses its own before it is read
    denied: tuple[str, ...] = ()  # the call's arguments that it denies

    def also_private(self, values: Iterable[str]) -> "Redactor":
        return replace(self, private=(*self.private, *values))

    def learn(self, secrets: Iterable[str], private: Iterable[str] = ()) -> None:
        """Adds credentials that a call gets on its way, as by signing in. Only for a redactor of that call's own."""
        assert self is not NO_SECRETS
        force_setattr(self, "secrets", tuple(dict.fromkeys(filter(None, (*self.secrets, *secrets)))))
        force_setattr(self, "private", tuple(dict.fromkeys((*self.private, *private))))

    def watching(self) -> "Redactor":
        """A copy whose `has_masked` tells whether it has masked anything since, so that the text can say so."""
        return Redactor(self.secrets, self.private, set(), False, self.privacy, self.denied)

    def numbering(self) -> "Redactor":
        """A watching copy for data that will be queried. Its masks, `***#` and a number, differ as the values do."""
        return Redactor(self.secrets, self.private, set(), is_numbering=True)

    @property
    def has_masked(self) -> bool:
        return bool(self.masks)

    def wording(self, text: str) -> str:
        """A line that shaper wrote, which may quote a value."""
        return self._without(text, forms.occurrences(text, self.secrets)) if self.secrets else text

    def whitelisted(self, text: str) -> str:
        """A value that a profile names. A signed link in it is left to work."""
        if not has_signs(text):
            return self.wording(text)
        found = _outside(_credentials_in_data(text), list(forms.link_signatures(text)))
        return self._without(text, found, forms.occurrences(text, self.secrets))

    def unvetted(self, text: str) -> str:
        """A value or a key that nobody has chosen to show."""
        if not has_signs(text):
            return self.wording(text)
        return self._without(text, _credentials_in_data(text), forms.occurrences(text, self.secrets))

    def link(self, url: str) -> str:
        """A URL that a tool calls, or a cursor."""
        return self._without(url, forms.url_credentials(url, strict=True), forms.occurrences(url, self.secrets))

    def message(self, text: str) -> str:
        """The text of a failure, or a line of a log."""
        text = self._without(
            text,
            forms.occurrences(text, self.secrets + self.private),
            forms.known_tokens(text),
            forms.url_credentials(text, strict=True),
            forms.request_parts(text),
            named_credentials(text, strict=True),
            tabled_credentials(text),
            manifest_secrets(text),
        )
        return self.privacy.quoted(without_repeats(text, self.denied)) if self.privacy else text

    def data(self, value: Any) -> Any:
        """Plain data, whose keys may name credentials too. It is the same object where it has none."""
        return self._in_column([value], Secrecy.NONE, 0).get(0, value)

    def field(self, value: Any, *, is_nested: bool = False) -> Any:
        """A whitelisted field's plain value. In a nested list the profile names each row's members too."""
        if type(value) is list:
            if self._is_clean(value):
                return value
            return [self.field(item, is_nested=is_nested) for item in value]
        if is_nested and type(value) is dict:
            return {name: self.field(item) for name, item in value.items()}
        return self.whitelisted(value) if type(value) is str else self.data(value)

    def may_mask(self, text: str | bytes) -> bool:
        """False where a text, or the JSON of some data, surely has no credential."""
        if has_signs(text):
            return True
        if not self.secrets:
            return False
        encoded = text.encode(errors="replace") if isinstance(text, str) else text
        return any(map(encoded.__contains__, _encoded_spellings(self.secrets)))

    def _in_column(self, values: Sequence[Any], secrecy: Secrecy, depth: int) -> _Masked:
        """Data is masked a column at a time: a sign is mostly in one field, and one look clears each of the others."""
        masked: _Masked = {}
        for start in range(0, len(values), _ITEMS_AT_ONCE):  # so that one credential does not send it through every row
            part = values[start : start + _ITEMS_AT_ONCE]
            takes_a_look = not secrecy and depth <= _DEEPEST_LOOK and type(part[0]) is not list  # whose items get one
            if takes_a_look and self._is_clean(part):
                continue
            for shape, places in places_of([tuple(each) if isinstance(each, dict) else type(each) for each in part]):
                alike = [part[at] for at in places]
                if type(shape) is tuple:
                    found = self._in_objects(alike, secrecy, depth + 1)
                elif shape is list:
                    found = self._in_lists(alike, secrecy, depth + 1)
                else:
                    found = self._in_scalars(alike, secrecy)
                masked |= {start + places[at]: value for at, value in found.items()}
        return masked

    def _in_scalars(self, values: list[Any], secrecy: Secrecy) -> _Masked:
        if type(values[0]) not in (str, int):
            return {}
        masks = {}
        for value in set(values):
            if secrecy and is_secret(value, secrecy):
                masks[value] = self._mask(str(value))
            elif type(value) is str and (text := self.unvetted(value)) is not value:
                masks[value] = text
        return {at: masks[value] for at, value in enumerate(values) if value in masks} if masks else {}

    def _in_lists(self, lists: list[list[Any]], secrecy: Secrecy, depth: int) -> _Masked:
        items, starts = list(chain.from_iterable(lists)), [0, *accumulate(map(len, lists))]
        masked_items = self._in_column(items, secrecy, depth)
        may_be_commands = not secrecy and "--" in "".join([item for item in items if type(item) is str])
        for start, each in zip(starts, lists if may_be_commands else (), strict=False):
            for at in secret_arguments(each):
                masked_items[start + at] = self._mask(each[at])
        masked: _Masked = {}
        for place, item in masked_items.items():
            at = bisect_right(starts, place) - 1
            masked[at] = masked.get(at) or list(lists[at])
            masked[at][place - starts[at]] = item
        return masked

    def _in_objects(self, objects: list[dict[str, Any]], outer: Secrecy, depth: int) -> _Masked:
        """They have the same keys."""
        keys, members = list(objects[0]), defaultdict[int, dict[str, Any]](dict)
        for key, column in zip(keys, zip(*map(dict.values, objects), strict=True), strict=True):
            if not is_named_by_a_sibling(key):
                for at, value in self._in_column(column, secrecy_at(key, objects[0], outer), depth).items():
                    members[at][key] = value
                continue
            for secrecy, places in places_of([secrecy_at(key, each, outer) for each in objects]):
                for at, value in self._in_column([column[at] for at in places], secrecy, depth).items():
                    members[places[at]][key] = value
        masked = {at: objects[at] | own for at, own in members.items()}
        names = distinct(map(self.unvetted, keys)) if self.may_mask(" ".join(keys)) else keys
        if names == keys:
            return masked
        return {at: dict(zip(names, masked.get(at, each).values(), strict=True)) for at, each in enumerate(objects)}

    def _is_clean(self, values: Sequence[Any]) -> bool:
        try:
            is_text = bool(values) and type(values[0]) is str and set(map(type, values)) == {str}
            return not self.may_mask("\n".join(values) if is_text else orjson.dumps(values, default=str))
        except orjson.JSONEncodeError:  # a lone surrogate or a very long integer, which the slow way takes
            return False

    def _without(self, text: str, *found: Iterable[Span]) -> str:
        """`text` with a mask for each span. Spans that overlap share one."""
        merged: list[list[int]] = []
        for start, end in sorted(chain(*found)):
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        parts, position = [], 0
        for start, end in merged:
            parts += [text[position:start], self._mask(text[start:end])]
            position = end
        return "".join(parts) + text[position:] if parts else text

    def _mask(self, credential: str) -> str:
        mask = MASK
        if self.is_numbering:
            digest = blake2b(credential.encode(errors="surrogatepass"), digest_size=_NUMBER_BYTES, key=_NUMBERING_KEY)
            mask = f"{MASK}#{int.from_bytes(digest.digest())}"
        if self.masks is not None:
            self.masks.add(mask)
        return mask


def places_of(groups: list[_Group]) -> Iterable[tuple[_Group, list[int]]]:
    """Each group, with the places at which it stands in the list."""
    places = defaultdict(list)
    for place, group in enumerate(groups):
        places[group].append(place)
    return places.items()


@lru_cache(maxsize=1024)
def _encoded_spellings(secrets: tuple[str, ...]) -> frozenset[bytes]:
    """Each spelling of the secrets, by itself and as it stands in JSON."""
    texts = (text for spelling in forms.spellings(secrets) for text in (spelling, dump_json(spelling)[1:-1]))
    return frozenset(text.encode(errors="replace") for text in texts)


def credentials_in_text(text: str) -> list[str]:
    """What `unvetted` would mask for its name or its form."""
    return [text[start:end] for start, end in _credentials_in_data(text)] if has_signs(text) else []


def _credentials_in_data(text: str) -> Iterator[Span]:
    yield from manifest_secrets(text)  # a manifest may run over several parts
    for offset, part in forms.parts_with_signs(text):
        for find in (forms.known_tokens, forms.url_credentials, named_credentials, tabled_credentials):
            yield from ((offset + start, offset + end) for start, end in find(part))


def _outside(spans: Iterable[Span], kept: list[Span]) -> Iterable[Span]:
    """The spans that do not begin inside one of `kept`, which are in order."""
    starts = [start for start, _ in kept]
    return (span for span in spans if not (index := bisect_right(starts, span[0])) or kept[index - 1][1] <= span[0])


NO_SECRETS = Redactor()


def masked_values(value: Any, masked: Any) -> Iterator[tuple[Any, str]]:
    """Each scalar that differs in the masked copy of some data, with what stands there for it."""
    if isinstance(value, dict) and isinstance(masked, dict):
        value, masked = list(value.values()), list(masked.values())
    if type(value) is list and type(masked) is list:
        for pair in zip(value, masked, strict=False):
            yield from masked_values(*pair)
    elif type(masked) is str and value != masked and not isinstance(value, dict | list):
        yield value, masked
