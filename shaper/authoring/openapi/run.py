"""The steps of an import, in their order."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from shaper.api.parameters import ToolArguments
from shaper.authoring.openapi.document import (
    READS,
    WRITES,
    ApiDocument,
    ImportRefused,
    Node,
    Operation,
    Unsupported,
    list_operations,
)
from shaper.authoring.openapi.folder import ImportFolder
from shaper.authoring.openapi.profiles import BASE, BaseProfile, DraftProfile, ProfileDrafter
from shaper.authoring.openapi.prose import language_of
from shaper.calls.reader import mcp_entry
from shaper.errors import ProfileError, suggest
from shaper.profile.files import laid_over, read_file
from shaper.profile.folder import describe_tool, tool_name
from shaper.profile.model import Profile
from shaper.profile.request import variables_in
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json
from shaper.wording.call import READER
from shaper.wording.words import words_for

_BASE_FILE = f"{BASE}.toml"


class ToolSummary(NamedTuple):
    entry: dict[str, Any]  # what a model reads of it in the tool list
    writes: bool
    has_whitelist: bool
    variables: list[str]
    addresses: list[str]  # where its requests, and so its credentials, go


def summarize_tool(profile: Profile) -> ToolSummary:
    request, auth, tls = profile.request, profile.auth, profile.tls
    if request is None:
        raise ProfileError(f"{profile.name}: request: an API tool needs a [request]")
    schema = ToolArguments(profile, holds=True).schema
    return ToolSummary(
        {"name": tool_name(profile), "description": describe_tool(profile), "inputSchema": schema},
        profile.writes,
        bool(profile.fields),
        variables_in([request.templates, auth and auth.templates, tls and tls.model_dump()]),
        list(filter(None, [request.base_url, auth.url if auth else None])),
    )


def tokens_of_list(tools: list[ToolSummary], language: str) -> int:
    """Of the tools, and of the reader that is served beside them."""
    entries = [*(tool.entry for tool in tools), mcp_entry(READER, language)]
    return get_tokenizer(DEFAULT_TOKENIZER).count(dump_json(entries))


@dataclass(frozen=True)
class Selection:
    tags: Sequence[str] = ()
    globs: Sequence[str] = ()
    writes: bool = False


@dataclass
class ImportReport:
    """What an import did. Operations are named by their method and path."""

    tools: dict[str, ToolSummary] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # each with the reason
    gaps: dict[str, list[str]] = field(default_factory=dict)  # what a profile lacks, by its name
    writes_left: int = 0
    kept: list[str] = field(default_factory=list)  # edited files
    stale: list[str] = field(default_factory=list)  # profiles of operations that the document no longer has
    variables: dict[str, str] = field(default_factory=dict)  # each with what it holds
    tokens: int = 0  # of the tool list


def import_document(document: ApiDocument, out: Path, selection: Selection) -> ImportReport:
    """Writes a base and a profile for each selected operation. Raises ImportRefused, ProfileError or OSError."""
    operations, unread = list_operations(document)
    selected = _selected(operations, selection)
    chosen = [each for each in selected if selection.writes or each.method not in WRITES]
    report = ImportReport(skipped=unread, writes_left=len(selected) - len(chosen))
    if not chosen:
        return report
    folder, language = ImportFolder(out, document.title), language_of(operations)
    earlier = folder.profiles_written() - {BASE}
    served = earlier | {each.name for each in chosen}
    base = BaseProfile(
        document, operations, [each for each in operations if each.name in served], _variable_prefix(out)
    )
    stale = earlier - {each.name for each in operations}
    # Frameworks give every API the same title, so another API also shows by a new base and none of the old operations.
    if earlier and stale == earlier and not folder.was_written_as(_BASE_FILE, base.text(language)):
        raise ImportRefused(f"{out} holds the import of an API with other operations; give another folder")
    try:
        folder.write(_BASE_FILE, base.text(language))
        prepare = partial(
            _prepared, ProfileDrafter(document, base, words_for(language)), read_file(out / _BASE_FILE).keys
        )
        for operation, outcome in zip(chosen, map(prepare, chosen), strict=True):
            if isinstance(outcome, str):
                report.skipped[operation.title] = outcome
            else:
                _save(operation, *outcome, folder, report)
    finally:
        folder.save_record()
    report.kept, report.stale = folder.kept, [f"{name}.toml" for name in sorted(stale)]
    report.tokens = tokens_of_list(list(report.tools.values()), language)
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


def _prepared(drafter: ProfileDrafter, base: Node, operation: Operation) -> tuple[DraftProfile, ToolSummary] | str:
    """A profile whose very text has loaded as a tool, or else the reason why there is none."""
    if operation.method not in (*READS, *WRITES):
        return f"a profile cannot send {operation.method.upper()}"
    try:
        draft = drafter.draft(operation)
        return draft, summarize_tool(Profile(**laid_over(base, tomllib.loads(draft.text) | {"name": operation.name})))
    except (Unsupported, ProfileError) as reason:
        return str(reason)
    except RecursionError:
        return "its schemas are nested too deeply"


def _save(
    operation: Operation, draft: DraftProfile, tool: ToolSummary, folder: ImportFolder, report: ImportReport
) -> None:
    """Writes a profile and its sample. Where the file was edited, it is the edited one that is reported."""
    file = f"{operation.name}.toml"
    if folder.write(file, draft.text):
        report.gaps |= {operation.name: draft.gaps} if draft.gaps else {}
        if draft.sample:
            folder.write(f"samples/{operation.name}.json", draft.sample)
    else:
        try:
            tool = summarize_tool(Profile.load(folder.path / file))
        except ProfileError as reason:
            report.skipped[operation.title] = str(reason)
            return
    report.tools[operation.title] = tool
    report.variables |= {name: draft.variables.get(name) or report.variables.get(name, "") for name in tool.variables}
