"""Imported tools, loaded by the libraries of model providers."""

import copy
import re
from pathlib import Path

from agents import function_tool
from agents.strict_schema import ensure_strict_json_schema
from google.genai import _mcp_utils, types
from mcp.types import Tool

from shaper import MemoryStore
from shaper.api.tool import ApiTool
from shaper.profile.folder import load_folder
from tests.authoring.openapi.documents import INTEGER, STRING, api, array, as_json, parameter, record, ref

AWKWARD = {
    "cond[지역::EQ]": STRING,
    "$filter": {},
    "a" * 80: INTEGER | {"enum": [1, 2]},
    "2fa": {"type": "number", "enum": [0.5, 1]},
    "日付": STRING | {"format": "date", "nullable": True},
    "😀": {"type": "object"},
    "labels": {"additionalProperties": STRING},
    "either": {"oneOf": [STRING, array(INTEGER)]},
    "grid": array(array({})),
    "open": record(**{"@type": STRING, "도시": {"type": ["string", "null"]}}) | {"additionalProperties": True},
    "tree": ref("Tree"),
    "file": STRING | {"format": "binary"},
    "clear": STRING,
    "want": STRING,
    "model_config": STRING,
}


def load_in_every_host(profile):
    tool = ApiTool(profile, store=MemoryStore(), want=True)
    function, names = tool.function(is_async=False), list(tool.schema["properties"])
    # Anthropic's rules for the name of a tool and of its parameters.
    assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool.name)
    assert [name for name in names if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)] == []
    declared = types.FunctionDeclaration.from_callable_with_api_option(callable=function, use_json_schema=True)
    assert list((declared.parameters_json_schema or {}).get("properties", ())) == names
    assert _mcp_utils.mcp_to_gemini_tool(Tool(name=tool.name, input_schema=tool.schema)).function_declarations
    assert ensure_strict_json_schema(copy.deepcopy(tool.schema))["required"] == names
    assert function_tool(function).params_json_schema["required"] == names


def test_awkward_parameters_load_in_every_host(imported):
    fields = {"schema": record(**AWKWARD)}
    paths = {
        "/주문": {
            "get": {"operationId": "주문 조회", "parameters": [parameter(*each) for each in AWKWARD.items()]},
            "post": {"requestBody": as_json(record(**AWKWARD) | {"additionalProperties": True})},
            "put": {"requestBody": {"content": {"multipart/form-data": fields}}},
            "patch": {"requestBody": {"content": {"application/x-www-form-urlencoded": fields}}},
            "delete": {"requestBody": as_json({"required": list(AWKWARD)} | record(**AWKWARD))},
        }
    }
    imported(api(paths, components={"schemas": {"Tree": record(children=array(ref("Tree")))}}), "--writes")
    profiles = load_folder(Path("shop"))
    assert len(profiles) == 5
    for profile in profiles:
        load_in_every_host(profile)
