"""A profile's tool, as a model is told of it."""

import re
import unicodedata
import zlib
from collections.abc import Iterable

from shaper.profile.model import Profile
from shaper.values.names import name_key
from shaper.wording.words import words_for

_LONGEST_NAME = 64


def tool_name(profile: Profile) -> str:
    return portable_name(profile.name or "tool")


def portable_name(name: str, longest: int = _LONGEST_NAME) -> str:
    """A name that every host accepts: short, and of ASCII letters, digits and `_`. 재고-조회 is jaego_johoe."""
    if not name.isascii():
        from anyascii import anyascii  # here, so that `import shaper` does not load it

        name = re.sub(r"[^\x00-\x7f]+", lambda run: anyascii(run[0]).lower(), unicodedata.normalize("NFC", name))
    key, ending = name_key(name), f"_{digest_of(name)}"
    return key if 0 < len(key) <= longest else key[: longest - len(ending)] + ending


def digest_of(text: str) -> str:
    """A few characters that tell names apart."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:6]


def common_language(profiles: Iterable[Profile]) -> str:
    """The language for what several tools share, such as their reader's description."""
    languages = {profile.language for profile in profiles}
    return languages.pop() if len(languages) == 1 else "en"


def describe_tool(profile: Profile) -> str:
    """The description that a model routes by."""
    words, tool = words_for(profile.language), profile.tool
    lines = [tool.description, tool.use_when and words("use_when", text=tool.use_when)]
    spell = portable_name if profile.request else str  # a proxied tool keeps the name that its server gave it
    lines += [words("not_for", case=case, tool=spell(other)) for other, case in tool.not_for.items()]
    if profile.request and profile.writes and tool.preview:
        lines.append(words("previews"))
    return "\n".join(filter(None, lines))
