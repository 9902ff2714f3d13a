"""A folder of profiles: its tools as a model is told of them, and the bases that they share."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from shaper.errors import ProfileError
from shaper.profile.files import profile_files, read_file
from shaper.profile.model import Profile
from shaper.values.names import name_key
from shaper.wording.words import words_for

_API_TABLES = ("request", "auth", "tls", "paging")


class ProfileFile(NamedTuple):
    file: Path
    profile: Profile | ProfileError  # or why it does not load
    is_extended: bool  # by another file of the folder
    is_base: bool


def read_folder(folder: Path) -> list[ProfileFile]:
    """Every file. A mistake in a base shows in the profiles that extend it."""
    read: list[tuple[Path, dict[str, Any], Profile | ProfileError]] = []
    extended: set[Path] = set()
    for file in profile_files(folder):
        keys: dict[str, Any] = {}
        try:
            keys, ancestors = read_file(file)
            extended.update(ancestors)
            read.append((file, keys, Profile.from_file_keys(file, keys)))
        except ProfileError as error:
            read.append((file, keys, error))
    loaded = []
    for file, keys, profile in read:
        is_extended = file.resolve() in extended
        is_shared = is_extended or (file.name.startswith("_") and _is_for_an_api(keys))
        loaded.append(ProfileFile(file, profile, is_extended, is_shared and not _is_a_tool(keys, profile)))
    return loaded


def load_folder(folder: Path) -> list[Profile]:
    """The folder's profiles, without its bases. Raises ProfileError for the first that does not load."""
    profiles = []
    for each in read_folder(folder):
        if not each.is_base:
            if isinstance(each.profile, ProfileError):
                raise each.profile
            profiles.append(each.profile)
    return profiles


def _is_for_an_api(keys: dict[str, Any]) -> bool:
    return any(table in keys for table in _API_TABLES)


def _is_a_tool(keys: dict[str, Any], profile: Profile | ProfileError) -> bool:
    """Whether a file is meant as a whole tool, even one with a mistake. Such a one may be extended too."""
    says_what_it_gives = "fields" in keys or _has(keys.get("tool"), "description")
    if _is_for_an_api(keys):
        return says_what_it_gives and _has(keys.get("request"), "url")
    return says_what_it_gives or isinstance(profile, Profile)


def _has(table: object, key: str) -> bool:
    return isinstance(table, dict) and key in table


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
