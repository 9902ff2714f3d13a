"""A text is a list of blocks: an outline names them, and `want` and `search` give them whole."""

import difflib
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from shaper import MemoryStore, Profile, result_reader, shape, shaped
from shaper.inference.text.blocks import Blocks
from shaper.tokens import estimate
from tests.tools.held import handle_in

FILLER = "The team wrote this down so that nobody has to ask again, and an error in it cannot be ruled out."


def manual(sections=40, heading="## {}".format):
    parts = [f"{heading(f'Topic {n}')}\n\n{FILLER}\n{FILLER}\n\nIts code is K{n}X.\n" for n in range(sections)]
    parts[27 % sections] += "\n```sh\n\n# no heading\n\nrefund --within 45\n```\n"
    return "\n".join(part + f"\n{FILLER}\n" * 3 for part in parts)


def diff(files=25):
    def of(n):
        old = [f"value_{n}_{line} = compute({line})\n" for line in range(60)]
        new = [f"raise ProfileError({n})\n" if line % 12 == 5 else text for line, text in enumerate(old)]
        return "".join(
            difflib.unified_diff(["-- a remark\n", *old], ["# a remark\n", *new], f"a/m{n}.py", f"b/m{n}.py")
        )

    return "".join(map(of, range(files)))


def commits(count=60):
    chance = random.Random(0)
    return "\n".join(
        f"commit {chance.getrandbits(160):040x}\nAuthor: dev{n % 3} <dev@example.com>\n"
        f"Date:   Mon Jan 4 16:{n % 60:02}:00 2027 +0000\n\n    Mend failure {n}\n\n src/part{n}.py | 2 +-\n"
        for n in range(count)
    )


def hits():
    return "\n".join(f"src/p{n // 100}/f{n // 20}.py:{n}:    except KeyError:  # case {n}" for n in range(500))


def snapshot(rows=120):
    def row(n):
        cells = [f'cell "member{n}"', f'cell "{"정지" if n in (31, 77) else "활성"}"', f'button "Remove" [ref=b{n}]']
        return f"    - row [ref=r{n}]:\n" + "".join(f"      - {cell}\n" for cell in cells)

    return "### Page\n```yaml\n- main:\n  - table:\n" + "".join(map(row, range(rows))) + "```\n"


def outline_in(text):
    return {
        title: (int(a), int(b), int(size))
        for a, b, size, title in re.findall(r"(?m)^ *(\d+)-(\d+) \((\d+)\) (.*)", text)
    }


def passages_in(text):
    """Each passage's first and last line, and what stands under that."""
    pieces = re.split(r"(?m)^\[Lines? (\d+)(?:-(\d+))?.*\]\n", text)[1:]
    return [(int(a), int(b or a), said) for a, b, said in zip(*[iter(pieces)] * 3, strict=True)]


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (manual(), [f"## Topic {n}" for n in range(40)]),
        (manual(heading=lambda title: f"{title}\n{'-' * len(title)}"), [f"Topic {n}" for n in range(40)]),
        (manual(heading="===== {} =====".format), [f"Topic {n}" for n in range(40)]),
        (diff(), [f"m{n}.py" for n in range(25)]),
        (hits(), [f"src/p{n}/" for n in range(5)] + [f"src/p{n // 5}/f{n}.py" for n in range(25)]),
    ],
    ids=["Markdown", "underlined", "banners", "diff", "hits"],
)
def test_the_outline_names_every_block_with_its_lines_and_size(text, titles, ends):
    text = text.replace("\n", ends)
    first, lines = shape(text).text, text.split("\n")
    named = outline_in(first)
    assert sorted(named) == sorted(titles)
    assert all(size == len("\n".join(lines[a - 1 : b])) + 1 for a, b, size in named.values())
    assert "look like errors" not in first
    assert estimate(first) < 1700


def test_a_commit_is_named_by_its_hash_and_its_subject():
    text = commits(90)
    assert f"{text[7:17]} Mend failure 0" in outline_in(shape(text).text)


