"""Editing a host's file, in JSON with comments or in TOML, so that all else in it stays as it was written."""

import json
import os
import re
import shutil
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache, reduce
from itertools import count
from operator import getitem
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomlkit

Keys = tuple[str | int, ...]

_BOM = "\ufeff"
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])", re.DOTALL)
_TOML_STRING_OR_COMMENT = re.compile(
    rf"""("{{3}}(?:\\.|.)*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_STRING}|'[^']*')|#[^\r\n]*""", re.DOTALL
)
_SPACE, _SEPARATORS = re.compile(r"\s*"), re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class ConfigError(ValueError):
    """Why a host's file was left as it is."""


class Edit(NamedTuple):
    """`rename` gives a key the name `value`, and `prepend` puts `value` first in a list."""

    action: Literal["set", "remove", "rename", "prepend"]
    keys: Keys
    value: Any = None


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path, self.is_toml = path, path.suffix.lower() == ".toml"
        try:
            text = path.read_bytes().decode()
            self._bom, self._text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
            self.data = self._parsed(self._text)
        except UnicodeDecodeError:
            raise ConfigError(f"{path}: not UTF-8, which hosts need. Save it as that.") from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{path}: not valid {'TOML' if self.is_toml else 'JSON'}: {error}") from None

    def save(self, edits: Mapping[Keys, Sequence[Edit]]) -> Path:
        """Makes each table's edits, all at once or not at all. Returns the path of a backup."""
        expected = deepcopy(self.data)
        _edit_tables(expected, edits)
        text = (_edited_toml if self.is_toml else _edited_json)(self._text, edits)
        text = self._with_every_comment(text)
        if not self._means(text, expected):
            raise ConfigError(f"{self.path}: its servers are written in a way that shaper cannot edit safely")
        target = self.path.resolve()  # a link stays a link
        if not os.access(target, os.W_OK):
            raise ConfigError(f"{self.path}: the file is read-only")
        backup = next(each for each in self._backup_paths() if not os.path.lexists(each))
        _write_atomically(backup, self._bom + self._text, like=target)
        _write_atomically(target, self._bom + text, like=target)
        return backup

    def backups(self) -> Iterator[Any]:
        """The data of each earlier version."""
        for path in self._backup_paths():
            try:
                yield self._parsed(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError):
                return

    def _backup_paths(self) -> Iterator[Path]:
        return (self.path.with_name(f"{self.path.name}.shaper-{number}.bak") for number in count(1))

    def _parsed(self, text: str) -> Any:
        if self.is_toml:
            return tomllib.loads(text)
        return json.loads(plain) if (plain := _as_plain_json(text)).strip() else {}

    def _with_every_comment(self, text: str) -> str:
        """A comment whose key has gone stands at the end of the file."""
        pattern = _TOML_STRING_OR_COMMENT if self.is_toml else _STRING_OR_COMMENT
        before, after = (Counter(it[0] for it in pattern.finditer(each) if not it[1]) for each in (self._text, text))
        newline = "\r\n" if "\r\n" in text else "\n"
        lost = list((before - after).elements())
        return newline.join([text.rstrip("\r\n"), *lost, ""]) if lost else text

    def _means(self, text: str, expected: Any) -> bool:
        try:
            return bool(self._parsed(text) == expected)
        except ValueError:
            return False


