"""With no profile: are the rows, total and cursor right, how many wanted fields are shown, and at what cost?"""

import jmespath

from benchmarks.common import corpus_argument, mean
from shaper import Profile, shape
from shaper.authoring.samples import Sample
from shaper.paths.path import compile_path
from shaper.profile.plan import plan_for
from tests.vocabulary import use_exact_counts


def keys_of(path, page):
    """A path's keys. A position in a row that is an array becomes its column's name, where rows have names."""
    (trail, *_) = compile_path(path).heads or [()]
    if trail and isinstance(trail[0], int) and isinstance(first := page.rows[:1][0], dict):
        return (list(first)[trail[0]],)
    return tuple(step for step in trail if isinstance(step, str)) or trail


def is_wrong_about_paging(body, page):
    """Saying nothing is not wrong. Stating another total, or a cursor or an end that the source does not, is."""
    total, onward = (body.spec[key] and jmespath.search(body.spec[key], body.data()) for key in ("total", "next"))
    wrong_total = page.total is not None and (total is None or int(total) != page.total)
    wrong_end = page.has_more is not None and page.has_more != bool(onward)
    return wrong_total or wrong_end or (isinstance(onward, str) and page.cursor not in (None, onward))


def missed_fields(body):
    """The manifest's fields that the text does not show, by their own path."""
    page = Sample(body.path, body.raw).shape(plan_for(None)).page
    result = shape(body.raw, Profile(input=body.kind))
    if result.status != "ok" or result.received != body.spec["n_rows"]:
        return body.spec["fields"]
    found = {keys_of(path, page) for path in result.fields.values()}
    return [path for path in body.spec["fields"] if keys_of(path, page) not in found]


def main():
    bodies = corpus_argument(__doc__)
    use_exact_counts()
    right = wrong_paging = shown = wanted = 0
    shares = {}
    for body in bodies:
        page = Sample(body.path, body.raw).shape(plan_for(None)).page
        result = shape(body.raw, Profile(input=body.kind))
        missed = missed_fields(body)
        is_right = len(missed) < len(body.spec["fields"])
        is_wrong = result.status == "ok" and is_wrong_about_paging(body, page.position)
        right, wrong_paging = right + is_right, wrong_paging + is_wrong
        wanted, shown = wanted + len(body.spec["fields"]), shown + len(body.spec["fields"]) - len(missed)
        shares[body.name] = result.savings.after / result.savings.before
        notes = ["WRONG ROWS"] * (not is_right) + ["WRONG PAGING"] * is_wrong + [f"no {path}" for path in missed]
        print(f"{body.name:40} {shares[body.name]:6.3f}  {'; '.join(notes)}")
    print(f"\nRight rows: {right} of {len(bodies)} bodies. Wrong total or cursor: {wrong_paging}.")
    print(f"Fields of the manifest shown, by their own path: {shown} of {wanted} ({shown / wanted:.1%}).")
    json_only = mean(share for name, share in shares.items() if name.endswith(".json"))
    print(f"Share of the tokens, geometric mean: {mean(shares.values()):.3f}; JSON bodies alone: {json_only:.3f}.")


if __name__ == "__main__":
    main()
