"""Shorthand for small documents."""

STRING, INTEGER, BOOLEAN = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def api(paths, url="https://shop.example.com/v1", **keys):
    return {
        "openapi": "3.0.3",
        "info": {"title": "Shop", "version": "1"},
        "servers": [{"url": url}],
        "paths": paths,
    } | keys


def one(*parameters, method="get", path="/things", url="https://shop.example.com/v1", top=None, **keys):
    """A document whose only operation is named `op`."""
    operation = {"operationId": "op", "parameters": list(parameters)} | keys
    return api({path: {method: operation}}, url, **top or {})


def parameter(name, schema=STRING, place="query", **keys):
    return {"name": name, "in": place, "schema": schema} | keys


def as_json(schema=None, **keys):
    return {"content": {"application/json": ({"schema": schema} if schema else {}) | keys}}


def gives(schema=None, **keys):
    return {"200": as_json(schema, **keys)}


def record(**properties):
    return {"type": "object", "properties": properties}


def array(items):
    return {"type": "array", "items": items}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


ROWS = array(record(id=STRING, name=STRING))
