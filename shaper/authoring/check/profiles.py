"""The checks of a profile and of a folder, in their order."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from shaper.api.parameters import ToolArguments
from shaper.authoring.check import Finding
from shaper.authoring.check.paths import check_paths, check_whitelist
from shaper.authoring.check.routing import TOO_THIN, check_routing
from shaper.authoring.importing.folder import ImportFolder
from shaper.authoring.samples import Sample, SampleData, read_sample_data, samples_of
from shaper.errors import CallStopped, ProfileError, nearest
from shaper.pipeline.result import Result
from shaper.profile.folder import read_folder
from shaper.profile.model import Profile
from shaper.profile.plan import Plan, plan_for
from shaper.profile.request import arguments_in
from shaper.redaction.personal import FORMS, PERSONAL_MASK
from shaper.redaction.privacy import Privacy
from shaper.values.plain import dump_json, plain
from shaper.wording.words import COUNTS, Template, words_for

NO_SAMPLE = Finding("", "no sample", "note")

# The time in every expected text's label.
_NOW = datetime(2027, 1, 2, 9, 30, tzinfo=UTC)
_DIFF_LINES = 30
_PLACES_NAMED = 8
_BUILT_IN = {"label": {"source", "time"}, "empty": {"shown", "received", "total"}, "more": COUNTS, "done": set()}


def check_folder(folder: Path, *, update: bool = False) -> dict[Path, list[Finding]]:
    """Each profile against its own samples, then all of them as one routing table."""
    findings: dict[Path, list[Finding]] = {}
    loaded: dict[Path, Profile] = {}
    imported = ImportFolder(folder)
    for each in read_folder(folder):
        file, profile = each.file, each.profile
        if each.is_base:
            continue
        if isinstance(profile, ProfileError):
            findings[file] = [Finding("", str(profile).removeprefix(f"{file}: "), "invalid")]
        elif profile.request or not each.is_extended or samples_of(file):  # else only its heirs can be checked
            loaded[file], findings[file] = profile, _check(profile, file, (), imported, update)
    # A guard that names a profile which does not load would be blamed for it.
    if len(loaded) == len(findings):
        files = {id(profile): file for file, profile in loaded.items()}
        for profile, finding in check_routing(list(loaded.values())):
            file = files[id(profile)]
            # An imported description is the document's. Its user may improve it, but has done nothing wrong.
            is_advice = finding.message == TOO_THIN and file.name in imported.record.files
            findings[file].append(finding._replace(level="note") if is_advice else finding)
    return findings


def check_profile(profile: Profile, file: Path, samples: Sequence[Path] = (), *, update: bool = False) -> list[Finding]:
    """Against `samples`, or else the profile's own. `update` saves no text while anything else is wrong."""
    return _check(profile, file, samples, ImportFolder(file.parent), update)


def _check(
    profile: Profile, file: Path, samples: Sequence[Path], imported: ImportFolder, update: bool
) -> list[Finding]:
    plan = plan_for(profile)
    read = [Sample.read(path) for path in samples or samples_of(file)]
    findings = [*_check_placeholders(profile), *_check_params(profile)]
    if not read:
        # An import has a sample only where the document has an example. A whitelist of the user's own needs one.
        if file.name in imported.record.files and not (profile.fields and imported.is_edited(file.name)):
            return [*findings, NO_SAMPLE]
        return [*findings, Finding("", f"no sample; save a response as {file.parent / 'samples' / file.stem}.json")]

    successes = _contents([sample for sample in read if not _is_error_case(sample)], plan)
    failures = _contents([sample for sample in read if _is_error_case(sample)], plan)
    findings += check_paths(plan, successes, failures)
    findings += check_whitelist(profile, [row for each in successes for row in each.rows])
    findings += filter(None, (_personal_data(sample, plan) for sample in read))
    results = {sample.path: sample.shape(plan, sample.call(plan, now=_NOW)).result for sample in read}
    findings += filter(None, (_wrong_outcome(sample, results[sample.path]) for sample in read))
    # A difference in the text would only repeat what is already reported, and could print a credential.
    if all(finding.level == "note" for finding in findings):
        for path, result in results.items():
            # A mask's number depends on a key that each machine has for itself.
            text = PERSONAL_MASK.sub(lambda mask: f"{mask[0].partition('#')[0]}#…", result.text)
            findings += _compare(text, _expected_file(path, file), update=update)
    return findings


