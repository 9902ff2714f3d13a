"""What each field of a table is worth showing, and what it costs. This decides what is shown first, and no more."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import chain, filterfalse, islice
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference.fields import FieldPath, FoundField
from shaper.inference.want import Want
from shaper.inference.wrappers import NO_VALUE, without_missing
from shaper.tokens import rough_count
from shaper.values.dates import are_epochs, is_iso_date, is_time_name
from shaper.values.identifiers import ID_WORDS, is_id_name, is_opaque, is_reference_name
from shaper.values.inline import inline, scalar_texts
from shaper.values.names import squashed, words_of
from shaper.values.plain import NUMBERS
from shaper.wording.call import Call

# A field's worth, from its name. The vocabulary's words run from 5 to 10.
_UNKNOWN_WORD = 4.5
PLUMBING = 0.5
_MOST_WHEN_QUALIFIED = 7.0  # "name" is central to a row, and "account_name" less so
_EACH_QUALIFIER = -0.4
_KNOWN_QUALIFIER = 0.7
# From its place.
_EACH_LEVEL_DOWN = -2.0
_METADATA = -5.0
_FIRST_IN_THE_ROW = 0.5  # sources tend to put first what matters most
# From its values.
_CONTAINER = -1.0
_OPAQUE = -3.0  # a long id of something other than the row
_ALL_DISTINCT = 0.5
_WORDS = 1.5  # as opposed to a code
_THE_ROWS_OWN_LINK = 6.0
_ALWAYS_BLANK = -3.0  # times the square of the share that is blank
_SPEAKS_OF_TROUBLE = 9.0  # an error is worth most where it is rarest

# A field of at least this worth is shown before a long value is spelt out, or a row past the cap is added.
CENTRAL = 4.0
# One of no more than this is not worth a place among the constants or in the overview.
MINOR = 1.5

_CLIPPED_TOKENS = 25  # where room is short, a cell is first given about this many
_CLIP_MARK_TOKENS = 6
_TIME_TOKENS = 16  # for the time beside an epoch
_SAMPLE, _SAMPLE_OF_A_MINOR_FIELD, _ROWS_COUNTED = 10, 4, 200
_LONGEST_MEASURED, _LONG_SAMPLE = 100, 500  # characters
_LONGER_THAN_SAMPLED = 300  # by so much, an id in another row may be
_FIELDS_FOR_A_WORD = 5
_TEXT, _NEVER_BLANK = {str}, NUMBERS | {bool}
_TEXT_OR_NONE = NO_VALUE | _TEXT
_TWO_WORDS = re.compile(r"[^\W\d] [^\W\d]|[^\W\x00-\x7f]")
_COLUMN_NAME = re.compile(r"""[^\W\d][\w.]*|"([^"\n]{1,80})"|`([^`\n]{1,80})`|\[([^\]\n]{1,80})\]""")
_SELECTS_ALL = re.compile(r"\bselect\s+(?:\w+\.)?\*", re.IGNORECASE)
_LONGEST_ARGUMENT = 5000


class ScoredField(Struct, frozen=True, eq=False):
    field: FoundField
    worth: float
    order: int  # its place in the row
    precedence: int  # in a text, before that: a label that was added to tell the rows apart, an id, and a name
    is_pinned: bool  # it is shown whatever it costs: a label, the row's id, or a column that the call names
    is_constant: bool  # in all the rows, of which there are several
    is_epoch: bool
    identifies: bool
    filled: float  # the share of rows that have a value
    lengths: list[int]  # of some cells that are not blank
    longest: int
    density: float  # tokens a character
    name_cost: float
    is_wanted: bool = False  # it matches the call's `want`

    @property
    def clipped_chars(self) -> int:
        """What a cell is first given. Part of an id is worth nothing."""
        return self.longest + _LONGER_THAN_SAMPLED if self.identifies else int(_CLIPPED_TOKENS / self.density)

    def cell_cost(self, chars: int) -> float:
        """The mean tokens of a cell, with its separator, where no more than `chars` of it are shown."""
        if not self.lengths:
            return 1
        tokens = self.density * sum(self.lengths)
        if chars < self.longest:
            tokens += sum(_CLIP_MARK_TOKENS - (each - chars) * self.density for each in self.lengths if each > chars)
        return 1 + self.filled * (tokens / len(self.lengths) + _TIME_TOKENS * self.is_epoch)

    def cost(self, rows: int, chars: int) -> float:
        """The tokens of the column, under its header."""
        return self.name_cost + 2 + rows * self.cell_cost(chars)


