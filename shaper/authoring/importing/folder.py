"""The folder that an import writes to, and its record of what earlier imports wrote there."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from shaper.authoring.importing import BASE, AnyOperation, ImportRefused, Operation
from shaper.authoring.importing.changes import Contract
from shaper.authoring.samples import indented_json
from shaper.profile.files import profile_files
from shaper.values.plain import as_object, distinct

RECORD = ".imported.json"

_VERSION = 2
_VARIABLE = re.compile(r"\{[^{}]*\}")


class RecordedProfile(Struct, omit_defaults=True):
    operation: str  # its title; empty for the base
    read: bool = False  # the user has named it as one
    contract: Contract | None = None  # as the document last gave it, but for changes that an edited file has missed


class ImportRecord(Struct, omit_defaults=True):
    """Version 1 had only `api` and `files`."""

    version: int = 1
    api: str | None = None
    prefix: str = ""  # of the variables
    files: dict[str, str] = {}  # a digest of each file as it was drafted. One that is gone was deleted by its user.
    writing: dict[str, str] = {}  # the digests of files that an import was about to write when it was stopped
    profiles: dict[str, RecordedProfile] = {}  # by name. A name is never given to another operation.
    others: list[str] = []  # the titles of the operations that were not imported


class ImportFolder:
    """Nothing on disk changes before `save`. Raises ImportRefused for a record that cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path, self.record = path, _read_record(path / RECORD)
        self._to_write: dict[str, bytes] = {}
        finished = {name: digest for name, digest in self.record.writing.items() if self._digest_of(name) == digest}
        self.record.files |= finished
        self.record.writing = {}
        self.record.profiles = {
            name: each for name, each in self.record.profiles.items() if f"{name}.toml" in self.record.files
        }

    def has(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self.path, name))

    def is_deleted(self, name: str) -> bool:
        return name in self.record.files and not self.has(name)

    def is_edited(self, name: str) -> bool:
        """Whether a file is there that no import wrote, or that has changed since."""
        return self.has(name) and self._digest_of(name) != self.record.files.get(name, "")

    def was_drafted_as(self, name: str, content: str) -> bool:
        return self.record.files.get(name) == _digest(content.encode())

    def keys_of(self, name: str) -> dict[str, Any]:
        """A profile's own keys, or none if it cannot be read, which loading it then reports."""
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(self._text_of(name))
        return {}

    def write(self, name: str, content: str) -> None:
        self._to_write[name] = content.encode()

    def keep(self, name: str, content: str) -> None:
        """Leaves an edited or deleted file as it is, and notes what it would have been."""
        self.record.files[name] = _digest(content.encode())

    def save(self, profiles: Mapping[str, RecordedProfile]) -> None:
        """Writes the files between two records, so that wherever it is stopped, the next import knows its own."""
        record = self.record
        record.version = _VERSION
        digests = {name: _digest(data) for name, data in self._to_write.items()}
        if digests:
            self._save_record(
                msgspec.structs.replace(record, writing=digests, profiles={**profiles, **record.profiles})
            )
        for name, data in self._to_write.items():
            _replace_file(self.path / name, data)
        record.files |= digests
        record.profiles |= profiles
        self._save_record(record)

    def named(self, operations: Sequence[AnyOperation]) -> list[AnyOperation]:
        """The operations, each under the name that it has here, or else one that nothing has had.

        All are named at once, so that a name does not depend on which of them are imported.
        """
        profiles = self.record.profiles
        names = _match({name: each.operation for name, each in profiles.items() if name != BASE}, operations)
        names |= self._adopt(operations, names)
        taken = [*{file.stem.lower() for file in profile_files(self.path)} | profiles.keys()]
        new = iter(distinct([*taken, *(each.name for each in operations if each.title not in names)])[len(taken) :])
        return [replace(each, name=names.get(each.title) or next(new)) for each in operations]

    def _adopt(self, operations: Sequence[Operation], named: Mapping[str, str]) -> dict[str, str]:
        """Enters the profiles whose operations the record does not give: all of them, if it is of version 1 or lost."""
        files, profiles = self.record.files, self.record.profiles
        free = [each for each in operations if each.title not in named]
        usual = dict(zip(distinct(each.name for each in operations), operations, strict=True))
        written = [name.removesuffix(".toml") for name in files if name.endswith(".toml")]
        there = [file.stem for file in profile_files(self.path) if file.stem in usual]
        unknown = [name for name in dict.fromkeys(written + there) if name not in profiles and name != BASE]
        titles = {name: title for name in unknown if (title := self._title_in(f"{name}.toml"))}
        found = _match(titles, free)
        for name in unknown:  # a file that is gone is known only by its name
            if name not in titles and name in usual and usual[name].title not in named:
                found.setdefault(usual[name].title, name)
        profiles |= {name: RecordedProfile(titles.get(name, name)) for name in unknown if name in written}
        profiles |= {name: RecordedProfile(title) for title, name in found.items()}
        files |= {f"{name}.toml": "" for name in found.values() if name not in written}
        return found

    def _title_in(self, name: str) -> str | None:
        """The comment that an import puts first, or else the profile's method and URL."""
        if heading := re.search(r"^# ([A-Z]+ /.*?)\s*$", self._text_of(name), re.MULTILINE):
            return heading[1]
        request = as_object(self.keys_of(name).get("request"))
        return f"{str(request.get('method', 'get')).upper()} {request['url']}" if "url" in request else None

    def _text_of(self, name: str) -> str:
        file = self.path / name
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""

    def _digest_of(self, name: str) -> str | None:
        file = self.path / name
        return _digest(file.read_bytes()) if file.is_file() and not file.is_symlink() else None

    def _save_record(self, record: ImportRecord) -> None:
        keys = msgspec.to_builtins(record)
        keys |= {key: dict(sorted(keys[key].items())) for key in ("files", "profiles") if key in keys}
        _replace_file(self.path / RECORD, f"{indented_json(keys, indent=1)}\n".encode())


def _match(titles: Mapping[str, str], operations: Sequence[Operation]) -> dict[str, str]:
    """For each operation that one of the names has, that name. An endpoint outlives the names of its variables."""
    names = {title: name for name, title in titles.items()}
    found = {each.title: names.pop(each.title) for each in operations if each.title in names}
    names = {_VARIABLE.sub("{}", title): name for title, name in names.items()}
    for each in operations if names else ():
        if each.title not in found and (name := names.pop(_VARIABLE.sub("{}", each.title), None)):
            found[each.title] = name
    return found


def _read_record(file: Path) -> ImportRecord:
    try:
        keys = json.loads(file.read_bytes()) if file.exists() else {}
        version = as_object(keys).get("version")
        if not isinstance(version, int) or version <= _VERSION:
            return msgspec.convert(keys, ImportRecord)
    except (ValueError, msgspec.ValidationError) as error:
        raise ImportRefused(
            f"{file} is damaged ({error}); restore it. Without it, deleted profiles come back and all others count as "
            "edited"
        ) from None
    raise ImportRefused(f"{file} is from a newer shaper; upgrade this one")


def _replace_file(file: Path, data: bytes) -> None:
    """In one step, so that no file is ever half written."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.tmp")
    draft.unlink(missing_ok=True)
    draft.write_bytes(data)
    draft.replace(file)


def _digest(data: bytes) -> str:
    """The same after a checkout that changes line endings, or an editor that adds a byte-order mark."""
    return hashlib.sha256(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()[:16]
