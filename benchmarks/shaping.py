"""With each response's profile from the manifest: exactness, tokens, and speed against hand-written code."""

import opentelemetry.trace  # noqa: F401, so that telemetry is present, with nothing to export to
import orjson

from benchmarks.common import corpus_argument, hand_written, hand_written_from_bytes, mean, race
from benchmarks.values import exact_share
from shaper import shape, shaped
from shaper.tokens import estimate
from tests.vocabulary import use_exact_counts


def share_of_tokens(result):
    assert result.savings.exact
    return result.savings.after / result.savings.before


def measure(body):
    profile, parsed = body.profile(), orjson.loads(body.raw)
    by_hand, by_hand_from_bytes = hand_written(body.spec), hand_written_from_bytes(body.spec)

    def bare_tool(query="x"):
        return parsed

    tool, denying = shaped(profile)(bare_tool), body.profile(deny=["ssn", "*번호"])
    offering_want = shaped(profile, want=True)(lambda query="x": body.raw)
    hand_bytes, from_bytes, hand_objects, from_objects, decorated, unused_want, unmatched_deny = race(
        lambda: by_hand_from_bytes(body.raw),
        lambda: shape(body.raw, profile),
        lambda: by_hand(parsed),
        lambda: shape(bare_tool(), profile).text,
        tool,
        offering_want,
        lambda: shape(body.raw, denying),
    )
    result = shape(body.raw, profile)
    return {
        "markdown": share_of_tokens(result),
        "tsv": share_of_tokens(shape(body.raw, body.profile(format="tsv"))),
        "x bytes": hand_bytes / from_bytes,
        "x objects": hand_objects / from_objects,
        "decorator": decorated / from_objects,
        "x want": hand_bytes / unused_want,
        "x deny": hand_bytes / unmatched_deny,
    }


def estimate_error(body):
    result = shape(body.raw, body.profile())
    raw = orjson.dumps(orjson.loads(body.raw)).decode() if body.kind == "json" else body.raw.decode()
    return max(abs(estimate(raw) / result.savings.before - 1), abs(estimate(result.text) / result.savings.after - 1))


def main():
    bodies = corpus_argument(__doc__)
    use_exact_counts()
    rows = {body.name: measure(body) for body in bodies if body.kind == "json"}
    titles = list(next(iter(rows.values())))
    rows["geometric mean"] = {title: mean(row[title] for row in rows.values()) for title in titles}
    print(f"{'':40}", *(f"{title:>10}" for title in titles))
    for name, row in rows.items():
        print(f"{name:40}", *(f"{value:10.3f}" for value in row.values()))
    print("\nmarkdown, tsv: share of the o200k_base tokens of minified JSON. x: times the hand-written speed.")
    print("decorator: a decorated call's time over that of the same call and shape().")
    print("x want: from bytes, by a decorated tool whose want is not given. x deny: with a deny that matches nothing.")
    print(
        "Slowest body:", *(f"{min(row[key] for row in rows.values()):.2f} {key};" for key in ("x bytes", "x objects"))
    )
    exact = {body.name: exact_share(body, shape(body.raw, body.profile()).text) for body in bodies}
    print(f"Values exact, or clipped with a mark: {sum(exact.values()) / len(exact):.2%} in {len(exact)} bodies")
    print(*(f"  {name}: {share:.1%}\n" for name, share in exact.items() if share < 1), end="")
    print(f"Worst error of the token estimate: {max(map(estimate_error, bodies)):.1%}")


if __name__ == "__main__":
    main()
