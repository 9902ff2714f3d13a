"""The folder that an import writes to. A file is replaced only while it is as an import left it."""

import hashlib
import json
from pathlib import Path

from shaper.authoring.openapi.document import ImportRefused
from shaper.profile.files import profile_files
from shaper.values.plain import as_object

RECORD = ".imported.json"


class ImportFolder:
    """`api` names the API. Two APIs cannot share a folder, since one's base would carry the other's credentials."""

    def __init__(self, path: Path, api: str) -> None:
        self.path, self._api = path, api
        self.kept: list[str] = []
        record = self._read_record()
        if record.get("api", api) != api:
            raise ImportRefused(
                f"{path} holds the import of {record['api']!r}; give another folder, "
                f"or change the name in its {RECORD} if this is the same API"
            )
        self._digests = as_object(record.get("files"))

    def _is_edited(self, name: str) -> bool:
        """Whether a file is there that no import wrote, or that has changed since."""
        file = self.path / name
        return file.is_symlink() or (file.exists() and _digest(file.read_bytes()) != self._digests.get(name))

    def write(self, name: str, content: str) -> bool:
        """Returns False, and leaves the file, if it was edited into something else than `content`."""
        file, data = self.path / name, content.encode()
        if self._is_edited(name) and (file.is_symlink() or _digest(file.read_bytes()) != _digest(data)):
            self.kept.append(name)
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        self._digests[name] = _digest(data)
        return True

    def was_written_as(self, name: str, content: str) -> bool:
        return self._digests.get(name) == _digest(content.encode())

    def profiles_written(self) -> set[str]:
        """The names of the profiles that an import wrote and that are still there."""
        return {file.stem for file in profile_files(self.path) if file.name in self._digests}

    def save_record(self) -> None:
        record = {"api": self._api, "files": dict(sorted(self._digests.items()))}
        (self.path / RECORD).write_bytes(f"{json.dumps(record, indent=1)}\n".encode())

    def _read_record(self) -> dict[str, object]:
        file = self.path / RECORD
        try:
            return as_object(json.loads(file.read_bytes())) if file.exists() else {}
        except ValueError:
            raise ImportRefused(
                f"{file} is damaged; delete it, and every file that differs is kept as edited"
            ) from None


def _digest(data: bytes) -> str:
    """The same after a checkout that changes line endings."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]
