"""The names that servers give charsets, as Python's codecs."""

import codecs
import re

# How browsers, Java and databases spell what Python knows under another name. Each is tried on the last one's result.
_SPELLINGS = [
    (r"^(?:x-|cs|cn-)+", ""),
    (r"^(?:windows|win|ms|dos|ibm|cp)[-_]?(\d+)$", r"cp\1"),
    (r"^iso[-_]?8859[-_]?(\d+)(?:-?[ie])?$", r"iso8859-\1"),
    (r"^(?:utf-?8-?(?:mb[34]|bom|sig|n)|al32utf8|unicode[-\d]+utf-?8)$", "utf-8"),
    (r"^(?:windows-?31j|sjis-win)$", "cp932"),
    (r"^(?:ks_?c[-_\d]+|iso-ir-149|ko16mswin949)$", "cp949"),
    (r"^gb[-_]?2312(?:-80)?$", "gb2312"),
    (r"^(?:unicode|ucs-?2|iso-10646-ucs-2)$", "utf-16"),
]
# As in the WHATWG label table: what servers call EUC-KR or Shift_JIS is in practice Microsoft's superset.
_SUPERSETS = {
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "iso8859-1": "cp1252",
    "ascii": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
}


def codec_for(charset: str) -> str:
    """Python's codec for a charset's label. Raises LookupError if there is none."""
    try:
        name = codecs.lookup(charset).name
    except LookupError:
        name = codecs.lookup(_as_python_spells_it(charset.strip().lower())).name
    "".encode(name)  # refuses codecs that are not charsets, such as zlib
    return _SUPERSETS.get(name, name)


def _as_python_spells_it(label: str) -> str:
    for pattern, replacement in _SPELLINGS:
        label = re.sub(pattern, replacement, label)
    return label
