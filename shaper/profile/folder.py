"""A folder of profiles: its tools, and the bases that they share."""

from pathlib import Path
from typing import NamedTuple

from shaper.errors import ProfileError
from shaper.profile.files import profile_files, read_file
from shaper.profile.model import Profile


class Loaded(NamedTuple):
    file: Path
    profile: Profile | ProfileError  # or why it does not load
    is_shared: bool  # another file of the folder extends it, or its name begins with an underscore

    @property
    def is_base(self) -> bool:
        """Whether it is there only to be extended. A whole tool may be extended too, and is still a tool."""
        profile = self.profile
        if not self.is_shared or isinstance(profile, ProfileError):
            return self.is_shared
        return profile.request is not None and not (profile.tool.description or profile.fields)


def read_folder(folder: Path) -> list[Loaded]:
    """Every file. A mistake in a base shows in the profiles that extend it."""
    profiles: dict[Path, Profile | ProfileError] = {}
    extended: set[Path] = set()
    for file in profile_files(folder):
        try:
            keys, ancestors = read_file(file)
            extended.update(ancestors)
            profiles[file] = Profile.from_file_keys(file, keys)
        except ProfileError as error:
            profiles[file] = error
    return [
        Loaded(file, profile, file.name.startswith("_") or file.resolve() in extended)
        for file, profile in profiles.items()
    ]


def load_folder(folder: Path) -> list[Profile]:
    """The folder's profiles, without its bases. Raises ProfileError for the first that does not load."""
    profiles = []
    for each in read_folder(folder):
        if not each.is_base:
            if isinstance(each.profile, ProfileError):
                raise each.profile
            profiles.append(each.profile)
    return profiles
