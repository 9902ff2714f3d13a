"""Token counts: exact where tiktoken has its vocabulary, and a marked estimate where it has not."""

import re
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any
from zlib import adler32

from shaper.values.plain import dump_json

if TYPE_CHECKING:
    from tiktoken import Encoding

DEFAULT_TOKENIZER = "o200k_base"
TOKENIZERS = ("o200k_base", "o200k_harmony", "cl100k_base", "p50k_base", "r50k_base")
HOW_TO_COUNT_EXACTLY = (
    "Counts are estimates: for exact ones, let tiktoken download its vocabulary once, "
    "or set TIKTOKEN_CACHE_DIR to a folder that holds it."
)

_LOAD_SECONDS = 10.0
_CHUNK = 20_000
_SAMPLES, _SAMPLE_CHARS = 200, 2000  # a long text is estimated from evenly spaced pieces
_SAFE_CUT = re.compile(r'[A-Za-z](?=[ ",\n])|[0-9](?=[ ",\n])')


@dataclass(frozen=True)
class Savings:
    """Tokens of the response (`before`, written as `baseline` says) and of the shaped text (`after`)."""

    before: int
    after: int
    exact: bool
    tokenizer: str
    baseline: str

    @property
    def saved(self) -> int:
        return self.before - self.after

    def __str__(self) -> str:
        mark = "" if self.exact else "~"
        change = saving_text(self.before, self.after, "fewer")
        method = self.tokenizer if self.exact else f"estimate of {self.tokenizer}"
        return f"{mark}{self.before:,} -> {mark}{self.after:,} tokens, {change} ({method}, against {self.baseline})"


def saving_text(before: float, after: float, word: str = "") -> str:
    """A saving as every report words it: a share, followed by `word`, or else the tokens that were added.

    Growth is no share, since a notice is many times the size of an empty result or of a preview's missing body.
    """
    if after > before:
        return f"{after - before:,.0f} more"
    return f"{share_text(before - after, before, decimals=1)} {word}".rstrip()


def share_text(part: float, whole: float, decimals: int = 0) -> str:
    """A percentage that is never rounded to none or to all: 99.96% is ">99.9%"."""
    share, step = part / whole if whole else 0, 0.01 / 10**decimals
    if 0 < share < step:
        return f"<{step:.{decimals}%}"
    if 1 - step < share < 1:
        return f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"


