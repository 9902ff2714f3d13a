"""A profile, compiled once for the call path."""

import copy
import os
import re
import weakref
from collections.abc import Container
from functools import cache, cached_property, lru_cache
from pathlib import Path as FilePath
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from shaper.errors import ProfileError
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import keys_in
from shaper.profile.fields import Column, compile_columns
from shaper.profile.model import Profile
from shaper.redaction.redactor import NO_SECRETS, Redactor
from shaper.tokens import get_tokenizer, rough_count
from shaper.wording.words import Template, opening_pattern, words_for

if TYPE_CHECKING:
    from shaper.redaction.privacy import Privacy

ProfileLike = Profile | str | os.PathLike[str] | None

HOST_TOKENS = 25_000
"""About the largest result that hosts accept."""
_SURELY_WITHIN = 0.85  # since the count is rough, and each host has its own tokenizer
_BYTES_A_TOKEN, _FEW_BYTES_A_TOKEN = 4, 3
_MOST_BYTES_A_CHARACTER = 4


class Plan:
    """A profile with its paths, columns and templates compiled. Nothing changes it once it is made."""

    def __init__(self, profile: Profile) -> None:
        # A copy, so that the plan does not keep its own key in `_plans` alive.
        self.profile = profile = profile.model_copy()
        self.words = words_for(profile.language)
        self.zone = ZoneInfo(profile.timezone) if profile.timezone else None
        self.source = profile.source or profile.name or "result"
        self.writes = profile.writes
        # What each call reads is copied here, since a model's attributes take several times as long to read.
        self.max_rows, self.max_chars, self.max_tokens = profile.max_rows, profile.max_chars, profile.max_tokens
        self.format, self.fold, self.overview = profile.format, profile.fold, profile.overview
        self.has_default_format = "format" not in profile.model_fields_set
        self.error, self.require, self.encoding = profile.error, profile.require, profile.encoding

        self.privacy = _privacy(tuple(profile.deny), tuple(profile.mask)) if profile.deny or profile.mask else None
        self.redactor = Redactor(privacy=self.privacy) if self.privacy else NO_SECRETS

        self.rows, self.column_names = _path(profile.rows), _path(profile.columns)
        self.key = profile.key
        self.total, self.next = _path(profile.total), _path(profile.next)
        self.timestamp = _path(profile.timestamp)
        self.columns = compile_columns(profile.whitelist, self.zone)
        if self.privacy and self.privacy.denied:
            _excuse_the_denied(self.columns, self.privacy.denied)
        self.has_nested_lists = any(column.inner for column in self.columns)
        self.every_field = profile.fields == "*"
        self.extra_columns = compile_columns(profile.extra_fields or {}, self.zone)
        self.query = profile.query_over(self.columns + self.extra_columns)

        # What the rows must have: a key of each of these paths, and of at least one whitelisted field.
        self.required = self.query.required if self.query else []
        self.field_paths = [column.path for column in self.columns if column.path]
        self.is_prunable = (
            bool(self.columns) and not (self.key or self.column_names) and profile.input in (None, "json", "xml")
        )

        self.label, self.template = _template(profile.label), _template(profile.template)
        self.empty, self.more, self.done = (_template(profile.empty), _template(profile.more), _template(profile.done))
        self.tokenizer = get_tokenizer(profile.tokenizer) if profile.max_tokens else None
        self.whole_up_to, self.max_bytes = profile.whole_up_to, profile.max_bytes
        if not self.columns and "max_bytes" not in profile.model_fields_set:
            self.max_bytes = max(self.max_bytes, _BYTES_A_TOKEN * self.whole_up_to)
        self.is_for_all = False  # see `showing_all`
        if self.tokenizer and profile.max_tokens and not self.tokenizer.exact:
            # With no vocabulary, the only safe bound is that a token is at least one byte.
            self.max_bytes = min(self.max_bytes, profile.max_tokens)

    @cached_property
    def own_lines(self) -> re.Pattern[str]:
        """Finds the lines of a table that could be taken for a label or a notice."""
        own = (self.label, self.empty, self.more, self.done)
        return opening_pattern([*self.words.lines, *(template.text for template in own if template)])

    @cached_property
    def key_names(self) -> frozenset[str]:
        """Every key that the profile's paths mention."""
        profile, error, query = self.profile, self.error, self.query
        columns = [*self.columns, *self.extra_columns, *(query.named if query else ())]
        columns += [inner for column in columns for inner in column.inner]
        texts = [profile.rows, profile.columns, profile.total, profile.next, profile.timestamp]
        texts += [error.when, error.code, error.message, *(path for rule in self.require for path in rule.paths)]
        paths = [*map(_path, texts), *(column.path for column in columns), query and query.where]
        in_reads = (key for column in columns for trail in column.reads for key in keys_in(trail))  # as a currency is
        return frozenset(in_reads).union(*(path.names for path in paths if path))

    def labelled(self, tool: str) -> "Plan":
        """This plan, with the tool's name as its source if the profile names none."""
        plan = copy.copy(self)
        plan.source = self.profile.source or self.profile.name or tool
        return plan

    def changed(self, **keys: object) -> "Plan":
        """The plan of this profile with other values, which are not checked, for these keys."""
        return Plan(self.profile.model_copy(update=keys)).labelled(self.source)

    @cached_property
    def for_error_body(self) -> "Plan":
        """An error's body need not be in the format of the data, but it has the same charset and keys."""
        plan = Plan(Profile(encoding=self.profile.encoding))
        plan.key_names = self.key_names
        return plan

    @property
    def about_bytes(self) -> int:
        """The budget as one figure, for sharing it out. Only `fits` is exact."""
        return min(self.max_bytes, _FEW_BYTES_A_TOKEN * (self.max_tokens or self.max_bytes))

    def fits(self, text: str) -> bool:
        if len(text) * _MOST_BYTES_A_CHARACTER <= self.max_bytes and not (self.max_tokens or self.is_for_all):
            return True
        size = len(text.encode(errors="replace"))
        if size > self.max_bytes:
            return False
        if self.is_for_all and size > HOST_TOKENS and rough_count(text) > _SURELY_WITHIN * HOST_TOKENS:
            return False
        limit = self.max_tokens
        return not limit or size <= limit or (self.tokenizer is not None and self.tokenizer.count(text) <= limit)


