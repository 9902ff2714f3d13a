"""Replies that are not rows: files, locations, and those of a sign-in that redirects or sets cookies."""

import asyncio
import base64
import gzip

import pytest
from mcp import Client

from shaper import MemoryStore, Profile, api_tool, shape
from shaper.integrations.server import build_server

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ROWS = [{"id": 1}]


@pytest.mark.parametrize(
    ("body", "declared", "kind"),
    [
        (PNG, "application/octet-stream", "image/png"),
        (b"%PDF-1.4\nplain ASCII", "application/pdf", "application/pdf"),
        (gzip.compress(b"a,b"), "application/gzip; x=1", "application/gzip"),
        (b"\x00\x00\x00\x18ftypmp42\xff\xff", "video/mp4", "video/mp4"),
        (b"\x08\x96\x01", "application/x-protobuf", "application/x-protobuf"),
        (b"PK\x03\x04\x14\x00", "", "application/octet-stream"),
    ],
    ids=range(6),
)
def test_a_file_is_described_by_its_type_and_size(body, declared, kind):
    said, headers = f"The response is a file: {kind}, {len(body)} bytes.", {"Content-Type": declared}
    result = shape(body, status=200, headers=headers)
    assert said in result.text
    assert result.status == "ok"
    assert result.file == (kind, body)
    listed = shape(body, Profile(fields=["id"]), status=200, headers=headers)
    assert said in listed.text
    assert listed.file is None


@pytest.mark.parametrize(
    ("body", "declared"),
    [
        ("품명,수량\n볼트,3".encode("cp949"), "application/vnd.ms-excel"),
        ("품명,수량\n볼트,3".encode("cp949"), ""),
        ("a,b\n1,2".encode("utf-16"), "application/octet-stream"),
        ("a,b\n1,2".encode("utf-16-le"), ""),
        (b"<svg/>", "image/svg+xml"),
    ],
    ids=range(5),
)
def test_text_is_no_file(body, declared):
    assert "is a file" not in shape(body, headers={"Content-Type": declared}).text


@pytest.mark.parametrize(("body", "kinds"), [(PNG, ["text", "image"]), (b"%PDF-1.4", ["text"])], ids=["png", "pdf"])
def test_an_image_reaches_an_mcp_client_as_an_image(serve, tmp_path, body, kinds):
    (tmp_path / "logo.toml").write_text(f'request.url = "{serve(lambda request: body).url}"')

    async def call():
        async with Client(build_server([str(tmp_path / "logo.toml")], MemoryStore())) as client:
            return (await client.call_tool("logo", {})).content

    text, *images = content = asyncio.run(call())
    assert [block.type for block in content] == kinds
    assert f"{len(body)} bytes" in text.text
    assert all(base64.b64decode(image.data) == PNG and image.mime_type == "image/png" for image in images)


@pytest.mark.parametrize("status", [201, 202])
@pytest.mark.parametrize("writes", [True, False])
@pytest.mark.parametrize("fields", [None, ["id"]], ids=str)
def test_an_empty_reply_gives_its_location(serve, status, writes, fields):
    server = serve(lambda request: (status, b"", {"Location": "/jobs/ab12?api_key=hunter2hunter2"}))
    tool = {"writes": writes, "preview": False}
    text = api_tool(Profile(request={"method": "POST", "url": server.url}, tool=tool, fields=fields))()
    assert "location as /jobs/ab12" in text
    assert "hunter2" not in text
    assert len(server.seen) == 1


@pytest.mark.parametrize("header", ["Operation-Location", "Content-Location"])
def test_a_jobs_location_under_another_header(serve, header):
    server = serve(lambda request: (202, b"", {header: "/jobs/ab12"}))
    assert "location as /jobs/ab12" in api_tool(Profile(request={"url": server.url}))()


