"""One call of an API tool: its arguments checked, and then a read, a paged read, or a write with its preview."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from shaper.api import confirmations
from shaper.api.all_pages import all_pages, for_all_pages
from shaper.api.fetch import Approve, Steps, fetch
from shaper.api.page_rows import PageMemory
from shaper.api.paging import Pager
from shaper.api.paging_styles import STYLES
from shaper.api.parameters import Checked, ToolArguments
from shaper.api.request import Outgoing, RequestTemplate
from shaper.api.serialization import form_part
from shaper.calls.policy import masked_argument
from shaper.calls.runner import Runner
from shaper.calls.telemetry import CallTrace
from shaper.calls.unpaged import PagingParameters, with_doubt_of_more
from shaper.errors import CallStopped
from shaper.failures.exceptions import failure_from, log_exception
from shaper.failures.failure import Failure, failure_for
from shaper.failures.judge import judge_unshaped
from shaper.held.stores import MemoryStore
from shaper.pipeline.holding import Store
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Result, announced, refused
from shaper.pipeline.waiting import Waiting
from shaper.profile.plan import Plan
from shaper.profile.request import Paging, Param
from shaper.redaction.forms import MASK
from shaper.redaction.personal import HIDDEN, PERSONAL_MASK
from shaper.redaction.redactor import Redactor
from shaper.redaction.variables import private_among, secrets_among
from shaper.render.draft import NO_LIMIT, fit_lines
from shaper.render.notices import label
from shaper.values.inline import escape
from shaper.wording.call import Call

OnReading = Callable[[Reading, Call], None]


class _Preview(NamedTuple):
    request: str
    notes: tuple[str, ...]  # on the arguments that were left out or changed


class Flow:
    def __init__(
        self, runner: Runner, confirmation_store: Store | None = None, on_reading: OnReading | None = None
    ) -> None:
        self._on_reading = on_reading
        self.runner = runner
        profile = runner.plan.profile
        assert profile.request
        self._request = profile.request
        self.arguments = ToolArguments(profile, holds=runner.store is not None)
        self._confirmations = confirmation_store or runner.store or MemoryStore(max_bytes=4_000_000)
        self._pages, self._paging_parameters = PageMemory(), PagingParameters(profile)
        added = profile.paging.query if profile.paging else {}
        self._template = RequestTemplate(profile.request, added, profile.params, is_write=profile.writes)
        self._preview_template = self._template
        if profile.request.format == "multipart":  # its parts read better as JSON
            as_json = profile.request.model_copy(update={"body_format": "json"})
            self._preview_template = RequestTemplate(as_json, added, profile.params, is_write=profile.writes)

    @property
    def _plan(self) -> Plan:
        return self.runner.plan

    def run(self, given: dict[str, Any], want: str = "", trace: CallTrace | None = None) -> Steps[Result]:
        plan, call = self._plan, self._call(given, {}, want, trace)
        try:
            checked = self.arguments.check(given)
            code, environment = checked.values.pop("confirm", None), self._template.environment()
            call = self._call(dict.fromkeys(plan.profile.params) | checked.values, environment, want, trace)
            if name := masked_argument(self.runner.name, checked.values):
                raise CallStopped("bad_arguments", "mask_as_argument", name=name)
            if plan.profile.paging:
                return (yield from self._paged(plan.profile.paging, checked, environment, call))
            values = checked.values | {"max_rows": plan.max_rows}
            outgoing = self._template.build(values, environment)
            notes = self._notes(checked, outgoing.unsent, call)
            preview = _Preview(self._described(values, environment, call), notes) if plan.writes else None
        except CallStopped as stop:
            return (yield from self._refuse(failure_from(stop, plan.words), call))
        except Exception as error:
            return (yield from self.runner.shape(error, call))
        if preview:
            return (yield from self._write(outgoing, preview, code, call))
        reading = yield from fetch(outgoing, plan, call)
        reading = with_doubt_of_more(reading, self._paging_parameters.values_in(values), plan)
        return (yield from self._finish(reading, notes, call))

    def _call(self, arguments: dict[str, Any], environment: dict[str, str], want: str, trace: CallTrace | None) -> Call:
        variables = secrets_among(environment, self._template.sent_under)
        redactor = Redactor((*self.arguments.secrets_among(arguments).values(), *variables), private_among(environment))
        call = replace(
            self.runner.begin(arguments, want=want, trace=trace), redactor=replace(redactor, privacy=self._plan.privacy)
        )
        # The client logs each URL, in which may be a denied argument.
        return replace(call, redactor=call.failure_redactor()) if self._plan.privacy else call

    def _notes(self, checked: Checked, unsent: Sequence[str], call: Call) -> tuple[str, ...]:
        notes = map(call.redactor.wording, self.arguments.notes(checked, unsent))
        return tuple(map(self._plan.privacy.quoted, notes) if self._plan.privacy else notes)

    def _finish(
        self, reading: Reading, notes: tuple[str, ...], call: Call, plan: Plan | None = None
    ) -> Waiting[Result]:
        if self._on_reading:
            self._on_reading(reading, call)
        if notes and reading.verdict.outcome != "failure":
            reading = replace(reading, page=replace(reading.page, notes=reading.page.notes + notes))
        return self.runner.finish(reading, call, plan)

    def _refuse(self, failure: Failure, call: Call) -> Waiting[Result]:
        return self.runner.finish(refused(failure, self._plan, call), call)

    def _paged(self, paging: Paging, checked: Checked, environment: dict[str, str], call: Call) -> Steps[Result]:
        plan, values, store = self._plan, checked.values, self.runner.store
        style = STYLES[paging.style](paging, self._template, values, environment, self._pages, store, plan, call)
        yield from style.prepare()
        pager = Pager(style, lambda: self.arguments.to_repeat(values, call.echo()))
        try:
            if values.get("all_pages"):
                reading, plan = (yield from all_pages(pager, plan, call)), for_all_pages(plan)
            else:
                reading = yield from pager.one_page()
        except Exception as error:
            if isinstance(error, CallStopped) or pager.first_reading is None:
                raise
            reply = pager.first_reading.reply
            reading = Reading(reply, judge_unshaped(error, reply, plan, call))
        return (yield from self._finish(reading, self._notes(checked, pager.unsent, call), call, plan))

    def _write(self, outgoing: Outgoing, preview: _Preview, code: str | None, call: Call) -> Steps[Result]:
        try:
            stop = yield from self._gate(outgoing, preview, code, call)
        except Exception as error:
            log_exception(error, "the store of confirmations", call.failure_redactor())
            down = failure_for("not_sent", self._plan.words("store_down"), retry="later")
            return (yield from self._refuse(down, call))
        if stop:
            return stop
        if header := self._request.idempotency_header:
            outgoing = outgoing.with_headers({header: str(uuid.uuid4())})
        reading = yield from fetch(outgoing, self._plan, call)
        if code and reading.verdict.outcome == "failure":
            try:
                yield from confirmations.note_as_refused(self._confirmations, code)
            except Exception as error:  # the source's answer matters more
                log_exception(error, "the store of confirmations", call.failure_redactor())
        return (yield from self._finish(reading, preview.notes, call))

    def _gate(self, outgoing: Outgoing, preview: _Preview, code: str | None, call: Call) -> Steps[Result | None]:
        """The result of a write that is previewed, unconfirmed or declined; None for one that may be sent."""
        words, store = self._plan.words, self._confirmations
        if self._plan.profile.tool.preview and not code:
            issued = yield from confirmations.issue(store, outgoing)
            rest = [
                *preview.notes,
                *_masked_in(preview, self._plan),
                words("confirm", code=issued, minutes=confirmations.MINUTES),
            ]
            return self._announce(
                lambda limit: [words("preview", request=escape(words.clip(preview.request, limit))), *rest], call
            )
        standing = (yield from confirmations.check(store, code, outgoing)) if code else "valid"
        if standing == "valid":
            if (yield Approve("\n".join([preview.request, *preview.notes]))) is not True:
                if code:
                    yield from confirmations.withdraw(store, code)
                return (yield from self._refuse(failure_for("not_sent", words("declined"), retry="never"), call))
            standing = (yield from confirmations.redeem(store, code, outgoing)) if code else "valid"
        if standing == "sent":
            # An error for the host, since this call did nothing; but "Failed" would have a model send it again.
            return self._announce(lambda _limit: [words("already_sent")], call, failure_for("already_sent"))
        if standing == "unknown":
            failure = failure_for("not_sent", words("bad_confirmation"), next_step=words("step_preview"))
            return (yield from self._refuse(failure, call))
        return None

    def _announce(self, lines: Callable[[int], list[str]], call: Call, failure: Failure | None = None) -> Result:
        """A result that stands for no response. `lines` gives its text under a cap on what it quotes."""
        plan = self._plan
        head = [label(plan, call)] if plan.label else []
        text = fit_lines(lambda limit: "\n".join([*head, *lines(limit)]), NO_LIMIT, plan)
        if call.trace:
            call.trace.outcome = "not_sent" if failure else "previewed"
        return self.runner.report(announced(text, plan, failure), call)

    def _described(self, values: dict[str, Any], environment: dict[str, str], call: Call) -> str:
        """The request as its approver reads it: with its host and settings, and without credentials."""
        params = self._plan.profile.params
        hidden, codec = dict.fromkeys(self.arguments.secrets_among(values), MASK), self._template.codec
        shown = {name: _without_keys_in_path(call.redactor.wording(value)) for name, value in environment.items()}
        values = {name: _without_files(name, value, params.get(name)) for name, value in values.items()}
        if (privacy := self._plan.privacy) and privacy.denied:
            hidden |= {name: HIDDEN for name, value in values.items() if name in privacy.denied and value is not None}
        masked = self._preview_template.build(values | hidden, shown)
        body = (masked.body or b"").decode("utf-8" if self._request.format in ("json", "multipart") else codec)
        body = _readable(body, "%26", codec) if self._request.format == "form" else body
        address, mark, query = call.redactor.link(masked.url).partition("?")
        parts = [masked.method, _readable(address, "%2F", codec) + mark + _readable(query, "%26", codec), body]
        return call.redactor.unvetted(" ".join(map(privacy.quoted, parts) if privacy else parts).strip())


def _masked_in(preview: _Preview, plan: Plan) -> list[str]:
    return [plan.words("sent_unmasked")] if plan.privacy and PERSONAL_MASK.search(preview.request) else []


def _without_files(name: str, value: Any, param: Param | None) -> Any:
    """An argument with each file's name, type and size in place of its content."""
    if param and param.type == "file" and value:
        part = form_part(name, value, param, "utf-8")
        return f"<{part.filename}, {part.content_type}, {len(part.content)} B>"
    if param and isinstance(value, list):
        return [_without_files(name, item, param.items) for item in value]
    if param and isinstance(value, dict):
        return {key: _without_files(key, item, (param.properties or {}).get(key)) for key, item in value.items()}
    return value


def _readable(text: str, separator: str, codec: str) -> str:
    """Decoded but for an escaped separator, which would make one value read as two."""
    return separator.join(unquote(part, codec) for part in text.split(separator))


def _without_keys_in_path(value: str) -> str:
    """A variable's value with any part of a URL's path masked that looks like a key, as a webhook's does."""
    parts = value.split("/")
    origin, path = parts[:3], parts[3:]
    return "/".join([*origin, *(MASK if secrets_among({"part": part}, {}) else part for part in path)])