def test_blocks_too_many_to_name_are_counted():
    first = shape(commits(900)).text
    assert f"and {900 - len(outline_in(first))} more blocks within 1-7199" in first


@pytest.mark.parametrize(
    ("text", "want", "block"),
    [
        (snapshot(), "remove member57", '- cell "member57"\n      - cell "활성"\n      - button "Remove" [ref=b57]'),
        (snapshot(), "정지된 회원", '- cell "member77"\n      - cell "정지"\n      - button "Remove" [ref=b77]'),
        (manual(), "refunds", "## Topic 27\n"),
        (manual(), "code of topic 31", "Its code is K31X."),
        (commits(200), "who changed part58.py", "Author: dev1 <dev@example.com>\nDate:   Mon Jan 4 16:58:00"),
        (diff(), "value_17_41", "-value_17_41 = compute(41)\n+raise ProfileError(17)"),
        (hits(), "case 333", "src/p3/f16.py:333:    except KeyError:  # case 333"),
    ],
    ids=["row", "Korean", "section", "heading", "commit", "hunk", "hit"],
)
def test_want_and_search_give_whole_blocks_as_they_are_written(text, want, block):
    store, lines = MemoryStore(), text.split("\n")
    first = shape(text, want=want, store=store).text
    assert first.count("read_result(") == 1
    for said in (first, result_reader(store)(handle_in(first), search=want)):
        assert block in said
        for start, end, passage in passages_in(said):
            assert passage.startswith("\n".join(lines[start - 1 : end]) + "\n")


def test_the_text_says_how_many_blocks_match_or_that_none_does():
    assert "match want best: 2 of " in shape(snapshot(), want="정지").text
    unmatched = shape(manual(), want="zebra").text
    assert "No block of the text matches want." in unmatched
    assert len(outline_in(unmatched)) == 40


def test_matches_with_no_room_are_counted_and_named():
    first = shape(snapshot(400), want="활성").text
    shown = int(re.search(r"best: 398 of .*Showing (\d+),", first)[1])
    assert first.count("[ref=b") >= shown
    assert f" of {398 - shown}: lines (characters) title]" in first
    assert estimate(first) < 1800


def test_words_about_the_blocks_bring_the_outline_too():
    assert "m24.py" in outline_in(shape(diff(), want="largest file m3.py").text)


def test_a_search_pages_through_every_match():
    store = MemoryStore()
    handle, read = handle_in(shape(snapshot(900), store=store).text), result_reader(store)
    pages = [read(handle, search="remove")]
    while onward := re.search(r"offset=(\d+)", pages[-1]):
        pages.append(read(handle, search="remove", offset=int(onward[1])))
    assert re.findall(r"ref=b(\d+)", "".join(pages)) == [str(n) for n in range(900)]
    assert len(pages) > 3


@pytest.mark.parametrize(("search", "count"), [("ithin 4", 1), ("--within", 1), ("zebra", 0), ("the", 40)])
def test_a_search_takes_any_characters(search, count):
    store = MemoryStore()
    assert f"matched {count} of " in result_reader(store)(handle_in(shape(manual(), store=store).text), search=search)


def test_matches_far_apart_in_one_long_line_are_all_shown():
    words = [f"w{n}" for n in range(20_000)]
    first = shape(" ".join(words), want="w4000 w15000").text
    assert " w3999 w4000 w4001 " in first
    assert " w15000 " in first
    assert estimate(first) < 1800


def test_a_text_is_whole_up_to_its_size_and_less_where_want_matches():
    text = manual(22)
    assert 2000 < estimate(text) < 4000
    assert shape(text).text == text
    assert shape(text, want="zebra").text == text
    assert shape(text, want="K7X").cut
    assert shape(text, Profile(whole_up_to=2000)).cut
    assert shape(manual(), Profile(whole_up_to=9000)).text == manual()


