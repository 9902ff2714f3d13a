"""What reaches the model as it came: small results, files that it may edit, and a framework's images and the like."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from shaper.decoding.embedded import json_in
from shaper.failures.exceptions import is_framework_result
from shaper.pipeline.result import Shaped
from shaper.profile.plan import HOST_TOKENS
from shaper.render.images import has_image
from shaper.tokens import estimate
from shaper.values.names import names, words_of

SMALL = 600
"""Characters. Below this, a label would eat most of the saving."""
LONG_TEXT = 16_000
"""Characters. Text up to this long is cheaper to read whole than to ask for again."""

_WORTHWHILE = 0.8
_WIDE_MARGIN = 10
_READING = names("read cat open view get show load fetch download")
_VERBATIM = names("read cat open view content contents source line lines edit write replace")
_FILE = names("file filename filepath blob")
_JSON_FILE = re.compile(r"\w\.(?:\w*json[5cl]?|ipynb|har|lock|tfstate|webmanifest)\b(?!\()", re.IGNORECASE)
_PRINTS_A_FILE = re.compile(
    r"(?:^|[;&\n]) *+(?:sudo )?(?:(?:(?:hg|svn) )?cat |(?:bat|nl|head|less|more|sed|type|Get-Content) "
    r"|tail (?![^;&\n]{0,200}\b(?:sys)?logs?\b)"  # nobody edits a log
    r"|git [^;&|\n]{0,200}?\b(?:cat-file |show [^;&|\n=]{0,200}:\S))"
)
_SUFFIX = re.compile(r"\.\w{1,12}$")
_TABLE_FILE = re.compile(r"\.(?:xls\w?|ods|[ct]sv|parquet|arrow|feather|\w*db|sqlite3?)$", re.IGNORECASE)
# Files that are not JSON themselves, so that JSON in reply cannot be their bytes.
_SOURCE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|java|kt|scala|go|rs|[ch](?:pp)?|cc|cs|rb|php|swift|dart|sh|sql|vue)$"
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_MOST_QUOTED = 1 / 3
_OPENS_DATA = re.compile(r"\s*[\[{]")
_DIFF = re.compile(r"^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@", re.MULTILINE)


def is_too_large_for_a_host(text: str) -> bool:
    return len(text) > HOST_TOKENS // 2 and estimate(text) > HOST_TOKENS


def is_file_content(tool: str, arguments: Mapping[str, Any], text: str) -> bool:
    """Whether a model may mean to edit or quote this text. A JSON file looks like any data: only the call can tell."""
    words, is_data = set(words_of(tool)), bool(_OPENS_DATA.match(text))
    given = _texts_of(arguments)
    words |= {value for name, value in given if name == "command"}  # an editor's one tool has "view" among them
    if is_data and any(_TABLE_FILE.search(value) for _, value in given):
        return False  # rows that were read from a workbook or a database, not its bytes
    if words & _READING and words & _FILE:
        return True
    if files := [value for name, value in given if _names_a_file(name, value)]:
        return not (is_data and words.isdisjoint(_VERBATIM) and _is_about_source_files(files, text))
    # A bare path may be an API's, as in /orders/7, so it counts only where no data came.
    reads_a_path = bool(words & _READING) and any(name == "path" for name, _ in given)
    return not is_data and (reads_a_path or bool(_DIFF.search(text)))


def _is_about_source_files(files: list[str], data: str) -> bool:
    """Whether data only describes the files, as their symbols or a linter's findings do, and quotes little of them."""
    quoted = sum(len(text) for text in _JSON_STRING.findall(data) if "\\n" in text)
    return all(map(_SOURCE_FILE.search, files)) and quoted < _MOST_QUOTED * len(data) and json_in(data) is not None


def is_for_a_file(arguments: Mapping[str, Any]) -> bool:
    return any(_names_a_file(*each) for each in _texts_of(arguments))


