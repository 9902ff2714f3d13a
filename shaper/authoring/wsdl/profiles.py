"""The profiles of a WSDL: the base that they share, and one for each operation."""

import re
from urllib.parse import parse_qsl, quote

from shaper.authoring.importing import BASE, DraftProfile
from shaper.authoring.importing.descriptions import as_sentences, describe_operation, language_of, told_apart
from shaper.authoring.importing.source import DocumentSource
from shaper.authoring.openapi.document import Node
from shaper.authoring.openapi.security import absolute_url
from shaper.authoring.toml_text import comment, toml_lines
from shaper.authoring.wsdl.credentials import Credentials
from shaper.authoring.wsdl.document import SoapOperation, WsdlDocument
from shaper.authoring.wsdl.reply import ReplyReader
from shaper.authoring.wsdl.request import request_of
from shaper.profile.request import literal
from shaper.wording.words import words_for

_NO_FAULT = {"error": {"when": "Envelope && `false`"}}
_NO_FAULT_NOTE = "The reply is empty, so any but a fault shows that it was done. error.when says so, and is never true."
_NO_WHITELIST_NOTE = "The fields are chosen from each response. A [fields] table fixes them."
_POLICY_GAP = "its binding has a policy, such as WS-Security or WS-Addressing, which is not applied"


class Wsdl:
    """A WSDL document, as an import needs it. Raises ImportRefused."""

    tells_reads = False

    def __init__(self, source: DocumentSource) -> None:
        self.document = document = WsdlDocument(source)
        self.title, self.operations, self.unread = document.title, document.operations, document.unread
        said = {each.title: describe_operation("", each.description) for each in self.operations}
        self.descriptions, self.language = told_apart(said), language_of(said.values())

    def drafter(self, served: list[SoapOperation], prefix: str) -> "SoapDrafter":
        return SoapDrafter(self, prefix)


class SoapDrafter:
    """Drafts the profiles of one document."""

    def __init__(self, api: Wsdl, prefix: str) -> None:
        self._api, self._replies = api, ReplyReader(api.document.schemas)
        self._variable = f"{prefix}_URL"  # for an address that the document does not give
        self._credentials = Credentials(api.operations, api.document.schemas, prefix)
        self._base_url = self._address(api.operations[0]).get("base_url")

    def base(self) -> str:
        keys: Node = {} if self._api.language == "en" else {"language": self._api.language}
        keys |= {"request": {"method": "POST"} | ({"base_url": self._base_url} if self._base_url else {})}
        note = f"What the tools of {self._api.title or 'this service'} share. If it needs a sign-in, add [auth] here."
        return "\n".join([comment(note), *toml_lines(keys), ""])

    def draft(self, operation: SoapOperation) -> DraftProfile:
        request = request_of(
            operation, self._api.document.schemas, words_for(self._api.language), self._credentials.of(operation)
        )
        reply = self._replies.keys(operation.reply or ())
        address = self._address(operation)
        if address.get("base_url") == self._base_url:
            address.pop("base_url", None)
        description = as_sentences([self._api.descriptions[operation.title], *request.notes])
        needs_proof = operation.writes and operation.reply is not None and reply is None
        keys = {
            "extends": BASE,
            "tool": {"description": description, "writes": operation.writes},
            **({"params": request.params} if request.params else {}),
            "request": address | {"headers": _headers(operation), "body": request.body},
            **(reply or {}),
            **(_NO_FAULT if needs_proof else {}),
        }
        gaps = [*request.gaps, *([_POLICY_GAP] if operation.has_policy else [])]
        comments = [operation.title, *(f"Note: {gap}." for gap in gaps), *([_NO_FAULT_NOTE] if needs_proof else [])]
        closing = ["", comment(_NO_WHITELIST_NOTE)] if reply is not None and "fields" not in reply else []
        text = "\n".join([*map(comment, comments), *toml_lines(keys), *closing, ""])
        return DraftProfile(
            text,
            gaps=gaps,
            variables={self._variable: "the service's address, with its path"} | self._credentials.meanings,
        )

    def _address(self, operation: SoapOperation) -> Node:
        url = absolute_url(operation.address, "", self._variable, as_written=True)
        if not (parts := re.fullmatch(r"(https?://[^/]+)([^?]*)\??(.*)", url)):
            return {"url": f"${{{self._variable}}}"}
        query = {key: literal(value) for key, value in parse_qsl(parts[3], keep_blank_values=True)}
        return {"base_url": parts[1], "url": parts[2]} | ({"query": query} if query else {})


def _headers(operation: SoapOperation) -> dict[str, str]:
    action = literal(f'"{quote(operation.action.strip(), safe=":/?#[]@!$&()*+,;=% {}")}"')
    if not operation.is_soap_12:
        return {"SOAPAction": action}
    return {"Content-Type": "application/soap+xml; charset=utf-8" + (f"; action={action}" if operation.action else "")}