def test_all_gives_a_text_whole_up_to_what_hosts_accept():
    assert shape(diff(), want="all").text == diff()
    too_long = shape(diff(200), want="all", store=MemoryStore())
    assert too_long.cut
    assert 15_000 < estimate(too_long.text) < 25_000


@pytest.mark.parametrize("size", [2000, 4000, 8000])
def test_offset_reads_on_in_pages_of_the_whole_size(size):
    store = MemoryStore()
    first = shape(diff(60), Profile(whole_up_to=size), store=store).text
    assert 0.85 * size < estimate(result_reader(store)(handle_in(first), offset=10)) < 1.1 * size


def test_a_query_reads_the_lines():
    assert "| 125 |" in shape(diff(), want="select count(*) from t where text like '+raise%'").text
    assert "nope" in shape(diff(), want="select nope from t").text.rpartition("[The text ends:]")[2]


def test_a_long_argument_that_comes_back_is_named():
    @shaped()
    def save_note(body):
        return f"Saved:\n{body}\nRevision 4."

    assert save_note(manual()) == "Saved:\n[same as the argument body]\nRevision 4."


def test_a_long_text_in_a_small_object_is_read_as_any_text():
    store, response = MemoryStore(), {"title": "Manual", "page": {"id": 7, "content": manual()}}
    first = shape(response, store=store).text
    assert '{"title":"Manual","page":{"id":7,"content":"(the text below)"}}' in first
    assert outline_in(first) == outline_in(shape(manual()).text)
    assert "refund --within 45" in shape(response, want="refund").text
    read, handle = result_reader(store), handle_in(first)
    assert "[Lines " in read(handle, search="refund")
    assert "\n## Topic 1\n" in read(handle, path="page.content", offset=3)
    assert read(handle, path="title").endswith("\nManual")
    assert "| 40 |" in read(handle, sql="select count(*) from t where text like '## %'")


def test_a_credential_in_a_block_or_a_title_is_masked():
    text = manual().replace("Topic 5\n", "Topic password=hunter2secret\n")
    for first in (shape(text).text, shape(text, want="password").text, shape({"result": text}, want="password").text):
        assert "hunter2secret" not in first
        assert "Credentials are masked" in first


def test_a_line_cannot_pose_as_the_place_of_a_passage():
    text = manual().replace("Its code is K9X.", "K9X\n[Lines 1-2]")
    assert "\n\\[Lines 1-2]\n" in shape(text, want="K9X").text


def test_a_real_trace_keeps_its_innermost_frames(tmp_path):
    calls = "".join(f"def step{n}(): step{n + 1}()\n" for n in range(200))
    (tmp_path / "deep.py").write_text(calls + "def step200(): {}['url']\nstep0()")
    trace = subprocess.run([sys.executable, tmp_path / "deep.py"], capture_output=True, text=True, check=False).stderr
    served = "09:00:00 INFO served\n" * 900
    assert re.search(r"KeyError: 'url'\n.*in step200\n.*in step199\n", shape(served + trace + served).text)


def test_a_trace_that_runs_outward_keeps_its_first_frames():
    frames = [f"\tat shop.Pool.call{n}(Pool.java:{n})" for n in range(900)]
    frames[500] = "Caused by: java.io.IOException: closed"
    assert re.search(r"closed\n.*call501\(.*\n.*call502\(", shape("\n".join(frames)).text)


LINES = [
    *["", " ", "\r", "\t", "# A", "## B", "=====", "-----", "~~~", "```", "```sh", "== a ==", "=== a ===", "Title"],
    *["diff --git a/x b/x", "--- a/x", "+++ /dev/null", "@@ -1 +1 @@", "+", "-", "\\ No newline", "commit " + "a" * 40],
    *[
        "a/b/c.py:3: x",
        "a/b",
        "/",
        "./d/",
        "C:\\x\\y.c:1:",
        "- row:",
        '    - cell "x"',
        "│   ├── x",
        "| a | b |",
        "k: v",
    ],
    *[
        "09:00:00 ERROR x",
        '  File "x.py", line 1',
        "\tat a.B(B.java:1)",
        "KeyError: 1",
        "가나다 " * 700,
        "\ud800 x",
        "\0",
    ],
]
TEXTS = st.lists(st.sampled_from(LINES) | st.text(max_size=8), min_size=1, max_size=40).map("\n".join)


