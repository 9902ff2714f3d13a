"""One operation as the text of a profile, and its sample."""

from collections.abc import Iterator
from dataclasses import dataclass

from shaper.authoring.openapi.base import BASE, Base, merged, overrides
from shaper.authoring.openapi.document import Document, Node
from shaper.authoring.openapi.envelope import Envelope, find_envelope
from shaper.authoring.openapi.inputs import Inputs, inputs_of
from shaper.authoring.openapi.operations import READS, Operation
from shaper.authoring.openapi.paging import Paged, find_paging, paging_inputs
from shaper.authoring.openapi.params import Params
from shaper.authoring.openapi.prose import as_sentences, describe_operation
from shaper.authoring.openapi.request import request_keys
from shaper.authoring.openapi.response import Response, proof_of_write, response_of
from shaper.authoring.openapi.schemas import Schemas
from shaper.authoring.openapi.skeleton import Skeletons
from shaper.authoring.openapi.text import profile_text
from shaper.authoring.openapi.whitelist import Whitelist, Whitelists
from shaper.profile.request import Paging, added_arguments, literal
from shaper.values.plain import as_object
from shaper.wording.words import Words

_PROOF_NOTE = "A 200 does not show that a write was done; the reply's {} does. error.when names it, and is never true."


@dataclass(frozen=True)
class Draft:
    text: str
    sample: str  # as JSON; empty where the fields are automatic
    gaps: list[str]  # what the profile lacks of the operation, and why
    variables: dict[str, str]  # what each that it may read holds


class Drafter:
    """Drafts the profiles of one document."""

    def __init__(self, document: Document, base: Base, words: Words) -> None:
        self._document, self._base, self._words = document, base, words
        self._schemas = Schemas(document)
        self._params = Params(self._schemas, words)
        self._skeletons, self._whitelists = Skeletons(self._schemas), Whitelists(self._schemas)

    def draft(self, operation: Operation) -> Draft:
        """Raises Unusable."""
        inputs = inputs_of(operation, self._document, self._schemas)
        response = response_of(operation, self._document, self._schemas)
        envelope, paged = self._pages(operation, inputs, response)
        whitelist = self._whitelists.draft(response, envelope)
        writes = operation.method not in READS
        proof = proof_of_write(response, self._schemas) if writes and not whitelist else None
        said = [describe_operation(operation, self._words), self._params.exclusive_keys_note(inputs.body)]
        keys = {
            "extends": BASE,
            **_rows_keys(envelope, paged, whitelist),
            "tool": {"description": as_sentences(said)} | ({"writes": True} if writes else {}),
            **self._request_keys(operation, inputs, response, paged),
            "paging": paged.keys,
            "error": proof and {"when": f"{proof} && `false`"},
        }
        gaps = [f"{name} is left out: {reason}" for name, reason in inputs.left_out.items()]
        gaps += [f"the response's schema is not read: {response.unread}"] if response.unread else []
        comments = [operation.title, *(f"Note: {gap}." for gap in gaps), *_unshown(envelope, whitelist)]
        comments += [_PROOF_NOTE.format(proof)] if proof else []
        text = profile_text(comments, _filled(keys), whitelist.fields if whitelist else None)
        return Draft(text, whitelist.sample if whitelist else "", gaps, self._base.variables)

    def _pages(self, operation: Operation, inputs: Inputs, response: Response) -> tuple[Envelope | None, Paged]:
        offered = paging_inputs(inputs.inputs)
        data = self._skeletons.of(response.schema) or response.example
        envelope = find_envelope(data, response.example, is_paged=offered.has_position)
        is_record = bool(data) and envelope is None
        if operation.method != "get" or is_record:
            return envelope, Paged()
        return envelope, find_paging(offered, envelope, has_link_header=response.has_link_header)

    def _request_keys(self, operation: Operation, inputs: Inputs, response: Response, paged: Paged) -> Node:
        connection = self._base.connection_for(operation)
        own = [each for each in inputs.inputs if each not in paged.filled and not connection.sign_in.sends(*each.key)]
        taken = added_arguments(Paging(**paged.keys) if paged.keys else None, writes=operation.method not in READS)
        found = request_keys(operation, own, inputs.body_type, taken, self._params, self._words)
        request = merged(found.request, {"headers": {"Accept": literal(response.accept)}} if response.accept else {})
        request = _with_all_cookies(request, connection.keys["request"])
        changes = overrides(self._base.shared.keys, connection.keys)
        request = merged(changes.get("request", {}), request)
        request = {key: value for key, value in request.items() if value != {} or key == "body"}
        return {"params": found.params} | changes | {"request": request}


def _with_all_cookies(request: Node, signed: Node) -> Node:
    """The operation's own cookies share one header with that of the sign-in."""
    cookies = [as_object(each.get("headers")).get("Cookie", "") for each in (signed, request)]
    return merged(request, {"headers": {"Cookie": "; ".join(cookies)}}) if all(cookies) else request


def _rows_keys(envelope: Envelope | None, paged: Paged, whitelist: Whitelist | None) -> Node:
    """A response that is itself the rows, or a record, needs no path unless there is a whitelist."""
    rows = envelope.rows.text if envelope and envelope.trail else "@" if whitelist else None
    return {"rows": rows, "total": envelope and envelope.total and envelope.total.text, "next": paged.next}


def _unshown(envelope: Envelope | None, whitelist: Whitelist | None) -> Iterator[str]:
    """What a whitelist hides that its own comments do not list."""
    if whitelist and envelope and envelope.beside:
        yield f"Beside the rows, and not shown: {', '.join(envelope.beside)}"
    if whitelist and whitelist.not_in_example:
        yield f"In the schema but not in its example, and so not shown: {', '.join(whitelist.not_in_example)}"


def _filled(keys: Node) -> Node:
    return {key: value for key, value in keys.items() if value or value is False}
