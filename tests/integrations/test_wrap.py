"""`shaper wrap` and `shaper unwrap`, on files made here, under a home folder of their own."""

import json
import os
import random
import re
import tomllib
from pathlib import Path

import pytest

from shaper.cli import main
from shaper.proxy.config_files import ConfigFile
from shaper.proxy.wrapping import servers_in
from tests.integrations.test_proxy import UPSTREAM, connect, text_of

TOKEN = "made-up-token-0000"
FILES = {
    "claude_desktop_config.json": """{
  "globalShortcut": "",
  "mcpServers": {
    "재고": {
      "command": "npx",
      "args": [
        "-y",
        "erp-server"
      ],
      "env": {"ERP_KEY": "TOKEN"}
    },
    "bare": {"command": "C:\\\\Program Files\\\\erp.exe"}
  }
}
""",
    ".claude.json": """{"numStartups": 1.10, "projects": {"/home/a/shop": {"history": ["// no comment"], "mcpServers": {
"db": {"type": "stdio", "command": "db-server", "args": [], "env": {}}}}}, "mcpServers": {
"api": {"type": "http", "url": "${BASE:-https://example.com}/mcp", "headers": {"Authorization": "Bearer ${KEY}"}}}}""",
    "cursor.json": """{"mcpServers": {"docs": {"url": "https://example.com/mcp?api_key=TOKEN"}}}""",
    "mcp.json": """// The team's servers
{
\t"inputs": [{"id": "key", "type": "promptString"}],
\t"servers": {
\t\t/* local */ "files": {
\t\t\t"type": "stdio",
\t\t\t"command": "node", // not npx
\t\t\t"args": [
\t\t\t\t// built by make
\t\t\t\t"${workspaceFolder}/server.js", /* "old.js", */
\t\t\t],
\t\t},
\t\t"tracker": {
\t\t\t"type": "http",
\t\t\t"url": "https://example.com/mcp", // production
\t\t\t"headers": {
\t\t\t\t"X-Api-Key": "TOKEN", // rotate in May
\t\t\t\t"X-Team": "${input:key}",
\t\t\t},
\t\t},
\t},
}
""",
    "config.toml": """# Codex
model = "o9"

[mcp_servers.files]  # local
command = "npx"  # from Node
args = [
    "-y",  # no prompt
    "files-server",
]
enabled_tools = ["read"]

[mcp_servers.files.env]
KEY = "TOKEN"

[mcp_servers.bare]
command = "bare-server"

[profiles.fast]
model = "o8"
""",
    "remote.toml": """[mcp_servers.tracker]
url = "https://example.com/mcp"  # production
bearer_token_env_var = "TRACKER_TOKEN"  # ask the admin
http_headers = { "X-Api-Key" = "TOKEN" }  # rotate in May
env_http_headers = { "X-Team" = "TEAM" }
tool_timeout_sec = 90

# The wiki
[mcp_servers.wiki]
url = "https://example.com/s/TOKEN/mcp"

[mcp_servers.wiki.http_headers]
# from the admin page
Authorization = "Bearer TOKEN"
""",
    "dotted.toml": """mcp_servers.a.command = "a-server"
mcp_servers.b = { command = "b-server", args = ["x"] }
mcp_servers.a.args = ["y"]
""",
}
COMMENTS = [
    "// not npx",
    "// built by make",
    "// rotate in May",
    "# no prompt",
    "# from the admin page",
    "# production",
    "# ask the admin",
]
every_file = pytest.mark.parametrize("name", FILES)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for variable in ("APPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def written(name, text=None):
    path = Path(name).absolute()
    path.write_bytes(re.sub(r"\bTOKEN", TOKEN, text or FILES[name]).encode())
    return path


def servers(path):
    return {keys[-1]: entry for keys, entry in servers_in(ConfigFile(path).data).items()}


def with_server(entry):
    return written("mcp.json", json.dumps({"mcpServers": {"erp": entry}}))


@every_file
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "Windows"])
def test_each_server_is_wrapped_once_and_comes_back(name, saved, home, capsys):
    path = written(name, saved(FILES[name]))
    before, original = path.read_bytes(), ConfigFile(path).data
    assert main(["wrap", f"~/{name}"]) == 0
    for entry in servers(path).values():
        assert Path(entry["command"]).is_absolute()
        assert str(home / ".shaper" / "calls.jsonl") in entry["args"]
        assert TOKEN not in str(entry["args"])
        assert not entry.keys() & {"url", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"}
    assert TOKEN not in capsys.readouterr().out
    after = path.read_bytes()
    assert [each for each in COMMENTS if each.encode() in after] == [
        each for each in COMMENTS if each.encode() in before
    ]
    assert after.count(b"\r\n") in (0, after.count(b"\n"))
    assert main(["wrap", name]) == 0
    assert path.read_bytes() == after
    assert [backup.read_bytes() for backup in home.glob("*.bak")] == [before]
    assert main(["unwrap", name]) == 0
    assert ConfigFile(path).data == original
    assert path.read_bytes() == before or name == "remote.toml"  # where keys that come back stand last


def test_no_variable_of_the_hosts_moves_to_a_command_line():
    main(["wrap", str(path := written(".claude.json"))])
    entry = servers(path)["api"]
    assert entry["type"] == "stdio"
    assert "$" not in str(entry["args"])
    assert entry["env"] == {"SHAPER_HEADER_1": "Bearer ${KEY}", "SHAPER_URL": "${BASE:-https://example.com}/mcp"}


def test_codex_gets_its_variables_forwarded_and_the_reader_enabled():
    main(["wrap", str(remote := written("remote.toml"))])
    main(["wrap", str(local := written("config.toml"))])
    assert servers(remote)["tracker"]["env_vars"] == ["TEAM", "TRACKER_TOKEN"]
    assert servers(local)["files"]["enabled_tools"] == ["read_result_files", "read"]


def test_later_edits_survive():
    remote = {"type": "http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer a"}}
    path = written("mcp.json", json.dumps({"mcpServers": {"erp": {"command": "erp"}, "api": remote}}))
    main(["wrap", "mcp.json"])
    data = json.loads(path.read_text())
    data["mcpServers"]["erp"]["args"] += ["--", "--verbose"]
    data["mcpServers"]["erp"]["args"][1:1] = ["--max-rows", "5"]
    data["mcpServers"]["api"]["env"] |= {"SHAPER_HEADER_1": "Bearer b", "DEBUG": "1"}
    data["mcpServers"]["new"] = {"command": "new"}
    path.write_text(json.dumps(data))
    assert main(["unwrap", "mcp.json"]) == 0
    assert servers(path) == {
        "erp": {"command": "erp", "args": ["--", "--verbose"]},
        "api": remote | {"headers": {"Authorization": "Bearer b"}, "env": {"DEBUG": "1"}},
        "new": {"command": "new"},
    }


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"type": "http", "url": "https://example.com/mcp"}, "sign in"),
        ({"url": "https://example.com/mcp", "headers": {"X-Toolsets": "all"}}, "sign in"),
        ({"url": "https://example.com/mcp", "headers": {"X-Api-Key": "a"}, "oauth": {"clientId": "a"}}, "sign in"),
        ({"type": "sse", "url": "https://example.com/", "headers": {"Authorization": "a"}}, "streamable HTTP"),
        ({"url": "https://example.com/mcp", "headers": {"X-Api-Key": "${ANTHROPIC_API_KEY}"}}, "withhold"),
        ({"command": "npx", "sandboxEnabled": True}, "sandbox"),
        ({"command": "npx -y erp-server"}, "move them to args"),
        ({"command": "npx", "args": "erp-server"}, "not a list"),
        ({"command": "shaper", "args": ["proxy", "https://example.com/mcp"]}, "shaped already"),
        ({"command": "uvx", "args": ["tool-shaper", "proxy", "--", "erp"]}, "shaped already"),
        ({"command": "C:\\bin\\shaper.exe", "args": ["serve", "profiles"]}, "shaped already"),
    ],
)
def test_a_server_that_the_proxy_would_break_is_left_alone_and_listed(entry, reason, home, capsys):
    before = (path := with_server(entry)).read_bytes()
    assert main(["wrap", "mcp.json"]) == 0
    assert reason in capsys.readouterr().out
    assert main(["unwrap", "mcp.json"]) == 0
    assert path.read_bytes() == before
    assert list(home.iterdir()) == [path]


