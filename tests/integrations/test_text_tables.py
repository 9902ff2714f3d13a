"""A tool's text that is a table is shaped by every hook and by the proxy, unless it is a file to edit."""

import pytest
import yaml
from tabulate import tabulate

from tests.integrations.data import handle_in, rows
from tests.integrations.test_frameworks import every_hook
from tests.integrations.test_relay import Wire, text

TEXTS = {"columns": tabulate(rows(400), "keys", "psql"), "yaml": yaml.safe_dump(rows(400))}


def report(form: str) -> str:
    """Prints the stock."""
    return TEXTS[form]


def read_file(path: str) -> str:
    """Reads a file."""
    return TEXTS["yaml"]


@every_hook
def test_a_hook_shapes_a_printed_table_and_leaves_a_file_alone(run):
    assert " 400 rows" in run([report], "report", {"form": "columns"}, {}).text
    call = ("read_file", {"path": "stock.yaml"})
    assert run([read_file], *call, {}).text == run([read_file], *call).text


@pytest.mark.parametrize("form", TEXTS)
def test_the_proxy_answers_a_query_over_a_printed_table(form):
    wire = Wire()
    [shown] = wire.call("run", text(TEXTS[form]), command="report")["content"]
    [answer] = wire.read(handle=handle_in(shown["text"]), sql="select sum(qty) from t")["content"]
    assert "79800" in answer["text"]


def test_the_proxy_leaves_a_file_to_edit_alone():
    file = text(yaml.safe_dump(rows(200)))
    assert Wire().call("read_file", file, path="stock.yaml") == file
    assert Wire().call("run", file, command="cat stock.yaml") == file
