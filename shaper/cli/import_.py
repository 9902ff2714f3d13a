import shlex
from collections.abc import Iterator
from pathlib import Path

from shaper.authoring.openapi.document import ImportRefused
from shaper.authoring.openapi.run import ImportReport, Selection, import_document
from shaper.authoring.openapi.source import read_document
from shaper.authoring.toml_text import one_line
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
) -> int:
    """Write a profile for each operation of an OpenAPI or Swagger document: exit status 1 if there is none.

    Parameters
    ----------
    spec
        The document's path or URL; JSON or YAML.
    out
        The folder for the profiles, one for each API. Its name begins the names of their variables.
    tag
        Only the operations with this tag. May be repeated.
    only
        Only those whose tool name, operationId or path matches this glob. May be repeated.
    writes
        Also those that change data. Each call is previewed before it is sent.
    """
    selection = Selection(tag, only, writes)
    try:
        with kept_for_good():
            report = import_document(read_document(spec), out, selection)
    except ImportRefused as refusal:
        raise UsageError(str(refusal)) from None
    print(*_summary(report, out), sep="\n")
    return 0 if report.tools else 1


def _summary(report: ImportReport, out: Path) -> Iterator[str]:
    tools = report.tools.values()
    if tools:
        writing, drafted = sum(each.writes for each in tools), sum(each.has_whitelist for each in tools)
        yield f"Profiles in {out}: {len(tools)} (writes: {writing}; with a whitelist: {drafted})"
    else:
        yield "No operation was imported."
    if report.writes_left:
        yield f"Skipped, since they change data: {report.writes_left}. --writes imports them."
    yield from _section("Skipped", [f"{title}: {reason}" for title, reason in report.skipped.items()])
    yield from _section("Imported in part", [f"{name}: {gap}" for name, gaps in report.gaps.items() for gap in gaps])
    yield from _section("Edited, and so left as they are (delete one to import it again)", report.kept)
    yield from _section("No longer in the document", report.stale)
    if not tools:
        return
    yield from _section("Requests go to", list(dict.fromkeys(address for each in tools for address in each.addresses)))
    variables = [f"{name}: {meaning}".removesuffix(": ") for name, meaning in report.variables.items()]
    yield from _section("Variables to set", variables) if variables else ["Variables to set: none"]
    mark = "" if get_tokenizer(DEFAULT_TOKENIZER).exact else "~"
    advice = " Every prompt carries it, so narrow it with --tag or --only." if report.tokens > _LONG_LIST_TOKENS else ""
    yield f"The tool list costs {mark}{report.tokens:,} tokens ({DEFAULT_TOKENIZER}).{advice}"
    yield f"Next: shaper serve {shlex.quote(str(out))}"


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *(f"  {one_line(line)}" for line in lines)] if lines else []
