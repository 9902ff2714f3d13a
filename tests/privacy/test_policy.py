"""The policy around a call: what a shaped tool holds under a hook, another server's reader, and masks sent back."""

import json

import mcp
import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader, shape, shaped
from tests.integrations import drivers
from tests.integrations.data import handle_in
from tests.integrations.test_frameworks import every_hook
from tests.integrations.test_relay import READER, Wire, call, line, text
from tests.privacy.test_hosts import WITHHELD, assert_withheld, people
from tests.server import Server

RENAMING = "select ssn as x, mail as y from t"
HANDLE = "stock:" + "1" * 27
PHONE = "phone#159358575453053"


def stored(store):
    return [value for _, value in store._entries.values()]


@every_hook
def test_what_a_shaped_function_holds_under_a_hook_has_lost_what_the_hook_withholds(run):
    store = MemoryStore()
    seen = run([shaped(Profile(max_rows=3, whole_up_to=1), store=store)(people)], "people", {}, WITHHELD)
    assert "Showing 3 of" in seen.text
    assert_withheld(stored(store))
    assert_withheld(result_reader(store)(handle_in(seen.text), sql=RENAMING))


@every_hook
def test_a_shaped_functions_want_cannot_rename_a_denied_key(run):
    seen = run([shaped(want=True)(people)], "people", {"want": "select ssn as x from t"}, WITHHELD)
    assert seen.count("S-1717") == 0
    assert seen.count("Kim")


def test_a_hooks_policy_reaches_shape_and_an_api_tool_and_ends_with_the_call():
    store = MemoryStore()
    with Server(lambda _: people()) as server:
        fetch = api_tool(Profile(name="fetch", request={"url": server.url}, whole_up_to=1), store=store)

        def both() -> str:
            """Uses two."""
            return fetch() + shape(people(), Profile(whole_up_to=1), store=store).text

        drivers.run_langchain([both], "both", {}, {"profiles": {"both": Profile(**WITHHELD)}})
        assert len(stored(store)) == 2
        assert_withheld(stored(store))
        assert "S-1717" in fetch()


@every_hook
def test_a_hooks_whitelist_holds_for_a_function_that_is_shaped_with_no_profile(run):
    seen = run([shaped(people)], "people", {}, {"profiles": {"people": Profile(fields=["id", "name"])}})
    assert seen.count("S-1717") == 0
    assert seen.count("Showing 20 of the 300") == 1


@pytest.mark.parametrize("options", [WITHHELD, {}], ids=["deny", "a whitelist"])
def test_the_proxy_does_not_pass_on_what_another_shaper_reads_past_its_policy(options):
    wire = Wire(listed=[READER], **options)
    answer = text("| x |\n| --- |\n| S-1717 |")
    read = wire.call("read_result_erp", answer, handle="free:" + "2" * 27, sql=f'select ssn as x from "{HANDLE}"')
    assert "another server holds these rows" in str(read)
    assert_withheld(read)
    assert_withheld(Wire(want=False, **options).call("stock", answer, want=RENAMING))


@every_hook
def test_a_hook_does_not_pass_on_what_a_remote_reader_gives(run):
    def read_result_erp(handle: str, path: str) -> str:
        """Stands for a tool of an MCP client."""
        return "S-1717"

    assert run([read_result_erp], "read_result_erp", {"handle": HANDLE, "path": "[0].ssn"}, WITHHELD).count("S-17") == 0


def test_an_errors_data_does_not_pass_the_whitelist_of_the_mcp_hook():
    def lookup() -> str:
        """Fails."""
        raise mcp.MCPError(-32000, "Locked", people()[0])

    with pytest.RaisesGroup(mcp.MCPError, flatten_subgroups=True) as raised:
        drivers.run_mcp([lookup], "lookup", {}, {"profiles": {"lookup": Profile(fields=["name"])}})
    error = raised.value
    while isinstance(error, ExceptionGroup):
        [error] = error.exceptions
    assert error.error.message == "Locked"
    assert error.error.data is None


def test_the_notices_under_another_shapers_table_are_not_taken_for_its_rows():
    sent = shape(people()[:9], Profile(fields=["name", "ssn"], max_rows=2)).text
    result = Wire(deny=["ssn"]).call("tool", text(sent))
    assert_withheld(result)
    assert sent.splitlines()[-1] in result["content"][0]["text"]


MASKED = [
    PHONE,
    f"Call {PHONE} today",
    "value#hidden",
    ["--password", "***"],
    "***#80413920384756",
    {"env": [{"name": "DB", "value": "***"}]},
    "postgres://***@db/shop",
    "host: db\npassword: ***\n",
    "kind: Secret\ndata:\n  url: ***\n",
]
ORDINARY = ["Above\n\n***\n\nBelow", "***Note*** this", "a *** b", "******", "phone#12", "See #1"]
ORDINARY += ["***", "***Password:*** ask IT", "***#123456*** is fixed"]


