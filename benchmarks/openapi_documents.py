"""Imports OpenAPI documents: the share of their reads that load as tools, and whether the tools' requests are valid.

    python -m benchmarks.openapi_documents DOCUMENT_OR_FOLDER...

A sample of each document's tools, writes included, is called with made-up arguments, and openapi-core validates
each request against the document. It reads OpenAPI 3 only. No request leaves the process.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote

import httpx2
from openapi_core import Config, OpenAPI
from openapi_core.exceptions import OpenAPIError
from openapi_core.testing import MockRequest
from werkzeug.datastructures import MultiDict

from shaper.api.tool import ApiTool
from shaper.authoring.importing import ImportRefused
from shaper.authoring.importing.run import Selection, import_api
from shaper.authoring.importing.source import DocumentSource
from shaper.authoring.openapi.profiles import read_openapi
from shaper.profile.folder import load_folder
from shaper.profile.request import arguments_in, variables_in

HOST = "http://api.invalid"
# Rules that a tool leaves to its API, and that a made-up value cannot be expected to meet.
UNMET = {"pattern": str, "format": str, "minLength": int, "maxLength": int, "minItems": int, "multipleOf": int}
# What the validator says of a form with nested fields, of a read-only id in a path, and of an unknown dialect.
VALIDATOR_LIMITS = (
    "('deepObject', ",
    "Delimited', ",
    "('form', 'object')",
    "read-only property with 2",
    "Unknown JSON Schema dialect",
)
OUTCOMES = ("valid", "invalid", "unchecked")
MADE_UP = {"string": "a1", "boolean": True}


def made_up(schema, pick):
    """A value for a tool's schema. Each optional property is given half of the time."""
    schema = schema.get("anyOf", [schema])[0]
    kind = schema.get("type")
    kind = kind[0] if isinstance(kind, list) else kind
    if "enum" in schema:
        return pick.choice([each for each in schema["enum"] if each is not None])
    if "base64" in schema.get("properties", ()):
        return {"filename": "a1", "text": "a1"}
    if kind == "object":
        members = schema.get("properties", {}).items()
        return {
            name: made_up(each, pick)
            for name, each in members
            if name in schema.get("required", ()) or ("type" in each and pick.random() < 0.5)
        }
    if kind == "array":
        return [made_up(schema.get("items", {}), pick)]
    if kind in ("integer", "number"):
        least = schema.get("minimum", 1)
        return min(least + 1, schema.get("maximum", least + 1))
    return "2027-01-02" if "(YYYY-MM-DD)" in schema.get("description", "") else MADE_UP.get(kind, "a1")


def as_brackets(parameter):
    """The validator reads a deepObject only if it is plainly an object. An array is sent as `name[]`, repeated."""
    schema = parameter.get("schema", {})
    schema = next((each for each in schema.get("anyOf", ()) if each.get("type") in ("object", "array")), schema)
    as_array = {"name": f"{parameter['name']}[]", "style": "form"} if schema.get("type") == "array" else {}
    return parameter | {"schema": schema} | as_array


