"""Putting the proxy before the servers in a host's file, and taking it away.

An entry gains no key that its host does not know, so all that `unwrap` needs is in the proxy's own arguments.
"""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from shaper.profile.folder import portable_name
from shaper.proxy.config_files import ConfigFile, Edit, Keys
from shaper.proxy.tools import reader_name
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.plain import as_object

Entry = dict[str, Any]

_TABLES = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp_servers",))
_SIGN_IN_KEYS = ("oauth", "auth", "oauth_resource", "scopes", "headersHelper", "http_headers_helper", "bearer_token")
_URL_VARIABLE, _HEADER_VARIABLE = "SHAPER_URL", "SHAPER_HEADER_"
# Any other URL may hold a credential, or a variable that the host would fill with one.
_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+(?:/[\w.-]{0,16})*")
# Claude Code reads credentials like these as empty in a URL or a header. In `env` it would give them away.
_WITHHELD = re.compile(r"\$\{(?:(?:ANTHROPIC|CLAUDE|AWS|AZURE|GOOGLE|NPM)_\w+|\w+_PROXY)\b", re.IGNORECASE)
_BEARER = re.compile(r"Authorization: Bearer \$\{(\w+)\}")


class Change(NamedTuple):
    """What becomes of one server. With no edits, `note` says why."""

    note: str
    edits: tuple[Edit, ...] = ()


def known_files() -> list[tuple[str, Path]]:
    """Where each host keeps its servers. The relative paths are a project's."""
    home, variable = Path.home(), os.environ.get
    settings = {
        "darwin": home / "Library" / "Application Support",
        "win32": Path(variable("APPDATA") or home / "AppData" / "Roaming"),
    }.get(sys.platform, Path(variable("XDG_CONFIG_HOME") or home / ".config"))
    return [
        ("Claude Code", Path(variable("CLAUDE_CONFIG_DIR") or home) / ".claude.json"),
        ("Claude Code", Path(".mcp.json")),
        ("Claude Desktop", settings / "Claude" / "claude_desktop_config.json"),
        ("Cursor", home / ".cursor" / "mcp.json"),
        ("Cursor", Path(".cursor", "mcp.json")),
        ("VS Code", settings / "Code" / "User" / "mcp.json"),
        ("VS Code", Path(".vscode", "mcp.json")),
        ("Codex", Path(variable("CODEX_HOME") or home / ".codex") / "config.toml"),
        ("Codex", Path(".codex", "config.toml")),
    ]


def servers_in(data: Any) -> dict[Keys, Entry]:
    """Each server by its place. Claude Code's own file has a table for each project too."""
    projects = [("projects", project, "mcpServers") for project in as_object(as_object(data).get("projects"))]
    servers: dict[Keys, Entry] = {}
    for keys in (*_TABLES, *projects):
        table = data
        for key in keys:
            table = as_object(table).get(key)
        servers |= {(*keys, name): entry for name, entry in as_object(table).items() if isinstance(entry, dict)}
    return servers


def wrapped(file: ConfigFile, log: Path) -> Iterator[tuple[Keys, Change]]:
    script = shutil.which("shaper", path=sysconfig.get_path("scripts"))
    program = [script] if script else [sys.executable, "-m", "shaper"]
    for keys, entry in servers_in(file.data).items():
        name = portable_name(str(keys[-1]))
        proxy = [*program, "proxy", "--log", str(log), "--name", name]
        if reason := _why_not_wrapped(entry):
            yield keys, Change(reason)
            continue
        change = _wrapped_command(entry, proxy) if "command" in entry else _wrapped_url(entry, proxy, file.is_toml)
        if isinstance(entry.get("enabled_tools"), list):  # Codex would hide the reader
            change = change._replace(edits=(*change.edits, Edit("prepend", ("enabled_tools",), reader_name(name))))
        yield keys, change


