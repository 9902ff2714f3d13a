"""The profiles that can be loaded by name, and the schema that they follow."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from shaper.profile.files import search_folders
from shaper.profile.folder import ProfileFile, read_folder
from shaper.profile.model import Profile


class LibraryEntry(NamedTuple):
    loaded: ProfileFile
    shadowed_by: Path | None


def library_entries() -> list[LibraryEntry]:
    """In the order that a name is searched for."""
    folders: dict[Path, Path] = {}
    for folder in search_folders():
        folders.setdefault(folder.resolve(), folder)
    first: dict[str, Path] = {}
    return [
        LibraryEntry(each, None if (winner := first.setdefault(each.file.stem, each.file)) == each.file else winner)
        for folder in folders.values()
        for each in read_folder(folder)
    ]


class _ForToml(GenerateJsonSchema):
    """The schema of a file rather than of the model: with no titles, and no nulls, which TOML cannot spell."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if (key, value) != ("default", None)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        return False  # any key may come from the profile that this one extends


def profile_schema() -> dict[str, Any]:
    """The JSON Schema of a profile file, for editors."""
    schema = Profile.model_json_schema(schema_generator=_ForToml)
    for table in (schema, *schema["$defs"].values()):
        table["properties"] = {key: _removable(value) for key, value in table["properties"].items()}
    return {"$schema": _ForToml.schema_dialect, **schema, "description": "How shaper shapes one tool's responses."}


def _removable(schema: dict[str, Any]) -> dict[str, Any]:
    """`false` takes out an inherited text, list or table, or an entry of such a table."""
    if not schema or schema.get("type") in ("boolean", "integer", "number"):
        return schema
    notes = {key: value for key, value in schema.items() if key in ("description", "default")}
    rule = {key: value for key, value in schema.items() if key not in notes}
    if isinstance(entry := rule.get("additionalProperties"), dict):
        rule["additionalProperties"] = _removable(entry)
    return notes | {"anyOf": [*rule.get("anyOf", [rule]), {"const": False}]}
