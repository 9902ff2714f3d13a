"""The built-in wording in one language, and the templates that a profile writes in its place."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache

from shaper.errors import Phrase
from shaper.redaction.forms import MASK
from shaper.redaction.personal import UNNUMBERED
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.inline import escape
from shaper.wording.phrases import LANGUAGES, LINES, PARTS

_PLACEHOLDER = re.compile(r"\{(\w+)(!r)?\}|%")
COUNTS = frozenset({"shown", "received", "total", "remaining", "next"})
# Not a tab: data never holds a bare one, so it is a separator, and a mark before it would fill a blank cell.
_UNSEEN = r"(?:[^\S\n\t]|[\u061c\u115f\u1160\u200c-\u200f\u3164\ufe00-\ufe0f\U000e0100-\U000e01ef])"
_OWN_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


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


def masking_notice(shown: str, words: Words, said: Container[str] = ()) -> tuple[str, ...]:
    """The lines for a text from which something was taken, if its mask shows there and they are not `said` yet."""
    lines = (words(key) for key, mask in (("masked", MASK), ("personal", UNNUMBERED)) if mask in shown)
    return tuple(line for line in lines if line not in said)


class Template:
    """Text with `{name}` placeholders and nothing else of str.format, so no attribute is ever read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.literals = [""]
        self.names: list[str] = []
        position = 0
        for match in _OWN_PLACEHOLDER.finditer(text):
            self.literals[-1] += text[position : match.start()]
            position = match.end()
            if match[1]:
                self.names.append(match[1])
                self.literals.append("")
            elif match[0] in ("{{", "}}"):
                self.literals[-1] += match[0][0]
            else:
                raise ValueError(f"a stray {match[0]!r} in {text!r}; write {{{{ or }}}} for a brace")
        self.literals[-1] += text[position:]

    def fill(self, values: Mapping[str, str]) -> str | None:
        """The text, or None if a placeholder has no value."""
        text = self.literals[0]
        for name, literal in zip(self.names, self.literals[1:], strict=True):
            if name not in values:
                return None
            text += values[name] + literal
        return text


def opening_pattern(templates: Iterable[str]) -> re.Pattern[str]:
    """Matches a line break and the first character after it, where that line opens as a template does."""
    openings = set()
    for template in templates:
        literals = Template(template.partition("\n")[0]).literals
        first, second = [*literals, ""][:2]
        if len(first) >= 12 or not second:
            opening = re.escape(first[:16].rstrip("."))
        else:
            opening = rf"{re.escape(first)}[^\n]{{0,80}}?{re.escape(second[:3])}"
        if len(first + second) > 2:
            openings.add(opening)
    # Most lines open with a lower-case name or a bar, which is cheaper to rule out than to try every opening on.
    ordinary = "(?![a-z|])" if not any(re.match(r"[a-z[]|\\\|", opening) for opening in openings) else ""
    return re.compile(rf"\n{ordinary}(?={_UNSEEN}*+(?:{'|'.join(sorted(openings))}))(.)")
