"""A response that is text, within the budget."""

from shaper.profile.plan import Plan
from shaper.redaction.redactor import MASK
from shaper.render.budget import fit_lines
from shaper.render.draft import Draft, Fitted
from shaper.render.formats import mark_as_data
from shaper.render.hints import reader_call
from shaper.values.escape import escape_prose
from shaper.wording.call import Call


def fit_text(draft: Draft, plan: Plan, call: Call) -> Fitted:
    table, reader = draft.table, draft.notices.reader
    text = (call.redactor.unvetted if table.is_automatic else call.redactor.wording)(table.values[0][0])

    def write(limit: int) -> str:
        lines = [*draft.heading, mark_as_data(escape_prose(plan.words.clip(text, limit)), plan.own_lines)]
        if call.redactor.has_masked and MASK in text[:limit]:
            lines.append(plan.words("masked"))
        if reader and limit < len(text):
            rest = reader_call(call, reader, offset=text.count("\n", 0, limit))
            lines.append(plan.words("read_whole", call=rest))
        return "\n".join(lines)

    fitted = fit_lines(write, min(len(text), plan.max_bytes), plan)
    return Fitted(fitted, 1, (), len(text) > plan.max_bytes or fitted != write(len(text)))
