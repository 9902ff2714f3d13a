"""Inputs and the exact text that each gives, one TOML table a case.

After a change of wording that is meant, `python -m tests.pinned` rewrites the texts. Read the difference.
"""

import tomllib
from pathlib import Path

from shaper import Profile, shape
from tests.reading import NOW

FOLDER = Path(__file__).parent
FILES = sorted(FOLDER.glob("*.toml"))


def cases_in(file):
    return tomllib.loads(file.read_text(encoding="utf-8"))


def text_of(case):
    """`body` is the response itself, and `file` names one in `bodies`."""
    body = (FOLDER / "bodies" / case["file"]).read_bytes() if "file" in case else case["body"].encode()
    given = {key: case[key] for key in ("args", "status", "headers") if key in case}
    return shape(body, Profile(**case.get("profile", {})), now=NOW, **given).text