def _contents(samples: list[Sample], plan: Plan) -> list[SampleData]:
    return [contents for sample in samples if (contents := read_sample_data(sample, plan))]


def _personal_data(sample: Sample, plan: Plan) -> Finding | None:
    """Says where it is, and never what."""
    redaction = Privacy(plan.profile.deny, list(FORMS)).begin(is_quoting=True)
    contents = read_sample_data(sample, plan)
    redaction.data(plain(contents.data) if contents else sample.body.decode(errors="replace"))
    places = [f"{'/'.join(sorted(forms))} in {_place(keys)}" for keys, forms in redaction.masked.items()]
    places += [f"the denied {_place(keys)}" for keys, values in redaction.denied.items() if any(values)]
    if not places:
        return None
    forms = set[str]().union(*redaction.masked.values())
    mask = dump_json([form for form in FORMS if form in forms or form in plan.profile.mask])
    advice = "" if forms <= set(plan.profile.mask) else f". To keep it from the model, set mask = {mask}"
    listing = words_for("en").listing(Privacy((), list(FORMS)).quoted(places), _PLACES_NAMED)
    return Finding(sample.path.name, f"has personal data: {listing}. Commit only made-up values{advice}", "note")


def _place(keys: tuple[str, ...]) -> str:
    return ".".join(keys[:-1]) + " (as a key)" if keys[-1:] == ("",) else ".".join(keys) or "its text"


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


def _check_placeholders(profile: Profile) -> Iterator[Finding]:
    arguments = {*profile.params, *(profile.paging.arguments if profile.paging else ())}
    # Without both rows and fields, the total and the cursor may be found in the data.
    undeclared = {key for key in ("total", "next") if profile.rows and profile.whitelist and not getattr(profile, key)}
    for key, built_in in _BUILT_IN.items():
        for name in dict.fromkeys(Template(getattr(profile, key) or "").names):
            param = profile.params.get(name)
            if name in arguments and name not in built_in:
                if param and param.example is None and param.default is None:
                    yield Finding(key, f"{{{name}}} is untested; give params.{name} an example", "note")
            elif key == "more" and name in undeclared:
                yield Finding(key, f"nothing fills {{{name}}}; set {name}, the path to it")
            elif name not in built_in:
                near = nearest(name, sorted({*arguments, *built_in}))
                fix = f"did you mean {{{near}}}?" if near else f"if it is an argument, declare [params.{name}]"
                yield Finding(key, f"nothing fills {{{name}}}; {fix}")


def _check_params(profile: Profile) -> Iterator[Finding]:
    if not profile.request:
        return
    sent = arguments_in(profile.request.templates)
    for name, param in profile.params.items():
        if name not in sent:
            yield Finding(f"params.{name}", f"is never sent, since the request has no {{{name}}}", "note")
        if param.default is not None:
            try:
                ToolArguments(Profile(params={name: param})).check({})
            except CallStopped as stop:
                yield Finding(f"params.{name}.default", f"does not fit: {stop.values['text']}")


def _expected_file(sample: Path, profile_file: Path) -> Path:
    """A sample from elsewhere may serve several profiles, so its text is named for the profile too."""
    is_own = any(map(sample.samefile, samples_of(profile_file)))
    return sample.with_name(f"{sample.name}.txt" if is_own else f"{sample.name}.{profile_file.stem}.txt")


def _compare(text: str, file: Path, *, update: bool) -> Iterator[Finding]:
    # Bytes that are not UTF-8 become U+FFFD, which no longer compares equal and shows in the difference.
    saved = _lines(file.read_text(encoding="utf-8-sig", errors="replace")) if file.exists() else None
    if saved == _lines(text):
        return
    if update:
        file.write_text(text + "\n", encoding="utf-8", newline="\n")
        yield Finding(file.name, "written", "note")
    elif saved is None:
        yield Finding(file.name, "there is no expected text yet; --update saves it", "note")
    elif "\ufffd" not in text and any("\ufffd" in line for line in saved):
        yield Finding(file.name, "not UTF-8 text; save it as UTF-8, or rewrite it with --update")
    else:
        diff = unified_diff(saved, _lines(text), "expected", "now", n=1, lineterm="")
        shown = list(islice(diff, _DIFF_LINES))
        rest = [f"and {count} more lines"] if (count := sum(1 for _ in diff)) else []
        yield Finding(file.name, "\n".join(["the text differs; if that is meant, run with --update", *shown, *rest]))


def _lines(text: str) -> list[str]:
    return text.rstrip("\r\n").splitlines()
