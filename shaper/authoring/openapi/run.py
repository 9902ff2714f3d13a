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
from shaper.authoring.openapi.profiles import Drafter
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

_BASE_FILE = f"{BASE}.toml"


@dataclass(frozen=True)
class Selection:
    tags: Sequence[str] = ()
    globs: Sequence[str] = ()
    writes: bool = False


@dataclass
class Report:
    """What an import did. Operations are named by their method and path."""

    profiles: dict[str, Profile] = field(default_factory=dict)
    tools: list[ApiTool] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # each with the reason
    gaps: dict[str, list[str]] = field(default_factory=dict)  # what a profile lacks, by its name
    writes_left: int = 0
    kept: list[str] = field(default_factory=list)  # edited files
    stale: list[str] = field(default_factory=list)  # profiles of operations that the document no longer has
    variables: dict[str, str] = field(default_factory=dict)  # each with what it holds
    addresses: list[str] = field(default_factory=list)  # where requests, and so credentials, will go
    tokens: int = 0  # of the tool list


def import_document(document: Document, out: Path, selection: Selection) -> Report:
    """Writes a base and a profile for each selected operation. Raises ImportRefused, ProfileError or OSError."""
    operations, unread = list_operations(document)
    selected = _selected(operations, selection)
    chosen = [each for each in selected if selection.writes or each.method not in WRITES]
    report = Report(skipped=unread, writes_left=len(selected) - len(chosen))
    if not chosen:
        return report
    folder, language = ImportFolder(out, document.title), language_of(operations)
    earlier = folder.profiles_written() - {BASE}
    served = earlier | {each.name for each in chosen}
    base = Base(document, operations, [each for each in operations if each.name in served], _variable_prefix(out))
    stale = earlier - {each.name for each in operations}
    # Frameworks give every API the same title, so another API also shows by a new base and none of the old operations.
    if earlier and stale == earlier and not folder.was_written_as(_BASE_FILE, base.text(language)):
        raise ImportRefused(f"{out} holds the import of an API with other operations; give another folder")
    try:
        folder.write(_BASE_FILE, base.text(language))
        read_file(out / _BASE_FILE)  # a mistake in an edited base is not to be blamed on each operation
        _import_each(chosen, Drafter(document, base, words_for(language)), folder, report)
    finally:
        folder.save_record()
    report.kept, report.stale = folder.kept, [f"{name}.toml" for name in sorted(stale)]
    report.variables, report.addresses = _needs(list(report.profiles.values()), base)
    report.tokens = _cost(report.tools, language)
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


def _import_each(operations: list[Operation], drafter: Drafter, folder: ImportFolder, report: Report) -> None:
    for operation in operations:
        try:
            _import_one(operation, drafter, folder, report)
        except (Unusable, ProfileError) as reason:
            report.skipped[operation.title] = str(reason)
        except RecursionError:
            report.skipped[operation.title] = "its schemas are nested too deeply"


def _import_one(operation: Operation, drafter: Drafter, folder: ImportFolder, report: Report) -> None:
    """Writes a profile only once its very text has loaded as a tool."""
    if operation.method not in (*READS, *WRITES):
        raise Unusable(f"a profile cannot send {operation.method.upper()}")
    draft, file = drafter.draft(operation), f"{operation.name}.toml"
    profile = Profile(**tomllib.loads(draft.text) | {"name": operation.name, "extends": folder.path / _BASE_FILE})
    tool = _served(profile)
    if folder.write(file, draft.text):
        report.gaps |= {operation.name: draft.gaps} if draft.gaps else {}
        if draft.sample:
            folder.write(f"samples/{operation.name}.json", f"{msgspec.json.format(dump_json(draft.sample))}\n")
    else:
        profile = Profile.load(folder.path / file)
        tool = _served(profile)
    report.profiles[operation.title] = profile
    report.tools.append(tool)


def _served(profile: Profile) -> ApiTool:
    """With a store, as `shaper serve` has, a paged tool takes one more argument."""
    return ApiTool(profile, store=MemoryStore())


def _cost(tools: list[ApiTool], language: str) -> int:
    """The tokens of what a model reads of the tools, and of the reader that is served beside them."""
    listing = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in tools]
    return get_tokenizer(DEFAULT_TOKENIZER).count(dump_json([*listing, mcp_entry(READER, language)]))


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
