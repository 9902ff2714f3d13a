"""The steps of an import, in their order."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from shaper.api.tool import ApiTool
from shaper.authoring.openapi.base import BASE, Base
from shaper.authoring.openapi.document import Document, ImportRefused, Unusable
from shaper.authoring.openapi.folder import ImportFolder
from shaper.authoring.openapi.operations import READS, WRITES, Operation, list_operations
from shaper.authoring.openapi.profiles import Draft, Drafter
from shaper.authoring.openapi.prose import language_of
from shaper.errors import ProfileError, suggest
from shaper.held.stores import MemoryStore
from shaper.profile.files import read_file
from shaper.profile.model import Profile
from shaper.profile.placeholders import variables_in
from shaper.proxy.reader_tool import mcp_entry
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json
from shaper.wording.call import READER
from shaper.wording.words import words_for


@dataclass(frozen=True)
class Selection:
    tags: Sequence[str] = ()
    globs: Sequence[str] = ()
    writes: bool = False


@dataclass
class Report:
    """What an import did. Operations are named by their method and path."""

    profiles: dict[str, Profile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # each with the reason
    gaps: dict[str, list[str]] = field(default_factory=dict)  # what a profile lacks, by its name
    writes_left: int = 0
    kept: list[str] = field(default_factory=list)  # edited files
    stale: list[str] = field(default_factory=list)  # profiles of operations that the document no longer has
    variables: dict[str, str] = field(default_factory=dict)  # each with what it holds
    addresses: list[str] = field(default_factory=list)  # where requests, and so credentials, will go
    tokens: int = 0
    is_exact: bool = True


def import_document(document: Document, out: Path, selection: Selection) -> Report:
    """Writes a base and a profile for each selected operation. Raises ImportRefused, ProfileError or OSError."""
    operations, unread = list_operations(document)
    selected = _selected(operations, selection)
    chosen = [each for each in selected if selection.writes or each.method not in WRITES]
    report = Report(skipped=unread, writes_left=len(selected) - len(chosen))
    if not chosen:
        return report
    folder, language = ImportFolder(out, document.title), language_of(operations)
    earlier = set(folder.written_before())
    files = earlier | {f"{each.name}.toml" for each in chosen}
    served = [each for each in operations if f"{each.name}.toml" in files]
    base = Base(document, operations, served, _variable_prefix(out))
    drafter, listing = Drafter(document, base, words_for(language)), [mcp_entry(READER, language)]
    try:
        folder.write(f"{BASE}.toml", base.text(language))
        read_file(out / f"{BASE}.toml")  # a mistake in an edited base is not to be blamed on each operation
        for operation in chosen:
            try:
                tool, profile, gaps = _import_operation(operation, drafter, folder)
            except (Unusable, ProfileError) as reason:
                report.skipped[operation.title] = str(reason)
            except RecursionError:
                report.skipped[operation.title] = "its schemas are nested too deeply"
            else:
                listing.append({"name": tool.name, "description": tool.description, "inputSchema": tool.schema})
                report.profiles[operation.title] = profile
                report.gaps |= {operation.name: gaps} if gaps else {}
    finally:
        folder.save_record()

    current = {f"{name}.toml" for name in (BASE, *(each.name for each in operations))}
    report.kept, report.stale = folder.kept, sorted(name for name in earlier - current if name.endswith(".toml"))
    report.variables, report.addresses = _needs(list(report.profiles.values()), base)
    tokenizer = get_tokenizer(DEFAULT_TOKENIZER)
    report.tokens, report.is_exact = tokenizer.count(dump_json(listing)), tokenizer.exact
    return report


def _selected(operations: list[Operation], selection: Selection) -> list[Operation]:
    """Those that have any of the tags and match any of the globs. One that selects nothing is a mistake."""
    known = {tag.casefold(): tag for operation in operations for tag in operation.tags}
    for tag in selection.tags:
        if tag.casefold() not in known:
            raise ImportRefused(f"--tag: no operation has the tag {tag!r}{suggest(tag, sorted(known.values()))}")
    for glob in selection.globs:
        if not any(operation.matches(glob) for operation in operations):
            raise ImportRefused(f"--only: {glob!r} matches no tool's name, operationId or path")
    tags = {tag.casefold() for tag in selection.tags}
    return [
        operation
        for operation in operations
        if (not tags or not tags.isdisjoint(map(str.casefold, operation.tags)))
        and (not selection.globs or any(map(operation.matches, selection.globs)))
    ]


def _variable_prefix(out: Path) -> str:
    """From the folder's name, which the user chose."""
    prefix = "_".join(re.findall(r"[A-Z0-9]+", out.resolve().name.upper()))
    return prefix if prefix[:1].isalpha() else "API"


def _import_operation(
    operation: Operation, drafter: Drafter, folder: ImportFolder
) -> tuple[ApiTool, Profile, list[str]]:
    """Writes a profile only once it has loaded as a tool."""
    if operation.method not in (*READS, *WRITES):
        raise Unusable(f"a profile cannot send {operation.method.upper()}")
    name = f"{operation.name}.toml"
    draft = drafter.draft(operation)
    profile = _loaded(draft, operation, folder)
    tool = _served(profile)
    if not folder.write(name, draft.text):
        profile = Profile.load(folder.path / name)
        return _served(profile), profile, []
    if draft.sample:
        folder.write(f"samples/{operation.name}.json", f"{msgspec.json.format(dump_json(draft.sample))}\n")
    return tool, profile, draft.gaps


def _served(profile: Profile) -> ApiTool:
    """With a store, as `shaper serve` has, a paged tool takes one more argument."""
    return ApiTool(profile, store=MemoryStore())


def _loaded(draft: Draft, operation: Operation, folder: ImportFolder) -> Profile:
    """From the text itself, so that what is checked is what is written."""
    return Profile(**tomllib.loads(draft.text) | {"name": operation.name, "extends": folder.path / f"{BASE}.toml"})


def _needs(profiles: list[Profile], base: Base) -> tuple[dict[str, str], list[str]]:
    """The variables that the profiles read, and the addresses that they call."""
    names: dict[str, None] = {}
    addresses: dict[str, None] = {}
    for profile in profiles:
        assert profile.request
        auth, tls = profile.auth, profile.tls
        names |= dict.fromkeys(
            variables_in([profile.request.templates, auth and auth.templates, tls and tls.model_dump()])
        )
        addresses |= dict.fromkeys(filter(None, [profile.request.base_url, auth.url if auth else None]))
    meanings = base.variables
    return {name: meanings.get(name, "") for name in names}, list(addresses)
