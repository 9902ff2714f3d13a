"""The steps of an import, in their order."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from shaper.api.tool import ApiTool
from shaper.authoring.importing import (
    BASE,
    AnyOperation,
    Api,
    Drafter,
    DraftProfile,
    ImportRefused,
    Operation,
    Unsupported,
)
from shaper.authoring.importing.changes import changes_between, contract_of, likely_contract
from shaper.authoring.importing.descriptions import language_of, told_apart
from shaper.authoring.importing.folder import RECORD, ImportFolder, RecordedProfile
from shaper.callers import CALLER
from shaper.calls.reader import mcp_entry
from shaper.errors import ProfileError, suggest
from shaper.held.stores import MemoryStore
from shaper.profile.files import laid_over, read_file
from shaper.profile.model import Profile
from shaper.profile.request import variables_in
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json
from shaper.wording.call import READER

_BASE_FILE = f"{BASE}.toml"


@dataclass(frozen=True)
class Selection:
    """The operations to add. Those that the folder holds are brought up to date whatever is selected."""

    tags: Sequence[str] = ()
    globs: Sequence[str] = ()
    writes: bool = False
    reads: Sequence[str] = ()  # globs for the operations that change nothing, though the document does not show it


class ToolSummary(NamedTuple):
    """The tool that `shaper serve` would make of a profile."""

    entry: dict[str, Any]  # what a model reads of it in the tool list
    writes: bool
    has_whitelist: bool
    variables: list[str]
    addresses: list[str]  # where its requests, and so its credentials, go


@dataclass
class ImportReport:
    """What an import did, or would do."""

    is_first: bool
    tools: dict[str, ToolSummary] = field(default_factory=dict)  # by the operation's title
    skipped: dict[str, str] = field(default_factory=dict)  # each title with the reason
    writes_left: int = 0
    unselected: list[str] = field(default_factory=list)  # the titles of new operations that were not selected
    # These are by the profile's name.
    added: dict[str, str] = field(default_factory=dict)  # each with its title
    removed: dict[str, str] = field(default_factory=dict)
    changed: dict[str, list[str]] = field(default_factory=dict)
    missed: dict[str, list[str]] = field(default_factory=dict)  # changes that only its user can make
    gaps: dict[str, Sequence[str]] = field(default_factory=dict)  # what it lacks of its operation
    taken_as_reads: dict[str, str] = field(default_factory=dict)  # though neither its method nor its user says so
    edited: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)  # each with what it holds
    tokens: int = 0  # of the tool list

    @property
    def is_behind(self) -> bool:
        """Whether the folder was behind the document."""
        return bool(self.added or self.removed or self.changed or self.missed)


def import_api(api: Api[AnyOperation], out: Path, selection: Selection, *, check: bool = False) -> ImportReport:
    """Brings a folder up to date. With `check` it only reports. Raises ImportRefused, ProfileError or OSError."""
    folder = ImportFolder(out)
    record = folder.record
    if record.api not in (None, api.title):
        raise ImportRefused(
            f"{out} holds the import of {record.api!r}; give another folder, "
            f"or change the name in its {RECORD} if this is the same API"
        )
    report = ImportReport(is_first=not record.files, skipped=dict(api.unread))
    operations = folder.named(api.operations)
    reads = _named_as_reads(operations, selection, folder)
    language = language_of(each.description for each in operations)
    said = told_apart({each.title: each.description for each in operations})
    operations = [
        replace(each, description=said[each.title], writes=each.writes and each.name not in reads)
        for each in operations
    ]
    only_new = check and selection == Selection()
    selection = selection if api.tells_reads else replace(selection, writes=True)
    served = _served(operations, selection, folder, report, only_new=only_new)
    names = {each.name for each in operations} | {BASE}
    report.removed = {
        name: each.operation
        for name, each in record.profiles.items()
        if name not in names and folder.has(f"{name}.toml")
    }
    if not served:
        return report

    record.api, record.prefix = api.title, record.prefix or _variable_prefix(out)
    drafter = api.drafter(served, record.prefix, language)
    # Frameworks give every API the same title, so another API also shows by a new base and none of the old operations.
    # Two APIs cannot share a folder, since one's base would carry the other's credentials.
    has_any = any(each.name in record.profiles for each in operations)
    if report.removed and not has_any and not folder.was_drafted_as(_BASE_FILE, drafter.base()):
        raise ImportRefused(f"{out} holds the import of an API with other operations; give another folder")
    update = _Update(folder, report, drafter.base())
    for operation in served:
        update.add(operation, drafter, is_named_read=operation.name in reads)
    if not check:
        known = update.profiles | record.profiles
        record.others = [each.title for each in operations if each.name not in known]
        folder.save(update.profiles)
        update.summarize(language)
    return report


def _named_as_reads(operations: Sequence[Operation], selection: Selection, folder: ImportFolder) -> set[str]:
    named = {each.name for glob in selection.reads for each in _matching(operations, glob, "--read")}
    return named | {name for name, each in folder.record.profiles.items() if each.read}


def _served(
    operations: list[AnyOperation], selection: Selection, folder: ImportFolder, report: ImportReport, *, only_new: bool
) -> list[AnyOperation]:
    """The operations that the folder holds, and those to add. `only_new` leaves out any that were passed over."""
    record, selected = folder.record, _selected(operations, selection)
    passed_over = set(record.others)
    # A glob that matches several is likely that of every import, and says nothing of the one that was deleted.
    wanted_back = {found[0].name for glob in selection.globs if len(found := _matching(operations, glob)) == 1}
    held = {each.name for each in operations if each.name in record.profiles and folder.has(f"{each.name}.toml")}
    takes_writes = selection.writes or (only_new and any(each.writes and each.name in held for each in operations))
    served = []
    for each in operations:
        is_selected = each.name in selected and not (only_new and each.title in passed_over)
        if each.name in held or (each.name in record.profiles and each.name in wanted_back):
            served.append(each)
        elif each.name in record.profiles:
            report.deleted.append(each.name)
        elif is_selected and (takes_writes or not each.writes):
            served.append(each)
        else:
            report.writes_left += is_selected
            report.unselected += [each.title] if record.version > 1 and each.title not in passed_over else []
    return served


def _selected(operations: Sequence[Operation], selection: Selection) -> set[str]:
    """The names of those that have any of the tags and match any of the globs."""
    known = {tag.casefold(): tag for operation in operations for tag in operation.tags}
    for tag in selection.tags:
        if tag.casefold() not in known:
            raise ImportRefused(f"--tag: no operation has the tag {tag!r}{suggest(tag, sorted(known.values()))}")
    tags = {tag.casefold() for tag in selection.tags}
    matched = [each for glob in selection.globs for each in _matching(operations, glob)] or operations
    return {each.name for each in matched if not tags or not tags.isdisjoint(map(str.casefold, each.tags))}


def _matching(operations: Sequence[Operation], glob: str, option: str = "--only") -> list[Operation]:
    if found := [each for each in operations if each.matches(glob)]:
        return found
    raise ImportRefused(f"{option}: {glob!r} matches no tool's name, operation or path")


def _variable_prefix(out: Path) -> str:
    """From the folder's name, which the user chose."""
    prefix = "_".join(re.findall(r"[A-Z0-9]+", out.resolve().name.upper()))
    return prefix if prefix[:1].isalpha() else "API"


