import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shaper.authoring.importing import Api
from shaper.authoring.importing.run import ImportReport, Selection, import_api
from shaper.authoring.importing.source import DocumentSource
from shaper.authoring.openapi.profiles import read_openapi
from shaper.authoring.toml_text import one_line
from shaper.authoring.wsdl import is_wsdl
from shaper.cli import UsageError
from shaper.cli.options import Flag, Repeated
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.exact_json import kept_for_good

_LONG_LIST_TOKENS = 20_000


def run(
    spec: str,
    /,
    *,
    out: Path,
    tag: Repeated = (),
    only: Repeated = (),
    writes: Flag = False,
    read: Repeated = (),
    check: Flag = False,
) -> int:
    """Write a profile for each operation of an OpenAPI, Swagger or WSDL document: exit status 1 if there is none.

    Run it again to follow the document. What you edited or deleted stays so.

    Parameters
    ----------
    spec
        The document's path or URL; JSON, YAML or WSDL.
    out
        The folder for the profiles, one for each API. Its name begins the names of their variables.
    tag
        Only the operations with this tag. May be repeated.
    only
        Only those whose tool name, operationId or path matches this glob. May be repeated.
        One that picks out a deleted profile brings it back.
    writes
        Also those that change data. Each call is previewed before it is sent. A WSDL needs no such flag.
    read
        The operations that match this glob change nothing, whatever their method. May be repeated.
    check
        Write nothing: exit status 1 if the folder is behind the document.
    """
    with kept_for_good():
        api = _api_in(DocumentSource(spec))
        report = import_api(api, out, Selection(tag, only, writes, read), check=check)
    if check:
        is_behind = report.is_behind or report.is_first
        print(f"{out} is {'behind' if is_behind else 'up to date with'} the document.", *_changes(report), sep="\n")
        return int(is_behind)
    print(*_summary(report, out, tells_reads=api.tells_reads), sep="\n")
    return 0 if report.tools else 1


def _api_in(source: DocumentSource) -> Api[Any]:
    if not is_wsdl(source.body):
        return read_openapi(source)
    if not find_spec("zeep"):
        raise UsageError("a WSDL needs the soap extra: pip install zeep")
    from shaper.authoring.wsdl.profiles import read_wsdl

    return read_wsdl(source)


def _summary(report: ImportReport, out: Path, *, tells_reads: bool) -> Iterator[str]:
    tools = report.tools.values()
    if tools:
        writing, drafted = sum(each.writes for each in tools), sum(each.has_whitelist for each in tools)
        yield f"Profiles in {out}: {len(tools)} (writes: {writing}; with a whitelist: {drafted})"
        if writing and not tells_reads:
            yield (
                "The document does not say which operations only read, so each call of a write is previewed. "
                "To name the reads, import again with --read NAME or a glob, such as --read 'get_*'."
            )
    else:
        yield "No operation was imported."
    if report.writes_left:
        yield (
            f"Skipped, since they may change data: {report.writes_left}. "
            "--writes imports them, and --read NAME one that only reads."
        )
    yield from _section("Skipped", report.skipped)
    yield from _section("Imported in part", report.gaps)
    yield from _section("Taken for searches, and so paged and not previewed", report.taken_as_reads)
    yield from () if report.is_first else _changes(report)
    yield from _section("Edited, and so left as they are", [f"{name}.toml" for name in report.edited])
    yield from _section("Deleted, and so left out (--only NAME brings one back)", report.deleted)
    if not tools:
        return
    yield from _section("Requests go to", list(dict.fromkeys(address for each in tools for address in each.addresses)))
    variables = [f"{name}: {meaning}".removesuffix(": ") for name, meaning in report.variables.items()]
    yield from _section("Variables to set", variables) if variables else ["Variables to set: none"]
    mark = "" if get_tokenizer(DEFAULT_TOKENIZER).exact else "~"
    advice = " Every prompt carries it, so narrow it with --tag or --only." if report.tokens > _LONG_LIST_TOKENS else ""
    yield f"The tool list costs {mark}{report.tokens:,} tokens ({DEFAULT_TOKENIZER}).{advice}"
    yield f"Next: shaper serve {shlex.quote(str(out))}"


def _changes(report: ImportReport) -> Iterator[str]:
    yield from _section("Added", report.added)
    yield from _section("New in the document, and not selected", report.unselected)
    yield from _section("Changed", report.changed)
    yield from _section("Changed in the document, for you to edit (or delete the file and use --only)", report.missed)
    removed = {f"{name}.toml": title for name, title in report.removed.items()}
    yield from _section("Removed from the document, for you to delete", removed)


def _section(heading: str, items: Sequence[str] | Mapping[str, str | Sequence[str]]) -> list[str]:
    """A line for each item, or for each text under a name."""
    if isinstance(items, Mapping):
        items = [
            f"{name}: {text}" for name, said in items.items() for text in ([said] if isinstance(said, str) else said)
        ]
    return [f"{heading}:", *(f"  {one_line(line)}" for line in items)] if items else []
