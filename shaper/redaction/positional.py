"""Credentials in positional rows, which only a header gives away. Any header that could name a cell counts."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from shaper.redaction.credentials import NAME_SIGN, is_credential_name
from shaper.redaction.denied import DeniedKeys, Note
from shaper.redaction.forms import searcher
from shaper.redaction.redactor import Redactor, masked_values
from shaper.values.exact_json import parse_json
from shaper.values.plain import dump_json

_NAME_AS_A_VALUE = rf'(?i:{NAME_SIGN})\\*"\s*[,\]}}]'


class _CredentialNames(DeniedKeys):
    def _matches(self, name: str) -> bool:
        return is_credential_name(name)


_NAMES = _CredentialNames(["*"])


def without_credentials(data: Any, json: bytes, named_rows: Iterable[Any], redactor: Redactor) -> Any:
    """The masked data, or `data` itself. `named_rows` are its rows under the names that a profile gives their cells."""
    cells, has_signs = list(named_rows), redactor.may_mask(json)
    if has_signs and searcher(_NAME_AS_A_VALUE)(json):
        _find_cells([data], lambda name, value: cells.append({name: value}))
    masks = dict(masked_values(cells, redactor.data(cells))) if cells else {}
    if not masks and not has_signs:
        return data
    return redactor.data(_replaced(data, masks) if masks else data)


def _find_cells(values: Iterable[Any], note: Note) -> None:
    for each in values:
        value = _opened(each) if type(each) is str and '"' in each else each  # JSON with no text in it has no header
        if type(value) is dict:
            _NAMES.under_its_headers(value, note)
            _find_cells(value.values(), note)
        elif type(value) is list and value:
            if type(value[0]) is list and any(cell in _NAMES for cell in value[0]):
                _NAMES.in_lines(value, note)
            _find_cells(value, note)


def _replaced(value: Any, masks: dict[Any, str]) -> Any:
    if type(value) is dict:
        return {key: _replaced(item, masks) for key, item in value.items()}
    if type(value) is list:
        return [_replaced(item, masks) for item in value]
    if (inner := _opened(value)) is not value:
        return value if (masked := _replaced(inner, masks)) == inner else dump_json(masked)
    return value if type(value) is bool else masks.get(value, value)


def _opened(value: Any) -> Any:
    """The JSON in a string, and any other value as it is."""
    if type(value) is str and value[:1] in ("{", "["):
        with suppress(ValueError, ArithmeticError, RecursionError):
            return parse_json(value)
    return value
