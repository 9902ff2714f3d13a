"""Responses saved as files, and the rows that they hold."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import msgspec

from shaper.decoding.body import Document, decode_body, text_of_body
from shaper.decoding.position import Layout
from shaper.decoding.reply import MAX_BODY, Reply
from shaper.errors import CallStopped
from shaper.inference.layout import infer_layout
from shaper.pipeline.decode import decode_whole
from shaper.pipeline.locate import locate
from shaper.pipeline.result import Shaped
from shaper.pipeline.shape import read, write
from shaper.profile.formats import FORMAT_BY_SUFFIX
from shaper.profile.plan import Plan
from shaper.redaction.forms import MASK
from shaper.redaction.redactor import Redactor, masked_values
from shaper.values.charset_labels import codec_for
from shaper.values.plain import LazyList, dump_json, plain
from shaper.wording.call import Call

_DECLARED_CHARSET = re.compile(r"""\A(\s*<\?xml[^>]*?)\s+encoding=["'][^"']*["']""")


class UnusableSample(Exception):
    """A response that cannot serve as a sample. The message says why."""


@dataclass(frozen=True)
class Sample:
    path: Path
    body: bytes

    @classmethod
    def read(cls, path: Path) -> "Sample":
        with path.open("rb") as file:
            return cls(path, file.read(MAX_BODY + 1))

    @property
    def reply(self) -> Reply:
        return Reply(
            self.body, headers={"content-type": f"text/{FORMAT_BY_SUFFIX.get(self.path.suffix.lower(), 'plain')}"}
        )

    def redacted(self, plan: Plan) -> "Sample":
        """In its own form, without what the profile withholds: for whoever shows a response raw."""
        if not plan.privacy:
            return self
        try:
            text = text_of_body(self.body, plan.encoding)
        except CallStopped:
            text = self.body.decode(errors="replace")
        shown = plan.privacy.begin().data(_DECLARED_CHARSET.sub(r"\1", text.removeprefix("\ufeff")))
        return Sample(self.path, shown.encode(codec_for(plan.encoding or "utf-8"), "backslashreplace"))

    def shape(self, plan: Plan, call: Call | None = None) -> Shaped:
        call = call or self.call(plan)
        return write(read(self.reply, plan, call), plan, call)

    @staticmethod
    def call(plan: Plan, args: dict[str, Any] | None = None, now: datetime | None = None, holds: bool = False) -> Call:
        """The call that a sample answers. The profile's example arguments stand in for a real call's."""
        examples = {
            name: each.default if each.example is None else each.example for name, each in plan.profile.params.items()
        }
        given = {name: value for name, value in examples.items() if value is not None} | (args or {})
        return Call(given, now, holds=holds, redactor=plan.redactor)


def response_files(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the responses directly inside the folders given."""
    found: list[Path] = []
    for path in paths:
        found += (
            sorted(each for each in path.iterdir() if each.suffix.lower() in FORMAT_BY_SUFFIX)
            if path.is_dir()
            else [path]
        )
    return found


def samples_of(profile_file: Path) -> list[Path]:
    """A profile's samples: samples/NAME.json and samples/NAME.CASE.json beside it, in any input format."""
    folder, stem = profile_file.parent / "samples", profile_file.stem
    names = sorted(name for name in os.listdir(folder) if name.startswith(f"{stem}.")) if folder.is_dir() else []
    files = [file for name in names if (file := folder / name).suffix.lower() in FORMAT_BY_SUFFIX]
    return [file for file in files if stem in (file.stem, file.stem.rpartition(".")[0])]


class SampleData(NamedTuple):
    data: Any
    kind: str
    layout: Layout | None = None  # None for text, and where the rows are not where the profile says
    rows: list[Any] = []
    is_record: bool = False


def read_sample_data(sample: Sample, plan: Plan) -> SampleData | None:
    """None for a body that cannot be decoded."""
    try:
        document = decode_whole(sample.reply, plan)
        if not isinstance(data := document.data, dict | list | LazyList):
            return SampleData(data, document.kind)
        layout = infer_layout(data, plan)
    except (CallStopped, RecursionError):
        return None
    # With no whitelist and no filter, a misspelt field does not hide the rows that would show the mistake.
    unfiltered: dict[str, Any] = {"fields": None, "extra_fields": None, "where": None, "sort": [], "summary": []}
    where = {"rows": layout.rows and layout.rows.text, "key": layout.key}
    page = locate(document, sample.reply, Plan(plan.profile.model_copy(update=unfiltered | where)), Call())
    if isinstance(page, CallStopped):
        return SampleData(data, document.kind)
    return SampleData(data, document.kind, layout, list(page.rows), page.is_record)


def masked_sample(reply: Reply, plan: Plan, redactor: Redactor, profile_file: Path) -> Sample:
    """A reply with its credentials masked, as the profile's own sample. Raises UnusableSample."""
    try:
        is_data = isinstance(reply.body, dict | list)  # as it is once personal data has been taken out
        document = Document(reply.body) if is_data else decode_body(reply.body or b"", plan, reply.headers)
    except CallStopped:
        raise UnusableSample("the response holds no data") from None
    if document.kind not in ("json", "xml", "csv"):
        raise UnusableSample("the response is not JSON, XML or CSV")
    data = plain(document.data)
    masked = redactor.data(data)
    suffix = "tsv" if document.separator == "\t" else document.kind
    if plan.profile.input == "ndjson":
        suffix, text = "ndjson", "\n".join(map(dump_json, masked))
    elif document.kind == "json":
        text = indented_json(masked)
    else:
        # Its paths may depend on how it is written, so only the values are replaced.
        text = masked_in_place(document.text or "", data, redactor)
    body = f"{text.rstrip()}\n".encode(codec_for(plan.encoding or "utf-8"), "backslashreplace")
    sample = Sample(profile_file.parent / "samples" / f"{profile_file.stem}.{suffix}", body)
    if document.kind != "json" and not _is_masked(sample, plan, redactor):
        raise UnusableSample("the response holds a credential that cannot be masked in place")
    return sample


def masked_in_place(text: str, data: Any, redactor: Redactor) -> str:
    """Some credentials are known only by their key or column, and so from the text's `data`."""
    secrets = [str(value) for value, mask in masked_values(data, redactor.data(data)) if mask == MASK]
    spellings = (*secrets, *map(escape, secrets), *(each.replace('"', '""') for each in secrets))
    return redactor.unvetted(Redactor(spellings).wording(_DECLARED_CHARSET.sub(r"\1", text)))


def _is_masked(sample: Sample, plan: Plan, redactor: Redactor) -> bool:
    try:
        data = plain(decode_body(sample.body, plan, sample.reply.headers).data)
    except CallStopped:
        return False
    return bool(redactor.data(data) == data)


def indented_json(data: Any, indent: int = 2) -> str:
    """With exact numbers. Half a surrogate pair, which the formatter refuses, leaves it on one line."""
    try:
        return msgspec.json.format(dump_json(data), indent=indent)
    except msgspec.DecodeError:
        return dump_json(data)
