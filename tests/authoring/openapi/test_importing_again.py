"""A folder that follows its document through one import after another."""

import copy
import json
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from shaper import Profile
from shaper.profile.folder import load_folder
from tests.authoring.openapi.documents import INTEGER, ROWS, STRING, api, array, as_json, gives, parameter, record
from tests.manual import blocks

RELEASED = Path(__file__).parents[2] / "released" / "imported-1"
ORDERS = Path("shop/list_orders.toml")
FOR_YOU = "Changed in the document, for you to edit (or delete the file and use --only):\n"


@pytest.fixture
def shop():
    listing = {"operationId": "listOrders", "summary": "List orders", "parameters": [parameter("status")]}
    order = record(note=STRING, lines=array(record(sku=STRING, qty=INTEGER)))
    return api(
        {
            "/orders": {
                "get": listing | {"tags": ["Orders"], "responses": gives(ROWS, example=[{"id": "a"}])},
                "post": {"operationId": "createOrder", "requestBody": as_json(copy.deepcopy(order))},
            },
            "/orders/{id}": {"get": {"operationId": "getOrder"}, "delete": {"operationId": "deleteOrder"}},
        }
    )


def listing(document):
    return document["paths"]["/orders"]["get"]


def endpoints():
    return {each.name: f"{each.request.method} {each.request.url}" for each in load_folder(Path("shop"))}


def snapshot():
    return {file: file.read_bytes() for file in Path("shop").rglob("*") if file.is_file()}


def edit(file, old="extends", new="max_rows = 5\nextends"):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def test_the_same_document_changes_nothing(imported, shop):
    first, before = imported(shop, "--writes"), snapshot()
    assert imported(shop, "--writes") == first
    assert snapshot() == before
    assert imported(shop, "--writes", "--check") == "shop is up to date with the document.\n"


def test_edits_are_kept_and_other_files_follow(imported, shop):
    imported(shop)
    edit("shop/_base.toml", "# [auth]\n# type", "[auth]\ntype")
    edit("shop/_base.toml", "# token", "token")
    edit(ORDERS)
    order = Path("shop/get_order.toml")
    order.write_bytes(b"\xef\xbb\xbf" + order.read_bytes().replace(b"\n", b"\r\n"))  # Windows makes no edit
    before = ORDERS.read_bytes()
    shop["paths"]["/orders/{id}"]["get"]["summary"] = "Reads one order"
    printed = imported(shop)
    assert ORDERS.read_bytes() == before
    assert Profile.load(order).tool.description == "Reads one order"
    assert "Changed:\n  get_order: the description of the operation has changed\n" in printed
    assert "left as they are:\n  _base.toml\n  list_orders.toml\n" in printed
    assert "Variables to set:\n  SHOP_TOKEN" in printed