class Tokenizer:
    """Counts tokens. Making one loads the vocabulary; counting never fails and does no I/O."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._encoding = _load(name)
        self.exact = self._encoding is not None

    def count(self, text: str) -> int:
        if self._encoding is None:
            return estimate(text, self.name)
        return sum(len(self._encoding.encode_ordinary(chunk)) for chunk in _chunks(text))


get_tokenizer = cache(Tokenizer)

estimates_savings: ContextVar[bool] = ContextVar("estimates_savings", default=False)
"""Where this is set, counting a saving loads no vocabulary, which takes 85 MB."""


def savings_of(before: str, after: str, baseline: str, tokenizer: str) -> Savings:
    if estimates_savings.get():
        return Savings(estimate(before, tokenizer), estimate(after, tokenizer), False, tokenizer, baseline)
    counter = get_tokenizer(tokenizer)
    return Savings(counter.count(before), counter.count(after), counter.exact, tokenizer, baseline)


def _load(name: str) -> "Encoding | None":
    loaded: list[Encoding] = []

    def load() -> None:
        try:
            import tiktoken

            loaded.append(tiktoken.get_encoding(name))
        except Exception:
            return

    # tiktoken downloads with no time-out, and a firewall may drop the request without a word.
    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(_LOAD_SECONDS)
    return loaded[0] if loaded else None


def _chunks(text: str) -> Iterator[str]:
    """Pieces that tiktoken can take (a very long run makes it panic), cut where a token ends anyway."""
    start = 0
    while start < len(text):
        cut = _SAFE_CUT.search(text, start + _CHUNK, start + 2 * _CHUNK)
        end = cut.end() if cut else start + 2 * _CHUNK
        yield text[start:end]
        start = end


# Each pattern with the tokens that one match adds, under o200k_base and under the older vocabularies.
# The weights are a least-squares fit to API responses and to prose in six languages.
_FEATURES = [
    (re.compile(r"[A-Z]*[a-z]+|[A-Z]+"), 1.07, 1.06),
    (re.compile(r"[A-Za-z]{8}"), 0.2, 0.49),
    (re.compile(r"[A-Z]{2}"), 0.44, 0.44),
    (re.compile(r"[b-df-hj-np-tv-xz]{3}"), 1.0, 1.17),
    (re.compile(r"[0-9]{1,3}"), 1.08, 1.03),
    (re.compile(r"[!-/:-@\[-`{-~]{2,}|[!-/:-@\[-`{-~](?![A-Za-z])|(?<= )[!-/:-@\[-`{-~]"), 0.94, 0.91),
    (re.compile(r"[!-/:-@\[-`{-~]{4}"), 0.43, 0.01),
    (re.compile(r"\s{2,64}|\s(?=[0-9])|(?<=\w)[\t\n]"), 0.93, 1.02),
    (re.compile(r"[가-힣]"), 0.73, 1.18),
    (re.compile(r"[\u0080-\u07ff]"), 0.27, 0.45),
    (re.compile(r"[^\x00-\u07ff가-힣]"), 0.71, 1.0),
]


def estimate(text: str, tokenizer: str = DEFAULT_TOKENIZER) -> int:
    sample = text
    if len(text) > _SAMPLES * _SAMPLE_CHARS:
        sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), len(text) // _SAMPLES))
    newer = tokenizer.startswith("o200k")
    total = sum(pattern.subn("", sample)[1] * (new if newer else old) for pattern, new, old in _FEATURES)
    return max(round(total * len(text) / max(len(sample), 1)), bool(text))


_SAMPLE_ROWS = 3
_WIDEST_ENVELOPE = 20  # keys; a wider object is a record or a map, and is quicker to write than to walk


# Bytes are sorted into classes: lower case, upper case, digits, a space, other ASCII, and the first byte of any other
# character, whose further bytes are "_".
_CLASSES = "_aA0 .^"
# The tokens that each class, or pair of classes, adds: a least-squares fit to o200k_base on tables and JSON.
_CLASS_TOKENS = {"a": 0.18, "A": 0.3, "0": 0.34, ".": 0.43, " ": 0.2, "^": 0.72}
_PAIR_TOKENS = {"0a": 1.43, "A0": 3.43, " 0": 1.27, ".0": 0.76, ". ": 0.58}
_PARTS_OF_A_TOKEN = 50  # so that what a byte adds is a whole number, and fits in a byte


def _class_of(byte: int) -> str:
    if byte >= 128:
        return "^" if byte >= 192 else "_"
    character = chr(byte)
    if character.isalpha():
        return "a" if character.islower() else "A"
    if character.isdigit():
        return "0"
    return " " if character == " " else "."


_CLASS_NUMBERS = bytes(_CLASSES.index(_class_of(byte)) for byte in range(256))
_PARTS_BY_PAIR = bytes(
    round(_PARTS_OF_A_TOKEN * (_CLASS_TOKENS.get(own, 0) + _PAIR_TOKENS.get(before + own, 0)))
    for before, own in product(_CLASSES.ljust(16), repeat=2)
)


def rough_count(text: str) -> float:
    """About how many tokens `text` has. It is many times as quick as `estimate`, and less exact."""
    classes = text.encode(errors="replace").translate(_CLASS_NUMBERS)
    # A class takes the low half of its byte. One shift puts it in the high half of the next, for all bytes at once.
    number = int.from_bytes(classes)
    parts = (number | number >> 4).to_bytes(len(classes)).translate(_PARTS_BY_PAIR)
    return _sum_of(parts) / _PARTS_OF_A_TOKEN


def _sum_of(numbers: bytes) -> int:
    """The lower half of an Adler-32 checksum is the sum of up to 256 bytes, and is ten times as quick as `sum`."""
    total = 0
    for start in range(0, len(numbers), 256):
        total += adler32(numbers[start : start + 256], 0) & 0xFFFF
    return total


def rough_size(value: Any) -> int:
    """About how many characters plain data has as JSON. Of a list, a few items stand for all."""
    if type(value) is list:
        sample = value[:: len(value) // _SAMPLE_ROWS + 1]
        return len(dump_json(sample)) * len(value) // len(sample) if sample else 2
    if isinstance(value, dict):
        if len(value) > _WIDEST_ENVELOPE:
            return len(dump_json(value))
        sizes = [len(item) + 6 if type(item) is str else rough_size(item) for item in value.values()]
        return 2 + len("".join(value)) + sum(sizes)
    return len(value) + 2 if type(value) is str else 8
