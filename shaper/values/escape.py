"""Escapes that keep a value on its own line and in its own cell."""

import re

# Controls, line separators, invisible and direction-changing marks, surrogates and tag characters.
# The joiners U+200C and U+200D stay: emoji and several scripts are spelt with them.
ENCODABLE_HIDDEN = r"\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f"
HIDDEN = rf"{ENCODABLE_HIDDEN}\ud800-\udfff"
_HIDDEN = re.compile(f"[{HIDDEN}]")
_HIDDEN_IN_PROSE = re.compile(rf"[{HIDDEN}](?<![\n\t])(?!(?<=\r)\n)")
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def _spell(match: re.Match[str]) -> str:
    return _SHORT.get(match[0]) or code_point(match[0])


def code_point(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def escape(text: str) -> str:
    """`text` on one line, reversibly: a backslash is doubled and hidden characters are spelt out."""
    if "\\" in text:
        text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    text = text.replace("\n", "\\n")
    return text if text.isprintable() else _HIDDEN.sub(_spell, text)


def escape_prose(text: str) -> str:
    """`text` with its lines, tabs and backslashes as they are, and other hidden characters spelt out."""
    return _HIDDEN_IN_PROSE.sub(_spell, text)


def needs_escape(text: str) -> bool:
    return "\\" in text or (not text.isprintable() and _HIDDEN.search(text) is not None)


def escape_json(text: str) -> str:
    """JSON text with its hidden characters written as JSON's own escapes."""
    return _HIDDEN.sub(
        lambda match: r"\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", r"\u"), text
    )
