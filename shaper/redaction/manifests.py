"""The values of a Kubernetes Secret in text that was never parsed. Its keys may have any name."""

import re
from collections.abc import Iterator
from itertools import pairwise

from shaper.redaction.forms import Span
from shaper.values.patterns import pattern

_YAML_KIND = r"""kind: ["']?Secret["']?[ \t]*+(?:#|\r?$)"""
_YAML_SECRET = pattern(rf"(?m)^([ -]{{0,40}}+){_YAML_KIND}")
# A key, and its value with the lines that continue it.
_YAML_ENTRY = pattern(r"(?m)^( ++)[^\s#:]++: ++(\S[^\r\n]*+(?:(?:\r?\n)++\1 [^\r\n]*+)*+)")

# kubectl repeats a whole Secret as JSON in one of its annotations, where the quotes may be escaped.
_JSON_SECRET = pattern(r'"kind\\*+": ?\\*+"Secret\\*+"')
_JSON_DATA = pattern(r'(?<!\\)(\\{0,7})"(?:data|stringData)\1": ?\{')
# `~` stands for the backslashes before each quote.
_JSON_ENTRY = r'(?:\s|\\n|,)*+~"[\w.-]++~": ?~"((?:[^"\\]|\\~~["\\]|\\++[^"\\])*+)~"'


def manifest_secrets(text: str) -> Iterator[Span]:
    if "Secret" not in text:
        return
    for depth in {len(indent) for indent in _YAML_SECRET.findall(text)}:
        yield from _in_yaml(text, depth)
    position = 0
    for data in _JSON_DATA.finditer(text) if _JSON_SECRET.search(text) else ():
        entry, position = re.compile(_JSON_ENTRY.replace("~", re.escape(data[1]))), max(position, data.end())
        while found := entry.match(text, position):
            position = found.end()
            if found[1]:
                yield found.span(1)


def _in_yaml(text: str, depth: int) -> Iterator[Span]:
    """In the objects whose keys stand at this depth. One ends at a new document, or at a line that is further out."""
    key = rf"(?m)^[ -]{{{depth}}}"
    kind = re.compile(key + _YAML_KIND)
    data = re.compile(rf"{key}(?:data|stringData): *+(\{{(?!\}}))?.*+(?:\n(?: {{{depth}}} .*+|\r?$|\s*+#.*+))*+")
    ends = (found.start() for found in re.finditer(rf"(?m)^(?:---|(?! {{{depth}}}) *+[^\s#])", text))
    for start, end in pairwise([0, *ends, len(text)]):
        for block in data.finditer(text, start, end) if kind.search(text, start, end) else ():
            if block[1]:  # in braces, as a whole
                yield block.start(1), block.start() + len(block[0].rstrip())
            yield from (entry.span(2) for entry in _YAML_ENTRY.finditer(text, block.start() + depth + 1, block.end()))
