"""A text that a model is shown, with what read_result can read behind it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from shaper.authoring.samples import Sample
from shaper.pipeline.holding import hold
from shaper.pipeline.result import Shaped
from shaper.pipeline.waiting import complete
from shaper.profile.plan import Plan

# Were the label's time the clock's, or a handle random, no prompt would repeat, and no run could resume.
_NOW = datetime(2027, 1, 1, 9, tzinfo=UTC)


@dataclass(frozen=True)
class Shown:
    text: str
    held: Mapping[str, bytes] = field(default_factory=dict)  # by the handle that the text gives
    language: str = "en"


class _Held(dict[str, bytes]):
    """A store that can be looked into."""

    def put(self, key: str, value: bytes, /) -> bool:
        self[key] = value
        return True

    def take(self, key: str, /) -> bytes | None:
        return self.pop(key, None)


def show(sample: Sample, plan: Plan, *, holds: bool) -> tuple[Shown, Shaped]:
    """Shapes a sample as a tool would, with a store if it `holds`, and to the same text in every run."""
    call, store = sample.call(plan, now=_NOW, holds=holds), _Held()
    shaped = sample.shape_in(call, plan)
    text = (complete(hold(shaped, store, plan, call)) if holds else shaped.result).text
    held = {}
    for handle, value in store.items():
        lasting = _lasting(handle, sample)
        text, held[lasting] = text.replace(handle, lasting), value
    return Shown(text, held, plan.profile.language), shaped


def _lasting(handle: str, sample: Sample) -> str:
    """A handle of the same form, whose digits follow from the response."""
    prefix, colon, digits = handle.rpartition(":")
    return prefix + colon + str(int.from_bytes(hashlib.sha256(sample.body).digest()))[-len(digits) :]
