from typing import Annotated

from cyclopts import Parameter
from tabulate import tabulate

from shaper.authoring.library import Entry, entries, profile_schema
from shaper.cli.common import print_json
from shaper.profile.files import BUNDLED
from shaper.values.escape import escape


def run(*, schema: Annotated[bool, Parameter(negative="")] = False) -> int:
    """List the profiles that can be loaded by name, in the order that they are searched.

    Parameters
    ----------
    schema
        Print the JSON Schema of a profile file instead.
    """
    if schema:
        print_json(profile_schema())
        return 0
    found = entries()
    for folder in dict.fromkeys(entry.file.parent for entry in found):
        rows = [(entry.file.stem, escape(_summary(entry))) for entry in found if entry.file.parent == folder]
        print(f"{folder}{' (bundled)' if folder.samefile(BUNDLED) else ''}")
        print(*(f"  {line}" for line in tabulate(rows, tablefmt="plain", disable_numparse=True).splitlines()), sep="\n")
    return 0


def _summary(entry: Entry) -> str:
    if entry.shadowed_by:
        return f"(shadowed by {entry.shadowed_by})"
    if not entry.profile:
        return f"(does not load: {entry.mistake})"
    return (entry.profile.tool.description or entry.profile.source or "").strip().partition("\n")[0]