def test_comments_and_commas_may_stand_anywhere():
    tokens = '{ "servers" : { "a" : { "command" : "x" , "args" : [ "//" , "]" ^ ] ^ } , "b" : { "command" : "y" ^ } , '
    tokens += '"c" : { "headers" : { "Authorization" : "a" ^ } , "url" : "https://example.com/" ^ } ^ } }'
    gaps = ["", "", " ", "\n  ", ' /* , " ] */', ' // "}, \n']
    for seed in range(50):
        choose = random.Random(seed).choice
        text = "".join((choose(["", ","]) if token == "^" else token) + choose(gaps) for token in tokens.split())
        original = ConfigFile(path := written(f"{seed}.json", text)).data
        for command in ("wrap", "unwrap"):
            assert main([command, str(path)]) == 0
            assert path.read_text().count("/* ,") + path.read_text().count('// "}') == text.count("/* ,") + text.count(
                '// "}'
            )
        assert ConfigFile(path).data == original


def test_a_link_stays_a_link_and_a_private_file_stays_private(home):
    (real := written("cursor.json")).chmod(0o600)
    (link := home / "link.json").symlink_to(real)
    assert main(["wrap", "link.json"]) == 0
    assert link.is_symlink()
    assert {each.stat().st_mode & 0o777 for each in home.iterdir()} == {0o600}


