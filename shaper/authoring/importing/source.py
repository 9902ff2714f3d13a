"""Reading a document from a file or a URL, and the files beside it that it refers to."""

import re
from pathlib import Path
from urllib.parse import unquote, urljoin

from shaper.authoring.importing import ImportRefused, Unsupported

_MAX_MEGABYTES = 128
_MAX_FILES = 10_000
_FETCH_SECONDS = 60


class DocumentSource:
    """`location` is a path, or an http or https URL. Raises ImportRefused or OSError."""

    def __init__(self, location: str) -> None:
        self._bytes_left, self._files_left = _MAX_MEGABYTES << 20, _MAX_FILES
        self.url: str | None = None  # where it was fetched from, without the credentials or the query that fetched it
        if re.match(r"https?://", location, re.IGNORECASE):
            self.body, self.url = self._fetch(location, follow_redirects=True)
            self.uri = self.url
        else:
            self._file = Path(location).absolute()
            self.body = self._read(self._file)
            self.uri = (self._file.parent.resolve() / self._file.name).as_uri()

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    def locate(self, reference: str, within: str = "") -> str | None:
        """The name, from the document's folder, of the file that a URI reference in the file `within` means.

        None where it is outside that folder and those below it, or is hidden, as `.env` is.
        """
        folder = urljoin(self.uri, ".")
        try:
            found = urljoin(urljoin(self.uri, within), reference)
        except ValueError:
            return None
        name = found.removeprefix(folder)
        is_visible = not any(part.startswith(".") or not part for part in re.split(r"[/\\]", unquote(name)))
        return name if found.startswith(folder) and is_visible and ":" not in unquote(name) else None

    def locate_at_origin(self, uri: str) -> str | None:
        """As `locate`, but a document that was fetched may also refer to anything else on its own origin."""
        if not self.url:
            return self.locate(uri)
        import httpx2

        try:
            own, other = httpx2.URL(self.url), httpx2.URL(uri)
        except httpx2.InvalidURL:
            return None
        return uri if (other.scheme, other.host, other.port) == (own.scheme, own.host, own.port) else None

    def read(self, name: str) -> bytes:
        """The file that `locate` named. Raises Unsupported."""
        self._files_left -= 1
        if self._files_left < 0:
            raise Unsupported(f"the document refers to more than {_MAX_FILES:,} files")
        try:
            if self.url:
                return self._fetch(urljoin(self.url, name), follow_redirects=False)[0]
            folder = self._file.parent.resolve()
            file = (folder / unquote(name)).resolve()
            if not file.is_relative_to(folder):
                raise Unsupported("it is a link to outside the document's folder")
            if not file.is_file():
                raise Unsupported("there is no such file")
            return self._read(file)
        except (ImportRefused, OSError, ValueError, RuntimeError) as error:  # the last is for a loop of links
            raise Unsupported(getattr(error, "strerror", None) or str(error)) from None

    def _read(self, file: Path) -> bytes:
        with file.open("rb") as opened:
            return self._counted(opened.read(max(self._bytes_left, 0) + 1))

    def _fetch(self, url: str, *, follow_redirects: bool) -> tuple[bytes, str]:
        import httpx2  # here, since an import from a file starts sooner without it

        body, headers = bytearray(), {"accept": "application/json, */*;q=0.8"}
        try:
            with httpx2.stream(
                "GET", url, headers=headers, follow_redirects=follow_redirects, timeout=_FETCH_SECONDS
            ) as response:
                if not response.is_success:
                    status = response.status_code
                    raise ImportRefused(f"the server answered {status}; save the document and give the file")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > self._bytes_left:
                        break
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ImportRefused(f"the document could not be fetched: {error or type(error).__name__}") from None
        return self._counted(bytes(body)), str(response.url.copy_with(userinfo=b"", query=None, fragment=None))

    def _counted(self, body: bytes) -> bytes:
        """The limit is for the document and its files together."""
        self._bytes_left -= len(body)
        if self._bytes_left < 0:
            raise ImportRefused(f"the document is larger than {_MAX_MEGABYTES} MB")
        return body
