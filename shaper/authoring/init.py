"""`shaper init`: a first profile, from samples."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from shaper.authoring.exposure import SampleSecrets
from shaper.authoring.samples import Sample, SampleData, UnusableSample, read_sample_data
from shaper.authoring.toml_text import toml_value
from shaper.authoring.whitelist import DraftFields, draft_fields, fields_lines
from shaper.pipeline.result import Result
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.inline import escape

_TOOL = """\
# What a model reads when it chooses among tools.
# [tool]
# description = ""
# use_when = \"\""""


def draft_profile(samples: Sequence[Sample], encoding: str | None = None) -> str:
    """A commented profile, as TOML, for the tool that gave these responses."""
    keys: dict[str, Any] = {"source": _printable(samples[0].path.stem.partition(".")[0]) or "result"}
    keys |= {"encoding": encoding} if encoding else {}
    fullest = max(_read_all(samples, keys), key=lambda each: (len(each.rows) * (not each.is_record), len(each.rows)))
    keys |= _where_rows_are(fullest)
    contents = _read_all(samples, keys)
    keys |= _paging(contents)

    secrets = SampleSecrets([each.data for each in contents])
    keys = {key: value for key, value in keys.items() if key in ("source", "encoding") or not secrets.are_in(value)}
    with_rows = [each for each in contents if each.rows]
    fields = draft_fields(with_rows, secrets, get_tokenizer(DEFAULT_TOKENIZER).count) if with_rows else None
    text = _profile_text(keys | ({"fold": True} if fields and fields.has_constants else {}), fields)

    # Loaded from the text itself, so that the saving is that of what is printed.
    plan = Plan(Profile(**tomllib.loads(text)))
    savings = [f"# {_printable(sample.path.name)}: {_shaped(sample, plan).savings}" for sample in samples]
    return "\n".join(["# Drafted by `shaper init`. Read it through before you rely on it.", *savings, text])


def _read_all(samples: Sequence[Sample], keys: dict[str, Any]) -> list[SampleData]:
    plan = Plan(Profile(**keys))
    for sample in samples:
        _shaped(sample, plan)
    return [contents for sample in samples if (contents := read_sample_data(sample, plan))]


def _shaped(sample: Sample, plan: Plan) -> Result:
    result = sample.shape(plan).result
    if result.status == "error":
        raise UnusableSample(f"{sample.path}: each sample must be a success of the same tool, but this gives\n{result}")
    return result


def _where_rows_are(contents: SampleData) -> dict[str, str]:
    keys = {} if contents.kind in ("json", "table") else {"input": contents.kind}
    if (layout := contents.layout) and layout.rows:
        keys["rows"] = layout.rows.text
        keys |= {"columns": layout.column_names.text} if layout.column_names else {}
        keys |= {"key": layout.key} if layout.key else {}
    return keys


def _paging(contents: list[SampleData]) -> dict[str, str]:
    """From whichever sample says most: a last page may have the flag without the cursor, or neither."""
    paths = {key: [getattr(each.layout, key) for each in contents if each.layout] for key in ("total", "next")}
    return {key: max((path.text for path in found if path), key=len) for key, found in paths.items() if any(found)}


def _printable(file_name: str) -> str:
    return escape(NO_SECRETS.unvetted(file_name))


def _profile_text(keys: Mapping[str, Any], fields: DraftFields | None) -> str:
    lines = [f"{key} = {toml_value(value)}" for key, value in keys.items()]
    return "\n".join([*lines, "", *fields_lines(fields), "", _TOOL, ""])
