"""An OpenAPI or Swagger document and its operations.

Real documents break their own specification, so each part is read through a function that gives the expected type.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from shaper.authoring.importing import ImportRefused, Operation, Unsupported
from shaper.authoring.importing.descriptions import describe_operation, operation_name
from shaper.authoring.importing.source import DocumentSource
from shaper.errors import CallStopped, Phrase
from shaper.values.exact_json import parse_json
from shaper.values.plain import as_object
from shaper.wording.words import words_for

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
# The methods that HTTP defines as safe. TRACE is left out: its reply would be the request, with its credentials.
_READS = ("get", "head", "options", "query")
_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace", "query")
_VERSION_KEY = re.compile(rb"""(?:openapi|swagger)["']?\s*:""")
_BINARY = re.compile(
    r"(?:image|audio|video|font)/|application/.*(?:octet-stream|pdf|zip|tar|protobuf|officedocument|\.ms-)"
)

Node = dict[str, Any]


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    return str(value) if type(value) in (str, int, Decimal) else ""


class OpenApiDocument:
    """Plain data, in which a `$ref` is looked up only when it is needed. Raises ImportRefused."""

    def __init__(self, source: DocumentSource) -> None:
        root = _parse(source.body)
        if not _is_api_document(root):
            raise ImportRefused("not an OpenAPI or Swagger document: it has no openapi or swagger version at its top")
        version = text(root.get("openapi") or root.get("swagger"))
        if not version.startswith("3" if "openapi" in root else "2"):
            raise ImportRefused(f"version {version[:20]!r} is not supported; convert it to OpenAPI 3 or Swagger 2.0")
        self.root: Node = root
        self.url = source.url  # which a relative server's address starts from
        self.is_swagger = "openapi" not in root
        self.title = text(as_object(root.get("info")).get("title"))
        self._source = source
        self._files: dict[str, Any] = {source.name: root}  # each file's data, or the Unsupported that reading it raised

    def resolve(self, value: object) -> Node:
        """The object that `value` is or refers to. Keys beside a `$ref` are laid over those of its target."""
        node, followed = as_object(value), set()
        while isinstance(reference := node.get("$ref"), str):
            if reference in followed:
                raise Unsupported(f"its $ref {reference} leads round in a circle")
            followed.add(reference)
            node = self.target(reference) | {key: item for key, item in node.items() if key != "$ref"}
        return node

    def target(self, reference: str) -> Node:
        file, _, pointer = reference.partition("#")
        found = self._file(file) if file else self.root
        for step in unquote(pointer).split("/")[1:]:
            holder = {str(index): item for index, item in enumerate(listed(found))} or as_object(found)
            found = holder.get(step.replace("~1", "/").replace("~0", "~"))
        if found is None or found is self.root:
            raise Unsupported(f"its $ref {reference} leads nowhere")
        return as_object(found)

    def _file(self, reference: str) -> Any:
        if (name := self._source.locate(reference)) is None:
            raise Unsupported(f"its $ref to {reference} is outside the document's folder")
        if name not in self._files:
            try:
                self._files[name] = self._rebased(_parse(self._source.read(name)), name)
            except (Unsupported, ImportRefused) as reason:
                self._files[name] = Unsupported(f"its $ref to {name} cannot be read: {reason}")
        if isinstance(found := self._files[name], Unsupported):
            raise found.with_traceback(None)
        return found

    def _rebased(self, value: Any, file: str) -> Any:
        """A file's data, with each reference as the document itself would write it."""
        if isinstance(value, list):
            return [self._rebased(item, file) for item in value]
        if not isinstance(value, dict):
            return value
        node = {key: self._rebased(item, file) for key, item in value.items()}
        if isinstance(reference := node.get("$ref"), str):
            node["$ref"] = _rebased_reference(reference, file)
        if "propertyName" in node and isinstance(mapping := node.get("mapping"), dict):  # a discriminator
            node["mapping"] = {
                key: _rebased_reference(each, file) if is_reference(each) else each for key, each in mapping.items()
            }
        return node


def is_reference(value: object) -> bool:
    """Whether a value in a discriminator's mapping is a reference, and not the name of a schema."""
    return isinstance(value, str) and re.search(r"[#/]|\.(?:json|ya?ml)$", value) is not None


