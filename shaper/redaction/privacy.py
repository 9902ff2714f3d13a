"""A profile's `deny` and `mask`, applied to data and to text."""

import logging
import os
import secrets
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from itertools import chain, compress, islice
from operator import is_, is_not, itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from shaper.errors import ProfileError
from shaper.redaction.denied import DeniedKeys, Note, pair_keys
from shaper.redaction.forms import has_signs, searcher
from shaper.redaction.personal import (
    FORMS,
    PHONE_NAME_SIGN,
    UNNUMBERED,
    VARIANT_SIGN,
    PersonalValue,
    label_of,
    may_be_an_epoch,
    personal_data_in,
    with_masks,
)
from shaper.redaction.redactor import KEY_VARIABLE, places_of
from shaper.values.exact_json import parse_json, uncollected
from shaper.values.inline import scalar_text
from shaper.values.names import names, squashed
from shaper.values.patterns import pattern
from shaper.values.plain import NUMBERS, distinct, dump_json
from shaper.values.richtext import html_text

_SHORTEST_KEY = 16
# Fifteen digits that open with a 1 are no form of personal data themselves.
_LEAST_NUMBER = 10**14

_ROWS_AT_ONCE = 500
_WIDEST_LINE = 200
_DEEPEST_LOOK = 4  # each quick look reads again all that lies below it
_FEWEST_TO_TELL = 5
_MOST_KEYS_OF_A_PAIR = 3
_SHORTEST_KNOWN, _MOST_KNOWN = 4, 50
_GENERIC_KEYS = names("number num no value text 번호 home work office")

_OPENS_JSON = pattern(r"\s*+[\[{]")
_JSON_ESCAPE = pattern(r"\\+u([0-9a-fA-F]{4})")
_DECODERS: tuple[tuple[str, Callable[[str], str]], ...] = (
    (r"%(?:40|2[0BDbd]|3[ADad]|[Ee][A-Da-d])", unquote),
    (r"&(?:#|commat;|nbsp;|lt;|quot;)|[0-9@-]</?(?:b|i|em|strong|mark|span|wbr)[ />]", html_text),
    (r"\\u[0-9a-fA-F]{4}", lambda text: _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)),
)
_ENCODED_SIGN = "|".join(sign for sign, _ in _DECODERS)
_SIGNS = {name: f"{form.sign}|{VARIANT_SIGN}" for name, form in FORMS.items()}


class Privacy:
    """What a profile withholds. `key` numbers its masks."""

    def __init__(self, deny: Sequence[str], mask: Sequence[str], key: bytes = b"") -> None:
        self.denied, self.forms = DeniedKeys(deny) if deny else None, tuple(mask)
        signs = [*(_SIGNS[form] for form in mask), _ENCODED_SIGN]
        signs += [PHONE_NAME_SIGN] * ("phone" in mask) + ([self.denied.sign] if self.denied else [])
        self._has_signs = searcher("|".join(signs))
        self._hash = blake2b(digest_size=8, key=key)

    def may_withhold(self, text: str | bytes) -> bool:
        """False where a text, or the JSON of some data, surely has nothing to withhold."""
        return self._has_signs(text if isinstance(text, bytes) or text.isascii() else text.encode(errors="replace"))

    def number_of(self, value: str) -> int:
        """Under a secret key, since there are few enough phone numbers to hash them all."""
        digest = self._hash.copy()
        digest.update(value.encode(errors="replace"))
        return _LEAST_NUMBER + int.from_bytes(digest.digest()) % _LEAST_NUMBER

    def begin(self, *, is_quoting: bool = False) -> "Redaction":
        return Redaction(self, is_quoting=is_quoting)

    def quoted(self, value: Any) -> Any:
        """An argument, a preview or a message. Its keys stay. Its masks have no numbers, to test guesses against."""
        return Redaction(self, is_quoting=True).data(value)

    def denied_in(self, value: Any) -> tuple[str, ...]:
        (redaction := Redaction(self, is_quoting=True)).data(value)
        return redaction.denied_texts()


@cache
def mask_key() -> bytes:
    """The same for all of a user's processes, so that their masks can be joined. It is never in a store."""
    if (given := os.environ.get(KEY_VARIABLE)) and len(given) < _SHORTEST_KEY:
        raise ProfileError(f"mask: {KEY_VARIABLE} must have at least {_SHORTEST_KEY} characters")
    key = given.encode() if given else secrets.token_bytes(32)
    try:
        key = key if given else _first_saved(key)
    except (OSError, RuntimeError) as error:  # a query refuses to join this process's results with another's
        logging.getLogger("shaper").warning("Masks will differ in each process (%s). Set %s.", error, KEY_VARIABLE)
    return blake2b(key).digest()


def _first_saved(key: bytes) -> bytes:
    file = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shaper" / "mask.key"
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, buffering=0) as draft, suppress(FileExistsError):
            draft.write(key)
            os.link(draft.name, file)  # whole or not at all, though workers start together
    return file.read_bytes()