class _Update:
    """Decides what becomes of each file, and reports it."""

    def __init__(self, folder: ImportFolder, report: ImportReport, base: str) -> None:
        self._folder, self._report = folder, report
        self.profiles: dict[str, RecordedProfile] = {}
        self._drafts: list[tuple[Operation, DraftProfile, Profile]] = []
        self._base = tomllib.loads(base)
        self._update(BASE, RecordedProfile(""), base, self._base, [])
        if folder.is_edited(_BASE_FILE):
            self._base = read_file(folder.path / _BASE_FILE).keys

    def add(self, operation: AnyOperation, drafter: Drafter[AnyOperation], *, is_named_read: bool) -> None:
        name, sample = operation.name, f"samples/{operation.name}.json"
        folder, is_held = self._folder, self._folder.has(f"{name}.toml")
        try:
            draft = drafter.draft(operation)
            keys = tomllib.loads(text := draft.text(operation.title))
            profile = Profile(**laid_over(self._base, keys | {"name": name}))  # so that no file fails to load
        except (Unsupported, ProfileError, RecursionError) as error:
            self._skip(operation, "its schemas are nested too deeply" if type(error) is RecursionError else str(error))
            return
        has_new_sample = bool(draft.sample) and not folder.was_drafted_as(sample, draft.sample)
        if folder.is_edited(sample) or (is_held and folder.is_deleted(sample)):
            folder.keep(sample, draft.sample)
        elif draft.sample and (has_new_sample or not is_held):
            folder.write(sample, draft.sample)
        news = ["its example response has changed"] if has_new_sample else []
        self._update(name, RecordedProfile(operation.title, is_named_read), text, keys, news)
        self._drafts.append((operation, draft, profile))

    def summarize(self, language: str) -> None:
        """Reports the tools as they are once the folder is saved. An edited one is loaded from its file."""
        report, edited = self._report, set(self._report.edited)
        for operation, draft, profile in self._drafts:
            name = operation.name
            try:
                tool = _summary(Profile.load(self._folder.path / f"{name}.toml") if name in edited else profile)
            except ProfileError as reason:
                report.skipped[operation.title] = str(reason)
                continue
            report.tools[operation.title] = tool
            report.variables |= {
                each: draft.variables.get(each) or report.variables.get(each, "") for each in tool.variables
            }
            if name not in edited:
                report.gaps |= {name: draft.gaps} if draft.gaps else {}
                report.taken_as_reads |= {name: operation.title} if operation.writes and not tool.writes else {}
        entries = [*(tool.entry for tool in report.tools.values()), mcp_entry(READER, language, want=True)]
        report.tokens = get_tokenizer(DEFAULT_TOKENIZER).count(dump_json(entries))

    def _skip(self, operation: Operation, reason: str) -> None:
        name, report = operation.name, self._report
        report.skipped[operation.title] = reason
        earlier = self._folder.record.profiles.get(name)
        if not (earlier and self._folder.has(f"{name}.toml")):
            return
        if not self._folder.is_edited(f"{name}.toml"):
            report.missed[name] = [f"it can no longer be imported: {reason}"]
        elif earlier.contract:  # from now on the file is its user's own
            report.changed[name] = [f"it can no longer be imported: {reason}"]
            self.profiles[name] = RecordedProfile(operation.title, earlier.read)

    def _update(self, name: str, entry: RecordedProfile, text: str, keys: dict[str, Any], news: list[str]) -> None:
        folder, report, file = self._folder, self._report, f"{name}.toml"
        self.profiles[name] = entry
        entry.contract = contract_of(keys)
        if not folder.has(file):
            folder.write(file, text)
            report.added[name] = entry.operation or "what the profiles share"
        elif folder.is_edited(file):
            folder.keep(file, text)
            if folder.is_edited(file):  # and not into what it would have been
                self._compare_edited(name, entry, folder.keys_of(file), news)
        elif news or not folder.was_drafted_as(file, text):
            before = folder.keys_of(file)
            news = [*map(str, changes_between(contract_of(before), entry.contract)), *news]
            others = _other_differences(before, keys)
            if news or others:
                folder.write(file, text)
            # The first release wrote most profiles a little differently, which is no change in the document.
            if said := news or (others if folder.record.version > 1 else []):
                report.changed[name] = said

    def _compare_edited(self, name: str, entry: RecordedProfile, keys: dict[str, Any], news: list[str]) -> None:
        """A change that the file has missed stays out of the record, so that each import reports it again."""
        report, earlier = self._report, self._folder.record.profiles.get(name)
        own, current = contract_of(keys), entry.contract or {}
        before = earlier.contract if earlier and earlier.contract else likely_contract(own, current)
        changes = changes_between(before, current)
        missed = [change for change in changes if change.is_missed_by(own) or not keys]
        report.edited.append(name)
        report.missed |= {name: list(map(str, missed))} if missed else {}
        if said := [*(str(change) for change in changes if change not in missed), *news]:
            report.changed[name] = said
        pending = current | {change.place: change.before for change in missed}
        entry.contract = {place: form for place, form in pending.items() if form is not None}


def _other_differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """One whitelist for another is none, so that a newer shaper does not by itself change a tool's columns."""
    ignored = before.keys() & after.keys() & {"fields"}
    changed = [key for key in before | after if before.get(key) != after.get(key) and key not in ignored]
    is_xml = isinstance(after.get("request", {}).get("body"), str)
    if is_xml and not changed and repr(before.get("params")) != repr(after.get("params")):
        return ["the order of its elements has changed"]
    return [f"{key} has changed" for key in changed]


def _summary(profile: Profile) -> ToolSummary:
    tool = ApiTool(profile, store=MemoryStore(), want=True)
    request, auth, tls = profile.request, profile.auth, profile.tls
    assert request
    templates = [request.templates, auth and auth.templates, tls and tls.model_dump()]
    return ToolSummary(
        {"name": tool.name, "description": tool.description, "inputSchema": tool.schema},
        profile.writes,
        bool(profile.fields),
        [name for name in variables_in(templates) if not name.startswith(CALLER)],
        list(filter(None, [request.base_url, auth.url if auth else None])),
    )