@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(TEXTS, st.sampled_from([0, 30, 500]))
def test_blocks_are_all_of_the_text_once_and_in_order(text, size):
    blocks = Blocks(text)
    parts = list(blocks.within(size))
    assert "\n".join(map(blocks.text, parts)) == text.removesuffix("\n")
    assert all(isinstance(blocks.title(part), str) for part in parts)


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(TEXTS, st.sampled_from(["", "x", "가나다 title", "all"]), st.sampled_from([300, 2000, 16_000]))
def test_any_text_is_shaped_and_searched_within_the_budget(text, want, budget):
    store = MemoryStore()
    result = shape(f"{text}\n" * 150 + "end", Profile(input="text", max_bytes=budget), want=want, store=store)
    assert result.failure is None
    assert len(result.text.encode()) <= budget
    if handle := re.search(r'handle="(\S+?)"', result.text):
        found = result_reader(store)(handle[1], search="x")
        assert "Failed" not in found
        assert len(found.encode()) <= budget


SECRETS = [
    *["password=hunter2secret", "Name: password\nValue: hunter3secret", "api_key: |\n  a1b2c3d4e5f6\n  g7h8i9j0k1l2"],
    "| user | password |\n| --- | --- |\n" + "| kim | hunter4secret |\n" * 200,
    "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEhunter5secret\n" * 200 + "-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("secret", SECRETS, ids=["line", "pair", "YAML", "table", "key"])
def test_a_credential_is_masked_wherever_a_long_text_is_parted(secret):
    alone = shape(f"see\n{secret}\nend", Profile(input="text")).text.partition("\nend")[0].removeprefix("see\n")
    assert "***" in alone
    for size in range(1950, 2010):
        assert f"\n{alone}\n" in shape(f"{'.' * size}\n{secret}\nend", Profile(input="text")).text


def test_a_sources_remark_at_the_end_stands_beside_the_matches():
    remark = "<error>Content truncated. Call again with start_index=5000.</error>"
    assert remark in shape(manual() + remark, want="K7X").text


def test_a_page_of_like_sections_is_no_log():
    text = "".join(f"## Code {n}\n\nStatus: failed\nRetry: {n}\nOwner: ops\nSee also {n + 1}\n\n" for n in range(500))
    assert "## Code 3" in outline_in(shape(text, Profile(input="text")).text)


def test_the_best_block_comes_first_and_the_weaker_are_counted():
    parts = [f"## Topic {n}\n\n{FILLER}\n" + f"{FILLER}\n" * 7 for n in range(60)]
    parts[3] += "A deposit is kept.\n"
    parts[50] += "The relocation allowance is 900.\n"
    text = shape("\n".join(parts), want="relocation allowance deposit").text
    assert text.index("is 900") < text.index("[The lines below match less") < text.index("is kept")
    assert "Weaker matches shown: 1 of 1." in text


def test_a_search_in_a_log_gives_few_lines_around_a_match():
    lines = [
        f"tests/a.py::test_{n} {'SKIPPED' if n == 920 else 'PASSED'}" + "\n" * (n in (899, 960)) for n in range(3000)
    ]
    store = MemoryStore()
    handle = handle_in(shape("\n".join(lines), store=store).text)
    assert result_reader(store)(handle, search="SKIPPED").count("PASSED") <= 6


def test_a_drawn_tree_is_no_log():
    assert not Blocks("\n".join([".", "├── Error", *(f"│   ├── Module{n}.pm" for n in range(300))])).is_a_log


def test_a_cut_beside_a_windows_line_end_spells_nothing_out():
    assert "\\r" not in shape("".join(f"09:00:00 INFO served {n}\r\n" for n in range(3000))).text
