"""The exceptions that cross shaper's boundary."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

Retry = Literal["later", "fix", "never", "unknown"]


class ProfileError(ValueError):
    """A mistake in a profile. It is the developer's to fix, so it is raised and never shown to a model."""


class ToolError(Exception):
    """Raise this in a tool to tell the model why the call failed and what to do next.

    `retry` is "fix" (change the arguments first), "later" (after `wait` seconds, if known), "never",
    or "unknown" (a write may have happened). `matches` are near matches for what was asked.

        raise ToolError("No item B0001.", next_step="Use one of the matches.", matches=["B001"])
    """

    def __init__(
        self,
        why: str,
        *,
        next_step: str | None = None,
        matches: Iterable[object] = (),
        retry: Retry = "fix",
        wait: float | None = None,
    ) -> None:
        super().__init__(why)
        self.why = why
        self.next_step = next_step
        self.matches = tuple(map(str, matches))
        self.retry = retry
        self.wait = wait


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, whatever the letter case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    found = get_close_matches(word.casefold()[:200], by_folded, n=1)
    return by_folded[found[0]] if found else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The tail of a message about a misspelt `word`: the nearest choice, or else all of them."""
    known = list(choices)
    if match := nearest(word, known):
        return f"; did you mean {match!r}?"
    return f"; choose from {', '.join(known)}" if known else ""
