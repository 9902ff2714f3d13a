"""A saved response as it is shown unshaped, to a model or on a page: without credentials or what is withheld."""

import csv
import io
from contextlib import suppress
from typing import Any, NamedTuple

from shaper.authoring.samples import Sample, masked_in_place
from shaper.decoding.body import declared_charset, decode_body, text_of_body
from shaper.errors import CallStopped
from shaper.pipeline.decode import decode_whole
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.plain import dump_json, plain


class RawResponse(NamedTuple):
    text: str
    data: Any
    kind: str | None = None  # None for a form that cannot be written again from its data


def raw_response(sample: Sample, plan: Plan) -> RawResponse:
    """`sample` is redacted. Raises CallStopped."""
    reply = sample.reply
    whole = decode_whole(reply, plan)  # with the tables that are printed in it read, and so their columns' names
    data = plain(whole.data)
    with suppress(CallStopped):  # a whitelist takes CSV that nothing declares for broken JSON
        sent = decode_body(sample.body, plan, reply.headers)
        if sent.kind == whole.kind and sent.kind in ("json", "xml", "csv"):
            masked = NO_SECRETS.data(own := plain(sent.data))
            text = write_body(masked, sent.kind, masked)
            return RawResponse(text if own == data else masked_in_place(text, data, NO_SECRETS), masked, sent.kind)
    text = text_of_body(sample.body, declared_charset(plan, reply.headers))
    return RawResponse(masked_in_place(text, data, NO_SECRETS), NO_SECRETS.data(data))


def write_body(data: Any, kind: str, whole: Any) -> str:
    """`whole` is the data before it was cut, which has the header of a CSV body with no rows left."""
    if kind == "xml":
        import xmltodict

        return xmltodict.unparse(data, full_document=False)
    if kind != "csv":
        return dump_json(data)
    out = io.StringIO()
    writer = csv.DictWriter(out, list({name: None for row in whole for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(data)
    return out.getvalue()
