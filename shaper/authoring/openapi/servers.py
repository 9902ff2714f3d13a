"""Where an API is."""

import re
from urllib.parse import quote, urljoin, urlsplit

from shaper.authoring.openapi.document import Document, Node, listed, text
from shaper.values.plain import as_object

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?")


def server_url(document: Document, operation_keys: Node, variable: str) -> str:
    """The template of the URL that paths follow. Where the document gives no host, `variable` stands for it."""
    if document.is_swagger:
        stated = _swagger_url(document, operation_keys)
    else:
        servers = listed(operation_keys.get("servers")) or listed(document.root.get("servers"))
        stated = _with_defaults(as_object(servers[0])) if servers else "/"
    return absolute_url(stated, document.url, variable)


def absolute_url(stated: str, beside: str | None, variable: str) -> str:
    """`stated`, which may be relative to `beside`, as a template with no placeholder but `variable`."""
    try:
        url = urlsplit(urljoin(beside or "https:", stated.strip()))
    except ValueError:
        return f"${{{variable}}}"
    path = quote(url.path, safe="/%:@,;=+", errors="replace").strip("/")
    host = url.netloc.rpartition("@")[2]
    if "{" in url.path or (not host and "." in path.partition("/")[0]):  # a part is unknown, or the host has no scheme
        return f"${{{variable}}}"
    origin = (
        f"{url.scheme}://{host}" if url.scheme in ("http", "https") and _HOST.fullmatch(host) else f"${{{variable}}}"
    )
    return f"{origin}/{path}" if path else origin


def _with_defaults(server: Node) -> str:
    variables = as_object(server.get("variables"))
    return _VARIABLE.sub(
        lambda match: text(as_object(variables.get(match[1])).get("default", match[0])), text(server.get("url"))
    )


def _swagger_url(document: Document, operation_keys: Node) -> str:
    host, path = text(document.root.get("host")), f"/{text(document.root.get('basePath')).lstrip('/')}"
    if not host:
        return path
    schemes = listed(operation_keys.get("schemes")) or listed(document.root.get("schemes"))
    return f"{'https:' if 'https' in schemes else 'http:' if 'http' in schemes else ''}//{host}{path}"