def for_validation(node):
    """The document without its servers, its security and the UNMET rules."""
    if isinstance(node, list):
        return [for_validation(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("style") == "deepObject" and "name" in node:
        node = as_brackets(node)
    dropped = UNMET | {"servers": list, "security": list}
    return {key: for_validation(item) for key, item in node.items() if not isinstance(item, dropped.get(key, ()))}


def request_of(profile, pick):
    """The first request that a profile's tool makes, without its sign-in. Raises ValueError if it makes none."""
    sent = []

    def answer(request):
        sent.append(request)
        return httpx2.Response(404)

    own = profile.request.model_dump(exclude_unset=True) | {"base_url": HOST}
    own |= {
        key: {k: v for k, v in own.get(key, {}).items() if not variables_in(v)}
        for key in ("query", "headers", "cookies")
    }
    profile = profile.replace(request=own, auth=None, tls=None, tool=profile.tool.model_copy(update={"preview": False}))
    tool = ApiTool(profile, client=httpx2.Client(transport=httpx2.MockTransport(answer)))
    declared = {name: each for name, each in tool.schema["properties"].items() if name in profile.params}
    in_path = arguments_in(profile.request.url)  # where an empty object would leave nothing
    declared |= {
        name: each | {"required": each.get("properties", ())} for name, each in declared.items() if name in in_path
    }
    result = tool.call(made_up(tool.schema | {"properties": declared}, pick))
    if not sent:
        raise ValueError(result.text)
    return sent[0]


def validate(root, title, request):
    """Raises OpenAPIError. The validator is shown only the operation's own path, since paths may overlap."""
    path = title.partition(" ")[2]
    one_path = root | {"paths": {path.partition("#")[0]: root["paths"][path]}, "servers": [{"url": HOST}]}
    as_json = dict.fromkeys(("*/*", "application/merge-patch+json"), lambda body, **_: json.loads(body))
    api = OpenAPI.from_dict(one_path, config=Config(spec_validator_cls=None, extra_media_type_deserializers=as_json))
    cookies = [pair.partition("=")[::2] for pair in request.headers.get("cookie", "").split("; ") if pair]
    api.validate_request(
        MockRequest(
            HOST,
            request.method,
            unquote(request.url.raw_path.decode().partition("?")[0]),
            args=MultiDict(parse_qsl(request.url.query.decode(), keep_blank_values=True)),
            headers=dict(request.headers),
            cookies=dict(cookies),
            data=request.content or None,
            content_type=request.headers.get("content-type", ""),
        )
    )


def verdict(root, title, profile, pick):
    """Whether a request is valid, invalid or unchecked, and why."""
    try:
        validate(root, title, request_of(profile, pick))
    except (OpenAPIError, ValueError) as error:
        cause = f"{error} {error.__cause__ or ''}"
        return "unchecked" if any(limit in cause for limit in VALIDATOR_LIMITS) else "invalid", cause
    except Exception as error:  # the validator cannot read the document here
        return "unchecked", repr(error)
    return "valid", ""


def reads_in(document):
    count = 0
    for path, item in document.root.get("paths", {}).items():
        with suppress(Exception):
            item = document.resolve(item)
        count += 0 if path.startswith("x-") else ("get" in item) + ("head" in item) + ("$ref" in item)
    return count


def measure(file, sample, verbose):
    api, counts, pick = read_openapi(DocumentSource(str(file))), Counter(), random.Random(1)
    document = api.document
    with tempfile.TemporaryDirectory() as folder:
        report = import_api(api, Path(folder), Selection(writes=True))
        loaded = {ApiTool(profile).name: profile for profile in load_folder(Path(folder))}
    profiles = {title: loaded[name] for title, tool in report.tools.items() if (name := tool.entry["name"]) in loaded}
    reads = [title for title, each in profiles.items() if title.startswith(("GET ", "HEAD "))]
    counts.update(reads=reads_in(document), loaded=len(reads))
    problems = [f"skipped {title}: {reason}" for title, reason in report.skipped.items()]
    if not document.is_swagger and sample:
        root = for_validation(json.loads(json.dumps(document.root, default=float)))
        for kind, titles in (("reads", reads), ("writes", [each for each in profiles if each not in reads])):
            for title in pick.sample(titles, min(sample, len(titles))):
                outcome, cause = verdict(root, title, profiles[title], pick)
                counts[outcome, kind] += 1
                problems += [] if outcome == "valid" else [f"{outcome} {title}: {cause}"[:400]]
    if verbose:
        print(*(f"  {file.name}: {problem}\n" for problem in problems), sep="", end="")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="documents, or folders that are each counted as one")
    parser.add_argument("--sample", type=int, default=50, help="reads, and writes, to validate in each document")
    parser.add_argument("--verbose", action="store_true", help="list what was skipped or is not valid")
    options = parser.parse_args()
    for path in options.paths:
        files = [each for each in sorted(path.rglob("*")) if each.suffix in (".json", ".yaml")] or [path]
        counts = Counter()
        for file in files:
            with suppress(*([ImportRefused] if path.is_dir() else [])):  # a folder may hold other files
                counts += measure(file, options.sample, options.verbose) + Counter(documents=1)
        print(
            f"{path.name}: {counts['documents']} documents;",
            f"{counts['loaded']} of {counts['reads']} reads load ({counts['loaded'] / max(counts['reads'], 1):.1%})",
        )
        for kind in ("reads", "writes"):
            print(f"  Requests of {kind}:", ", ".join(f"{counts[each, kind]} {each}" for each in OUTCOMES))


if __name__ == "__main__":
    main()