def _texts_of(arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The arguments' texts, each with the last word of its name."""
    texts = []
    for name, value in arguments.items():
        word = "".join(words_of(name)[-1:])
        word, values = (word.removesuffix("s"), value) if isinstance(value, list) else (word, [value])
        texts += [(word, each) for each in values if isinstance(each, str) and each]
    return texts


def _names_a_file(name: str, value: str) -> bool:
    if name in _FILE or value.startswith("file://") or (name == "path" and _SUFFIX.search(value)):
        return True
    return bool(_JSON_FILE.search(value) or (name in ("command", "cmd") and _PRINTS_A_FILE.search(value)))


def is_cheaper(text: str, sent: str) -> bool:
    """Whether a text has fewer tokens than what was sent, which its length alone tells only by a wide margin."""
    return len(text) * _WIDE_MARGIN < len(sent) or estimate(text) < estimate(sent)


def is_worthwhile(shaped: Shaped, sent: str) -> bool:
    """Whether the shaped text should take the place of what was sent."""
    result = shaped.result
    if result.status != "ok":
        return False
    is_much_shorter = len(result.text) <= len(sent) * _WORTHWHILE
    return is_much_shorter or has_image(sent) or (result.cut and is_too_large_for_a_host(sent))


# Each type of block that MCP, LangChain, OpenAI or Anthropic defines, and the keys of which it needs one.
_CONTENTS = names("base64 data file file_data file_id file_url image_url source source_type url")
_PAYLOADS = dict.fromkeys(("image", "image_url", "audio", "video", "file", "document"), _CONTENTS) | {
    "text": names("text"),
    "search_result": names("content"),
    "tool_reference": names("tool_name"),
}
_DETAILS = names("type id annotations cache_control citations context detail extras filename index mime_type mimeType")
_CITED = names("title source")  # Anthropic's blocks that can be cited have these


class Output(NamedTuple):
    """What a tool returned, with the data apart from the media, which are for the framework to send."""

    data: list[Any]
    """The items that are for reading. A text block is given as its text."""
    media: list[Any]

    @property
    def response(self) -> Any:
        return self.data[0] if len(self.data) == 1 else self.data

    def with_text(self, text: Any) -> Any:
        """What the tool returns once its data has become `text`."""
        if not self.media or not isinstance(text, str):
            return text
        takes_blocks = any(type(item) is dict or type(item).__module__.startswith("agents.") for item in self.media)
        return [{"type": "text", "text": text} if takes_blocks else text, *self.media]


def is_block(value: Any) -> bool:
    """Whether a dict is a content block. A row may have such a `type` too, but it has keys of its own."""
    kind = value.get("type") if type(value) is dict else None
    if type(kind) is not str or kind not in _PAYLOADS:
        return False
    payload, is_cited = _PAYLOADS[kind], kind == "search_result" or isinstance(value.get("source"), dict)
    if payload.isdisjoint(value) or not value.keys() <= payload | _DETAILS | (_CITED if is_cited else set()):
        return False
    return str(value.get("id", "lc_")).startswith("lc_")  # only LangChain gives its blocks ids


def split_output(value: Any) -> Output:
    if type(value) in (str, bytes) or (type(value) is dict and "type" not in value):
        return Output([value], [])
    items = value if type(value) in (list, tuple) else (value,)
    # Content stands at an end or after one caption, so a long list of rows need not be searched.
    if not items or not any(map(_is_content, (*items[:2], items[-1]))):
        return Output([value], [])
    data: list[Any] = []
    media: list[Any] = []
    for item in items:
        if (text := _text_of(item)) is not None:
            data.append(text)
        else:
            (media if _is_content(item) else data).append(item)
    if any(type(item) is dict for item in media) and any(type(item) is dict for item in data):
        return Output([value], [])  # rows, of which some look like blocks
    return Output(data, media)


def _is_content(value: Any) -> bool:
    return is_block(value) if type(value) is dict else type(value) is not str and is_framework_result(value)


def _text_of(item: Any) -> Any:
    if is_block(item):
        return item.get("text")
    return getattr(item, "text", None) if type(item).__name__ in ("TextContent", "ToolOutputText") else None
