"""The one account of what a text does not show: every such field is named, or lies under a name."""

from collections import defaultdict

from shaper.inference.fields import Field
from shaper.tokens import rough_count

Keys = tuple[str, ...]
MOST_NAMES = 300  # in one line; the others are counted
_FEW = 2


def unshown(hidden: list[Field], shown: list[Field], room: float) -> dict[str, list[Field]]:
    """Names that cover the hidden fields, each with the fields under it.

    A thing of which nothing is shown is named once. The other fields of a thing that is partly shown are named one by
    one while `room` tokens last, and then together, as `owner.*`. What accompanies many values alike is `*.source`.
    """
    partly_shown = {field.place.keys[:depth] for field in shown for depth in range(1, len(field.place.keys) + 1)}
    trimmed = {field.place.keys[:1] for field in hidden if field.place.is_trimming}
    by_top: dict[Keys, dict[str, list[Field]]] = defaultdict(lambda: defaultdict(list))
    for field in hidden:
        keys = field.place.keys
        depth = next((depth for depth in range(1, len(keys) + 1) if keys[:depth] not in partly_shown), len(keys))
        if field.place.is_trimming and depth > 1 and len(trimmed) > _FEW:
            by_top["*",][f"*.{keys[depth - 1]}"].append(field)
        else:
            by_top[keys[:1]][".".join(keys[:depth]) if depth < len(keys) else field.name].append(field)
    costs = {top: rough_count(", ".join(names)) + 1 for top, names in by_top.items()}
    spent = sum(costs.values())
    for top in sorted(costs, key=lambda top: -costs[top]):
        if spent > room and len(by_top[top]) > 1 and top != ("*",):
            by_top[top] = {f"{'.'.join(top)}.*": [field for fields in by_top[top].values() for field in fields]}
            spent -= costs[top] - rough_count(", ".join(by_top[top])) - 1
    return {
        fields[0].name if len(fields) == 1 and "*" not in name else name: fields
        for names in by_top.values()
        for name, fields in names.items()
    }