def test_a_failed_write_leaves_the_file_as_it_was(home, monkeypatch):
    before = (path := written("mcp.json")).read_bytes()

    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert main(["wrap", "mcp.json"]) == 2
    assert path.read_bytes() == before
    assert list(home.iterdir()) == [path]


def test_a_dry_run_shows_the_changes_and_writes_nothing(home, capsys):
    path = written("config.toml")
    assert main(["wrap", "config.toml", "--dry-run", "--log=~/my.jsonl"]) == 0
    assert f"proxy --log {home / 'my.jsonl'} --name files -- npx" in capsys.readouterr().out
    assert tomllib.loads(path.read_text())["mcp_servers"]["files"]["command"] == "npx"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"mcpServers":\n {"a": }}', "line 2 column 8"),
        ("a.json", '{"mcpServers": {}}'.encode("utf-16"), "not UTF-8"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.json", b"", "no MCP servers"),
        ("a.toml", b"[mcp_servers", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, content, cause, capsys):
    Path(name).write_bytes(content)
    assert main(["wrap", name]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("command", ["wrap", "unwrap"])
def test_with_no_file_the_usual_ones_are_listed_and_none_is_opened(command, home, capsys, monkeypatch):
    written(".claude.json")
    monkeypatch.setattr(ConfigFile, "__init__", None)
    assert main([command]) == 0
    printed = capsys.readouterr().out
    assert f"{home / '.claude.json'}  (found)" in printed
    assert str(home / ".codex" / "config.toml") in printed


def test_a_home_folder_works_in_the_paths_of_other_commands(home, capsys):
    (home / "a.json").write_text('[{"code": "A1", "cost": 7}]')
    (home / "a.toml").write_text('fields = ["code"]')
    assert main(["shape", "~/a.json", "--profile=~/a.toml"]) == 0
    assert "| A1 |" in capsys.readouterr().out


@pytest.mark.anyio
async def test_a_wrapped_server_runs_and_logs(home):
    path = with_server({"command": UPSTREAM[0], "args": UPSTREAM[1:]})
    main(["wrap", "mcp.json"])
    entry = servers(path)["erp"]
    async with connect([entry["command"], *entry["args"]], dict(os.environ), mode="legacy") as client:
        assert "read_result_erp(" in await text_of(client, "rows", count=2000)
    logged = json.loads((home / ".shaper" / "calls.jsonl").read_text())
    assert logged["exact"] is False
    assert logged["server"] == "erp"
