"""The manual's code blocks, for the tests that run them."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language, heading=None):
    """The blocks of one language in a page, or in what follows one of its headings."""
    text = (DOCS / page).read_text(encoding="utf-8")
    text = text.split(f"\n## {heading}\n")[1] if heading else text
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
