"""The profiles of a WSDL: the base that they share, and one for each operation."""

import re
from functools import partial
from urllib.parse import parse_qsl, quote

from shaper.authoring.importing import NO_WHITELIST, Api, DraftProfile
from shaper.authoring.importing.descriptions import as_sentences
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
_POLICY_GAP = "its binding has a policy, such as WS-Security or WS-Addressing, which is not applied"


def read_wsdl(source: DocumentSource) -> Api[SoapOperation]:
    """Raises ImportRefused."""
    document = WsdlDocument(source)
    return Api(document.title, False, document.operations, document.unread, partial(_SoapDrafter, document))


class _SoapDrafter:
    def __init__(self, document: WsdlDocument, _served: list[SoapOperation], prefix: str, language: str) -> None:
        self._document, self._language, self._replies = document, language, ReplyReader(document.schemas)
        self._variable = f"{prefix}_URL"  # for an address that the document does not give
        self._credentials = Credentials(document.operations, document.schemas, prefix)
        self._base_url = self._address(document.operations[0]).get("base_url")

    def base(self) -> str:
        keys: Node = {} if self._language == "en" else {"language": self._language}
        keys |= {"request": {"method": "POST"} | ({"base_url": self._base_url} if self._base_url else {})}
        title = self._document.title or "this service"
        note = f"What the tools of {title} share. If it needs a sign-in, add [auth] here."
        return "\n".join([comment(note), *toml_lines(keys), ""])

    def draft(self, operation: SoapOperation) -> DraftProfile:
        credentials = self._credentials.of(operation)
        request = request_of(operation, self._document.schemas, words_for(self._language), credentials)
        reply = self._replies.keys(operation.reply or ())
        address = self._address(operation)
        if address.get("base_url") == self._base_url:
            address.pop("base_url", None)
        needs_proof = operation.writes and operation.reply is not None and reply is None
        keys = {
            "tool": {"description": as_sentences([operation.description, *request.notes]), "writes": operation.writes},
            **({"params": request.params} if request.params else {}),
            "request": address | {"headers": _headers(operation), "body": request.body},
            **(reply or {}),
            **(_NO_FAULT if needs_proof else {}),
        }
        return DraftProfile(
            keys,
            gaps=[*request.gaps, *([_POLICY_GAP] if operation.has_policy else [])],
            notes=[_NO_FAULT_NOTE] if needs_proof else [],
            closing=[NO_WHITELIST] if reply is not None and "fields" not in reply else [],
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