def _rebased_reference(reference: str, file: str) -> str:
    if re.match(r"/|[A-Za-z][\w+.-]*:", reference):
        return reference
    return file + reference if reference.startswith("#") else file[: file.rfind("/") + 1] + reference


@dataclass(frozen=True)
class PathOperation(Operation):
    method: str
    path: str
    keys: Node  # its own, with the parameters and servers of its path


def list_operations(document: OpenApiDocument) -> tuple[list[PathOperation], dict[str, str]]:
    """Every operation, and the paths that cannot be read, with the reason."""
    found: list[PathOperation] = []
    unread = {}
    try:
        paths = document.resolve(document.root.get("paths"))
    except Unsupported as reason:
        raise ImportRefused(f"paths: {reason}") from None
    for path, item in paths.items():
        try:
            found += () if path.startswith("x-") else _operations_at(path, document.resolve(item), document)
        except Unsupported as reason:
            unread[path] = str(reason)
    return found, unread


def _operations_at(path: str, item: Node, document: OpenApiDocument) -> Iterator[PathOperation]:
    others = {method.lower(): own for method, own in as_object(item.get("additionalOperations")).items()}
    for method, stated in ({method: item[method] for method in _METHODS if method in item} | others).items():
        if isinstance(stated, dict):
            own = document.resolve(stated)
            parameters = listed(item.get("parameters")) + listed(own.get("parameters"))
            operation_id = text(own.get("operationId"))
            yield PathOperation(
                # FastAPI adds the path and the method to a function's name.
                name=operation_name(operation_id.removesuffix(re.sub(r"\W", "_", f"{path}_{method}")), path, method),
                title=f"{method.upper()} {path}",
                description=describe_operation(text(own.get("summary")), text(own.get("description"))),
                writes=method not in _READS,
                tags=tuple(map(text, listed(own.get("tags")))),
                aliases=(operation_id, path),
                method=method,
                path=path,
                keys=own | {"parameters": parameters, "servers": own.get("servers") or item.get("servers")},
            )


def holds_api_document(body: bytes) -> bool:
    with suppress(ImportRefused):
        # Without its zero bytes, ASCII in UTF-16 reads as it does in UTF-8.
        return bool(_VERSION_KEY.search(body.replace(b"\0", b""))) and _is_api_document(_parse(body))
    return False


def _parse(body: bytes) -> Any:
    try:
        content = body.decode(json.detect_encoding(body)).lstrip("\ufeff")
    except UnicodeDecodeError:
        raise ImportRefused("not UTF-8 text; save it as UTF-8") from None
    if content.lstrip().startswith("<"):
        raise ImportRefused(
            "this is a web page or XML; give the document itself, such as /openapi.json or /service?wsdl"
        )
    if not content.lstrip().startswith(("{", "[")):
        return _parse_yaml(content)
    try:
        return parse_json(content)
    except (ValueError, ArithmeticError) as error:
        raise ImportRefused(f"not valid JSON: {error}") from None
    except RecursionError:
        raise ImportRefused("the document is nested too deeply") from None


def _parse_yaml(content: str) -> Any:
    from shaper.decoding.yaml import parse_yaml

    try:
        documents = [document for document in parse_yaml(content) if document is not None]
    except CallStopped as error:
        raise ImportRefused(words_for("en").say(Phrase(error.phrase, **error.values))) from None
    if len(documents) > 1:
        raise ImportRefused("the file has several YAML documents; give the API's alone")
    return next(iter(documents), None)


def _is_api_document(data: object) -> bool:
    root = as_object(data)
    states_version = text(root.get("openapi") or root.get("swagger"))[:1].isdigit()
    return states_version and any(isinstance(root.get(key), dict) for key in ("info", "paths"))


def media_essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_binary(media_type: str) -> bool:
    return _BINARY.match(media_essence(media_type)) is not None


def json_among(media_types: list[str]) -> str | None:
    """Plain JSON if it is offered, else the plainest kind of JSON, else a wildcard, which frameworks write for it."""
    for pattern in (JSON, r".*/merge-patch\+json", r"[^*]*[/+]json", r"\*/\*|application/\*(?:\+json)?"):
        for media_type in media_types:
            if re.fullmatch(pattern, media_essence(media_type)):
                return media_type
    return None
