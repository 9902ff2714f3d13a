"""Counting what shaping saved."""

from shaper.decoding.body import Document, decode_body
from shaper.decoding.limits import MAX_BODY
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.profile.plan import Plan
from shaper.tokens import Savings, get_tokenizer
from shaper.values.plain import dump_json, plain

NO_BASELINE = "nothing"


def count_savings(reply: Reply, plan: Plan, text: str) -> Savings:
    """The tokens of the reply and of `text`. With no response to compare with, no saving is claimed."""
    before, form = _baseline(reply, plan) or (text, NO_BASELINE)
    return get_tokenizer(plan.profile.tokenizer).savings(before, text, form)


def _baseline(reply: Reply, plan: Plan) -> tuple[str, str] | None:
    """What the model would have read with no shaping, and the name of that form."""
    body = reply.body
    if body is None or (isinstance(body, bytes | str) and len(body) > MAX_BODY):
        return None
    try:
        document = decode_body(body, plan, reply.headers) if isinstance(body, bytes | str) else Document(body)
        if document.text is None:
            return dump_json(plain(document.data)), "minified JSON"
        return document.text, f"the {document.kind.upper() if document.kind != 'text' else 'text'} as it came"
    except (CallStopped, RecursionError):
        body = body.decode(errors="replace") if isinstance(body, bytes) else body
        return (body, "the body as it came") if isinstance(body, str) else None
