from tabulate import tabulate

from shaper.authoring.library import LibraryEntry, library_entries, profile_schema
from shaper.cli.common import print_json
from shaper.cli.options import Flag
from shaper.errors import ProfileError
from shaper.profile.files import BUNDLED
from shaper.values.inline import escape


def run(*, schema: Flag = False) -> int:
    """List the profiles that can be loaded by name, in the order that they are searched.

    Parameters
    ----------
    schema
        Print the JSON Schema of a profile file instead.
    """
    if schema:
        print_json(profile_schema())
        return 0
    found = library_entries()
    for folder in dict.fromkeys(entry.loaded.file.parent for entry in found):
        rows = [
            (entry.loaded.file.stem, escape(_summary(entry))) for entry in found if entry.loaded.file.parent == folder
        ]
        print(f"{folder}{' (bundled)' if folder.samefile(BUNDLED) else ''}")
        print(*(f"  {line}" for line in tabulate(rows, tablefmt="plain", disable_numparse=True).splitlines()), sep="\n")
    return 0


def _summary(entry: LibraryEntry) -> str:
    if entry.shadowed_by:
        return f"(shadowed by {entry.shadowed_by})"
    if entry.loaded.is_base:
        return "(a base)"
    if isinstance(profile := entry.loaded.profile, ProfileError):
        return f"(does not load: {str(profile).removeprefix(f'{entry.loaded.file}: ')})"
    return (profile.tool.description or profile.source or "").strip().partition("\n")[0]
