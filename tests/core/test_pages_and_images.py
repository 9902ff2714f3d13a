"""A page is read as its words, and base64 is named."""

import base64
import json
import random
import re
import textwrap

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, result_reader, shape
from shaper.calls.toolbox import Toolbox, ToolCall
from shaper.decoding.html import read_page
from shaper.pipeline.waiting import complete
from tests.tools.held import handle_in

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(3001)).decode()
JPEG = base64.b64encode(b"\xff\xd8\xff\xe0" + random.Random(1).randbytes(600)).decode()
HEAD = "<!doctype html><title>Shop</title><style>p{color:red}</style><script>var build = 8841</script>"
PAGE = f"""{HEAD}<h1>Returns<a href="#r">¶</a></h1><p>Send it back   within <b>30</b> days.
See <a href="/terms">the terms</a>. <img alt="A box" src="data:image/png;base64,{PNG}">
<ul><li><p>Keep the label</ul><h2>Fees</h2><table><tr><th>Zone<th>Fee<tr><td>A|B<td>1.10</table><pre># code
  indented</pre>"""
ROWS = [{"id": n, "name": f"item {n}", "photo": PNG, "more": {"thumbs": [JPEG]}} for n in range(60)]


def has_base64(text):
    return any(image[start : start + 30] in text for image in (PNG, JPEG) for start in (0, 20, 400))


def test_a_page_is_its_words_headings_tables_and_links():
    assert shape(PAGE).text.split("\n") == [
        *["Title: Shop", "", "# Returns", ""],
        "Send it back within 30 days. See the terms (/terms). A box",
        *["- Keep the label", "", "## Fees", "", "| Zone | Fee |", "| --- | --- |", "| A\\|B | 1.10 |", ""],
        *["```", "# code", "  indented", "```"],
        "Read from HTML. Not shown: its markup, base64 data (4034 chars), scripts (16 chars), styles (12 chars).",
    ]


@pytest.mark.parametrize(
    "body", [PAGE, HEAD + "<table><tr><th>id<th>name" + "<tr><td>1<td>bolt" * 30 + "</table>"], ids=["words", "table"]
)
def test_what_a_page_does_not_show_is_held(body):
    store = MemoryStore()
    first = shape(body, store=store).text
    assert "8841" not in first
    assert "scripts (16 chars)" in first
    assert "var build = 8841" in result_reader(store)(handle_in(first), path="html_source", search="build")


def test_a_whitelist_holds_none_of_the_page():
    store, body = MemoryStore(), HEAD + "<table><tr><th>id<th>name" + "<tr><td>1<td>bolt" * 30 + "</table>"
    handle = handle_in(shape(body, Profile(fields=["id"]), store=store).text)
    assert b"8841" not in store.get(handle)


def test_a_credential_in_a_page_is_not_held():
    store = MemoryStore()
    handle = handle_in(shape(PAGE.replace("build = 8841", 'api_key = "a1b2c3d4e5f6a7b8"'), store=store).text)
    assert b"a1b2c3d4e5f6a7b8" not in store.get(handle)


@pytest.mark.parametrize(
    ("profile", "given"),
    [
        (Profile(fields=["id"]), {}),
        (Profile(rows="items[]"), {}),
        (Profile(name="orders", request={"url": "https://example.com/orders"}), {}),
        (None, {"headers": {"content-type": "application/json"}}),
        (None, {"status": 502}),
    ],
)
def test_a_page_in_place_of_data_is_a_failure(profile, given):
    assert shape("<html><title>Sign in</title><form>Name <input></form></html>", profile, **given).status == "error"


def test_a_long_page_has_an_outline_also_inside_an_object():
    page = HEAD + "".join(
        f"<h2>Part {n}</h2>" + "<p>Some words that fill the page up for us.</p>" * 20 for n in range(40)
    )
    for response in (page, {"url": "/a", "html": page}):
        first = shape(response).text
        assert ") ## Part 39" in first
        assert "<p>" not in first


def test_markup_that_may_be_edited_stays():
    fragment = '<div class="note"><p>Short</p> words</div>\n<p>More</p>'
    readme = '<p align="center">Logo</p>\n\n# Tool\n\n' + "It has <b>words</b>.\n" * 2000 + "</div>"
    assert shape(fragment).text == fragment
    assert "It has <b>words</b>." in shape(readme).text


