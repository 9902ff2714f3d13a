"""A whitelist and a sample, from the example that a document gives of a response."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec

from shaper.authoring.contents import Contents
from shaper.authoring.draft.fields import DraftFields, draft_fields
from shaper.authoring.draft.secrets import Secrets
from shaper.authoring.openapi.document import Unusable
from shaper.authoring.openapi.envelope import Envelope
from shaper.authoring.openapi.response import Response
from shaper.authoring.openapi.schemas import Schema, Schemas
from shaper.redaction.redactor import NO_SECRETS
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.plain import dump_json

_OTHERS_LISTED = 15


@dataclass(frozen=True)
class Whitelist:
    fields: DraftFields
    sample: str  # the example as JSON, with its credentials masked
    not_in_example: list[str]  # the keys of a row that only the schema has


class Whitelists:
    """Drafts each example once, since many operations of a document share theirs."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas, self._tokenizer = schemas, get_tokenizer(DEFAULT_TOKENIZER)
        self._drafted: dict[tuple[str, bool], DraftFields] = {}

    def draft(self, response: Response, envelope: Envelope | None) -> Whitelist | None:
        """None where the example has no rows, or is not as the schema says, or has keys that are data."""
        example = response.example
        rows = envelope.rows.get(example) if envelope else [example]
        if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
            return None
        row = self._row_schema(response.schema, envelope)
        keys = {key for each in rows for key in each}
        if row.is_map or row.type not in ("object", "") or (row.properties and keys.isdisjoint(row.properties)):
            return None
        if (key := (dump_json(rows), envelope is None)) not in self._drafted:
            contents = Contents(example, "json", rows=rows, is_record=envelope is None)
            self._drafted[key] = draft_fields([contents], Secrets([example]), self._tokenizer, _OTHERS_LISTED)
        fields, absent = self._drafted[key], [name for name in row.properties if name not in keys]
        sample = msgspec.json.format(dump_json(NO_SECRETS.data(example)))
        return Whitelist(fields, f"{sample}\n", absent) if fields.chosen else None

    def _row_schema(self, schema: Schema, envelope: Envelope | None) -> Schema:
        with suppress(Unusable):
            for key in envelope.trail if envelope else ():
                schema = self._schemas.simple(schema.properties.get(key))
            return self._schemas.simple(schema.keys.get("items")) if envelope else schema
        return Schema()