class _Name(Struct, frozen=True):
    """What a field's name and place say, whatever its values."""

    worth: float
    identifies: bool
    is_a_time: bool
    precedence: int
    cost: float


@lru_cache(maxsize=8192)
def _read_name(name: str, path: FieldPath, is_lone: bool) -> _Name:
    """A lone value stands under its object's name, so that only its last key is paid for."""
    worth, word = name_worth(path), squashed(name) if len(path.keys) == 1 else ""
    if path.depth:
        worth = min(worth, _MOST_WHEN_QUALIFIED) + _EACH_LEVEL_DOWN * path.depth
    return _Name(
        worth + _METADATA * path.is_metadata,
        identifies=is_reference_name(name) or is_id_name(name),
        is_a_time=is_time_name(name),
        precedence=1 if word in ID_WORDS else 2 if word in ("name", "title") else 3,
        cost=rough_count(name.rpartition(".")[2] if is_lone else name) + 1,
    )


class Requested(Struct, frozen=True):
    """What a call's own arguments say of the columns that it needs, as a SELECT list or a sort key does."""

    names: frozenset[str] = frozenset()  # every word of them that could be a column's name, in lower case
    is_search: bool = False
    every_field: bool = False

    def among(self, fields: list[FoundField], own_link: FoundField | None) -> list[str]:
        """The names of the fields that it asks for. A search hit is of no use without its link."""
        named = fields if self.every_field else filter(self._names, fields) if self.names else []
        return [field.name for field in (*named, *([own_link] if own_link and self.is_search else []))]

    def _names(self, field: FoundField) -> bool:
        keys = field.path.keys[:-1] if field.path.is_label else field.path.keys
        return field.name.lower() in self.names or (len(keys) == 1 and keys[0].lower() in self.names)


def requested_by(call: Call) -> Requested:
    arguments = call.echo()
    texts = list(_texts(list(arguments.values())))
    is_query = any(squashed(name) in known.SEARCH_ARGUMENTS and type(value) is str for name, value in arguments.items())
    return Requested(
        frozenset(name.lower() for text in texts for name in _names_in(text)),
        is_search=is_query or "search" in words_of(call.tool or ""),
        every_field=any(map(_SELECTS_ALL.search, texts)),
    )


def _texts(value: Any) -> Iterator[str]:
    """The texts inside an argument. The keys of a projection or a sort order are names too."""
    if type(value) is str:
        yield value[:_LONGEST_ARGUMENT]
    elif type(value) is list:
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from value
        yield from _texts(list(value.values()))


def _names_in(text: str) -> Iterator[str]:
    yield from (part.strip() for part in text.split(","))
    for match in _COLUMN_NAME.finditer(text):
        name = match[match.lastindex or 0]
        yield from (name, name.partition(".")[2])  # o.total, where o is a table's alias


def ranked(
    fields: list[FoundField], labels: Collection[str] = (), requested: Requested | None = None
) -> list[ScoredField]:
    """The fields with their scores, the best first."""
    own_link, scored = _own_link(fields), []
    pinned = set(labels)
    if own_id := _own_id(fields):
        pinned.add(own_id.name)
    if requested:
        pinned.update(requested.among(fields, own_link))
    for order, field in enumerate(fields):
        is_lone = len(field.values) <= 1
        name = _read_name(field.name, field.path, is_lone)
        is_constant = not is_lone and _are_all_alike(field)
        most = _SAMPLE if name.worth > MINOR else _SAMPLE_OF_A_MINOR_FIELD
        sample, filled = _sample_of(field.values[:1] if is_constant else field.values, field.kinds, most)
        texts = _texts_of(sample, field.kinds)
        lengths = [*map(len, texts)]
        longest = max(lengths) if lengths else 0
        worth = _worth(name.worth, field.path, sample, texts, filled) + _FIRST_IN_THE_ROW * (1 - order / len(fields))
        worth += _ALL_DISTINCT * len(set(texts)) / len(texts) if texts and not is_constant else 0
        scored.append(
            ScoredField(
                field,
                worth=_THE_ROWS_OWN_LINK if field is own_link and worth < CENTRAL else worth,
                order=order,
                precedence=0 if field.name in labels else name.precedence,
                is_pinned=field.name in pinned,
                is_constant=is_constant,
                is_epoch=name.is_a_time and are_epochs(field.name, without_missing(field.values)),
                filled=filled,
                lengths=lengths,
                longest=longest,
                density=_density(texts, longest),
                identifies=name.identifies,
                name_cost=name.cost,
            )
        )
    return sorted(scored, key=lambda each: (not each.is_pinned, -each.worth))


