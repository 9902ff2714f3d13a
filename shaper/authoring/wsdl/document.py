"""A WSDL's operations. zeep follows its imports, and joins ports to bindings and operations to messages."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

from lxml import etree
from lxml.etree import QName
from lxml.etree import _Element as Element
from zeep import exceptions, ns, wsdl, xsd
from zeep.loader import parse_xml
from zeep.settings import Settings
from zeep.utils import qname_attr
from zeep.wsdl.bindings.soap import SoapBinding

from shaper.authoring.importing import ImportRefused, Operation, Unsupported
from shaper.authoring.importing.descriptions import describe_operation, operation_name
from shaper.authoring.importing.source import DocumentSource
from shaper.authoring.wsdl.schemas import Group, Member, SchemaSet, documentation

_OPERATION = f"{{{ns.WSDL}}}operation"
_POLICIES = ("{*}Policy", "{*}PolicyReference", "{*}UsingAddressing")


@dataclass(frozen=True)
class SoapOperation(Operation):
    envelope: str  # its namespace, which is SOAP's version
    action: str
    headers: tuple[Member, ...]
    body: tuple[Member, ...]
    reply: tuple[Member, ...] | None  # None for one-way
    address: str = ""  # where no port gives one
    has_policy: bool = False

    @property
    def is_soap_12(self) -> bool:
        return self.envelope == ns.SOAP_ENV_12


class _Files:
    """zeep's transport, through which it reads only what the source allows."""

    def __init__(self, source: DocumentSource) -> None:
        self._source = source
        # These are for what zeep does not keep, such as `use` and the documentation.
        self.bindings: dict[str, Element] = {}
        self.port_types: dict[str, Element] = {}

    def parse(self, uri: str) -> Element:
        """Raises Unsupported."""
        if not (name := self._source.locate_at_origin(uri)):
            raise Unsupported(f"it is outside the document's {'origin' if self._source.url else 'folder'}")
        return _parse(self._source.read(name))

    def load(self, uri: str) -> bytes:
        try:
            return self.noted(self.parse(uri))
        except Unsupported as reason:
            raise Unsupported(f"{uri} is not read: {reason}") from None

    def noted(self, root: Element) -> bytes:
        self.bindings |= _named(root, "binding")
        self.port_types |= _named(root, "portType")
        return etree.tostring(root)


def _named(root: Element, kind: str) -> dict[str, Element]:
    nodes = root.iterfind(f"{{{ns.WSDL}}}{kind}[@name]")
    return {str(qname_attr(node, "name", root.get("targetNamespace"))): node for node in nodes}


def _local(node: Element, attribute: str) -> str:
    return node.get(attribute, "").rpartition(":")[2]


def _parse(body: bytes) -> Element:
    try:
        root: Element = parse_xml(body.lstrip(), None, settings=Settings(forbid_external=True))  # type: ignore[arg-type]
    except exceptions.EntitiesForbidden:
        raise Unsupported("it declares entities, which are never expanded") from None
    except exceptions.Error as error:
        raise Unsupported(error.message) from None
    etree.strip_tags(root, etree.PI)
    return root


class _Types:
    """Takes the place of zeep's schemas, which it would resolve all at once. A message's part gets only a name."""

    def __init__(self, schemas: SchemaSet) -> None:
        self.add_documents = schemas.add

    def get_element(self, name: QName) -> xsd.Element:
        return xsd.Element(name, xsd.AnyType())

    def get_type(self, name: QName) -> xsd.AnyType:
        return xsd.AnyType(name)


class _Definitions(wsdl.Document):
    def __init__(self, body: bytes, uri: str, files: _Files, schemas: SchemaSet) -> None:
        self._schemas = schemas
        super().__init__(BytesIO(body), files, uri, Settings(force_https=False))  # type: ignore[arg-type]

    def load(self, location: Any) -> None:
        self.types = _Types(self._schemas)  # type: ignore[assignment]
        super().load(location)  # type: ignore[no-untyped-call]


