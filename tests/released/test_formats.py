"""What users stored with a release opens, whole, in this one. These files are never edited."""

import json
from pathlib import Path

import pytest

from shaper import Profile
from shaper.cli import main

FOLDER = Path(__file__).parent
LOADED = [json.loads(line) for line in (FOLDER / "profiles-1/loaded.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("keys", LOADED, ids=lambda keys: keys["name"])
def test_a_profile_of_version_1_keeps_every_key(keys):
    profile = Profile.load(FOLDER / "profiles-1" / f"{keys['name']}.toml")
    assert profile.model_dump(mode="json", by_alias=True, exclude_unset=True) == keys


def test_a_call_log_of_version_1_keeps_every_call(capsys):
    log = FOLDER / "calls-1.jsonl"
    calls = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    assert main(["stats", str(log), "--json"]) == 0
    overall = json.loads(capsys.readouterr().out)["overall"]
    assert overall["calls"] == len(calls)
    assert overall["before"] == sum(call.get("before", 0) for call in calls)
