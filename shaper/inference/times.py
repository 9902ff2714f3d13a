"""Fields that are times."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

from shaper.inference.wrappers import MISSING
from shaper.paths.trails import Trail
from shaper.values.names import names, words_of
from shaper.values.plain import NUMBERS

# Not "ts", which Slack uses as a message's id.
_MOMENT_WORDS = names("at on date dt dtm dttm ymd datetime time timestamp created updated modified edited expires")


_MOMENT_ENDING = re.compile(r"(?:(?<!candi)(?<!vali)(?<!man)date|edtime|일자|일시|날짜|납기|[록정성료작]일)$")


_EPOCH = re.compile(r"1[0-9]{9}(?:[0-9]{3}|\.[0-9]{1,6})?")  # seconds or milliseconds, from 2001 to 2033
_EPOCH_TYPES = NUMBERS | {str}
_PAST_EVENTS = ("ated", "shed", "rted", "ived", "osed", "eted", "nded", "gged", "ened")  # generated, finished, started
_SHORTEST_STEP = 5  # ids count up evenly too, but by one
_DURATION_WORDS = names("cpu user system sys total elapsed response run up idle wait exec execution query avg max min")


@lru_cache(maxsize=8192)
def names_a_moment(trail: Trail) -> bool:
    keys = [step for step in trail if isinstance(step, str) and step != "#text"]
    words = words_of(keys[-1]) if keys else ()
    if not words or (words[-1] == "time" and not _DURATION_WORDS.isdisjoint(words)):
        return False
    return words[-1] in _MOMENT_WORDS or _MOMENT_ENDING.search(words[-1]) is not None


def is_epoch(name: str, values: list[Any]) -> bool:
    """Whether a column is plainly times: all its values are epochs, and its name or their even steps say so."""
    rest = (value for value in values if value is not None and value is not MISSING)
    if type(first := next(rest, None)) not in _EPOCH_TYPES or not _EPOCH.fullmatch(str(first)):
        return False
    if not set(map(type, present := [first, *rest])) <= _EPOCH_TYPES:
        return False
    is_timeline = name == "col0" and len(present) > 2 and _has_even_steps(present[:10])
    key = name.rpartition(".")[2]
    if not (is_timeline or names_a_moment((key,)) or key.endswith(_PAST_EVENTS)):
        return False
    return all(map(_EPOCH.fullmatch, map(str, present)))


def _has_even_steps(numbers: list[Any]) -> bool:
    if not NUMBERS.issuperset(map(type, numbers)):
        return False
    steps = {later - earlier for earlier, later in pairwise(map(int, numbers))}
    return len(steps) == 1 and abs(steps.pop()) >= _SHORTEST_STEP
