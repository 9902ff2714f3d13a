"""What the tables of a profile share: strict keys, types that check themselves, and their JSON Schema."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from shaper.errors import suggest
from shaper.paths.path import compile_path
from shaper.values.charset_labels import codec_for
from shaper.wording.words import Template


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, keys: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in keys if isinstance(keys, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}{suggest(str(key), known)}")
        return keys


def _charset(label: str) -> str:
    try:
        codec_for(label)
    except LookupError:
        raise ValueError(f"unknown charset {label!r}{suggest(label, ['utf-8', 'utf-16', 'euc-kr', 'cp949'])}") from None
    return label


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _code(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, int) else value


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
OneOrMany = BeforeValidator(listed, json_schema_input_type=str | int | list[str | int])
PathText = Annotated[str, AfterValidator(lambda text: compile_path(text).text)]
TemplateText = Annotated[str, AfterValidator(lambda text: Template(text).text)]
Charset = Annotated[str, AfterValidator(_charset)]
Code = Annotated[str, BeforeValidator(_code)]
