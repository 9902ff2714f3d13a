"""The text that a sample is expected to give, saved beside it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from shaper.authoring.check.finding import Finding
from shaper.authoring.samples import samples_of

# The time in every expected text's label.
NOW = datetime(2027, 1, 2, 9, 30, tzinfo=UTC)
_DIFF_LINES = 30


def expected_file(sample: Path, profile_file: Path) -> Path:
    """A sample from elsewhere may serve several profiles, so its text is named for the profile too."""
    is_own = any(map(sample.samefile, samples_of(profile_file)))
    return sample.with_name(f"{sample.name}.txt" if is_own else f"{sample.name}.{profile_file.stem}.txt")


def compare(text: str, file: Path, *, update: bool) -> Iterator[Finding]:
    # Bytes that are not UTF-8 become U+FFFD, which no longer compares equal and shows in the difference.
    saved = _lines(file.read_text(encoding="utf-8-sig", errors="replace")) if file.exists() else None
    if saved == _lines(text):
        return
    if update:
        file.write_text(text + "\n", encoding="utf-8", newline="\n")
        yield Finding(file.name, "written", "note")
    elif saved is None:
        yield Finding(file.name, "there is no expected text yet; --update saves it", "note")
    elif "\ufffd" not in text and any("\ufffd" in line for line in saved):
        yield Finding(file.name, "not UTF-8 text; save it as UTF-8, or rewrite it with --update")
    else:
        diff = unified_diff(saved, _lines(text), "expected", "now", n=1, lineterm="")
        shown = list(islice(diff, _DIFF_LINES))
        rest = [f"and {count} more lines"] if (count := sum(1 for _ in diff)) else []
        yield Finding(file.name, "\n".join(["the text differs; if that is meant, run with --update", *shown, *rest]))


def _lines(text: str) -> list[str]:
    return text.rstrip("\r\n").splitlines()
