"""Finding and reading profile files."""

import os
import re
import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from shaper.errors import ProfileError, suggest
from shaper.profile.base import listed
from shaper.profile.request import literal

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the library inside the package; a checkout keeps it at the top level.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent / "profiles"


def search_folders() -> list[Path]:
    named = os.environ.get("SHAPER_PROFILES", "").split(os.pathsep)
    return [*(Path(folder) for folder in named if folder), Path("profiles"), BUNDLED]


def profile_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if file.suffix.lower() == ".toml")


def find(name: str | os.PathLike[str], askers: tuple[Path, ...] = ()) -> Path:
    """The file that a name or path means. A name never means one of the `askers`, which extend it."""
    path, beside = Path(name), [file.parent for file in askers[-1:]]
    if not isinstance(name, str) or path.suffix.lower() == ".toml" or len(path.parts) > 1:
        return Path(*beside, path)
    folders = [*beside, *search_folders()]
    found = [file for folder in folders if (file := folder / f"{name}.toml").is_file()]
    if found:
        return next((file for file in found if file.resolve() not in askers), found[0])
    known = sorted({file.stem for folder in folders for file in profile_files(folder)})
    raise ProfileError(f"no profile named {name!r}{suggest(name, known)}")


# A folder's profiles each read their base. Nothing changes a table in place, so they can share its parse.
_parsed = lru_cache(maxsize=8)(tomllib.loads)


class Inherited(NamedTuple):
    keys: dict[str, Any]
    ancestors: tuple[Path, ...]  # the files that it extends, at any remove


def read_file(file: Path, seen: tuple[Path, ...] = ()) -> Inherited:
    """The keys of a profile file, with those of the profile that it extends."""
    if (resolved := file.resolve()) in seen:
        raise ProfileError(f"{file}: extends: the profiles extend each other in a circle")
    try:
        text = file.read_text(encoding="utf-8-sig")
        keys = {"name": file.stem, **_parsed(text)}
    except UnicodeDecodeError:
        raise ProfileError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ProfileError(f"{file}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ProfileError(f"{file}: {error}{_likely_cause(text, error)}") from None
    if isinstance(tls := keys.get("tls"), dict):
        keys["tls"] = tls | {key: _beside(resolved, tls[key]) for key in ("ca", "cert", "key") if key in tls}
    return inherit(keys, file, (*seen, resolved))


def inherit(keys: dict[str, Any], file: Path | None = None, seen: tuple[Path, ...] = ()) -> Inherited:
    """`keys` laid over those of the profile that they extend."""
    if (parent := keys.get("extends")) is None:
        return Inherited(_without(keys, "extends"), ())
    try:
        if not isinstance(parent, str | os.PathLike):
            raise ProfileError("must be the name or path of one profile")
        base = read_file(base_file := find(parent, seen), seen)
    except ProfileError as error:
        raise ProfileError(f"{file or 'profile'}: extends: {error}") from None
    return Inherited(laid_over(base.keys, keys), (base_file.resolve(), *base.ancestors))


def laid_over(base: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    """The keys of a profile with those of its base. Tables merge, and `false` takes a key out."""
    own = _without(keys, "extends")
    if isinstance(auth := own.get("auth"), dict) and "type" in auth:  # a sign-in of its own, not a change to the base's
        base = _without(base, "auth")
    if auth is False and "auth" not in base:  # no sign-in, whether or not the base has one
        del own["auth"]
    for key in ("deny", "mask"):  # a profile adds to what its base withholds
        if base.get(key) and isinstance(own.get(key), str | list | tuple):
            inherited = listed(base[key])
            own[key] = [*inherited, *(each for each in listed(own[key]) if each not in inherited)]
    return _merge(base, own)


def _without(keys: dict[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key != unwanted}


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Names the character at which the parser stopped, if it is one that pasting brings along."""
    place = re.search(r"line (\d+), column (\d+)", str(error))
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if character == "`":
        return "; remove the Markdown fence"
    if character.isascii():
        return ""
    if character.isalnum():
        return '; a key or text that is not ASCII needs quotes, as in "품번"'
    return f"; retype the {unicodedata.name(character, 'character').lower()} there"


def _beside(file: Path, path: Any) -> Any:
    """A path that a file gives, made to hold from any working folder."""
    is_relative = isinstance(path, str) and path and not path.startswith(("${", "~")) and not os.path.isabs(path)
    return os.path.join(literal(str(file.parent)), path) if is_relative else path


def _merge(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in own.items():
        if value is False and key != "label" and isinstance(base.get(key), str | dict | list):
            del merged[key]
        else:
            both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
            merged[key] = _merge(base[key], value) if both_tables else value
    return merged
