"""Telling a model that a mask is not a value."""

from collections.abc import Container

from shaper.redaction.forms import MASK
from shaper.wording.words import Words


def masking_notice(shown: str, words: Words, said: Container[str] = ()) -> tuple[str, ...]:
    """The line for a text from which a credential was taken, if a mask shows in it and the line is not `said` yet."""
    return (words("masked"),) if MASK in shown and words("masked") not in said else ()
