"""The input formats. To add one, write its reader, give it a line here, and list it in docs/inputs.md.

A body that opens as JSON or XML does is read as that, whatever was declared. If the new format can open with `[`, `{`
or `<`, say so in `decoding.body._kind`. `--save-sample` refuses it until `authoring.samples.masked_sample` writes it.
"""

from typing import NamedTuple


class InputFormat(NamedTuple):
    reader: str
    """A function of the text, the plan and the wanted keys, which gives a Document. It is imported when first used.

    Fractions must be Decimals, so that they keep their digits. For a malformed text it raises CallStopped, as
    `decoding.body.read_json` does.
    """
    media_types: tuple[str, ...] = ()
    """Parts of a content type that declare the format. The first format that matches is taken."""
    suffixes: tuple[str, ...] = ()
    """Of the files that `shaper check` and `bench` take for responses."""


INPUT_FORMATS = {
    "ndjson": InputFormat("shaper.decoding.body:ndjson_document", ("ndjson", "jsonl"), (".ndjson", ".jsonl")),
    "csv": InputFormat("shaper.decoding.csv:csv_document", ("csv", "tab-separated"), (".csv", ".tsv")),
    "json": InputFormat("shaper.decoding.body:json_document", ("json",), (".json",)),
    "xml": InputFormat("shaper.decoding.body:xml_document", ("xml",), (".xml",)),
    "yaml": InputFormat("shaper.decoding.yaml:yaml_document", ("yaml",), (".yaml", ".yml")),
    # No media type declares it: old servers send everything as text/html, and a sign-in page comes so too.
    "html": InputFormat("shaper.decoding.text_tables:html_document", (), (".html", ".htm")),
    "text": InputFormat("shaper.decoding.body:text_document"),
}
FORMAT_BY_SUFFIX = {suffix: name for name, format in INPUT_FORMATS.items() for suffix in format.suffixes}


def format_declared_by(content_type: str) -> str | None:
    content_type = content_type.lower().replace("xhtml+xml", "html")
    declared = (
        name for name, format in INPUT_FORMATS.items() if any(map(content_type.__contains__, format.media_types))
    )
    return next(declared, None) if content_type else None