@lru_cache(maxsize=256)
def showing_all(plan: Plan) -> Plan:
    """The plan for want="all": every row and every field that may be read. Only a budget that was set still holds."""
    profile, most = plan.profile, _BYTES_A_TOKEN * HOST_TOKENS
    keys: dict[str, object] = {"max_rows": most, "max_chars": most, "overview": False, "fields": "*"}
    if "max_bytes" not in profile.model_fields_set:
        keys["max_bytes"] = most
    if plan.columns:
        declared = profile.whitelist | ({} if plan.template else profile.extra_fields or {})
        unclipped = {"max_chars": None, "max_items": None}
        keys["fields"] = {name: field.model_copy(update=unclipped) for name, field in declared.items()}
        keys["extra_fields"] = None
    whole = plan.changed(**keys)
    whole.is_for_all = True
    return whole


@lru_cache(maxsize=64)
def _privacy(deny: tuple[str, ...], mask: tuple[str, ...]) -> "Privacy":
    from shaper.redaction.privacy import Privacy, mask_key

    return Privacy(deny, mask, mask_key() if mask else b"")


def _excuse_the_denied(columns: list[Column], denied: Container[str]) -> None:
    """A field that is withheld is said to be so, and not to be missing from the response."""
    for column in columns:
        column.optional |= any(key in denied for trail in column.reads for key in keys_in(trail))
        _excuse_the_denied(column.inner, denied)


def _path(text: str | None) -> Path | None:
    return compile_path(text) if text else None


def _template(text: str | bool | None) -> Template | None:
    return Template(text) if text and isinstance(text, str) else None


_plans: dict[int, Plan] = {}


def plan_for(profile: ProfileLike) -> Plan:
    """The compiled form of a profile, name or path. A file is read the first time only."""
    if plan := _plans.get(id(profile)):
        return plan
    if profile is None:
        return _automatic()
    if isinstance(profile, Profile):
        plan = _plans[id(profile)] = Plan(profile)
        weakref.finalize(profile, _plans.pop, id(profile), None)
        return plan
    if not isinstance(profile, str | os.PathLike):
        raise ProfileError(f"a profile is a Profile, a name or a path, not {type(profile).__name__}")
    return _loaded(
        profile if isinstance(profile, str) else FilePath(profile), os.getcwd(), os.environ.get("SHAPER_PROFILES")
    )


@cache
def _automatic() -> Plan:
    return Plan(Profile())


@lru_cache(maxsize=1024)
def _loaded(name: str | os.PathLike[str], *_where_names_resolve: str | None) -> Plan:
    return Plan(Profile.load(name))