Keys = tuple[str, ...]


class Redaction:
    """One pass over a response, which remembers what it withheld. What has nothing to withhold stays the same object.

    It takes a column at a time: one quick look clears most columns, and a column shows what one value cannot.
    """

    def __init__(self, privacy: Privacy, *, is_quoting: bool = False) -> None:
        self._privacy, self._is_quoting = privacy, is_quoting
        self.denied: dict[Keys, list[Any]] = defaultdict(list)  # the values, by the keys down to their name
        self.masked: dict[Keys, set[str]] = defaultdict(set)  # the forms, by the keys that they stood under

    def data(self, value: Any) -> Any:
        """Plain data, or a text."""
        return uncollected(self._column, [value], (), 0)[0]

    def denied_texts(self) -> tuple[str, ...]:
        """The first of the denied values that are long enough to be known again in a message."""
        texts = (str(value) for value in _scalars_in(list(self.denied.values())) if type(value) is not bool)
        return tuple(islice((text for text in texts if len(text) >= _SHORTEST_KNOWN), _MOST_KNOWN))

    def _column(self, values: list[Any], keys: Keys, depth: int) -> list[Any]:
        if len(values) >= 2 * _ROWS_AT_ONCE:
            count = len(values) // _ROWS_AT_ONCE
            parts = (values[len(values) * at // count : len(values) * (at + 1) // count] for at in range(count))
            return _same_or(values, list(chain.from_iterable(self._column(part, keys, depth) for part in parts)))
        kinds = set(map(type, values))
        if kinds.isdisjoint((dict, list)):
            return self._scalars(values, keys)
        if len(values) > 1 and depth < _DEEPEST_LOOK and not _names_a_phone(keys) and self._is_clean(values):
            return values
        given, depth = values, depth + (len(values) > 1)
        if self._privacy.denied:
            values = self._without_the_denied(values, keys, self._privacy.denied)
        shapes = list(map(tuple, values) if kinds == {dict} else map(_shape_of, values))
        if shapes.count(shapes[0]) == len(shapes):
            return _same_or(given, self._alike(values, keys, depth))
        results = list(values)
        for _, places in places_of(shapes):
            for place, value in zip(places, self._alike([values[at] for at in places], keys, depth), strict=True):
                results[place] = value
        return _same_or(given, results)

    def _alike(self, values: list[Any], keys: Keys, depth: int) -> list[Any]:
        if type(values[0]) is dict:
            return self._objects(values, keys, depth)
        return self._lists(values, keys, depth) if type(values[0]) is list else self._scalars(values, keys)

    def _is_clean(self, values: list[Any]) -> bool:
        try:
            return not self._privacy.may_withhold(msgspec.json.encode(values))
        except ValueError:  # a lone surrogate or a very long integer, which the slow way takes
            return False

    def _without_the_denied(self, values: list[Any], keys: Keys, denied: DeniedKeys) -> list[Any]:
        note = self._noting(keys)
        return [
            denied.in_object(each, note, keeps_keys=self._is_quoting)
            if type(each) is dict
            else denied.in_lines(each, note)
            if type(each) is list and list in map(type, each)
            else each
            for each in values
        ]

    def _objects(self, objects: list[dict[str, Any]], keys: Keys, depth: int) -> list[Any]:
        """Objects that have the same keys."""
        own, done = list(objects[0]), objects
        labels, contents = pair_keys(tuple(own)) if len(own) <= _MOST_KEYS_OF_A_PAIR else ((), ())
        for key in own:
            column = list(map(itemgetter(key), objects))
            if key in contents:
                shown = self._labelled(column, list(map(itemgetter(labels[-1]), objects)), (*keys, key), depth)
            else:
                shown = self._column(column, (*keys, key), depth)
            if shown is not column:
                done = list(done)
                for place in compress(range(len(column)), map(is_not, shown, column)):
                    done[place] = {**done[place], key: shown[place]}
        if (names := self._scalars(own, (*keys, ""))) is own:
            return done
        return [dict(zip(distinct(names), each.values(), strict=True)) for each in done]

    def _labelled(self, values: list[Any], labels: list[Any], keys: Keys, depth: int) -> list[Any]:
        """The values of pairs. Those whose label names a form are judged by it, and apart from the others."""
        named = [type(label) is str and bool(label_of(label).forms) for label in labels]
        others = [None if is_named else value for value, is_named in zip(values, named, strict=True)]
        done = list(self._column(others, keys, depth))
        for place in compress(range(len(values)), named):
            [done[place]] = self._column([values[place]], (*keys[:-1], labels[place], keys[-1]), depth)
        return _same_or(values, done)

    def _lists(self, lists: list[list[Any]], keys: Keys, depth: int) -> list[Any]:
        """Lists of one length. Several short ones may be rows, whose columns differ in kind."""
        if len(lists) == 1 or len(lists[0]) > _WIDEST_LINE:
            return _same_or(lists, [self._column(items, keys, depth) for items in lists])
        columns = [list(column) for column in zip(*lists, strict=True)]
        done = [self._column(column, keys, depth) for column in columns]
        return lists if all(map(is_, done, columns)) else list(map(list, zip(*done, strict=True)))

    def _scalars(self, values: list[Any], keys: Keys) -> list[Any]:
        privacy = self._privacy
        is_named = "phone" in privacy.forms and _names_a_phone(keys)
        if not is_named and self._is_clean(values):
            return values
        texts = [each if type(each) is str else _digits_of(each) for each in values]
        column = list(filter(None, dict.fromkeys(texts)))
        doubted = column if is_named else list(filter(privacy.may_withhold, column))
        together = "\n".join(doubted).encode(errors="replace")
        shown = {text: self._with_the_data_in_it(text, keys) for text in doubted if _OPENS_JSON.match(text)}
        prose = {text: text for text in doubted if shown.get(text) is None}
        if privacy.denied and searcher(privacy.denied.sign)(together):
            prose = {text: privacy.denied.in_text(text, self._noting(keys)) for text in prose}
        forms = [form for form in privacy.forms if searcher(_SIGNS[form])(together) or (is_named and form == "phone")]
        prose |= self._with_forms_masked(prose, forms, column, keys)
        if searcher(_ENCODED_SIGN)(together):
            prose = {text: self._decoded(each, keys) for text, each in prose.items()}
        changed = {text: each for text, each in (shown | prose).items() if each is not text}
        return list(map(changed.get, texts, values)) if changed else values

    def _with_forms_masked(
        self, prose: dict[str, str], forms: list[str], column: list[str], keys: Keys
    ) -> dict[str, str]:
        """Those of a column's texts that have personal data, by the text as it came."""
        name = _name_in(keys)
        found = {text: each for text in prose if (each := personal_data_in(prose[text], forms, name))}
        for text in () if label_of(name).forms else _chance_matches(found, column):
            del found[text]
        if found:
            self.masked[keys].update(each.form for findings in found.values() for each in findings)
        return {text: with_masks(prose[text], findings, self._mask) for text, findings in found.items()}

    def _with_the_data_in_it(self, text: str, keys: Keys) -> str | None:
        """None unless the text is JSON."""
        try:
            data = parse_json(text)
        except (ValueError, ArithmeticError, RecursionError):
            return None
        [shown] = self._column([data], keys, 0)
        return text if shown is data else dump_json(shown)

    def _decoded(self, text: str, keys: Keys) -> str:
        """An escape may hide a value from its pattern, and not from a model. Only then does a text lose its escapes."""
        for sign, decode in _DECODERS:
            if has_signs(text, sign) and len(decoded := decode(text)) < len(text):
                [shown] = self._scalars([decoded], keys)
                if shown != decoded:
                    return str(shown)
        return text

    def _noting(self, keys: Keys) -> Note:
        return lambda name, value: self.denied[*keys, name].append(value)

    def _mask(self, finding: PersonalValue) -> str:
        return finding.form + (UNNUMBERED if self._is_quoting else f"#{self._privacy.number_of(finding.value)}")


def _shape_of(value: Any) -> tuple[str, ...] | int | None:
    return tuple(value) if type(value) is dict else len(value) if type(value) is list else None


def _same_or(values: list[Any], done: list[Any]) -> list[Any]:
    return done if any(map(is_not, done, values)) else values


def _scalars_in(value: Any) -> Iterator[Any]:
    if type(value) in (dict, list):
        for item in value.values() if type(value) is dict else value:
            yield from _scalars_in(item)
    elif value is not None:
        yield value


def _name_in(keys: Keys) -> str:
    """The name of the values under these keys, which for `phone.number` takes both."""
    return " ".join(keys[-2:] if keys and squashed(keys[-1]) in _GENERIC_KEYS else keys[-1:])


def _names_a_phone(keys: Keys) -> bool:
    return "phone" in label_of(_name_in(keys)).forms


def _digits_of(value: Any) -> str:
    """A whole number as text. A frame turns a column with a gap in it into floats."""
    if type(value) not in NUMBERS or not 10**8 <= value < 10**19:
        return ""
    return scalar_text(int(value)) if value == int(value) else ""


def _chance_matches(found: Iterable[str], column: list[str]) -> list[str]:
    """The bare numbers that were masked where most of their like were not: one id in ten passes a checksum."""
    bare = [text for text in found if text.isdecimal() and text[0] != "0"]
    if not bare:
        return []

    def kind(text: str) -> tuple[int, bool]:
        return len(text), may_be_an_epoch(text)

    masked, alike = Counter(map(kind, bare)), Counter(map(kind, filter(str.isdecimal, column)))
    return [text for text in bare if alike[kind(text)] >= max(_FEWEST_TO_TELL, 2 * masked[kind(text)] + 1)]
