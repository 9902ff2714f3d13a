"""The wording that a profile writes, with its placeholders."""

import re
from collections.abc import Iterable, Mapping

COUNTS = frozenset({"shown", "received", "total", "remaining", "next"})


# Not a tab: data never holds a bare one, so it is a separator, and a mark before it would fill a blank cell.
_UNSEEN = r"(?:[^\S\n\t]|[\u061c\u115f\u1160\u200c-\u200f\u3164\ufe00-\ufe0f\U000e0100-\U000e01ef])"


_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


class Template:
    """Text with `{name}` placeholders and nothing else of str.format, so no attribute is ever read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.literals = [""]
        self.names: list[str] = []
        position = 0
        for match in _PLACEHOLDER.finditer(text):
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