def test_each_change_is_named_and_check_writes_nothing(imported, shop):
    imported(shop, "--writes")
    listing(shop)["parameters"] = [parameter("status", STRING | {"enum": ["open"]}), parameter("site", required=True)]
    body = shop["paths"]["/orders"]["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    body["lines"]["items"]["properties"] = {"sku": STRING}
    body["to"] = record(city=STRING)
    del shop["paths"]["/orders/{id}"]["get"]
    shop["paths"]["/items"] = {"get": {"operationId": "listItems"}}
    before = snapshot()
    changes = """\
Added:
  list_items: GET /items
Changed:
  list_orders: query status has changed from (optional string) to (optional string: open)
  list_orders: query site is added (required string)
  create_order: body lines > qty is removed
  create_order: body to is added (optional object)
Removed from the document, for you to delete:
  get_order.toml: GET /orders/{id}
"""
    assert imported(shop, "--check", status=1) == f"shop is behind the document.\n{changes}"
    assert snapshot() == before
    assert changes in imported(shop)
    assert "get_order.toml" in imported(shop, "--check", status=1)
    Path("shop/get_order.toml").unlink()
    imported(shop, "--check")


def test_a_folder_that_is_not_there_is_behind(imported, shop):
    assert "list_orders: GET /orders" in imported(shop, "--check", status=1)
    assert not Path("shop").exists()


def test_a_renamed_parameter_fails_the_check_until_the_edited_file_follows(imported, shop):
    imported(shop)
    edit(ORDERS)
    listing(shop)["parameters"] = [parameter("state")]
    printed = imported(shop)
    assert "Changed:\n  list_orders: query state is added (optional string)\n" in printed
    assert f"{FOR_YOU}  list_orders: query status is removed\n" in printed
    edit(ORDERS, "max_rows = 5", "max_rows = 6")
    imported(shop)
    assert "query status is removed" in imported(shop, "--check", status=1)
    edit(ORDERS, "{ status =", "{ state =")
    imported(shop)
    imported(shop, "--check")


@pytest.mark.parametrize(
    ("added", "status"), [(parameter("site"), 0), (parameter("site", required=True), 1)], ids=["optional", "required"]
)
def test_an_edited_file_may_go_without_a_new_parameter_only_if_it_is_optional(imported, shop, added, status):
    imported(shop)
    edit(ORDERS)
    listing(shop)["parameters"].append(added)
    assert "list_orders: query site is added" in imported(shop, "--check", status=1)
    imported(shop)
    imported(shop, "--check", status=status)


def test_a_users_own_parameters_are_no_change(imported, shop):
    imported(shop)
    edit(ORDERS, 'status = "{status}"', 'undocumented = "{status}"')
    imported(shop, "--check")


def test_an_edited_base_is_told_that_the_api_has_moved(imported, shop):
    imported(shop)
    edit("shop/_base.toml", "[request]", "[request]\ntimeout = 60")
    shop["servers"] = [{"url": "https://shop.example.com/v2"}]
    assert f"{FOR_YOU}  _base: request.base_url has changed" in imported(shop)


def test_an_operation_that_can_no_longer_be_imported_fails_the_check(imported, shop):
    imported(shop)
    listing(shop)["parameters"] = [{"$ref": "#/nowhere"}]
    imported(shop)
    assert "list_orders: it can no longer be imported" in imported(shop, "--check", status=1)


@pytest.mark.parametrize("options", [[], ["--only", "*"], ["--only", "/orders/{id}"]])
def test_a_deleted_profile_stays_away_until_it_is_asked_for(imported, shop, options):
    imported(shop, "--writes", *options)
    Path("shop/delete_order.toml").unlink()
    for _ in range(2):
        assert "brings one back):\n  delete_order\n" in imported(shop, "--writes", *options)
    assert "delete_order" not in endpoints()
    imported(shop, "--writes", "--check", *options)
    assert "Added:\n  delete_order: DELETE /orders/{id}\n" in imported(shop, "--only", "delete_order")
    assert "delete_order" in endpoints()


def test_a_deletion_outlasts_a_document_without_the_operation(imported, shop):
    imported(shop, "--writes")
    Path("shop/delete_order.toml").unlink()
    imported(shop | {"paths": {"/orders": shop["paths"]["/orders"]}}, "--writes")
    imported(shop, "--writes")
    assert "delete_order" not in endpoints()


@pytest.mark.parametrize("own", [None, '[{"id": "mine"}]'], ids=["deleted", "edited"])
def test_a_sample_stays_as_its_user_left_it(imported, shop, own):
    imported(shop)
    sample = Path("shop/samples/list_orders.json")
    sample.write_text(own) if own else sample.unlink()
    listing(shop)["responses"] = gives(ROWS, example=[{"id": "b", "name": "Bolt"}])
    assert "list_orders: its example response has changed" in imported(shop)
    assert (sample.read_text() if sample.exists() else None) == own
    assert list(Profile.load(ORDERS).fields) == ["id", "name"]
    imported(shop, "--check")


def test_a_name_keeps_its_endpoint(imported):
    def lists(*paths):
        return api({path: {"get": {"operationId": "list"}} for path in paths})

    imported(lists("/b", "/c"))
    assert "Added:\n  list_3: GET /a\n" in imported(lists("/a", "/b", "/c"))
    assert endpoints() == {"list": "get /b", "list_2": "get /c", "list_3": "get /a"}
    Path("shop/list.toml").unlink()
    imported(lists("/d", "/a", "/c"))
    assert endpoints() == {"list_2": "get /c", "list_3": "get /a", "list_4": "get /d"}


def test_an_endpoint_keeps_its_name(imported, shop):
    imported(shop)
    shop["paths"]["/orders/{number}"] = {"get": {"operationId": "readOrder"}}
    del shop["paths"]["/orders/{id}"]
    assert "get_order: path parameter 1 has changed from (id, " in imported(shop)
    assert endpoints() == {"list_orders": "get /orders", "get_order": "get /orders/{number}"}


@pytest.mark.parametrize(("url", "names"), [("/orders", []), ("/mine", ["list_orders_2"])])
def test_a_file_of_the_users_own_keeps_its_name(imported, shop, write, url, names):
    own = write(ORDERS, f'extends = "_base"\ntool.description = "Mine"\nrequest.url = "{url}"')
    imported(shop)
    assert Profile.load(own).tool.description == "Mine"
    assert list(endpoints()) == ["get_order", "list_orders", *names]


def test_a_check_without_options_asks_only_for_what_is_new(imported, shop):
    imported(shop, "--tag", "Orders")
    imported(shop, "--check")
    assert "get_order" in imported(shop, "--check", "--writes", status=1)
    shop["paths"]["/items"] = {"get": {}, "delete": {}}
    printed = imported(shop, "--check", status=1)
    assert "Added:\n  get_items: GET /items\nNew in the document, and not selected:\n  DELETE /items\n" in printed
    imported(shop, "--check", "--tag", "Orders")


def test_an_operation_named_as_a_read_stays_one(imported, shop):
    imported(shop, "--read", "create_order")
    imported(shop, "--check")
    imported(shop, "--writes")
    assert not Profile.load("shop/create_order.toml").writes


def test_a_copy_of_the_folder_keeps_its_variables(shaper, imported, shop):
    imported(shop | {"servers": []})
    shutil.copytree("shop", "elsewhere")
    assert shaper("import", "api.json", "--out", "elsewhere", "--check").status == 0


# Imports into copies of the folder, and is stopped one file later in each.
STOPPED = """
import os, shutil, signal, sys
import shaper.cli.import_

def stop_after(left, replace=os.replace):
    os.replace = lambda *files: replace(*files) if next(left, 0) else os.kill(os.getpid(), signal.SIGTERM)

for steps in range(6):
    if not (child := os.fork()):
        shutil.copytree("shop", str(steps))
        stop_after(iter([1] * steps))
        sys.exit(shaper.cli.main(["import", "api.json", "--out", str(steps), "--writes"]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=sys.stderr, flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_an_import_that_is_stopped_at_any_step_leaves_no_file_as_edited_or_deleted(shaper, imported, write, shop):
    imported(shop)
    listing(shop)["parameters"] = [parameter("second")]
    write("api.json", shop)
    statuses = subprocess.run([sys.executable, "-c", STOPPED], capture_output=True, text=True).stderr.split()
    assert statuses == [str(-signal.SIGTERM)] * 5 + ["0"]  # the record, three profiles, and the record again
    listing(shop)["parameters"] = [parameter("third")]
    shop["paths"]["/orders"]["post"]["summary"] = "Third"
    imported(shop, "--writes")
    expected = {file.relative_to("shop"): data for file, data in snapshot().items()}
    for folder in map(Path, "01234"):
        shaper("import", "api.json", "--out", folder, "--writes")
        assert {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")} == expected


@pytest.mark.parametrize(
    ("record", "cause"),
    [("<<<<<<< HEAD", "is damaged"), ({"files": []}, "is damaged"), ({"version": 3}, "newer shaper")],
)
def test_a_record_that_cannot_be_read_stops_the_import(imported, shop, write, record, cause):
    write("shop/.imported.json", record)
    assert cause in imported(shop, status=2)


def test_a_lost_record_is_made_again(imported, shop):
    imported(shop)
    before = snapshot()
    Path("shop/.imported.json").unlink()
    imported(shop)
    assert snapshot() == before


@pytest.fixture
def released(shaper):
    """The document of a folder that the first release imported, whose user edited one file and deleted another."""
    shutil.copytree(RELEASED / "shop", "shop")
    return json.loads((RELEASED / "api.json").read_text())


def test_a_released_folder_carries_on(imported, released):
    before = snapshot()
    imported(released, "--writes", "--check")
    printed = imported(released, "--writes")
    assert "left as they are:\n  list_orders.toml\nDeleted, and so left out" in printed
    assert [file.name for file, data in snapshot().items() if before.get(file) != data] == [".imported.json"]
    imported(released, "--check")
    imported(released, "--only", "delete_order")
    assert endpoints()["delete_order"] == "delete /orders/{id}"


def test_a_released_folder_follows_a_document_that_has_changed_since(imported, released):
    before = endpoints()
    released["paths"] = {"/agents": {"get": {"operationId": "list"}}} | released["paths"]
    listing(released)["parameters"][0]["name"] = "state"
    released["paths"]["/items"]["get"]["parameters"][0]["name"] = "text"
    printed = imported(released, "--writes")
    assert endpoints() == before | {"list_3": "get /agents"}
    assert "list_items: query q is removed\n  list_items: query text is added" in printed
    assert f"{FOR_YOU}  list_orders: query status is removed\n" in printed
    assert "list_orders: query state is added" in printed
    imported(released, "--check", status=1)


def test_what_only_a_newer_shaper_writes_is_no_change_in_the_document(imported, released):
    released["paths"]["/vendors"]["get"]["responses"] = gives(ROWS)  # of which the first release wrote nothing
    imported(released, "--writes", "--check")
    imported(released, "--writes")
    assert Profile.load("shop/list_2.toml").tool.columns == ["id", "name"]


def test_a_fresh_import_passes_the_check_of_profiles(shaper, imported, shop):
    imported(shop, "--writes")
    status, out, _ = shaper("check", "shop")
    assert status == 0
    assert "Imported profiles with no sample: 3." in out
    edit("shop/get_order.toml", "# The fields are", '[fields]\nid = "id"\n#')
    assert "get_order.toml: no sample" in shaper("check", "shop").out


def test_a_note_that_every_imported_profile_has_is_said_once(shaper, imported):
    imported(api({f"/things{n}": {"get": {"parameters": [parameter("source")]}} for n in range(40)}))
    lines = shaper("check", "shop").out.splitlines()
    assert lines[0].startswith("note, 40 times: too thin")
    assert len(lines) == 3


def test_operations_with_one_description_are_told_apart(shaper, imported):
    same = {"summary": "Manage the parts that a warehouse keeps in stock"}
    imported(api({"/parts": {"get": same, "post": same}, "/parts/{id}": {"get": same, "delete": same}}), "--writes")
    assert Profile.load("shop/delete_parts_id.toml").tool.description == f"{same['summary']}. DELETE /parts/{{id}}"
    assert shaper("check", "shop").status == 0
    edit("shop/get_parts.toml", ". GET /parts", "")
    edit("shop/post_parts.toml", ". POST /parts", "")
    assert "post_parts.toml: tool.description: is the same as that of get_parts" in shaper("check", "shop").out


def test_the_recipe_for_ci(shaper, write, shop):
    def statuses(block):
        return [shaper(*shlex.split(line, comments=True)[1:]).status for line in block.splitlines()]

    [in_ci] = blocks("openapi.md", "sh", "Keeping an import current in CI")
    renew = in_ci.split(" --check")[0]
    write("openapi.json", shop)
    assert statuses(renew) == [0]
    assert statuses(in_ci) == [0, 0]
    listing(shop)["parameters"] = [parameter("state")]
    write("openapi.json", shop)
    assert statuses(in_ci) == [1, 0]
    assert statuses(renew) == [0]
    assert statuses(in_ci) == [0, 0]
