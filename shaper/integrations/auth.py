"""Who may call a server: those in a file of tokens, or those whom an issuer vouches for. Needs the `mcp` extra.

Each is a token verifier for the MCP SDK's bearer middleware, and gives the caller's id as the token's subject.
"""

import os
import re
import tomllib
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import anyio.to_thread
import httpx2
import jwt
import msgspec
from mcp.client.auth.utils import build_oauth_authorization_server_metadata_discovery_urls
from mcp.server.auth.provider import AccessToken

from shaper.held.stores import MemoryStore
from shaper.values.plain import as_object

_BEARER_TOKEN = re.compile(r"[!-~]+")
_ISSUER_SECONDS = 5
_CLOCKS_APART = 60  # seconds by which a token may seem to come from the future
_CHECKED_SECONDS, _CHECKED_BYTES = 60, 8_000_000


class CannotVerify(Exception):
    """The tokens file or the issuer's keys cannot be read, so nobody is admitted. The message holds no token."""


class TokenFile:
    """A TOML file with a line `name = "token"` for each caller. It is read again whenever it changes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._version: object = None
        self._refresh()

    async def verify_token(self, token: str) -> AccessToken | None:
        self._refresh()
        name = self._names.get(_digest(token))  # by its digest, so that the time taken tells nothing of a token
        return None if name is None else AccessToken(token=token, client_id=name, subject=name, scopes=[])

    def _refresh(self) -> None:
        try:
            status = self._path.stat()
            if (version := (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size)) != self._version:
                self._names, self._version = _names_by_digest(self._path.read_text(encoding="utf-8-sig")), version
        except OSError as error:
            raise CannotVerify(f"{self._path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise CannotVerify(f"{self._path}: not UTF-8 text; save it as UTF-8") from None
        except ValueError as error:
            raise CannotVerify(f"{self._path}: {error}") from None


def _names_by_digest(text: str) -> dict[str, str]:
    try:
        tokens = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'{error}; write name = "token", or "name" = "token", with straight quotes') from None
    names: dict[str, str] = {}
    for name, token in tokens.items():
        if isinstance(token, dict):
            raise ValueError(f'{name} is a table; write a name with a dot in quotes, as in "a.b" = "token"')
        if not (isinstance(token, str) and _BEARER_TOKEN.fullmatch(token)):
            raise ValueError(f"{name}: a token is a text in quotes, of ASCII with no spaces")
        if not name or name != name.strip() or not name.isprintable():
            raise ValueError(f"{name!r}: a name is one line of text, with no space at either end")
        if (first := names.setdefault(_digest(token), name)) != name:
            raise ValueError(f"{first} and {name} have the same token")
    if not names:
        raise ValueError('no callers; write a line name = "token" for each')
    return names


class JwtIssuer:
    """Admits the JWTs that an OAuth or OpenID issuer has signed for `audience`. The caller's id is their `sub`.

    `url` is the tokens' `iss`, exactly. The issuer is first asked for its keys when a token comes.
    """

    def __init__(self, url: str, audience: str) -> None:
        if not _is_secure(url):
            raise CannotVerify(f"{url}: an issuer's URL begins with https://, unless it is on this machine")
        self.url, self.audience = url, audience
        self._found: tuple[str, jwt.PyJWKClient] | None = None
        # A client sends the same token with each request, and checking it in a thread takes as long as a quick call.
        self._checked = MemoryStore(_CHECKED_BYTES, _CHECKED_SECONDS)

    async def verify_token(self, token: str) -> AccessToken | None:
        if (claims := self._checked.get(key := _digest(token))) is None:
            if (claims := await anyio.to_thread.run_sync(self._claims, token)) is None:
                return None
            self._checked.put(key, claims)
        subject, expiry = msgspec.json.decode(claims)
        # The middleware holds it to its expiry at each request, with no leeway.
        return AccessToken(token=token, client_id=subject, subject=subject, scopes=[], expires_at=expiry)

    def metadata_url(self) -> str:
        """Where the issuer describes itself. It may block."""
        return self._discovered()[0]

    def _claims(self, token: str) -> bytes | None:
        try:
            key = self._key(jwt.get_unverified_header(token).get("kid"))
            if key is None or key.key_type == "oct":  # with a published secret anybody could sign
                return None
            claims = jwt.decode(
                token,
                key,
                algorithms=[key.algorithm_name],
                issuer=self.url,
                audience=self.audience,
                leeway=_CLOCKS_APART,
                options={"require": ["exp", "iss", "aud", "sub"]},
            )
        except jwt.InvalidTokenError:
            return None
        return msgspec.json.encode((claims["sub"], int(claims["exp"]))) if claims["sub"].strip() else None

    def _key(self, key_id: str | None) -> jwt.PyJWK | None:
        keys = self._discovered()[1]
        known: list[jwt.PyJWK] = []
        try:
            known = keys.get_jwk_set().keys
            return keys.get_signing_key(key_id) if key_id else known[0] if len(known) == 1 else None
        except (jwt.PyJWTError, OSError, ValueError) as error:
            if known and type(error) is jwt.PyJWKClientError:  # it has keys, and this is none of them
                return None
            raise CannotVerify(f"{keys.uri}: {error}") from None

    def _discovered(self) -> tuple[str, jwt.PyJWKClient]:
        self._found = self._found or self._discover()
        return self._found

    def _discover(self) -> tuple[str, jwt.PyJWKClient]:
        context, headers = httpx2.create_ssl_context(), {"User-Agent": "shaper"}
        why = "it publishes no OAuth or OpenID metadata with a jwks_uri"
        for url in build_oauth_authorization_server_metadata_discovery_urls(self.url, ""):
            try:
                metadata = as_object(httpx2.get(url, headers=headers, timeout=_ISSUER_SECONDS, verify=context).json())
            except httpx2.HTTPError as error:
                raise CannotVerify(f"{url}: {error!r}") from None
            except ValueError:
                continue
            if not isinstance(keys := metadata.get("jwks_uri"), str):
                continue
            if metadata.get("issuer") == self.url and _is_secure(keys):
                return url, jwt.PyJWKClient(keys, headers=headers, timeout=_ISSUER_SECONDS, ssl_context=context)
            why = f"it calls itself {metadata.get('issuer')!r}" if _is_secure(keys) else f"{keys} is not https"
        raise CannotVerify(f"{self.url}: {why}")


def _is_secure(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1"))


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()
