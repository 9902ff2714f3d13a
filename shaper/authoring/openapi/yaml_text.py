"""YAML as OpenAPI means it: version 1.2, with JSON's values and text for every key.

PyYAML reads version 1.1, in which the country `NO` is false, `010` is 8 and `12:30` is 750.
"""

import re
from decimal import Decimal
from typing import Any

import yaml

from shaper.authoring.openapi.document import ImportRefused
from shaper.values.plain import MAX_DEPTH

_MAX_VALUES = 10_000_000  # with every alias written out
_QUOTED_CHARS = 60
_TAG = "tag:yaml.org,2002:"
# A number with a leading zero is a code, so it stays text.
_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,99})",
    "float": r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,3})?",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {
        None: [(_TAG + kind, re.compile(rf"(?:{pattern})\Z")) for kind, pattern in _PLAIN_SCALARS.items()]
    }
    yaml_constructors = {
        **{
            _TAG + kind: yaml.CSafeLoader.yaml_constructors[_TAG + kind]
            for kind in ("null", "bool", "int", "seq", "map")
        },
        _TAG + "float": lambda _loader, node: Decimal(node.value),
        None: yaml.CSafeLoader.construct_scalar,
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {self.construct_scalar(key): self.construct_object(value, deep) for key, value in node.value}


def parse_yaml(content: str) -> Any:
    try:
        _check_size(content)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(content.split("\n")[number : number + 1])[:_QUOTED_CHARS]
        raise ImportRefused(f"not valid JSON or YAML: line {number + 1}, {line!r}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, ArithmeticError, KeyError, TypeError) as error:  # as from a wrong !!tag
        raise ImportRefused(f"not valid YAML: {error}") from None


def _check_size(content: str) -> None:
    """Refuses what could not be built: libyaml's stack overflows on deep nesting, and aliases multiply a document."""
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and the count before it
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        elif isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        count += 1
        if len(opened) > MAX_DEPTH:
            raise ImportRefused("the document is nested too deeply")
        if count > _MAX_VALUES:
            raise ImportRefused(f"with its aliases written out, the document has more than {_MAX_VALUES:,} values")
