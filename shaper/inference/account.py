"""The one account of what a text does not show: every such field is named, or lies under a name."""

from collections import defaultdict

from shaper.inference.fields import Field
from shaper.inference.size import tokens_in

Keys = tuple[str, ...]


def unshown(hidden: list[Field], shown: list[Field], room: float) -> dict[str, list[Field]]:
    """Names that cover the hidden fields, each with the fields under it.

    A thing of which nothing is shown is named once. The other fields of a thing that is partly shown are named one by
    one while `room` tokens last, and then together, as `owner.*`.
    """
    partly_shown = {field.place.keys[:depth] for field in shown for depth in range(1, len(field.place.keys) + 1)}
    by_top: dict[Keys, dict[str, list[Field]]] = defaultdict(lambda: defaultdict(list))
    for field in hidden:
        keys = field.place.keys
        depth = next((depth for depth in range(1, len(keys)) if keys[:depth] not in partly_shown), None)
        by_top[keys[:1]][".".join(keys[:depth]) if depth else field.name].append(field)
    costs = {top: tokens_in(", ".join(names)) + 1 for top, names in by_top.items()}
    spent = sum(costs.values())
    for top in sorted(costs, key=lambda top: -costs[top]):
        are_trimmings = all(field.place.is_trimming for fields in by_top[top].values() for field in fields)
        if (spent > room or are_trimmings) and len(by_top[top]) > 1:
            by_top[top] = {f"{'.'.join(top)}.*": [field for fields in by_top[top].values() for field in fields]}
            spent -= costs[top] - tokens_in(", ".join(by_top[top])) - 1
    return {name: fields for names in by_top.values() for name, fields in names.items()}