def unwrapped(file: ConfigFile) -> Iterator[tuple[Keys, Change]]:
    earlier = [servers_in(data) for data in file.backups()]
    for keys, entry in servers_in(file.data).items():
        words = _words(entry)
        place = _place_of_shaper(words)
        if place is None or words[place + 1] != "proxy":
            yield keys, Change("it has no proxy")
            continue
        if place and words[1:place] != ["-m"]:
            yield keys, Change("its proxy is started through another program")
            continue
        if "--" in words[place:-1]:
            had_args = any(servers.get(keys, {}).get("args") == [] for servers in earlier)
            change = _unwrapped_command(words, words.index("--", place) + 1, keeps_args=had_args)
        else:
            change = _unwrapped_url(entry, words[place + 2 :], file.is_toml)
        reader, enabled = reader_name(next(iter(_values_of("--name", words)), None)), entry.get("enabled_tools")
        if change.edits and isinstance(enabled, list) and reader in enabled:
            change = change._replace(edits=(*change.edits, Edit("remove", ("enabled_tools", enabled.index(reader)))))
        yield keys, change


def _words(entry: Entry) -> list[str]:
    args = entry.get("args")
    return [str(word) for word in (entry.get("command", ""), *(args if isinstance(args, list) else ()))]


def _place_of_shaper(words: list[str]) -> int | None:
    is_shaper = (PureWindowsPath(word).stem.lower() in ("shaper", "tool-shaper") for word in words[:-1])
    return next((place for place, it in enumerate(is_shaper) if it and words[place + 1] in ("proxy", "serve")), None)


def _values_of(option: str, words: list[str]) -> list[str]:
    return [value for word, value in pairwise(words) if word == option]


def _why_not_wrapped(entry: Entry) -> str | None:
    command = entry.get("command")
    if _place_of_shaper(_words(entry)) is not None:
        return "it is shaped already"
    if entry.get("sandboxEnabled") or "debug" in as_object(entry.get("dev")):
        return "the host runs it in a sandbox or a debugger"
    if entry.get("experimental_environment", entry.get("environment_id", "local")) != "local":
        return "the host runs it on another machine"
    if "command" not in entry:
        return _why_not_reached(entry)
    if not (command and isinstance(command, str) and isinstance(entry.get("args", []), list)):
        return "its command is not a text, or its args are not a list"
    if re.match(r"[^\s/\\$]+\s", command):  # some hosts split such a command, each in its own way
        return "its command has arguments in it: move them to args"
    return None


def _why_not_reached(entry: Entry) -> str | None:
    url = entry.get("url")
    if not isinstance(url, str):
        return "it has neither a command nor a URL"
    is_http = url.startswith(("http://", "https://", "$")) and not url.partition("?")[0].rstrip("/").endswith("/sse")
    if not is_http or entry.get("type", "http") not in ("http", "streamable-http"):
        return "it does not speak streamable HTTP"
    headers = [name for key in ("headers", "http_headers", "env_http_headers") for name in as_object(entry.get(key))]
    has_credential = "bearer_token_env_var" in entry or NO_SECRETS.link(url) != url
    if any(key in entry for key in _SIGN_IN_KEYS) or not (has_credential or any(map(is_credential_parameter, headers))):
        return "the host may sign in to it by itself"
    if _WITHHELD.search(f"{url} {entry.get('headers')}"):
        return "it names a credential that the host may withhold from remote servers"
    if entry.keys() & {"args", "env_vars"} or not isinstance(entry.get("env", {}), dict):
        return "it has a URL and the keys of a command"
    return None if find_spec("mcp") else "a URL needs the mcp extra: pip install mcp"


def _wrapped_command(entry: Entry, proxy: list[str]) -> Change:
    added = [*proxy[1:], "--", entry["command"]]
    # One at a time, so that the comments among the server's own arguments stay.
    prepended = [Edit("prepend", ("args",), word) for word in reversed(added)]
    edits = prepended if "args" in entry else [Edit("set", ("args",), added)]
    return Change(" ".join([proxy[0], *added, "..."]), (Edit("set", ("command",), proxy[0]), *edits))


def _unwrapped_command(words: list[str], start: int, *, keeps_args: bool) -> Change:
    edits = [Edit("remove", ("args", 0))] * start if keeps_args or words[start + 1 :] else [Edit("remove", ("args",))]
    return Change(f"{words[start]} ...", (Edit("set", ("command",), words[start]), *edits))


