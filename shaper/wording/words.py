"""The built-in wording in one language."""

import re
from collections.abc import Sequence
from functools import cache

from shaper.errors import Phrase
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.escape import escape
from shaper.wording.phrases import LANGUAGES, LINES, PARTS

_PLACEHOLDER = re.compile(r"\{(\w+)(!r)?\}|%")


def _with_percent(placeholder: re.Match[str]) -> str:
    name, is_quoted = placeholder.groups()
    return f"%({name}){'r' if is_quoted else 's'}" if name else "%%"


class Words:
    def __init__(self, language: str) -> None:
        index = LANGUAGES.index(language)
        self.lines = [texts[index] for texts in LINES.values()]
        # As %-templates, which are filled in half the time.
        self._texts = {key: _PLACEHOLDER.sub(_with_percent, texts[index]) for key, texts in (LINES | PARTS).items()}

    def __call__(self, key: str, /, **values: object) -> str:
        return self._texts[key] % values

    def say(self, phrase: Phrase) -> str:
        """The text of a phrase, whose values may be phrases too."""
        values = {name: self.say(each) if isinstance(each, Phrase) else each for name, each in phrase.values.items()}
        return self(phrase.key, **values)

    def clip(self, text: str, limit: int) -> str:
        """At most `limit` characters of `text`, then the count of the rest."""
        return text if len(text) <= limit else text[:limit] + self._texts["more_chars"] % {"count": len(text) - limit}

    def listing(self, names: Sequence[object], limit: int, chars: int = 80) -> str:
        """The first `limit` names, safe to print, and how many more there are."""
        text = ", ".join(escape(self.clip(NO_SECRETS.unvetted(str(name)), chars)) for name in names[:limit])
        return f"{text} {self('and_more', count=len(names) - limit)}" if len(names) > limit else text


words_for = cache(Words)