def _texts_of(sample: list[Any], kinds: set[type]) -> list[str]:
    kinds = kinds - NO_VALUE
    if kinds == _TEXT:
        return sample
    return scalar_texts(sample, kinds) if kinds <= _NEVER_BLANK else list(map(inline, sample))


def _density(texts: list[str], longest: int) -> float:
    """The tokens that a character of these cells takes."""
    measured = " " + " ".join(texts if longest <= _LONGEST_MEASURED else [text[:_LONGEST_MEASURED] for text in texts])
    return rough_count(measured) / len(measured)


def with_wanted_first(fields: list[ScoredField], want: Want, matching: Collection[ScoredField]) -> list[ScoredField]:
    """Those whose names match come first, and those that are `matching` by their values.

    One word brings only its best few: "user" asks for `user.login`, not for all twenty keys under `user`.
    """
    in_name = {each: words for each in fields if (words := want.words_in_name(each.field.name))}

    def closeness(each: ScoredField) -> tuple[float, ...]:
        path = each.field.path
        last_key = "".join(path.keys[-2:-1] if path.is_label else path.keys[-1:])
        in_last_key = len(want.words_in_name(last_key)) / max(len(words_of(last_key)), 1)
        return each.field.path.is_metadata, -len(in_name[each]), -in_last_key, -each.worth

    best = list(matching)[:1]  # these are shown whatever they cost: the best for the values, and for each word
    others = list(matching)[1:_FIELDS_FOR_A_WORD]
    uses: Counter[str] = Counter()
    for each in sorted(in_name, key=closeness):
        used = min(uses[word] for word in in_name[each])
        if used < _FIELDS_FOR_A_WORD:
            (others if used or len(best) >= _FIELDS_FOR_A_WORD else best).append(each)
            uses.update(in_name[each])
    marked = {
        each: replace(each, is_wanted=True, is_pinned=each.is_pinned or each in best, worth=max(each.worth, CENTRAL))
        for each in (*best, *others)
    }
    pinned = [each for each in fields if each.is_pinned]
    return [marked.get(each, each) for each in dict.fromkeys([*pinned, *marked, *fields])]


def in_order(fields: Iterable[ScoredField]) -> list[ScoredField]:
    """As a text gives them: what labels or identifies a row comes first, and the rest keep the source's order."""
    return sorted(fields, key=attrgetter("precedence", "order"))


def repeats_among(fields: list[ScoredField]) -> dict[ScoredField, ScoredField]:
    """Each field that reads the same as a better one in every row, with that one. `fields` has the best first."""
    by_start: dict[tuple[str, ...], ScoredField] = {}
    repeats = {}
    for each in fields:
        values = each.field.values
        is_telling = each.longest > len("false") and each.filled > 0.5  # flags and small counts agree by chance
        if len(values) > 1 and is_telling and not each.is_epoch:
            better = by_start.setdefault(tuple(map(str, values[:_SAMPLE])), each)
            is_same = better is not each and list(map(str, values)) == list(map(str, better.field.values))
            if is_same and not each.is_pinned:
                repeats[each] = better
    return repeats


def is_empty(value: Any) -> bool:
    return not value and type(value) not in _NEVER_BLANK


def is_link(value: Any) -> bool:
    return type(value) is str and value.startswith(("http://", "https://")) and " " not in value


def speaks_of_trouble(path: FieldPath) -> bool:
    return not known.TROUBLE.isdisjoint(words_of(" ".join(path.keys)))


def _own_id(fields: list[FoundField]) -> FoundField | None:
    """The field of the row itself that is called `id`; or else the first id or code that tells the rows apart."""
    own = [each for each in fields if len(each.path.keys) <= 1 + each.path.own_keys and each.kinds & {str, int}]
    if called_id := next((each for each in own if words_of("".join(each.path.keys[-1:])) == ("id",)), None):
        return called_id
    named = chain(
        (each for each in own if is_id_name(each.name)),
        (each for each in own if each.name.lower().endswith(("code", "cd", "코드"))),
        (each for each in fields[:1] if each.kinds == {str} and is_iso_date(each.values[0])),  # as in a series
    )
    return next(
        (each for each in named if len(set(map(str, first := each.values[:_ROWS_COUNTED]))) == len(first)), None
    )


