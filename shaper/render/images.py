"""An image or other file in base64 is named, since its characters cost thousands of tokens and tell a model nothing."""

import re
from typing import Any

from shaper.redaction.forms import has_signs
from shaper.values.patterns import pattern
from shaper.wording.words import Words

# How each kind of file begins. Other base64 may be a cursor, or a text that a model can decode.
_OPENINGS = {
    "iVBORw0KGg": "image/png",
    r"/9j\\?/": "image/jpeg",
    "R0lGOD": "image/gif",
    "UklGR": "RIFF",
    "SUkqA": "image/tiff",
    "TU0AK": "image/tiff",
    "AAAADGpQICAN": "image/jp2",
    "AAABAA[EIMQUYc]A": "image/x-icon",
    "Qk[0-3]...AAAAAA": "image/bmp",
    # These three open with the length of their first box.
    "AAAA.GZ0eXBhdml": "image/avif",
    "AAAA.GZ0eXB(?:oZW|taWY)": "image/heic",
    "AAAA.GZ0eX": "video/mp4",
    "SUQz[AB]": "audio/mpeg",
    "T2dnUw": "audio/ogg",
    "d09G[RM]": "font/woff",
    "UEsDB": "application/zip",
    "JVBERi0": "application/pdf",
}
_OPENING = "|".join(_OPENINGS)
# JSON that is quoted in a text may escape the signs of base64.
_DIGIT, _PAD = r"(?:[A-Za-z0-9+/_-]|\\/|\\u002[BFbf])", r"(?:=|\\u003[Dd])"
_RUN = rf"(?={_DIGIT}{{48}})(?:[A-Za-z0-9+/_-]++|{_DIGIT})++"
_WRAP = r"(?:\r?\n|(?:\\r)?\\n)[ \t]*+"
IMAGE_SIGN = rf"(?:{_OPENING}|;base64,)[A-Za-z0-9+/\\_-]{{32}}"
_IMAGE = pattern(
    rf"(?:data:(?P<type>[\w.+/\\-]{{1,80}}+)(?:;[\w-]{{1,20}}+=[\w.-]{{1,80}}+){{0,3}};base64,"
    rf"|(?:(?<![A-Za-z0-9+/])|(?<=\\n))(?=\\?(?P<opening>{_OPENING})))"
    # It may be wrapped, and then its last line is short. Only padding tells that line from a word after it.
    rf"{_RUN}(?:{_WRAP}{_RUN})*+"
    rf"(?:{_PAD}{{1,2}}|{_WRAP}(?:{_DIGIT}{{4}})*+{_DIGIT}{{2}}(?:{_DIGIT}|{_PAD}){_PAD}(?!\w))?"
)


def has_image(text: str | bytes) -> bool:
    return has_signs(text, IMAGE_SIGN)


def is_image(value: Any) -> bool:
    return type(value) is str and _IMAGE.fullmatch(value.strip()) is not None


def without_images(value: Any, words: Words, *, keeps_lines: bool = False) -> Any:
    """Plain data with a name in place of each image. With `keeps_lines`, the lines after one keep their numbers."""

    def name(image: re.Match[str]) -> str:
        known = (kind for opening, kind in _OPENINGS.items() if re.match(opening, image["opening"]))
        kind = (image["type"] or next(known)).replace("\\", "")
        return words("image", type=kind, count=len(image[0])) + "\n" * (keeps_lines and image[0].count("\n"))

    if isinstance(value, dict):
        return {key: without_images(item, words) for key, item in value.items()}
    if isinstance(value, list):
        return [without_images(item, words) for item in value]
    return _IMAGE.sub(name, value) if type(value) is str and has_image(value) else value


def names_an_image(text: str, words: Words) -> bool:
    return words("image", type="\0", count=0).partition("\0")[0] in text
