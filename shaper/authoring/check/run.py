"""The checks, in their order."""

from collections.abc import Sequence
from pathlib import Path

from shaper.authoring.check.expected import NOW, compare, expected_file
from shaper.authoring.check.finding import Finding
from shaper.authoring.check.params import check_params
from shaper.authoring.check.paths import check_paths
from shaper.authoring.check.placeholders import check_placeholders
from shaper.authoring.check.routing import check_routing
from shaper.authoring.check.whitelist import check_whitelist
from shaper.authoring.contents import Contents, read_contents
from shaper.authoring.samples import Sample, samples_of
from shaper.errors import ProfileError
from shaper.pipeline.result import Result
from shaper.profile.folder import read_folder
from shaper.profile.model import Profile
from shaper.profile.plan import Plan, plan_for


def check_folder(folder: Path, *, update: bool = False) -> dict[Path, list[Finding]]:
    """Each profile against its own samples, then all of them as one routing table."""
    findings: dict[Path, list[Finding]] = {}
    loaded: dict[Path, Profile] = {}
    for each in read_folder(folder):
        file, profile = each.file, each.profile
        if each.is_base:
            continue
        if isinstance(profile, ProfileError):
            findings[file] = [Finding("", str(profile).removeprefix(f"{file}: "), "invalid")]
        elif profile.request or not each.is_extended or samples_of(file):  # else only its heirs can be checked
            loaded[file], findings[file] = profile, check_profile(profile, file, update=update)
    # A guard that names a profile which does not load would be blamed for it.
    if len(loaded) == len(findings):
        files = {id(profile): file for file, profile in loaded.items()}
        for profile, finding in check_routing(list(loaded.values())):
            findings[files[id(profile)]].append(finding)
    return findings


def check_profile(profile: Profile, file: Path, samples: Sequence[Path] = (), *, update: bool = False) -> list[Finding]:
    """Against `samples`, or else the profile's own. `update` saves no text while anything else is wrong."""
    plan = plan_for(profile)
    read = [Sample.read(path) for path in samples or samples_of(file)]
    findings = [*check_placeholders(profile), *check_params(profile)]
    if not read:
        return [*findings, Finding("", f"no sample; save a response as {file.parent / 'samples' / file.stem}.json")]

    successes = _contents([sample for sample in read if not _is_error_case(sample)], plan)
    failures = _contents([sample for sample in read if _is_error_case(sample)], plan)
    findings += check_paths(plan, successes, failures)
    findings += check_whitelist(profile, [row for each in successes for row in each.rows])
    results = {sample.path: sample.shape(plan, now=NOW).result for sample in read}
    findings += filter(None, (_wrong_outcome(sample, results[sample.path]) for sample in read))
    # A difference in the text would only repeat what is already reported, and could print a credential.
    if all(finding.level == "note" for finding in findings):
        for path, result in results.items():
            findings += compare(result.text, expected_file(path, file), update=update)
    return findings


def _contents(samples: list[Sample], plan: Plan) -> list[Contents]:
    return [contents for sample in samples if (contents := read_contents(sample, plan))]


def _is_error_case(sample: Sample) -> bool:
    return sample.path.stem.partition(".")[2].rpartition(".")[2].startswith("error")


def _wrong_outcome(sample: Sample, result: Result) -> Finding | None:
    # Going by the failure, not the status: a write's status is "ok" even where its reply breaks a rule.
    failure = None if result.partial else result.failure
    if _is_error_case(sample):
        return None if result.failure else Finding(sample.path.name, "is named as an error, but shapes as a success")
    if failure is None:
        return None
    hint = "; if that is its purpose, name its case error" if failure.layer in ("upstream", "validation") else ""
    return Finding(sample.path.name, f"shapes as a failure{hint}\n{result.text}")