class WsdlDocument:
    """Raises ImportRefused. An operation that several bindings offer, as for SOAP 1.1 and 1.2, is listed once."""

    def __init__(self, source: DocumentSource) -> None:
        self._files = files = _Files(source)
        self.schemas = SchemaSet(files.parse)
        try:
            root = _parse(source.body)
            if root.tag != f"{{{ns.WSDL}}}definitions":
                raise Unsupported("this is not WSDL 1.1, the only version that can be imported")
            self._own_bindings = _named(root, "binding")
            with warnings.catch_warnings(action="ignore"):  # of operations that it drops, which are listed below
                self._definitions = _Definitions(files.noted(root), source.uri, files, self.schemas)
            offered = list(self._operations())
        except Unsupported as reason:
            raise ImportRefused(str(reason)) from None
        except Exception as error:  # zeep meets a mistake in a document with an error of any kind
            raise ImportRefused(f"not a valid WSDL document: {error}") from None
        self.title = root.get("targetNamespace") or root.get("name", "")
        found: dict[str, SoapOperation] = {}
        unread: dict[str, str] = {}
        for title, operation in offered:
            if isinstance(operation, Unsupported):
                unread.setdefault(title, str(operation))
            elif title not in found or (found[title].has_policy and not operation.has_policy):
                found[title] = operation
        self.operations = list(found.values())
        self.unread = {title: reason for title, reason in unread.items() if title not in found}
        if not (found or unread):
            raise ImportRefused("the WSDL binds no operation; give the document that has the binding")

    def _operations(self) -> Iterator[tuple[str, SoapOperation | Unsupported]]:
        ports = [port for service in self._definitions.services.values() for port in service.ports.values()]
        bound = [(port.binding.name.text, port.binding, (port.binding_options or {}).get("address")) for port in ports]
        bound += [(name, self._definitions.bindings.get(name), "") for name in self._own_bindings]
        for name, binding, address in bound:
            node = self._files.bindings[name]
            port_type = _local(node, "type")
            has_policy = bool(list(node.iterchildren(*_POLICIES)))
            declared: dict[str | None, list[Element]] = defaultdict(list)
            for each in self._files.port_types[binding.port_type.name.text].iterfind(_OPERATION) if binding else ():
                declared[each.get("name")].append(each)
            for each in node.iterfind(_OPERATION):
                title = f"{port_type}.{each.get('name')}"
                try:
                    if not isinstance(binding, SoapBinding):
                        raise Unsupported("its binding is not SOAP over HTTP")
                    operation = self._operation(title, binding, each, declared[each.get("name")])
                    yield title, replace(operation, address=address or "", has_policy=has_policy)
                except Unsupported as reason:
                    yield title, reason

    def _operation(self, title: str, binding: Any, node: Element, declared: list[Element]) -> SoapOperation:
        """`node` is the operation in its binding, and `declared` are those of its name in the port type."""
        name = node.get("name", "")
        if len(declared) > 1:
            raise Unsupported("several operations have its name")
        if not (operation := binding.all().get(name)):
            raise Unsupported("its port type or its messages do not declare it")
        if declared[0].xpath("local-name(*[@message][1])") != "input" or not operation.input:
            raise Unsupported("it is the server that starts it")
        if node.xpath("*/*[@use = 'encoded']"):
            raise Unsupported(f"it is {operation.style}/encoded, and only literal messages are imported")
        if node.find("{*}input/{*}multipartRelated") is not None:
            raise Unsupported("its request has MIME attachments")
        headers = operation.input.header.type.elements
        has_reply = operation.abstract.output_message is not None
        return SoapOperation(
            operation_name(name, name, "call"),
            title,
            writes=True,
            tags=(binding.port_type.name.localname,),
            aliases=(name,),
            description=describe_operation("", documentation(declared[0]) or documentation(node)),
            envelope=binding.nsmap["soap-env"],
            action=operation.soapaction or "",
            headers=tuple(replace(self._part(each.qname, each.type.qname), is_optional=True) for _, each in headers),
            body=self._body(operation, node, "input"),
            reply=self._body(operation, node, "output") if has_reply else None,
        )

    def _body(self, operation: Any, node: Element, direction: str) -> tuple[Member, ...]:
        """The elements inside the Body."""
        message = getattr(operation.abstract, f"{direction}_message")
        body = next(node.iterfind(f"{{*}}{direction}//{{*}}body"), None)
        keys = {} if body is None else dict(body.attrib)
        headers = node.iterfind(f"{{*}}{direction}/{{*}}header")
        in_headers = [each.get("part") for each in headers if _local(each, "message") == message.name.localname]
        names = keys["parts"].split() if "parts" in keys else message.parts.keys() - in_headers
        parts = tuple(
            self._part(part.element.qname) if part.element else self._part(QName(name), part.type and part.type.qname)
            for name, part in message.parts.items()
            if name in names
        )
        if operation.style != "rpc":
            return parts
        wrapper = operation.name if direction == "input" else f"{operation.name}Response"
        namespace = keys.get("namespace") or operation.binding.port_type.name.namespace
        return (Member("element", QName(namespace, wrapper), Group(parts)),)

    def _part(self, name: QName, type_: QName | None = None) -> Member:
        try:
            return Member("element", name, type_) if type_ else self.schemas.element(name)
        except Unsupported as reason:
            return Member("unread", name, description=str(reason))
