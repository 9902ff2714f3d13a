"""What counts as a number, a date and an identifier."""

from datetime import UTC, datetime

import pytest

from shaper.values.dates import are_epochs, epoch_text, is_time_name, looks_like_date, to_datetime
from shaper.values.identifiers import is_id_name, is_opaque, is_reference_name, looks_like_id
from shaper.values.names import names
from shaper.values.numbers import is_numeric_code, is_plain_number, looks_like_number

TIME_NAMES = names(
    """created_at createdAt created lastModified startTime update_time timestamp timestamp_ms created_utc expires_at
    order_date duedate REG_DT mtime 등록일 처리일시 meta.finished_on Created.#text"""
)
OTHER_NAMES = names(
    """memory_allocated time_ms uptime time cpu_time response_time expires rows_updated bytes_received ts dt col0
    candidate mandate update rotate_at created.count ms"""
)


@pytest.mark.parametrize("name", sorted(TIME_NAMES))
def test_a_name_that_can_only_mean_a_time(name):
    assert is_time_name(name)


@pytest.mark.parametrize("name", sorted(OTHER_NAMES))
def test_a_name_that_may_be_an_amount(name):
    assert not is_time_name(name)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1767225600, "2026-01-01T00:00:00Z"),
        ("1767225600123", "2026-01-01T00:00:00.123Z"),
        (1767225600.5, "2026-01-01T00:00:00.500Z"),
        (20260101, None),
        (0, None),
        (True, None),
        ("2026-01-01", None),
    ],
)
def test_an_epoch_is_written_in_utc(value, text):
    assert epoch_text(value) == text


def test_a_column_of_epochs_needs_both_its_name_and_all_its_values():
    assert are_epochs("created_at", [1767225600, None])
    assert not are_epochs("memory_allocated", [1073741824])
    assert not are_epochs("created_at", [1767225600, 5])
    assert not are_epochs("created_at", [None])


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-01-05", datetime(2026, 1, 5)),
        ("2026년 1월 5일", datetime(2026, 1, 5)),
        ("/Date(1767225600250)/", datetime(2026, 1, 1, 0, 0, 0, 250000, UTC)),
        ("20260105", None),
        ("1767225600", None),
        ("01/02/2026", None),
        ("0000-00-00", None),
    ],
)
def test_a_text_is_a_time_only_where_it_can_be_nothing_else(text, moment):
    assert to_datetime(text) == moment


@pytest.mark.parametrize(
    ("test", "yes", "no"),
    [
        (is_plain_number, ["0", "-12.50"], ["007", "1,200", "1e3", " 1", "1."]),
        (is_numeric_code, ["007", "12e3"], ["0", "0.5", "1.2e3"]),
        (looks_like_number, ["9,50", "(1 200)", "5%", "₩1,000"], ["A1", "1-2", ""]),
        (looks_like_date, ["12/31/2025", "2026-01"], ["1.10", "2026"]),
        (is_id_name, ["id", "orderNo", "주문번호"], ["paid", "url", "name", ""]),
        (is_reference_name, ["id", "html_url", "품목코드"], ["title", "valid"]),
        (looks_like_id, ["PO-0012", "https://example.com/a"], ["word", "12", "room 12a"]),
        (is_opaque, ["3f2b8c1e-9d4a-4f6b-8a7c-1e2d3c4b5a69"], ["PO-0012", "2026-01-05T09:30:00.000Z"]),
    ],
)
def test_each_kind_takes_its_own_and_no_others(test, yes, no):
    assert [text for text in yes + no if test(text)] == yes
