"""A folder of profiles: its tools, and the bases that they share."""

from pathlib import Path
from typing import Any, NamedTuple

from shaper.errors import ProfileError
from shaper.profile.files import profile_files, read_file
from shaper.profile.model import Profile

_API_TABLES = ("request", "auth", "tls", "paging")


class Loaded(NamedTuple):
    file: Path
    profile: Profile | ProfileError  # or why it does not load
    is_extended: bool  # by another file of the folder
    is_base: bool


def read_folder(folder: Path) -> list[Loaded]:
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
        loaded.append(Loaded(file, profile, is_extended, is_shared and not _is_a_tool(keys, profile)))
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
