"""Tool descriptions, read as the table that a model routes by."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from shaper.authoring.check import Finding
from shaper.errors import suggest
from shaper.profile.folder import tool_name
from shaper.profile.model import Profile
from shaper.values.names import names

TOO_THIN = "too thin to route by; say in its description what the tool does, to what, and what it returns"

_LEAST_TERMS = 4
_LEAST_SYLLABLES = 6  # of Korean, where two make a word and one compound says what English says in several
_OVERLAP = 0.6
_FILLER = names(
    """a about an and any anything are as ask asked asks at be by call can data do does for from get gets has have
    how i if in info information into is it its like need needed needs of on or question questions return returns
    some something that the their them there these this to tool use used user users want wants was were what when
    where whether which who with you your
    사용자가 사용자의 사용자 사용 사용합니다 사용하세요 때 경우 물을 묻는 물어볼 질문 필요할 필요한 원할 대해 대한 관련
    도구 도구입니다 정보 정보를 데이터 데이터를 합니다 돌려줍니다 반환합니다 또는 및 이 그 수 있는 할"""
)
# Chinese and Japanese have no spaces, so their characters are taken in pairs.
_TERM = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|[sey])$|(?<=[가-힣]{2})[가-힣]+$")
# A Korean word without its particle or its verb's ending.
_KOREAN_STEM = re.compile(
    r"([가-힣]+?)(?:[합됩입습]?니다|하[고여는며기]|한다|해서|으로|에서|[을를이가은는의에와과로해])?"
)

# For each tool, the tools that it sends a case to, and the terms of that case.
Guards = dict[str, dict[str, frozenset[str]]]


def check_routing(profiles: Sequence[Profile]) -> Iterator[tuple[Profile, Finding]]:
    tools: dict[str, Profile] = {}
    for profile in profiles:
        if tools.setdefault(name := tool_name(profile), profile) is not profile:
            yield profile, Finding("name", f"another profile is also the tool {name!r}")
    guards: Guards = {
        name: {_as_tool(other): _terms(case) for other, case in profile.tool.not_for.items()}
        for name, profile in tools.items()
    }
    described: dict[str, str] = {}
    for name, profile in tools.items():
        if _is_thin(profile):
            yield profile, Finding("tool.description", TOO_THIN)
        said = " ".join(profile.tool.description.casefold().split())
        if not (profile.tool.use_when or profile.tool.not_for) and said and described.setdefault(said, name) != name:
            yield profile, Finding("tool.description", f"is the same as that of {described[said]}; tell them apart")
        for other in profile.tool.not_for:
            if _as_tool(other) not in tools:
                hint = suggest(other, sorted(tools.keys() - {name}))
                yield profile, Finding("tool.not_for", f"no tool is named {other!r}{hint}")
    for first, second in _unguarded_overlaps(tools, guards):
        message = f"overlaps that of {second}; tell them apart, or give one a not_for that names the other"
        yield tools[first], Finding("tool.use_when", message)
    for cycle in _cycles(guards):
        message = f"the same case is sent round in a cycle, so no tool takes it: {' -> '.join(cycle)}"
        yield tools[cycle[0]], Finding("tool.not_for", message)


def _as_tool(name: str) -> str:
    return tool_name(Profile(name=name))


def _terms(text: str) -> frozenset[str]:
    """The words that carry meaning, without their endings."""
    return frozenset(_ENDING.sub("", word) for word in _TERM.findall(text.casefold()) if word not in _FILLER)


def _is_thin(profile: Profile) -> bool:
    """A profile that says nothing of a tool is for a function, which has its docstring."""
    tool = profile.tool
    if not (profile.request or tool.use_when or tool.not_for or "description" in tool.model_fields_set):
        return False
    said, name = f"{tool.description} {tool.use_when}", profile.name or ""
    says_enough = len(_terms(said) - _terms(name)) >= _LEAST_TERMS or _says_enough_in_korean(said, name)
    return not tool.description.strip() or not says_enough


def _says_enough_in_korean(said: str, name: str) -> bool:
    """Counts syllables, since counting words takes 발주 and 발주번호 for one."""
    stems = _korean_stems(said)
    return sum(map(len, stems)) >= _LEAST_SYLLABLES and not stems <= _korean_stems(name)


def _korean_stems(text: str) -> set[str]:
    words = (word for word in _TERM.findall(text) if word not in _FILLER)
    return {match[1] for match in map(_KOREAN_STEM.fullmatch, words) if match} - _FILLER


def _unguarded_overlaps(tools: dict[str, Profile], guards: Guards) -> Iterator[tuple[str, str]]:
    cases = {name: terms for name, profile in tools.items() if (terms := _terms(profile.tool.use_when))}
    for first, second in combinations(cases, 2):
        share = len(cases[first] & cases[second]) / min(len(cases[first]), len(cases[second]))
        if share >= _OVERLAP and second not in guards[first] and first not in guards[second]:
            yield first, second


def _cycles(guards: Guards) -> Iterator[list[str]]:
    """Two tools may point at each other for different cases; a cycle passes on one and the same."""
    for case in dict.fromkeys(case for sent in guards.values() for case in sent.values()):
        edges = {name: [other for other in sent if sent[other] == case] for name, sent in guards.items()}
        try:
            TopologicalSorter(edges).prepare()
        except CycleError as error:
            yield error.args[1][::-1]