def _write_atomically(path: Path, text: str, *, like: Path) -> None:
    # The file may hold credentials, so its copy is private until it has the file's own permissions.
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
        shutil.copymode(like, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _edit_tables(data: Any, edits: Mapping[Keys, Sequence[Edit]]) -> None:
    """Works on plain data and on tomlkit's alike."""
    for table, each in edits.items():
        for action, keys, value in each:
            holder, key = reduce(getitem, (*table, *keys[:-1]), data), keys[-1]
            if action == "set":
                holder[key] = deepcopy(value)
            elif action == "remove":
                del holder[key]
            elif action == "rename":
                holder[value] = holder.pop(key)
            else:
                holder[key].insert(0, value)


def _edited_toml(text: str, edits: Mapping[Keys, Sequence[Edit]]) -> str:
    document = tomlkit.parse(text)
    _edit_tables(document, edits)
    edited = document.as_string()
    is_from_windows = text.count("\r\n") == text.count("\n") > 0
    return re.sub(r"\r?\n", "\r\n", edited) if is_from_windows else edited


# No well-kept library edits JSON with comments. So comments are blanked, which moves nothing, the standard parser
# finds where each value lies, and the original text is spliced there.


class _JsonMember(NamedTuple):
    """An item of a list, or a key with its value."""

    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _as_plain_json(text: str) -> str:
    return _blanked(_STRING_OR_LAST_COMMA, _blanked(_STRING_OR_COMMENT, text))


def _after(pattern: re.Pattern[str], text: str, place: int) -> int:
    found = pattern.match(text, place)
    return found.end() if found else place


class _JsonText:
    def __init__(self, text: str) -> None:
        self._text, self._plain = text, _as_plain_json(text)
        self._members = cache(self._read_members)

    def find(self, keys: Keys) -> _JsonMember:
        member = _JsonMember(0, _after(_SPACE, self._plain, 0), len(self._text))
        for key in keys:
            member = self._members(member.value_start)[key]
        return member

    def edited(self, edit: Edit) -> str:
        text, written = self._text, json.dumps(edit.value, ensure_ascii=False)
        if edit.action == "prepend":
            opening = self.find(edit.keys).value_start
            place = _after(_SPACE, text, opening + 1)
            if not self._members(opening):
                return text[: opening + 1] + written + text[opening + 1 :]
            return f"{text[:place]}{written},{self._gap_before(place)}{text[place:]}"
        opening = self.find(edit.keys[:-1]).value_start
        members, key = self._members(opening), edit.keys[-1]
        if key not in members:
            last = max(members.values(), default=None)
            place, gap = (last.end, "," + self._gap_before(last.start)) if last else (opening + 1, "")
            return f"{text[:place]}{gap}{json.dumps(key, ensure_ascii=False)}: {written}{text[place:]}"
        member = members[key]
        if edit.action == "remove":
            return self._without(member, is_first=member.start == _after(_SPACE, self._plain, opening + 1))
        start = member.start if edit.action == "rename" else member.value_start
        return text[:start] + written + text[_DECODER.raw_decode(self._plain, start)[1] :]

    def _without(self, member: _JsonMember, *, is_first: bool) -> str:
        """One comma goes with it, and the space beside that comma unless a comment stands there."""
        text, commas = self._text, _blanked(_STRING_OR_COMMENT, self._text)
        if not is_first:
            comma = commas.rindex(",", 0, member.start)
            between = text[comma + 1 : member.start]
            return text[:comma] + (between if between.strip() else "") + text[member.end :]
        comma = _after(_SPACE, commas, member.end)
        if commas[comma] != ",":
            return text[: member.start] + text[member.end :]
        return text[: member.start] + text[member.end : comma] + text[_after(_SPACE, text, comma + 1) :]

    def _gap_before(self, place: int) -> str:
        """The line break and indent before a place, or else a space."""
        found = re.search(r"\r?\n[ \t]*\Z", self._text[:place])
        return found[0] if found else " "

    def _read_members(self, opening: int) -> dict[str | int, _JsonMember]:
        plain = self._plain
        members: dict[str | int, _JsonMember] = {}
        end = opening + 1
        while plain[start := _after(_SEPARATORS, plain, end)] not in "]}":
            key, value_start = len(members), start
            if plain[opening] == "{":
                key, end = _DECODER.raw_decode(plain, start)
                value_start = _after(_SEPARATORS, plain, end)
            end = _DECODER.raw_decode(plain, value_start)[1]
            members[key] = _JsonMember(start, value_start, end)
        return members


def _edited_json(text: str, edits: Mapping[Keys, Sequence[Edit]]) -> str:
    whole, pieces, done = _JsonText(text), [], 0
    for member, table in sorted((whole.find(table), table) for table in edits):
        piece = text[member.value_start : member.end]
        for edit in edits[table]:
            piece = _JsonText(piece).edited(edit)
        pieces += [text[done : member.value_start], piece]
        done = member.end
    return "".join([*pieces, text[done:]])
