"""A long text keeps its start, its end and each kind of error line."""

import random
import re
from uuid import UUID

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from shaper.tokens import estimate

ERRORS = [
    "ERROR db: connection to 10.0.{n}.7:5432 refused",
    "ERROR db: deadlock detected in transaction {id}",
    "[error] {n}#0: upstream timed out while reading /orders/{word}",
    'level=error msg="disk is full" path=/var/{word}',
    'level=error msg="certificate has expired" peer={word}',
    "FATAL: role '{word}' does not exist",
    '"GET /items/{n} HTTP/1.1" 502 {n}',
    '"GET /items/{n} HTTP/1.1" 503 {n}',
    "src/{word}.c:{n}:5: error: expected ';' here",
    "java.lang.IllegalStateException: pool closed after {n} ms",
    "Could not renew the lease of worker-{n}",
    "결제 승인 실패: 주문 {n}",
    "WARN retrying job {id}",
]
ORDINARY = ["INFO served /errors/{n} in {n} ms", "INFO checked {n} files, 0 errors", "DEBUG done id={id} error=nil"]
WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]


def log_of(templates, size, seed=0):
    """The lines, and the numbers of those that each template made."""
    chance, lines, numbers = random.Random(seed), [], {}
    for number in range(1, size + 1):
        template = chance.choice(templates if size // 10 < number < size * 0.9 and chance.random() < 0.2 else ORDINARY)
        numbers.setdefault(template, []).append(number)
        values = {"n": chance.randrange(999), "id": UUID(int=chance.getrandbits(128)), "word": chance.choice(WORDS)}
        lines.append(f"2027-01-02T09:{number // 60 % 60:02}:{number % 60:02}Z {template.format(**values)}")
    return lines, numbers


def listed(text):
    return [(int(line), int(times)) for line, times in re.findall(r"^line (\d+), (\d+)x: ", text, re.MULTILINE)]


@pytest.mark.parametrize("seed", range(3))
def test_each_kind_of_error_is_there_once_with_its_count_and_first_line(seed):
    lines, numbers = log_of(ERRORS, 3000, seed)
    result = shape("\n".join(lines))
    assert listed(result.text) == sorted((numbers[each][0], len(numbers[each])) for each in ERRORS)
    assert result.cut
    assert 1300 < estimate(result.text) < 1700


def test_what_is_shown_and_what_is_said_to_be_cut_make_up_the_text():
    lines, _ = log_of(ERRORS, 3000)
    text = shape("\n".join(lines) + "\n").text
    start, chars, first, last = re.match(r"(?s)(.*)\n\[Cut here: (\d+) .*? (\d+) to (\d+) of 3000\.\]", text).groups()
    end = text.rpartition("[The text ends:]\n")[2]
    assert start.split("\n") == lines[: int(first) - 1]
    assert end.split("\n") == lines[int(last) :]
    assert len(start) + int(chars) + len(end) == len("\n".join(lines))


def test_kinds_with_no_room_are_counted_and_errors_come_before_warnings():
    chance = random.Random(0)
    words = ["".join(chance.choices("ghjklmnpqrstuvw", k=6)) for _ in range(900)]
    lines = [f"09:00:00 {'ERROR' if n > 150 else 'WARN'} {' '.join(words[3 * n : 3 * n + 3])}" for n in range(300)]
    text = shape("\n".join(["09:00:00 INFO waiting"] * 200 + lines + ["09:00:00 INFO waiting"] * 200)).text
    assert f"{len(listed(text))} of 300 kinds" in text
    assert "WARN" not in text
    assert estimate(text) < 2000


def test_colours_and_long_lines_do_not_hide_the_message():
    lines, _ = log_of(ORDINARY, 2000)
    lines[1000] = f"{'context ' * 55}\x1b[31mERROR\x1b[0m the queue is gone"
    assert "ERROR the queue is gone" in shape("\n".join(lines)).text


def test_a_log_of_json_lines_with_a_trace_among_them_is_text():
    lines = ['{"level": "info", "msg": "served"}'] * 1000
    lines[500:500] = ["panic: nil map", "goroutine 1 [running]:"]
    assert listed(shape("\n".join(lines)).text) == [(501, 1)]


def test_a_document_keeps_mostly_its_start_and_its_mentions_of_errors_are_not_listed():
    lines = [f"Part {n} tells how the team found that an error in the plan could not be put right." for n in range(900)]
    start, _, end = shape("\n".join(lines)).text.partition("[Cut here")
    assert len(start) > 4 * len(end)
    assert end.endswith(lines[-1])
    assert not listed(end)


def test_text_of_about_2000_tokens_is_whole_and_a_budget_of_ones_own_replaces_that_size():
    short, long = ("\n".join(log_of(ERRORS, size)[0]) for size in (55, 400))
    assert 1500 < estimate(short) < 2000
    assert shape(short).text == short
    assert shape(short).cut is False
    assert shape(long, Profile(max_bytes=50_000)).text == long


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("budget", [200, 600, 3000])
def test_the_budget_holds(budget, language):
    for text in ("\n".join(log_of(ERRORS, 500)[0]), "가" * 9000, "\n" * 9000 + "x", "\x00" * 9000):
        assert 0 < len(shape(text, Profile(max_bytes=budget, language=language)).text.encode()) <= budget


@pytest.mark.parametrize("separator", ["\n", " "])
def test_the_hint_reads_on_from_where_the_start_ends(separator):
    store = MemoryStore()
    text = shape(separator.join(f"entry{n}" for n in range(5000)), store=store).text
    handle, offset = re.search(r'handle="(\S+)", offset=(\d+)', text).groups()
    shown = len(text.partition("[Cut here")[0].split())
    assert re.search(r"entry\d+", result_reader(store)(handle, offset=int(offset)))[0] == f"entry{shown}"


def test_a_long_last_line_is_read_only_at_its_start():
    """It would take hours if a pattern read the rest of the line again at each letter."""
    assert shape("A" * 400_000).cut
