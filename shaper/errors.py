"""shaper's exceptions, and the hint that goes with a misspelling."""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from typing import Any, Literal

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


class Phrase:
    """A key of the wording and the values that fill it, for code that does not know the model's language."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key, self.values = key, values


class CallStopped(Exception):
    """Ends a call with a failure that shaper itself found. `phrase` is a key of the wording, and `values` fill it.

    A value that is itself words must be a `Phrase`, so that all of the text is in one language.
    """

    def __init__(self, reason: str, phrase: str, /, **values: object) -> None:
        self.reason, self.phrase, self.values = reason, phrase, values


class ProfileCodeError(Exception):
    """Carries an exception out of a field's callable or a rule's check, so that nobody else is blamed for it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def call_profile_code(function: Callable[[Any], Any], value: object) -> Any:
    try:
        return function(value)
    except Exception as error:
        raise ProfileCodeError(error) from error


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


def suggestion(word: str, choices: Collection[str]) -> Phrase:
    """The same tail, for a message that a model reads."""
    match = nearest(word, choices)
    return Phrase("did_you_mean", name=match) if match else Phrase("choose_from", names=", ".join(choices))