@pytest.mark.parametrize("encoded", [str, str.encode])
@pytest.mark.parametrize("headers", [{}, {"content-type": "application/xhtml+xml"}])
def test_xhtml_is_a_page(encoded, headers):
    page = '<?xml version="1.0"?>\n<!DOCTYPE html>\n<html><body><p>Open daily</p></body></html>'
    result = shape(encoded(page), headers=headers)
    assert result.status == "ok"
    assert result.text.startswith("Open daily\n")


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<ol start=3><li>a<ul><li>b</ul><li><p>c</ol>", "3. a\n- b\n4. c"),
        ("<ul><li></li></ul><title></title><p> - </p><p>next", "-\nnext"),
        ('<span style="display: none">007</span>7', "007 7"),
        ("<select><option>S<option selected>M</select>", "S\n[x] M"),
        ("<table><tr><th colspan=3>T<tr><td>a<td><td>c</table>", "T\na | | c"),
        ("<table><tr><th>a<th>b<tr><td> - <td> # </table>", "| a | b |\n| --- | --- |\n| - | # |"),
    ],
)
def test_a_page_keeps_what_its_markup_says(markup, words):
    assert read_page(markup).text == words


def test_a_page_that_breaks_off_gives_what_came_and_says_so():
    text = shape("<html><table><tr><td>Bolt<td>3<tr><td>Nut<td><a hre").text
    assert "Bolt | 3" in text
    assert "breaks off" in text


PIECES = (
    "<pre> </pre> <table> </table> <tr> <td> <th> <a> </a> <h1> </h1> <li> <script> </script> <svg> <!-- <p> & \0 \1 #"
)


@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES.split(" "), '<a href="#x">', '<a href="/x">', "word", "\n"]), max_size=30))
def test_any_markup_is_read(pieces):
    page = read_page("".join(pieces))
    assert not {"\0", "\1", "\2"} & set(page.text)
    if {"<script>", "<!--"}.isdisjoint(pieces):
        assert page.text.count("word") == pieces.count("word")


@pytest.mark.parametrize("want", [None, "all", "photo", "select * from t"])
@pytest.mark.parametrize("profile", [None, Profile(format="json"), Profile(fields=["id", "photo", "more"])])
@pytest.mark.parametrize("response", [ROWS, ROWS[:2], ROWS[0], json.dumps(ROWS[:2]).replace("/", "\\/")])
def test_an_image_in_data_is_named(response, profile, want):
    text = shape(response, profile, want=want).text
    assert not has_base64(text)
    assert "[base64 data, not shown: image/png, 4012 chars]" in text or "photo" in text.partition("not shown")[2]


@pytest.mark.parametrize(
    "text", [PNG, f"![a](data:image/svg+xml;base64,{JPEG}) end", "\n".join(["Photo:", *textwrap.wrap(PNG, 76), "end"])]
)
def test_an_image_in_a_text_is_named(text):
    shown = shape(text).text
    assert "[base64 data, not shown: image/" in shown
    assert len(shown) < 150
    assert shown.endswith(" end" if " end" in text else "\nend" if "\nend" in text else "]")


@pytest.mark.parametrize("wrap", ["\n", "\r\n", "\n    ", "\\r\\n"])
@pytest.mark.parametrize("want", [None, "select * from t"])
def test_a_wrapped_image_is_named(wrap, want):
    assert not has_base64(shape(f"Photo{wrap}{wrap.join(textwrap.wrap(PNG, 76))}\nend", want=want).text)


@pytest.mark.parametrize("after", ["status=ok", 'name="x"', "key=1"])
def test_the_line_after_an_image_stays(after):
    assert shape(f"{PNG[:76]}\n{after}").text.endswith(f"\n{after}")


@pytest.mark.parametrize("is_error", [False, True])
def test_a_small_result_loses_its_image(is_error):
    shaping = Toolbox(None).shape_if_worthwhile(ToolCall("get", {}), f"Icon {PNG[:500]}", is_error=is_error)
    assert not has_base64(complete(shaping).text)


@pytest.mark.parametrize("escapes", [{"/": "\\/"}, {"+": "\\u002B", "=": "\\u003d"}])
@pytest.mark.parametrize("image", [PNG, JPEG, f"data:image/png;base64,{PNG}"])
def test_an_image_that_json_has_escaped_is_named_in_prose(image, escapes):
    text = shape(f'It sent "{image.translate(str.maketrans(escapes))}" back').text
    assert re.fullmatch(r'It sent "\[base64 data, not shown: image/(png|jpeg), \d+ chars\]" back', text)