def test_a_number_inside_a_200_starts_no_retry(serve):
    server = serve(
        lambda request: {"status": 500, "code": "INFO-200", "message": "해당하는 데이터가 없습니다.", "total": 0}
    )
    for keys in ({}, {"rows": "items", "fields": ["id"]}):
        server.seen.clear()
        assert "해당하는 데이터가 없습니다." in api_tool(Profile(request={"url": server.url}, **keys))()
        assert len(server.seen) == 1


def signed_in(base_url, **auth):
    return api_tool(Profile(request={"base_url": base_url, "url": "/rows"}, auth=auth, fields=["id"]))()


CLIENT = {"type": "oauth2", "client_id": "agent", "client_secret": "s3cr3t-of-the-agent"}


@pytest.mark.parametrize("url", ["/o/token/?realm=a/b", "${TOKEN_URL}"])
def test_a_token_url_is_taken_as_written(serve, monkeypatch, url):
    server = serve(lambda request: ROWS if request.method == "GET" else {"access_token": "t0ken-of-a-session"})
    monkeypatch.setenv("TOKEN_URL", f"{server.url}/o/token/?realm=a/b")
    signed_in(server.url, url=url, **CLIENT)
    assert server.seen[0].target == "/o/token/?realm=a/b"


def test_a_variable_keeps_its_last_slash_unless_the_template_has_one(serve, monkeypatch):
    server = serve(lambda request: ROWS)
    monkeypatch.setenv("API_URL", f"{server.url}/v1/")
    for url in ("${API_URL}", "${API_URL}/rows"):
        api_tool(Profile(request={"url": url}))()
    assert [request.target for request in server.seen] == ["/v1/", "/v1/rows"]


@pytest.mark.parametrize("status", [307, 308])
def test_a_sign_in_follows_a_move_within_its_origin_only(serve, status):
    elsewhere = serve(lambda request: {"access_token": "t0ken-of-another"})
    moves = {"/token": "/token/", "/away": f"{elsewhere.url}/token"}

    def answer(request):
        if request.target in moves:
            return status, b"", {"Location": moves[request.target]}
        return ROWS if request.method == "GET" else {"access_token": "t0ken-of-a-session"}

    server = serve(answer)
    assert "| 1 |" in signed_in(server.url, url="/token", **CLIENT)
    assert server.seen[1].body == server.seen[0].body
    assert server.seen[1].headers["authorization"] == server.seen[0].headers["authorization"]
    assert f"redirects to {elsewhere.url}/token" in signed_in(server.url, url="/away", **CLIENT)
    assert not elsewhere.seen


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("attributes", ["Domain={host}; Path=/", 'Path="/"', 'Version=1; Domain="{host}"; Path="/"'])
@pytest.mark.parametrize("set_at", ["/auth/login", "/auth/home"])
def test_a_logins_cookie_is_sent(serve, host, attributes, set_at):
    def answer(request):
        cookie = {"Set-Cookie": f"sid=c00kie-of-a-session; {attributes.format(host=host)}"}
        cookie = cookie if request.target == set_at else {}
        if request.target == "/auth/login":
            return 302, b"", {"Location": "/auth/home", **cookie}
        return 200, ROWS, cookie

    server = serve(answer)
    signed_in(server.url.replace("127.0.0.1", host), type="login", url="/auth/login")
    assert server.seen[-1].target == "/rows"
    assert "sid=c00kie-of-a-session" in server.seen[-1].headers["cookie"]


@pytest.mark.parametrize(
    ("sent", "read"),
    [(r'"c00kie\"of-a-session"', 'c00kie"of-a-session'), (r'"c00kie\054of-a-session"', "c00kie,of-a-session")],
)
def test_a_cookie_is_masked_as_its_server_reads_it(serve, sent, read):
    def answer(request):
        return 200, [{"id": f"You are {read}"}], {"Set-Cookie": f"sid={sent}; Path=/"}

    assert "You are ***" in signed_in(serve(answer).url, type="login", url="/auth/login")