def _own_link(fields: list[FoundField]) -> FoundField | None:
    """The link to the thing that a row is about. One for people comes before one for programs."""
    own = {squashed(each.name): each for each in fields if len(each.path.keys) == 1}
    return next(
        (own[name] for name in known.OWN_LINKS if name in own and any(map(is_link, own[name].values[:5]))), None
    )


def _sample_of(values: list[Any], kinds: set[type], most: int) -> tuple[list[Any], float]:
    """Some values that are not blank, and the share of rows that have one."""
    present = counted = values[:_ROWS_COUNTED]
    if kinds.isdisjoint(_NEVER_BLANK):
        present = [*filter(None, counted)]
    elif not kinds <= _NEVER_BLANK:
        present = [*filterfalse(is_empty, counted)]
    if not present and len(values) > _ROWS_COUNTED and not kinds <= NO_VALUE:  # it is rare, and late
        present, counted = list(islice(filterfalse(is_empty, values), most)), values
    step = len(present) // most + 1
    sample = present[::step]
    # Where texts are long, a sample that met a few of the longest by chance would make a small table seem too large.
    if step > 1 and kinds <= _TEXT_OR_NONE and len("".join(sample)) > _LONG_SAMPLE:
        sample = sorted(present, key=len)[step // 2 :: step]
    return sample, len(present) / (len(counted) or 1)


def _are_all_alike(field: FoundField) -> bool:
    """Whether the values are the same, and spelt the same: 1, 1.0 and true are equal in Python."""
    values, first = field.values, field.values[0]
    if len(field.kinds) > 1 or values[-1] != first or values.count(first) < len(values):
        return False
    return field.kinds.isdisjoint((Decimal, list, dict)) or len(set(map(repr, values))) == 1


def _worth(of_its_name: float, path: FieldPath, sample: list[Any], texts: list[str], filled: float) -> float:
    """`sample` has some values that are not blank, and `texts` the same as cells. `filled` is the share with one."""
    if sample and filled < 0.5 and path.depth < 2 and speaks_of_trouble(path):
        return max(of_its_name, _SPEAKS_OF_TROUBLE + _EACH_LEVEL_DOWN * path.depth)
    worth = of_its_name + _ALWAYS_BLANK * (1 - filled) ** 2
    return (
        worth + _worth_of_values(sample[0], texts, path, is_central=worth >= _MOST_WHEN_QUALIFIED) if sample else worth
    )


def _worth_of_values(first: Any, texts: list[str], path: FieldPath, *, is_central: bool) -> float:
    if type(first) is not str:
        return _CONTAINER if type(first) in (list, dict) and not path.is_label else 0
    if is_opaque(first):
        is_the_rows_own = is_central and len(path.keys) - path.own_keys <= 1
        return 0 if is_the_rows_own else _OPAQUE
    joined = "\n".join(texts)
    has_words = not is_central and (" " in joined or not joined.isascii()) and _TWO_WORDS.search(joined)
    return _WORDS if has_words else 0


def name_worth(path: FieldPath) -> float:
    keys = path.keys[:-1] if path.is_label and len(path.keys) > 1 else path.keys
    words = [word for word in words_of("".join(keys[-1:])) if not _is_an_index(word)]
    if not words:
        return _UNKNOWN_WORD
    if words[-1] != "id" and any(map(_is_plumbing, keys)):
        return PLUMBING
    *qualifiers, own = (known.WORTH.get(word) or _worth_of_ending(word) for word in words)
    worth = own or _UNKNOWN_WORD
    if qualifiers:
        worth = (
            min(worth, _MOST_WHEN_QUALIFIED) + _EACH_QUALIFIER * len(qualifiers) + _KNOWN_QUALIFIER * any(qualifiers)
        )
    return worth


def _is_plumbing(key: str) -> bool:
    return key.startswith(("@", "xmlns", "__")) or not known.PLUMBING.isdisjoint(words_of(key))


def _is_an_index(word: str) -> bool:
    """Whether a word only tells like fields apart, as in `line2` and `scoreA`."""
    return word.isdigit() or (len(word) == 1 and word.isascii())


def _worth_of_ending(word: str) -> int:
    """A Korean compound has no separator, so it is looked up by its ending."""
    return 0 if word.isascii() else known.WORTH.get(word[-2:]) or known.WORTH.get(word[-1:], 0)