@pytest.mark.parametrize(
    ("opening", "kind"),
    [
        (b"\0\0\0\x1cftypavif", "image/avif"),
        (b"\0\0\0\x18ftypheic", "image/heic"),
        (b"\0\0\0\x20ftypisom", "video/mp4"),
        (b"\0\0\0\x0cjP  \r\n", "image/jp2"),
        (b"\0\0\1\0\1\0", "image/x-icon"),
        (b"BM\x36\x10\0\0\0\0\0\0\x36", "image/bmp"),
        (b"ID3\4\0", "audio/mpeg"),
        (b"OggS\0", "audio/ogg"),
        (b"wOF2\0", "font/woff"),
        (b"PK\3\4\x14", "application/zip"),
    ],
)
def test_each_kind_of_file_is_named(opening, kind):
    content = base64.b64encode(opening + random.Random(0).randbytes(600)).decode()
    assert f"not shown: {kind}," in shape({"id": 1, "content": content}).text


def test_the_words_of_a_drawing_are_read():
    chart = "<svg><title>Sales</title><style>a{}</style><text>Q1</text><text><tspan>12</tspan><tspan>0</tspan></text>"
    page = (
        f"<html><p>See{chart}<metadata>image/svg+xml</metadata></svg>and<svg aria-label='failed'/></p><title>T</title>"
    )
    assert read_page(page).text == "See Sales Q1 12 0 and failed\nTitle: T"


def test_a_metadata_tag_outside_a_drawing_hides_nothing():
    assert "More words" in read_page("<html><p>Use the <metadata> element</p><p>More words</p>").text


def test_the_words_of_a_template_are_counted():
    assert "templates (6 chars)" in shape("<html><p>Hi</p><template><p>{name}</p></template>").text


def test_other_base64_stays():
    cursor = base64.b64encode(json.dumps({"after": "x" * 60}).encode()).decode()
    assert cursor in shape({"id": 1, "content": cursor}).text


def test_an_image_is_spelt_out_only_when_it_alone_is_asked_for_raw():
    store = MemoryStore()
    handle, read = handle_in(shape({"items": ROWS}, store=store).text), result_reader(store)
    asked = [{"offset": 30}, {"raw": True}, {"path": "items[3]"}, {"path": "items[3].photo"}, {"search": "ivbor"}]
    for arguments in (*asked, {"sql": "select photo from t limit 1"}):
        assert not has_base64(read(handle, **arguments))
    assert read(handle, path="items[3].photo", raw=True) == f'"{PNG}"'


def test_a_result_that_would_pass_as_it_came_loses_its_image():
    sent = json.dumps({"notes": "word " * 1500, "icon": JPEG})
    result = complete(Toolbox(None, store=MemoryStore()).shape_if_worthwhile(ToolCall("get", {}), sent))
    assert not has_base64(result.text)
    assert "read_result(" in result.text


def test_a_page_that_is_read_as_a_file_passes_unless_there_is_a_want():
    page = HEAD + "".join(f"<p>Paragraph P{n}X of the page</p>\n" for n in range(900))
    toolbox, asked = Toolbox(None, store=MemoryStore()), ToolCall("read_file", {"path": "index.html"})
    assert complete(toolbox.shape_if_worthwhile(asked, page)) is None
    assert "Paragraph P451X" in complete(toolbox.shape_if_worthwhile(asked._replace(want="P451X"), page)).text


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "cd site\ncat index.html"},
        {"command": "sudo cat index.html"},
        {"command": "tail -n 300 catalog.html"},
        {"command": "git -C site show HEAD~2:index.html"},
        {"command": "git cat-file -p 4b825dc"},
        {"command": "view", "path": "/index"},
    ],
)
def test_a_page_that_a_command_prints_passes(arguments):
    page = HEAD + "<div class='wide'><p>Paragraph</p></div>\n" * 200
    assert complete(Toolbox(None, store=MemoryStore()).shape_if_worthwhile(ToolCall("run", arguments), page)) is None


@pytest.mark.parametrize("command", ["tail -n 900 /var/log/app.log", "make | tail -n 900", "git show --format=%h:%s"])
def test_a_commands_own_output_is_shaped(command):
    log, asked = "10:00:00 INFO all is well\n" * 900, ToolCall("run", {"command": command})
    assert complete(Toolbox(None, store=MemoryStore()).shape_if_worthwhile(asked, log)).cut