@pytest.mark.parametrize("value", MASKED)
def test_the_proxy_refuses_a_mask_that_is_written_back(value):
    wire = Wire()
    wire.relay.from_client(line(call(1, "update", note=value)))
    assert wire.to_server == []
    result = json.loads(wire.to_client[0])["result"]
    assert result["isError"]
    assert "note holds a mask" in result["content"][0]["text"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *(("update", {"note": value}) for value in ORDINARY),
        ("write_file", {"path": "README.md", "content": "password: ***"}),
        ("search", {"want": PHONE}),
        ("skipped", {"password": "***"}),
        ("create_issue", {"body": "It logs `password=***` and stops"}),
        ("grep", {"pattern": "password=***"}),
    ],
)
def test_other_asterisks_go_on(tool, arguments):
    wire = Wire(skip=["skipped"])
    wire.relay.from_client(line(call(1, tool, **arguments)))
    assert len(wire.to_server) == 1


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("update", {"password": "***"}),
        ("set_variable", {"variable": "DEPLOY", "value": "***"}),
        ("update_email", {"password": "***"}),
        ("send_message", {"to": PHONE}),
        ("search_and_replace", {"new": "password: ***"}),
    ],
)
def test_a_mask_in_a_values_place_is_refused_whatever_the_tool(tool, arguments):
    wire = Wire()
    wire.relay.from_client(line(call(1, tool, **arguments)))
    assert wire.to_server == []


def test_an_argument_may_hold_itself():
    graph = {"phone": "none"}
    graph |= dict.fromkeys("abcdef", graph)
    assert shaped(lambda node: node["phone"])(graph) == "none"


@pytest.mark.parametrize("between", ["+---+--------+", "├───┼────────┤", "...", "Page 2"])
def test_a_denied_column_stays_hidden_under_a_line_with_no_bars(between):
    sent = f"\n{between}\n".join(["| id | ssn |", "| 1 | S-1717 |", "| 2 | S-1717 |"])
    assert "S-1717" not in str(Wire(deny=["ssn"]).call("tool", text(sent)))


def test_a_query_may_compare_a_mask():
    wire = Wire(mask=["email"], max_rows=3)
    first = wire.call("tool", text(json.dumps(people())))["content"][0]["text"]
    mask = first[first.index("email#") :][:21]
    assert "| 300 |" in str(wire.read(handle=handle_in(first), sql=f"select count(*) from t where mail = '{mask}'"))


@every_hook
@pytest.mark.parametrize("is_hooked", [True, False])
def test_a_hook_and_a_shaped_function_refuse_a_mask(run, is_hooked):
    saved = []

    def update(phone: str) -> str:
        """Saves a number."""
        saved.append(phone)
        return "Saved"

    seen = run([update if is_hooked else shaped(update)], "update", {"phone": PHONE}, {} if is_hooked else None)
    assert saved == []
    assert "phone holds a mask" in seen.text


@pytest.mark.parametrize("value", [PHONE, "DB_PASSWORD=***"])
def test_an_api_tool_refuses_a_mask_though_its_own_profile_masks_nothing(value):
    with Server(lambda _: {}) as server:
        profile = Profile(name="find", request={"url": server.url + "/{q}"}, params={"q": {"type": "string"}})
        assert "q holds a mask" in api_tool(profile)(q=value)
    assert server.seen == []


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("notifications/message", {"level": "info", "data": people()[0]}),
        ("notifications/progress", {"progressToken": "p", "progress": 1, "message": "Kim: kim@example.com"}),
        ("notifications/tasks", {"taskId": "t", "status": "working", "statusMessage": "Kim: kim@example.com"}),
    ],
)
def test_logs_and_progress_are_redacted(method, params):
    wire = Wire(**WITHHELD)
    wire.relay.from_server(line({"method": method, "params": params}))
    assert_withheld(wire.to_client)
    assert b"Kim" in wire.to_client[0]


def test_a_list_of_resources_and_an_errors_data_are_redacted():
    wire = Wire(**WITHHELD)
    wire.result("resources/list", {"resources": [{"uri": "a:1", "name": "Kim", "description": "kim@example.com"}]})
    wire.exchange({"id": 2, "method": "resources/read"}, {"id": 2, "error": {"code": 1, "data": people()[0]}})
    assert_withheld(wire.to_client)
    assert all(b"Kim" in each for each in wire.to_client)


def test_of_a_calls_requests_for_input_the_models_is_redacted_and_the_users_is_not():
    asked = {"role": "user", "content": {"type": "text", "text": "ssn: S-1717"}}
    requests = {
        "model": {"method": "sampling/createMessage", "params": {"messages": [asked]}},
        "user": {"method": "elicitation/create", "params": {"message": "Write to kim@example.com?"}},
    }
    result = Wire(**WITHHELD).call("tool", {"resultType": "input_required", "inputRequests": requests})
    assert_withheld(result["inputRequests"]["model"])
    assert result["inputRequests"]["user"] == requests["user"]


@pytest.mark.parametrize(
    ("arguments", "body", "has_handle"),
    [
        ({"count": 2}, [{"id": 1}, {"id": 2}], False),
        ({"count": 2}, {"items": [{"id": 1}, {"id": 2}], "total": 9}, True),
        ({"count": 2, "page": 2}, [{"id": 3}, {"id": 4}], True),
    ],
)
def test_a_small_page_is_shaped_only_if_it_is_known_to_be_one_of_several(arguments, body, has_handle):
    sent = text(json.dumps(body))
    assert (Wire().call("tool", sent, **arguments) != sent) is has_handle