def _wrapped_url(entry: Entry, proxy: list[str], is_codex: bool) -> Change:
    """Header values move to `env`, where the host fills its variables as it did in the headers."""
    url, table = entry["url"], "http_headers" if is_codex else "headers"
    variables = {name: f"{_HEADER_VARIABLE}{number}" for number, name in enumerate(as_object(entry.get(table)), 1)}
    edits = [Edit("rename", ("url",), "command"), Edit("set", ("command",), proxy[0])]
    edits += _moved(entry, table, "env", variables)
    if _PLAIN_URL.fullmatch(url) and NO_SECRETS.link(url) == url:
        args = [*proxy[1:], url]
    else:
        args = [*proxy[1:], "--url-variable", _URL_VARIABLE]
        has_env = variables or "env" in entry
        edits.append(
            Edit("set", ("env", _URL_VARIABLE), url) if has_env else Edit("set", ("env",), {_URL_VARIABLE: url})
        )
    forwarded, bearer = as_object(entry.get("env_http_headers")), entry.get("bearer_token_env_var")
    for name, variable in (*variables.items(), *forwarded.items()):
        args += ["--header", f"{name}={variable}"]  # not ${VARIABLE}, which most hosts would fill on the command line
    if bearer:
        args += ["--header", f"Authorization: Bearer ${{{bearer}}}"]
    edits += [Edit("remove", (key,)) for key in ("bearer_token_env_var", "env_http_headers") if key in entry]
    edits.append(Edit("set", ("args",), args))
    if named := [variable for variable in (*forwarded.values(), bearer) if variable]:
        edits.append(Edit("set", ("env_vars",), named))  # Codex gives a command only the variables that are named
    if "type" in entry:
        edits.append(Edit("set", ("type",), "stdio"))
    return Change(" ".join([proxy[0], *args]), tuple(edits))


def _unwrapped_url(entry: Entry, options: list[str], is_codex: bool) -> Change:
    env, hidden = as_object(entry.get("env")), _values_of("--url-variable", options)
    url = env.get(hidden[0]) if hidden else next((word for word in options if re.match("https?://", word)), None)
    settings = _values_of("--header", options)
    bearers = [found[1] for found in map(_BEARER.fullmatch, settings) if found]
    pairs = [setting.partition("=")[::2] for setting in settings if not _BEARER.fullmatch(setting)]
    names = {variable: name for name, variable in pairs if variable in env}
    forwarded = {name: variable for name, variable in pairs if variable not in env}
    rest = {variable: value for variable, value in env.items() if variable not in hidden}
    # `wrap` takes only a server with a credential. Any other was written by hand, for a host that may have no URLs.
    is_from_wrap = url and (settings or hidden) and not any(":" in name for name, _ in pairs)
    fits = rest.keys() == names.keys() and "cwd" not in entry if is_codex else not (bearers or forwarded)
    if not (is_from_wrap and fits and len(names) + len(forwarded) == len(pairs)):
        return Change("its proxy has settings that the host has no place for")
    edits = [Edit("rename", ("command",), "url"), Edit("set", ("url",), url)]
    edits += [Edit("remove", (key,)) for key in ("args", "env_vars") if key in entry]
    edits += [Edit("remove", ("env", variable)) for variable in hidden[:1]]
    edits += _moved(entry | {"env": rest} if env else entry, "env", "http_headers" if is_codex else "headers", names)
    edits += _remote_settings(entry, bearers, forwarded)
    return Change("its URL" if hidden else NO_SECRETS.link(str(url)), tuple(edits))


def _remote_settings(entry: Entry, bearers: list[str], forwarded: dict[str, str]) -> list[Edit]:
    """The keys with which a host names a remote server's variables and its transport."""
    settings = {
        "bearer_token_env_var": bearers[-1] if bearers else None,
        "env_http_headers": forwarded,
        "type": "http" if "type" in entry else None,
    }
    return [Edit("set", (key,), value) for key, value in settings.items() if value]


def _moved(entry: Entry, source: str, target: str, new_names: dict[str, str]) -> list[Edit]:
    """Moves values from one table to another. Where it can, it renames the table, so that its comments stay."""
    if source not in entry:
        return []
    values = as_object(entry[source])
    is_all = values.keys() == new_names.keys()
    if new_names and is_all and target not in entry:
        return [
            Edit("rename", (source,), target),
            *(Edit("rename", (target, old), new) for old, new in new_names.items()),
        ]
    edits = [Edit("remove", (source,))] if is_all else [Edit("remove", (source, old)) for old in new_names]
    if new_names and target not in entry:
        edits.append(Edit("set", (target,), {}))
    return edits + [Edit("set", (target, new), values[old]) for old, new in new_names.items()]
