"""With no profile: are the rows, total and cursor right, how many wanted fields are shown, and at what cost?"""

import re
from statistics import fmean

import jmespath

from benchmarks.common import corpus_argument, mean
from shaper import MemoryStore, Profile, shape
from shaper.authoring.samples import Sample
from shaper.profile.plan import plan_for
from tests.vocabulary import use_exact_counts


def keys_in(path):
    """The keys and texts that a path names, or else its indexes."""
    words = [quoted or bare for quoted, bare in re.findall(r"""["']([^"']*)["']|((?!\d)\w+)(?!\(|\w)""", path)]
    return tuple(words or re.findall(r"\d+", path))


def first_text(body):
    """As a server or a proxy gives it, with a handle."""
    return shape(body.raw, Profile(input=body.kind) if body.kind != "json" else None, store=MemoryStore())


def missed_fields(body):
    """The manifest's fields that the text does not show, by their own path."""
    result = first_text(body)
    if result.status != "ok" or result.received != body.spec["n_rows"]:
        return body.spec["fields"]
    found, first = {keys_in(path) for path in result.fields.values()}, page_of(body).rows[0]

    def is_shown(path):
        keys = keys_in(path)
        if path.startswith("[") and isinstance(first, dict):  # a position in a row that has been given its names
            keys = keys_in(f'"{list(first)[int(keys[0])]}"')
        return keys in found

    return [path for path in body.spec["fields"] if not is_shown(path)]


def page_of(body):
    return Sample(body.path, body.raw).shape(plan_for(None)).page


def is_wrong_about_paging(body):
    """Saying nothing is not wrong. Stating another total, or a cursor or an end that the source does not, is."""
    position = page_of(body).position
    total, onward = (body.spec[key] and jmespath.search(body.spec[key], body.data()) for key in ("total", "next"))
    wrong_total = position.total is not None and (total is None or int(total) != position.total)
    wrong_end = position.has_more is not None and position.has_more != bool(onward)
    return wrong_total or wrong_end or (isinstance(onward, str) and position.cursor not in (None, onward))


def main():
    bodies = corpus_argument(__doc__)
    use_exact_counts()
    savings = {body.name: first_text(body).savings for body in bodies}
    missed = {body.name: missed_fields(body) for body in bodies}
    right = [body.name for body in bodies if len(missed[body.name]) < len(body.spec["fields"])]
    wrong_paging = [body.name for body in bodies if is_wrong_about_paging(body)]
    for name, each in savings.items():
        notes = ["OTHER ROWS"] * (name not in right) + ["WRONG PAGING"] * (name in wrong_paging)
        print(
            f"{name:40} {each.after:5} {each.after / each.before:6.3f} ",
            *notes,
            *(f"no {path};" for path in missed[name]),
        )
    wanted = sum(len(body.spec["fields"]) for body in bodies)
    shown = wanted - sum(map(len, missed.values()))
    print(f"\nThe manifest's rows: {len(right)} of {len(bodies)} bodies. Wrong total or cursor: {len(wrong_paging)}.")
    print(f"Fields of the manifest shown, by their own path: {shown} of {wanted} ({shown / wanted:.1%}).")
    print(f"Tokens of a first text, mean: {fmean(each.after for each in savings.values()):,.0f}.")
    print(f"Share of the tokens, geometric mean: {mean(each.after / each.before for each in savings.values()):.3f}.")


if __name__ == "__main__":
    main()
