from collections import Counter
from pathlib import Path
from textwrap import indent

from shaper.authoring.check import Finding
from shaper.authoring.check.profiles import NO_SAMPLE, check_folder, check_profile
from shaper.authoring.samples import response_files
from shaper.cli import UsageError
from shaper.cli.options import Flag
from shaper.profile.files import find
from shaper.profile.model import Profile

_NOTES_LISTED = 30


def run(profile: str = "profiles", /, *samples: Path, update: Flag = False) -> int:
    """Check profiles against their samples: exit status 1 if a check fails, 2 if a profile does not load.

    Parameters
    ----------
    profile
        A profile's name or path, or a folder of profiles.
    samples
        Responses, or folders of them. By default samples/NAME.json and samples/NAME.CASE.json beside the profile.
    update
        Save each sample's text as the expected one.
    """
    if Path(profile).is_dir() or profile == "profiles":
        if samples:
            raise UsageError("samples go with one profile, not with a folder")
        found = check_folder(Path(profile), update=update)
        if not found:
            raise UsageError(f"no profiles in {profile}; give a profile, or a folder of .toml files")
    else:
        file, responses = find(profile), response_files(samples)
        if samples and not responses:
            raise UsageError("no responses to check against; give a file, or a folder of .json, .xml or .csv files")
        found = {file: check_profile(Profile.load(file), file, responses, update=update)}

    _print(found)
    levels = Counter(finding.level for findings in found.values() for finding in findings)
    failed = sum(any(finding.level != "note" for finding in findings) for findings in found.values())
    print(f"{len(found) - failed} passed, {failed} failed")
    return 2 if levels["invalid"] else int(failed > 0)


def _print(found: dict[Path, list[Finding]]) -> None:
    """A note that many profiles have, as those of an import do, is said once."""
    notes = Counter(each.message for findings in found.values() for each in findings if each.level == "note")
    untested = notes.pop(NO_SAMPLE.message, 0)
    for file, findings in found.items():
        for finding in findings:
            if finding.level != "note" or 0 < notes[finding.message] <= _NOTES_LISTED:
                first, _, rest = f"{file}: {finding}".partition("\n")
                print(first, *([indent(rest, "    ")] if rest else []), sep="\n")
    for message, count in notes.items():
        if count > _NOTES_LISTED:
            print(f"note, {count} times: {message}")
    if untested:
        print(f"Imported profiles with no sample: {untested}. `shaper call --save-sample` saves one.")
